"""Weighted least squares."""

from collections.abc import Sequence

import numpy as np

from condep._core import scores as kernels
from condep._models import constants
from condep._models.algebra import diagonal_of, inverse_root
from condep._models.columns import Floats, Singles
from condep._models.growth import grow
from condep._models.index import Index
from condep._models.model import Fit, Grown, with_indicators
from condep._models.terms import Factor, Terms

_RIDGE = 1e-11
"""Relative to a term's own sum of squares. It only makes collinear terms harmless."""


class Linear:
    """One or more responses, each a row of `values`."""

    prior_precision = 0.0
    most_terms = np.inf

    def __init__(self, values: Floats, weights: Singles) -> None:
        self.values, self.weights = values, weights
        self._weights = weights.astype(np.float64)
        self._is_unweighted = bool((weights == 1).all())

    def fit(
        self, matrix: Singles | Floats, factors: Sequence[Factor], start: Fit | None = None
    ) -> Fit:
        weights, n_groups = self._weights, 0
        singles = with_indicators(matrix, factors)
        terms, values = singles.astype(np.float64), self.values
        ridge = _RIDGE * kernels.weighted_squares(singles, self.weights) + 1e-30
        if factors:
            n_groups = int(np.count_nonzero(np.bincount(factors[0].codes, weights)))
            terms, values = (
                kernels.centre_in_groups(v, weights, *factors[0]) for v in (terms, values)
            )
        # The products of the start's terms are known, unless indicators follow them.
        known = len(start.information) if start and len(factors) < 2 else 0
        gram, new = np.empty((len(terms), len(terms))), terms[known:]
        gram[known:] = (new if self._is_unweighted else new * weights) @ terms.T
        diagonal_of(gram)[known:] += ridge[known:]
        if start and known:
            gram[:known, :known], gram[:known, known:] = start.information, gram[known:, :known].T
        root = inverse_root(gram)
        coefficients = np.array([terms @ one for one in values * weights]) @ root.T @ root
        residuals = values - coefficients @ terms
        df = len(terms) - float(np.square(root).sum(axis=0) @ ridge)
        squares, mass = np.square(residuals) @ weights, float(weights.sum())
        # What is left of a response that the terms determine is rounding.
        squares *= squares > constants.DETERMINED**2 * (np.square(self.values) @ weights)
        noise, deviance = (
            squares / max(mass - df - n_groups, 1.0),
            mass * float(np.log(squares[0] + 1e-300)),
        )
        return Fit(
            coefficients[:, : len(matrix)],
            self.values - residuals,
            residuals,
            self.weights,
            gram,
            df,
            noise,
            deviance,
        )

    def unexplained(self, fit: Fit) -> Floats:
        """Return the residuals' sums of squares, as shares of the responses' own."""
        means = self.values @ self._weights / self._weights.sum()
        totals = np.square(self.values - means[:, np.newaxis]) @ self._weights
        shares: Floats = np.square(fit.residuals) @ self._weights / np.maximum(totals, 1e-300)
        return shares


def regress(
    terms: Terms, response: Linear, start: Grown | None = None, index: Index | None = None
) -> Grown:
    """Choose terms and fit them. Among very many rows, a sample is enough for the choice."""
    share = constants.SELECTION_ROWS / np.sqrt(terms.n_rows)
    if not terms.may_be_sampled or terms.optional_factors or share > 0.5:
        return grow(terms, response, start, index)
    rows = np.flatnonzero(terms.lottery < share)
    sampled = Linear(response.values.take(rows, axis=1), response.weights[rows])
    if not sampled.weights.any():
        return grow(terms, response, start, index)
    if start is not None:
        matrix = start.matrix.take(rows, axis=1)
        start = Grown(start.model, matrix, sampled.fit(matrix, []))
    chosen = grow(terms.subset(rows), sampled, start, index)
    matrix = chosen.model.matrix(terms)
    return Grown(chosen.model, matrix, response.fit(matrix, []), chosen.is_cramped)
