"""interaction_test's input, result, report and plot."""

import dataclasses
import json
import pickle
import signal
import threading
import time

import matplotlib
import numpy as np
import pandas as pd
import pytest

from condep import Dataset, interaction_test
from condep._core import interaction as kernel
from condep._core.montecarlo import Effort, PValue
from condep._core.tables import Codes
from condep._reference import interaction as reference
from tables import fit_counts

COUNTS = np.array([[[30, 10], [12, 25]], [[9, 21], [28, 14]]])
ROWS = pd.DataFrame(np.repeat(np.argwhere(COUNTS), COUNTS.ravel(), axis=0), columns=list("aby"))


def summary(data, columns=("a", "b"), **options):
    result = interaction_test(data, list(columns), **{"target": "y", "rng": 0, **options})
    values = result.statistic, result.df, result.n, result.log_pvalue, result.interaction_distance
    return [round(value, 9) for value in values]


def test_a_confounded_interaction_vanishes_given_the_stratum():
    table = np.array([[[81, 9], [9, 1]], [[1, 9], [9, 81]]])
    data = pd.DataFrame(
        [(s, a, a ^ x, y, n) for (s, x, y), n in np.ndenumerate(table) for a in (0, 1)],
        columns=["s", "a", "b", "y", "n"],
    )
    pooled = interaction_test(data, ["a", "b"], target="y", counts="n")
    # Pooled, every two-way margin is even, and half of the 8 cells hold 82 where 50 is expected.
    assert pooled.statistic == pytest.approx(8 * (82 * np.log(82 / 50) + 18 * np.log(18 / 50)))
    adjusted = interaction_test(data, ["a", "b"], target="y", given="s", counts="n", test="g")
    assert (adjusted.statistic, adjusted.df, adjusted.pvalue) == (0, 2, 1)
    assert adjusted.interaction_information == pytest.approx(0, abs=1e-14)


@pytest.mark.parametrize("dtype", ["int8", "float32", "bool", "str", "Int64", "int64[pyarrow]"])
def test_storage_and_the_order_of_rows_do_not_matter(dtype):
    assert summary(ROWS.sample(frac=1, random_state=0).astype(dtype)) == summary(ROWS)


def test_unused_categories_frequencies_and_arrays():
    assert summary(ROWS.astype(pd.CategoricalDtype([0, 7, 1]))) == summary(ROWS)
    assert summary(Dataset.from_table(COUNTS, list("aby"))) == summary(ROWS)
    assert summary(ROWS.to_numpy().astype(">i4")[::-1], (0, 1), target=2) == summary(ROWS)


@pytest.mark.parametrize("gap", [np.nan, None, pd.NA])
def test_missing_values(gap):
    data = pd.concat([ROWS.astype(object), pd.DataFrame({"a": [gap] * 2, "b": 0, "y": 0})])
    assert summary(data) == summary(ROWS)
    result = interaction_test(data, target="y")
    assert result.n_dropped == 2
    assert "a (2)" in str(result)
    assert interaction_test(data, target="y", missing="category").n == len(data)


def test_seventy_covariates():
    copies = [ROWS.assign(**{f"z{j}": copy for j in range(70)}) for copy in (0, 1)]
    covariates = [f"z{j}" for j in range(70)]
    result = interaction_test(pd.concat(copies), target="y", given=covariates)
    assert result.statistic == pytest.approx(2 * interaction_test(ROWS, target="y").statistic)
    assert (result.df, result.n_strata) == (2, 2)


@pytest.mark.parametrize("method", ["auto", "conditional", "chi2", "bootstrap"])
def test_a_constant_column_cannot_be_tested(method):
    result = interaction_test(ROWS.assign(a=1), target="y", method=method)
    assert (result.statistic, result.df, result.pvalue, result.method) == (0, 0, 1, "untestable")
    assert "cannot test" in str(result)
    assert result.cells()["expected"].tolist() == result.cells()["observed"].tolist()


@pytest.mark.parametrize("method", ["auto", "chi2"])
def test_counts_in_the_billions_underflow_only_the_pvalue(method):
    result = interaction_test(Dataset.from_table(COUNTS * 10**9), target=2, method=method)
    assert result.statistic == pytest.approx(10**9 * interaction_test(ROWS, target="y").statistic)
    assert result.pvalue > 0
    assert result.log_pvalue == pytest.approx(-result.statistic / 2)


def test_the_bootstrap_says_when_no_resample_was_as_extreme():
    result = interaction_test(ROWS, target="y", method="bootstrap", n_resamples=99, rng=0)
    assert (result.pvalue, result.n_resamples) == (pytest.approx(0.01), 99)
    assert "No resample reached" in str(result)


def test_a_joint_target():
    data = ROWS.assign(z=np.arange(len(ROWS)) % 2)
    joined = data.assign(y=2 * data["y"] + data["z"])
    assert summary(data, target=["y", "z"], method="chi2") == summary(joined, method="chi2")


