"""The scikit-learn selector, on simulated data."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from condep._scan import pieces

pytest.importorskip("sklearn")
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from condep.adapters.sklearn import Selector

SELECTORS = [Selector(), Selector("blanket"), Selector("jmi", k=2)]


def kept(X, y, *arguments, **options):
    return Selector(*arguments, **options).fit(X, y).get_support(indices=True).tolist()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("selector", SELECTORS, ids=str)
def test_the_checks_of_scikit_learn(selector):
    check_estimator(selector)


def test_data_like_madelon():
    X, y = make_classification(
        2600, 100, n_informative=5, n_redundant=15, n_clusters_per_class=16, class_sep=2,
        shuffle=False, random_state=0,
    )  # fmt: skip
    assert kept(X, y, "jmi", k=20) == list(range(20))
    relevant = kept(X, y)
    assert set(relevant) <= set(range(20))
    assert len(relevant) >= 18


def test_a_blanket_leaves_out_a_noisy_copy():
    X, y = make_friedman1(1000, 12, noise=1, random_state=0)
    X[:, 11] = X[:, 3] + np.random.default_rng(0).normal(0, 0.1, 1000)
    assert kept(X, y) == [0, 1, 2, 3, 4, 11]
    assert kept(X, y, "blanket") == [0, 1, 2, 3, 4]
    assert kept(X, y, "blanket", k=1) == [3]


def test_a_blanket_sheds_its_first_feature_and_keeps_a_parent_of_a_child():
    rng = np.random.default_rng(1)
    a, b, spouse, noise = rng.integers(2, size=(4, 4000))
    flip = rng.random((3, 4000)) < 0.1
    y = np.where(flip[0], rng.integers(3, size=4000), a + b)
    proxy = np.where(flip[1], 1, a + b)
    child = np.where(rng.random(4000) < 0.6, noise, y + spouse > 1)
    X = np.column_stack([proxy, a, b, spouse, child, rng.integers(2, size=4000)])
    assert kept(X, y, "jmi", k=1) == [0]
    assert kept(X, y, "blanket") == [1, 2, 3, 4]


@pytest.mark.parametrize("method", ["relevant", "blanket"])
@pytest.mark.parametrize("is_measured", [False, True])
def test_a_pair_that_acts_only_together(method, is_measured):
    X = np.random.default_rng(0).normal(size=(600, 8))
    y = X[:, 2] * X[:, 5] + X[:, 7] / 9 if is_measured else (X[:, 2] > 0) ^ (X[:, 5] > 0)
    assert kept(X[:, :7], y, method) == kept(X[:, :7] > 0, y, method) == [2, 5]


def test_strong_pairs_do_not_crowd_out_weaker_ones():
    a, b, c, d, e = np.random.default_rng(0).integers(2, size=(5, 2000))
    y = 2 * (a ^ b) + np.where(e, c ^ d, 0)
    table = Selector().fit(np.column_stack([a, a, b, b, c, d]), y).table_
    assert sorted(table["feature"]) == list(range(6))
    assert table.set_index("feature")["partner"][[4, 5]].tolist() == [5, 4]


def test_noise_is_kept_at_the_family_wise_rate():
    rng = np.random.default_rng(0)
    n_wrong = sum(
        bool(kept(rng.integers(3, size=(400, 8)), rng.integers(2, size=400), alpha=0.2))
        for _ in range(100)
    )
    assert 5 <= n_wrong <= 30  # At a rate of 0.2, over 30 has the chance 0.006.


def plain_jmi(X, y, k):
    scores = [mutual_info_score(column, y) for column in X.T]
    chosen, sums = {}, np.zeros(X.shape[1])
    while len(chosen) < min(k, X.shape[1]):
        left = [j for j in range(X.shape[1]) if j not in chosen]
        best = max(left, key=lambda j: round(scores[j], 10))
        chosen[best] = scores[best]
        sums += [mutual_info_score(100 * column + X[:, best], y) for column in X.T]
        scores = sums / len(chosen)
    return chosen


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.sampled_from([30, 700]), st.integers(1, 36), st.integers(1, 5))
def test_jmi_follows_its_formula(seed, n_rows, n_features, n_classes):
    rng = np.random.default_rng(seed)
    X = rng.integers(rng.choice([1, 2, 4, 7, 40], n_features), size=(n_rows, n_features))
    y = (X[:, -1] + rng.integers(2, size=n_rows)) % n_classes
    table = Selector("jmi", k=3).fit(pd.DataFrame(X).astype("category"), y).table_
    expected = plain_jmi(X, y, 3)
    assert table["feature"].tolist() == list(expected)
    assert table["score"].tolist() == pytest.approx(list(expected.values()), abs=1e-10)


def mixed_frame(n=800):
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(
        {
            "row": np.arange(n),
            "target": rng.choice(["u", "v", "w"], n),
            "dose": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
            "date": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(999, size=n), "D"),
            "visits": pd.array(rng.poisson(2, n), "Int64"),
            "constant": 1.0,
            "empty": np.nan,
            "site": pd.Categorical(rng.integers(30, size=n)),
        }
    )
    risk = 2 * (frame["target"] == "v") + frame["dose"].fillna(0) + (frame["date"] > "2021-06") * 2
    return frame, risk + rng.normal(size=n)


@pytest.mark.parametrize("method", ["relevant", "blanket", "jmi"])
@pytest.mark.parametrize("has_classes", [False, True])
def test_a_frame_of_mixed_types(method, has_classes):
    frame, y = mixed_frame()
    y = pd.Series(np.where(y > 1.5, "ill", "well")) if has_classes else y
    if method == "jmi":  # The plug-in estimate favours a column with many labels.
        frame = frame.drop(columns="site")
    selector = Selector(method, k=3 if method == "jmi" else None).set_output(transform="pandas")
    pd.testing.assert_frame_equal(selector.fit_transform(frame, y), frame.iloc[:, 1:4])
    assert kept(pl.from_pandas(frame.iloc[:, :5]), pl.Series(y), method, k=3) == [1, 2, 3]


def test_a_feature_with_hundreds_of_labels():
    place, a, b = np.random.default_rng(0).integers([[900], [2], [2]], size=(3, 5000))
    assert kept(pd.DataFrame({"place": place.astype(str), "a": a, "b": b}), a ^ b) == [1, 2]


@pytest.mark.parametrize("selector", SELECTORS, ids=str)
@pytest.mark.parametrize("budget", [2e9, 4000])
def test_a_sparse_matrix(selector, budget, monkeypatch):
    monkeypatch.setattr(pieces, "MOST_BYTES", budget)
    X = sparse.random_array((500, 7), density=0.3, format="csr", rng=0)
    y = (X[:, [1, 4]].toarray() > 0).any(axis=1)
    expected = selector.fit(X.toarray(), y).table_
    model = make_pipeline(selector, LogisticRegression()).fit(X, y)
    pd.testing.assert_frame_equal(model[0].table_, expected)
    assert sorted(expected["feature"]) == [1, 4]


@pytest.mark.parametrize(
    ("selector", "change", "cause"),
    [
        (Selector("best"), {}, "'relevant'"),
        (Selector("jmi"), {}, "set k"),
        (Selector(k=0), {}, "k must"),
        (Selector(alpha=2), {}, "alpha"),
        (Selector(), {"y": [None, *"ab" * 14, "a"]}, "y is missing"),
        (Selector(), {"y": [0, 1]}, "30 rows, but y has 2"),
        (Selector(), {"X": pd.DataFrame({"name": [f"p{i}" for i in range(30)]})}, "identifier"),
    ],
)
def test_refusals(selector, change, cause):
    with pytest.raises(ValueError, match=cause):
        selector.fit(**{"X": np.eye(30), "y": np.arange(30) % 2} | change)
