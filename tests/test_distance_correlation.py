import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from condep import Dataset, distance_correlation
from condep._core import runtime
from condep._reference import distance as reference
from continuous_data import count_rejections, oracle_pair, peak_memory_growth, tied_columns
from shared_data import oracle_cases


@pytest.mark.parametrize("case", oracle_cases("association.json"))
def test_agrees_with_dcor(case, isa):
    result = distance_correlation(*oracle_pair(case))
    assert (result.n, result.statistic) == (case["n"], pytest.approx(case["dcor"], abs=1e-9))


@given(tied_columns(5, most=150), st.integers(1, 3), st.integers(1, 2))
def test_agrees_with_the_reference(columns, x_width, y_width):
    x, y = np.column_stack(columns[:x_width]), np.column_stack(columns[3 : 3 + y_width])
    expected = reference.distance_correlation(x, y)
    assert distance_correlation(x, y).statistic ** 2 == pytest.approx(expected**2, abs=1e-12)


@pytest.mark.parametrize("n", [7, 8, 9, 64, 65, 513, 4097, 9000])
def test_the_sweep_agrees_with_the_sum_over_all_pairs(n):
    rng = np.random.default_rng(n)
    x = rng.standard_t(3, n)
    y = (np.abs(x) + rng.normal(size=n)).round(2)
    as_vectors = distance_correlation(np.column_stack([x, np.zeros(n)]), y, n_resamples=2, rng=0)
    swept = distance_correlation(x, y, n_resamples=2, rng=0)
    assert swept.statistic == pytest.approx(as_vectors.statistic, abs=1e-12)
    np.testing.assert_allclose(swept.null_distribution, as_vectors.null_distribution, atol=1e-10)


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize(
    "change",
    [
        lambda v: v.astype(np.int8),
        lambda v: v + 2**62,
        lambda v: v.astype(np.uint64) + np.uint64(2**63),
        lambda v: v + 1e15,
        lambda v: v * 1e-310,
        lambda v: (v - 50) * 3e306,
    ],
    ids=["int8", "int64", "uint64", "offset", "tiny", "huge"],
)
def test_offset_and_scale_change_nothing(change, width):
    x, y = np.random.default_rng(0).integers(100, size=(2, 60, width))
    expected = reference.distance_correlation(x, y)
    assert distance_correlation(change(x), change(y)).statistic == pytest.approx(expected, abs=1e-9)


def test_extreme_values_are_exact():
    x = np.random.default_rng(0).normal(size=100)
    assert distance_correlation(x, 3 - 2 * x).statistic == 1
    assert distance_correlation([0, 0, 1, 1], [0, 1, 0, 1]).statistic == 0
    assert distance_correlation([1, 2], [5, 3]).statistic == 1
    assert distance_correlation([1], [5]).statistic == 0


def test_a_constant_scores_zero_and_says_why():
    result = distance_correlation(range(30), [0.1] * 30, n_resamples=19)
    assert (result.statistic, result.pvalue) == (0, 1)
    assert "one value in: y" in result.notes[0]


def test_the_pvalue_matches_enumeration_with_ties():
    x, y = [0, 0, 0.1, 0.2, 0.3, 0.3], [0, 0.1, 0.1, 0.3, 0.1, 0.3]
    scores = np.array([reference.distance_correlation(x, p) for p in permutations(y)])
    exact = np.mean(scores >= scores[0] - 1e-9)
    assert exact > np.mean(scores > scores[0] + 1e-9) + 0.02
    found = distance_correlation(x, y, n_resamples=40_000, rng=0).pvalue
    assert found == pytest.approx(exact, abs=0.008)


@pytest.mark.parametrize("shape", [(40,), (40, 3)])
def test_the_test_keeps_its_level_and_has_power(shape):
    def pvalue(rng):
        x, y = rng.normal(size=shape), rng.poisson(2, size=shape)
        return distance_correlation(x, y, n_resamples=39, rng=rng).pvalue

    assert 30 <= count_rejections(pvalue, 1000) <= 70
    x = np.random.default_rng(0).normal(size=(200, *shape[1:]))
    assert distance_correlation(x, x**2, n_resamples=999, rng=0).pvalue == 0.001