def test_the_result_is_frozen_plain_and_repeatable():
    data = Dataset.from_table(COUNTS // 8, list("aby"))
    result = interaction_test(data, target="y", method="conditional")
    assert result.n_resamples > 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.pvalue = 0
    values = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (
        values
        == interaction_test(data, target="y", method="conditional", rng=result.seed).to_dict()
    )
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_labels_stay_text():
    matplotlib.use("agg")
    data = ROWS.map({0: "$\\x$", 1: "<b>"}.get).set_axis(["_a", "observed", "$\\y$"], axis=1)
    result = interaction_test(data.rename(columns={"_a": "<i>"}), target="$\\y$")
    assert "<i>" not in result._repr_html_()
    figure = result.plot()
    figure.canvas.draw()
    assert len(figure.legends[0].get_texts()) == 3
    dots = [line.get_ydata() for line in figure.axes[0].lines if line.get_marker() in "os"]
    np.testing.assert_allclose(dots, 100 * (COUNTS[..., 1] / COUNTS.sum(axis=2)).T)
    matplotlib.pyplot.close(figure)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["a"]}, "exactly two"),
        ({"columns": ["a", "y"]}, "in both columns and target"),
        ({"given": "y"}, "in both target and given"),
        ({"target": None}, "target is empty"),
        ({"target": "yy"}, "'y'"),
        ({"method": "permutation"}, "method must be one of"),
        ({"n_resamples": 0}, "n_resamples"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        interaction_test(ROWS, **{"columns": ["a", "b"], "target": "y", **options})


@pytest.mark.parametrize("method", ["auto", "bootstrap"])
def test_ctrl_c_stops_a_long_test(method):
    table = np.random.default_rng(0).poisson(1.2, (200, 200, 2))
    table[::2, ::2, 0] += 1
    data, sent = Dataset.from_table(table), []

    def interrupt():
        sent.append(time.monotonic())
        signal.raise_signal(signal.SIGINT)

    threading.Timer(0.3, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        interaction_test(data, target=2, method=method, workers=4)
    assert time.monotonic() - sent[0] < 1
    assert interaction_test(ROWS, target="y").df == 1


def test_too_many_levels_are_refused():
    data = np.random.default_rng(0).integers(0, 60, (5000, 3))
    with pytest.raises(ValueError, match="the limit is 1500"):
        interaction_test(data, target=2, test="g")


@pytest.mark.parametrize("shape", [(0, 2, 2, 2), (1, 0, 2, 2), (1, 2, 2, 0), (2, 2, 2, 2)])
def test_the_bindings_take_empty_tables(shape):
    assert kernel.pvalue(fit_counts(np.zeros(shape)), "auto", Effort()) == PValue(0, "untestable")


@pytest.mark.parametrize("n_levels", [0, 2, 100_000])
def test_the_bindings_take_columns_without_rows(n_levels):
    columns = [Codes(np.zeros(0, dtype=np.int64), n_levels)] * 4
    table = kernel.OccupiedTable(columns[:3], [], None, 1)
    assert (table.n, table.fit().df, table.measures().distance, table.joint_entropy()) == (0,) * 4
    assert kernel.OccupiedTable(columns, [], None, 1).interaction_information() == 0
    with pytest.raises(ValueError, match="number of variables"):
        kernel.OccupiedTable(columns[:2], [], None, 1).fit()


def test_a_late_stratum_with_too_many_levels_is_refused():
    rows = np.random.default_rng(0).integers(40, size=(3000, 4))
    rows[:, 3] = np.arange(3000) >= 2000
    rows[:2000, :3] %= 3
    with pytest.raises(ValueError, match="With 40, 40 and 40 levels"):
        interaction_test(rows, target=2, given=3, test="g")


def test_an_approximate_pvalue_is_shown_without_false_digits():
    table = Dataset.from_table([[[36, 1], [0, 37]], [[1, 35], [37, 0]]])
    result = interaction_test(table, target=2, method="conditional", rng=0)
    assert result.method == "approximation"
    assert f"roughly 1e{round(result.log_pvalue / np.log(10))}\n" in str(result)
    near = type(result)(**vars(result) | {"_pvalue": PValue(np.log(0.03), "approximation")})
    assert "roughly 0.03\n" in str(near)


@pytest.mark.parametrize("shape", [(1, 2, 2, 2), (1, 3, 2, 2), (3, 2, 2, 2)])
def test_the_conditional_method_matches_enumeration(shape):
    table = np.random.default_rng(0).integers(1, 7, shape)
    data = Dataset.from_table(table)
    result = interaction_test(data, target=3, given=0, method="conditional", rng=0)
    assert (result.method, result.notes) == ("conditional", ())
    exact = reference.conditional_pvalue(table)
    assert result.pvalue == pytest.approx(exact, rel=0.01, abs=4 * result.pvalue_error)
