"""The classical tests of an interaction by regression, from dense matrices of complete rows.

The fast test starts from these statistics, and lowers them where the noise is not normal or cases
are few.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import integrate, special, stats

type Floats = NDArray[np.float64]


class Tests(NamedTuple):
    product: float
    """The likelihood ratio of the product of the two columns."""
    omnibus: float
    """That of an effect for every cell."""
    df: int
    """That of the omnibus test."""
    coefficient: float


def _fit(terms: Floats, target: Floats, is_binary: bool) -> tuple[float, Floats]:
    """Return the deviance and the coefficients."""
    if not is_binary:
        coefficients = np.linalg.lstsq(terms, target)[0]
        return len(target) * np.log(np.sum((target - terms @ coefficients) ** 2)), coefficients
    coefficients = np.zeros(terms.shape[1])
    for _ in range(30):
        chances = special.expit(terms @ coefficients)
        information = (terms.T * chances * (1 - chances)) @ terms
        coefficients += np.linalg.lstsq(information, terms.T @ (target - chances))[0]
    logits = terms @ coefficients
    return 2 * np.sum(np.logaddexp(0, logits) - target * logits), coefficients


def _indicators(values: Floats) -> Floats:
    return np.equal.outer(values, np.unique(values)).astype(np.float64)


def likelihood_ratios(
    first: Floats, second: Floats, target: Floats, covariates: Floats, *, is_binary: bool
) -> Tests:
    """``covariates`` has a column for each term."""
    null = np.column_stack([covariates, _indicators(first), _indicators(second)])
    cells = np.unique(np.column_stack([first, second]), axis=0, return_inverse=True)[1]
    full = np.column_stack([null, _indicators(cells.astype(np.float64))])
    before = _fit(null, target, is_binary)[0]
    after, coefficients = _fit(np.column_stack([null, first * second]), target, is_binary)
    df = int(np.linalg.matrix_rank(full) - np.linalg.matrix_rank(null))
    return Tests(before - after, before - _fit(full, target, is_binary)[0], df, coefficients[-1])


def combined_pvalue(smaller: float, df: int) -> float:
    """Return the chance that a test with 1 df, or one with `df` that contains it, gets so small."""
    edge, needed = np.sqrt(stats.chi2.isf(smaller, 1)), stats.chi2.isf(smaller, df)

    def passes_second(z: float) -> float:
        return float(2 * stats.norm.pdf(z) * stats.chi2.sf(needed - z * z, df - 1))

    return smaller + (integrate.quad(passes_second, 0, edge, epsabs=0)[0] if df > 1 else 0)