@pytest.mark.parametrize("shape", [(20_000,), (1500, 3)])
def test_threads_and_instruction_sets_change_nothing(shape, isa):
    x, y = np.random.default_rng(0).normal(size=(2, *shape))
    result = distance_correlation(x, y, n_resamples=20, rng=1, workers=64)
    runtime.select_isa("portable")
    plain = distance_correlation(x, y, n_resamples=20, rng=1, workers=1)
    assert result.to_dict() == plain.to_dict()
    np.testing.assert_array_equal(result.null_distribution, plain.null_distribution)


def test_memory_follows_the_rows():
    # One matrix of distances would take 800 MB for the vectors, and 320 GB for the columns.
    growth = peak_memory_growth(
        "condep.distance_correlation(*rng.normal(size=(2, 10_000, 2)));"
        "condep.distance_correlation(*rng.normal(size=(2, 200_000)))"
    )
    assert growth < 60e6


def test_tables_name_their_columns():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=["a", "b", "c"])
    result = distance_correlation(frame[["a", "b"]], frame["c"], n_resamples=9)
    assert str(result).startswith("Distance correlation of (a, b) and c")
    as_lists = distance_correlation(frame[["a", "b"]].to_numpy().tolist(), frame["c"].tolist())
    assert json.loads(json.dumps(result.to_dict()))["statistic"] == as_lists.statistic


def test_a_job_of_weeks_is_refused():
    with pytest.raises(ValueError, match="days on one core"):
        distance_correlation(*np.ones((2, 100_000, 2)), n_resamples=10**6)


@pytest.mark.parametrize("table", [dict, pd.DataFrame])
def test_columns_whose_names_print_alike_are_both_used(table):
    a, b, y = np.random.default_rng(0).normal(size=(3, 30))
    expected = reference.distance_correlation(np.column_stack([a, b]), y)
    assert distance_correlation(table({1: a, "1": b}), y).statistic == pytest.approx(expected)


def test_a_table_is_called_constant_only_if_all_of_its_columns_are():
    y = [0, 1, 0, 1]
    result = distance_correlation({"a": [0, 0, 1, 1], "b": [1] * 4}, y)
    assert (result.statistic, result.notes) == (0, ())
    assert "x[a], x[b]" in distance_correlation({"a": [0] * 4, "b": [1] * 4}, y).notes[0]


@pytest.mark.parametrize("n_rows", [1, 2, 9, 70, 600])
def test_all_pairs_of_a_table(n_rows):
    rng = np.random.default_rng(n_rows)
    x, noise, other = rng.normal(size=(3, n_rows))
    gaps = np.where(rng.random((2, n_rows)) < 0.3, np.nan, 1)
    frame = pd.DataFrame({"x": x, "curve": x**2 + noise, "ties": np.round(x), "constant": 3})
    frame = frame.assign(far=1e12 + other, a=gaps[0] * x, b=gaps[1] * noise.round(), none=np.nan)
    matrix = distance_correlation(frame)
    assert list(matrix.index) == list(matrix.columns) == list(frame)
    for first in frame:
        for second in frame:
            pair = frame[[first, second]].dropna().to_numpy().T
            expected = distance_correlation(*pair).statistic if pair.size else np.nan
            assert matrix.loc[first, second] == pytest.approx(expected, abs=1e-9, nan_ok=True)
    np.testing.assert_array_equal(distance_correlation(frame.to_numpy(), workers=1), matrix)


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ([1, 2, 3], {}, "must be a table"),
        ({"a": [1, 2], "b": ["u", "v"]}, {}, "'b' must hold real numbers"),
        ({"a": [1, 2], "b": [1, None]}, {"missing": "raise"}, "missing values"),
        ({"a": [1, 2], "b": [1, 2]}, {"n_resamples": 9}, "independence_scan"),
        ({"a": [], "b": []}, {}, "no rows"),
        (Dataset({"a": [1, 2], "n": [3, 4]}, counts="n"), {}, "counts"),
    ],
)
def test_all_pairs_refusals(table, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        distance_correlation(table, **options)
