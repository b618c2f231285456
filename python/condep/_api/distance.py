"""Distance correlation, of columns or of their residuals."""

from typing import Literal, overload

import pandas as pd

from condep._base.checks import about, check_choice
from condep._base.choices import Missing
from condep._data.arrays import Values, ask_arrays, numeric_columns, split_columns
from condep._nulls.resampling import Rng
from condep._tests.distance.residual import ResidualDistanceCorrelationResult, ResidualDistanceTest
from condep._tests.distance.test import DistanceCorrelationResult, DistanceTest, correlate_all


@overload
def distance_correlation(
    x: Values, *, missing: Missing = ..., workers: int = ..., progress: bool | None = ...
) -> pd.DataFrame: ...


@overload
def distance_correlation(
    x: Values,
    y: Values,
    *,
    n_resamples: int = ...,
    missing: Missing = ...,
    rng: Rng = ...,
    workers: int = ...,
    progress: bool | None = ...,
) -> DistanceCorrelationResult: ...


def distance_correlation(
    x: Values,
    y: Values = None,
    *,
    n_resamples: int = 0,
    missing: Missing = "drop",
    rng: Rng = None,
    workers: int = -1,
    progress: bool | None = None,
) -> DistanceCorrelationResult | pd.DataFrame:
    """Return the distance correlation of two samples (Székely, Rizzo and Bakirov, 2007).

    In the population it is 0 only under independence. Two single columns take O(n log n) time,
    and vectors O(n²). Memory is O(n) for both.

    Parameters
    ----------
    x, y : sequences of n numbers, or tables with n rows
        Distances between rows are Euclidean, so give a table's columns comparable units.
        Without ``y``, it returns a DataFrame of the statistic for each pair of the columns of
        ``x``, on the rows that are complete in that pair.
    n_resamples, missing, rng, workers, progress
        As for `mic`.

    Examples
    --------
    >>> x = [-3, -2, -1, 0, 1, 2, 3]
    >>> round(distance_correlation(x, [value**2 for value in x]).statistic, 4)
    0.5053
    >>> distance_correlation({"x": x, "square": [value**2 for value in x]}).round(4)
                 x  square
    x       1.0000  0.5053
    square  0.5053  1.0000
    """
    if y is None:
        if n_resamples:
            raise ValueError(
                about("n_resamples", "is for one pair. To test all pairs, use independence_scan.")
            )
        effort, columns = DistanceTest().effort(0, rng, workers), numeric_columns(x, missing)
        names = pd.Index([column.name for column in columns])
        return pd.DataFrame(correlate_all(columns, effort, progress), names, names, copy=False)
    x_parts = split_columns(x, "x")
    test = DistanceTest(len(x_parts), progress=progress)
    effort = test.effort(n_resamples, rng, workers)
    return test.run(ask_arrays(x_parts | split_columns(y, "y"), missing), effort)


def residual_distance_correlation(
    x1: Values,
    x2: Values,
    y: Values,
    *,
    regression: Literal["spline", "linear"] = "spline",
    n_resamples: int = 999,
    missing: Missing = "drop",
    rng: Rng = None,
    workers: int = -1,
    progress: bool | None = None,
) -> ResidualDistanceCorrelationResult:
    """Return the distance correlation of two columns after each is regressed on ``y``.

    This is partial correlation for links of any shape. The test permutes the residuals only among
    rows with neighbouring y, so their spread may vary with y. A binary column, or one with few
    values, gets randomised quantile residuals, so its statistic depends on ``rng`` too.

    Parameters
    ----------
    x1, x2 : sequences of n numbers
    y : sequence of n numbers or labels, or a table with n rows of them
    regression : {"spline", "linear"}
        The smooth models of the regression test, or terms that are linear in y. A linear fit
        leaves any curved effect of y in the statistic.
    n_resamples, rng, workers, progress
        As for `mic`.
    missing : {"drop", "category", "raise"}
        "category" makes one more category of the missing labels in y.

    Examples
    --------
    >>> import numpy as np
    >>> y, noise, other = np.random.default_rng(0).normal(size=(3, 300))
    >>> x1, x2 = np.sin(y) + noise, y**2 + noise**2 + other
    >>> residual_distance_correlation(x1, x2, y, rng=0).pvalue
    0.001
    """
    check_choice("regression", regression, ("spline", "linear"))
    test = ResidualDistanceTest(regression, progress=progress)
    effort = test.effort(n_resamples, rng, workers)
    y_parts = split_columns(y, "y")
    return test.run(ask_arrays({"x1": x1, "x2": x2} | y_parts, missing, y_parts), effort)
