"""The measures and the interaction test, written plainly from their formulas."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog
from scipy.special import gammaln, xlogy

Counts = NDArray[Any]
"""A table with an axis for the strata, and then one for each variable."""


def entropy(table: Counts, variables: Sequence[int], given: Sequence[int] = ()) -> float:
    def joint(kept: Sequence[int]) -> float:
        others = tuple(1 + j for j in range(table.ndim - 1) if j not in kept)
        shares = table.sum(axis=others) / table.sum()
        return float(-xlogy(shares, shares).sum())

    return joint([*variables, *given]) - joint(given)


def mutual_information(table: Counts, given: Sequence[int] = ()) -> float:
    return entropy(table, [0], given) + entropy(table, [1], given) - entropy(table, [0, 1], given)


def multiinformation(table: Counts) -> float:
    variables = range(table.ndim - 1)
    return sum(entropy(table, [j]) for j in variables) - entropy(table, variables)


def interaction_information(table: Counts) -> float:
    """McGill's recursion: what conditioning on the last variable adds to that of the others."""

    def of_first(count: int, given: list[int]) -> float:
        if count == 2:
            return mutual_information(table, given)
        return of_first(count - 1, [*given, count - 1]) - of_first(count - 1, given)

    return of_first(table.ndim - 1, [])


def information_distance(table: Counts, given: Sequence[int] = ()) -> float:
    larger = max(entropy(table, [0], given), entropy(table, [1], given))
    return 1 - mutual_information(table, given) / larger if larger > 1e-13 else 0.0


def interaction_distance(table: Counts) -> float:
    return information_distance(table, [2]) - information_distance(table)


def margins_matrix(shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Return the matrix that takes a flattened three-way table to its two-way margins."""
    cells = np.eye(int(np.prod(shape))).reshape(-1, *shape)
    return np.hstack([cells.sum(axis=axis).reshape(len(cells), -1) for axis in (1, 2, 3)]).T


def support(stratum: Counts) -> NDArray[np.bool_]:
    """Return the cells that are positive in some real table with these margins."""
    matrix, size = margins_matrix(stratum.shape), stratum.size
    # The table is u + v, with u ≤ 1 as large as can be, and its margins any multiple of these.
    margins = matrix @ (stratum.ravel() > 0)
    solution = linprog(
        np.r_[-np.ones(size), np.zeros(size + 1)],
        A_eq=np.column_stack([matrix, matrix, -margins]),
        b_eq=np.zeros(len(matrix)),
        bounds=[(0, 1)] * size + [(0, None)] * (size + 1),
    )
    return np.asarray(solution.x)[:size].reshape(stratum.shape) > 0.5


def scale(tables: Counts, start: Counts, tolerance: float, most: int) -> NDArray[np.float64]:
    """Fit each table to its two-way margins by proportional fitting."""
    fitted = start.astype(np.float64)
    for _ in range(most):
        before = fitted.copy()
        for axis in (1, 2, 3):
            present = fitted.sum(axis=axis, keepdims=True)
            fitted *= tables.sum(axis=axis, keepdims=True) / np.where(present > 0, present, 1)
        if np.abs(fitted - before).max() < tolerance:
            break
    return fitted


def deviance(tables: Counts, fitted: Counts) -> NDArray[np.float64]:
    terms = xlogy(tables, tables / np.where(tables > 0, fitted, 1)) - tables + fitted
    return np.asarray(2 * terms.sum(axis=(-3, -2, -1)))


class Fit(NamedTuple):
    statistic: float
    df: int
    fitted: NDArray[np.float64]


def fit(table: Counts) -> Fit:
    """Fit the model with all two-way terms in each stratum."""
    positive = np.array([support(stratum) for stratum in table])
    fitted = scale(table, positive, 1e-11, 100_000)
    matrix = margins_matrix(table.shape[1:])
    ranks = [np.linalg.matrix_rank(matrix * cells.ravel()) for cells in positive]
    return Fit(float(deviance(table, fitted).sum()), int(positive.sum() - sum(ranks)), fitted)


def bootstrap_pvalue(table: Counts, n_resamples: int, rng: np.random.Generator) -> float:
    """Draw each stratum from its fit, and refit. Fits on the boundary leave G a little high."""
    observed = fit(table)
    statistics = np.zeros(n_resamples)
    for stratum, fitted in zip(table, observed.fitted, strict=True):
        draws = rng.multinomial(stratum.sum(), fitted.ravel() / fitted.sum(), n_resamples)
        draws = draws.reshape(-1, *stratum.shape)
        statistics += deviance(draws, scale(draws, np.ones(draws.shape), 1e-4, 100))
    return (1 + int(np.sum(statistics >= observed.statistic - 1e-6))) / (1 + n_resamples)


def fibre(stratum: Counts) -> Iterator[Counts]:
    """Yield every table with these two-way margins, by trying all values of its inner cells."""
    margins = [stratum.sum(axis=axis, keepdims=True) for axis in range(3)]
    most = np.minimum(np.minimum(margins[0], margins[1]), margins[2])[1:, 1:, 1:]
    for inner in itertools.product(*(range(count + 1) for count in most.ravel())):
        table = np.zeros_like(stratum)
        table[1:, 1:, 1:] = np.reshape(inner, most.shape)
        table[0, 1:, 1:] = (margins[0][0] - table.sum(axis=0))[1:, 1:]
        table[:, 0, 1:] = (margins[1][:, 0] - table.sum(axis=1))[:, 1:]
        table[:, :, 0] = margins[2][:, :, 0] - table.sum(axis=2)
        if table.min() >= 0:
            yield table


def conditional_pvalue(table: Counts) -> float:
    """Return the exact p-value among the tables with the same two-way margins in each stratum."""
    observed = fit(table)
    values: Counts = np.zeros(1)
    chances: Counts = np.ones(1)
    for stratum, fitted in zip(table, observed.fitted, strict=True):
        tables = np.array(list(fibre(stratum)))
        log_weights = -gammaln(tables + 1).sum(axis=(1, 2, 3))
        weights = np.exp(log_weights - log_weights.max())
        sums = np.add.outer(values, deviance(tables, fitted)).ravel()
        values, place = np.unique(sums.round(9), return_inverse=True)
        chances = np.bincount(place, np.outer(chances, weights / weights.sum()).ravel())
    return float(chances[values >= observed.statistic - 1e-6].sum())
