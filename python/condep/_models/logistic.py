"""Logistic regression of a flag, with a weak normal prior that keeps its coefficients finite."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from condep._core import scores as kernels
from condep._models import constants
from condep._models.algebra import RESOLUTION, diagonal_of, inverse_root
from condep._models.columns import Floats, Indices, Mask, Singles
from condep._models.growth import grow
from condep._models.model import Fit, Grown, with_indicators
from condep._models.terms import Factor, Terms

_MOST_STEPS = 60
_LAST_DECREMENT = 0.02
"""A Newton step that is this small, as a χ², leaves an error far below the standard errors."""
_SHORT_DECREMENT = 1.0
"""After a step this small, the Hessian need not be found again."""
_LONGEST_STEP = 8.0
"""In logits. Only a start far from the fit asks for more."""
_SAMPLED_STEPS = 4


class RowSample(NamedTuple):
    rows: Indices
    matrix: Singles
    """The terms in those rows, times the root of how many rows each stands for."""


def _information(scaled: Singles, prior: Floats) -> Floats:
    gram: Floats = (scaled @ scaled.T).astype(np.float64)
    diagonal = diagonal_of(gram)
    diagonal += RESOLUTION / 10 * diagonal + prior
    return gram


class Logistic:
    """A flag as a response. It must take both values."""

    def __init__(
        self, is_case: Mask, weights: Singles, prior_sd: float = constants.PRIOR_SD
    ) -> None:
        self.is_case, self.weights, self.prior_precision = is_case, weights, prior_sd**-2
        self._signs = is_case.astype(np.float32) * 2 - 1
        self.n_cases, self.n_controls = (
            float((weights * is_case).sum()),
            float((weights * ~is_case).sum()),
        )
        self.most_terms = min(self.n_cases, self.n_controls) / constants.CASES_PER_TERM

    def _without_terms(self, groups: Factor | None) -> tuple[Singles, Singles]:
        """Return the logits, and weights that leave out the groups where the flag is constant."""
        if groups is None:
            return np.full(
                len(self.weights), np.log(self.n_cases / self.n_controls), np.float32
            ), self.weights
        cells = np.bincount(2 * groups.codes + self.is_case, self.weights, 2 * groups.n_levels)
        controls, cases = cells.reshape(-1, 2).T
        varies = (controls > 0) & (cases > 0)
        logits = np.log(np.where(varies, cases, 1) / np.where(varies, controls, 1))
        return logits.astype(np.float32)[groups.codes], self.weights * varies[groups.codes]

    def fit(
        self,
        matrix: Singles,
        factors: Sequence[Factor],
        start: Fit | None = None,
        sample: RowSample | None = None,
    ) -> Fit:
        """Run Newton's method. The first steps take their Hessian from any `sample`."""
        terms, groups = with_indicators(matrix, factors), factors[0] if factors else None
        logits, weights = self._without_terms(groups)
        coefficients = np.zeros(len(terms))
        if start is not None:
            logits = np.asarray(start.predictors[0], np.float32)
            coefficients[: start.coefficients.shape[1]] = start.coefficients[0]
        elif groups is None:
            coefficients[0] = logits[0]
        prior = np.full(len(terms), self.prior_precision)
        prior[0] = 1e-12 if groups is None else 1.0  # Groups take the constant's place.
        # The sample's own fit is already well within the standard errors, whose χ² is the df.
        enough = _LAST_DECREMENT if sample is None else len(terms) / 2
        rounding = 1e-4 + 1e-9 * (self.n_cases + self.n_controls)

        loss, residuals, roots = kernels.logistic_rows(logits, self._signs, weights)
        loss, decrement = loss + prior @ coefficients**2 / 2, np.inf
        for n_steps in range(_MOST_STEPS):
            scores = residuals * weights
            centred = (
                terms if groups is None else kernels.centre_in_groups(terms, roots**2, *groups)
            )
            if sample is None or n_steps >= _SAMPLED_STEPS:
                if groups is not None or decrement > _SHORT_DECREMENT or n_steps >= _SAMPLED_STEPS:
                    root = inverse_root(information := _information(centred * roots, prior))
            elif not n_steps:
                root = inverse_root(
                    information := _information(sample.matrix * roots[sample.rows], prior)
                )
            along = root @ (centred @ scores - prior * coefficients)
            step, decrement = along @ root, along @ along
            change = step.astype(np.float32) @ centred
            if groups is not None:
                totals, masses = (
                    np.bincount(groups.codes, v, groups.n_levels) for v in (scores, roots**2)
                )
                shifts = np.divide(totals, masses, out=np.zeros(len(masses)), where=masses > 0)
                change += shifts.astype(np.float32)[groups.codes]
                decrement += shifts @ totals

            length = 1.0
            if decrement > _SHORT_DECREMENT:
                # Only rows that the step fits worse can make it overshoot.
                length = _LONGEST_STEP / max(
                    -float((change * np.sign(residuals)).min()), _LONGEST_STEP
                )
            while True:
                moved = logits + np.float32(length) * change
                new_loss, residuals, roots = kernels.logistic_rows(moved, self._signs, weights)
                new_loss += prior @ (coefficients + length * step) ** 2 / 2
                if new_loss <= loss + rounding or length < 1e-6:
                    break
                length /= 2
            logits, loss, coefficients = moved, new_loss, coefficients + length * step
            if decrement < enough or length < 1e-6:
                break
        df = len(terms) - float(np.square(root).sum(axis=0) @ prior)
        return Fit(
            coefficients[np.newaxis, : len(matrix)],
            logits[np.newaxis],
            residuals[np.newaxis],
            roots**2,
            information,
            df,
            np.ones(1),
            2 * loss,
        )

    def unexplained(self, fit: Fit) -> float:
        """Return the residuals' sum of squares, as a share of the flag's own."""
        return float(np.square(fit.residuals[0]) @ self.weights) * (
            1 / self.n_cases + 1 / self.n_controls
        )

    def is_separated(self, grown: Grown, terms: Terms, unexplained: float) -> bool:
        """Tell whether the terms divide the cases from the controls, and too many for chance."""
        # Terms that were chosen for their fit count double.
        df = grown.fit.df + len(grown.matrix) - terms.n_linear
        if unexplained > 0.3 or min(self.n_cases, self.n_controls) <= 2 * df:
            return False
        free = Logistic(self.is_case, self.weights, prior_sd=1e4)
        residuals = free.fit(grown.matrix, grown.model.factors(terms), grown.fit).residuals
        return bool(np.abs(residuals).max() < 0.5)


def regress_flag(terms: Terms, response: Logistic) -> Grown:
    """Choose terms and fit them. Among many rows, a case-control sample is enough for the choice.

    Such sampling changes only a logistic model's constant (Prentice and Pyke 1979).
    """
    if not terms.may_be_sampled or terms.n_rows < 3 * constants.FEWEST_CONTROLS:
        return grow(terms, response)
    used = response.weights > 0
    n_cases = np.count_nonzero(response.is_case & used)
    sizes = np.array([np.count_nonzero(used) - n_cases, n_cases])
    n_rare = min(sizes.min(), constants.SELECTION_ROWS * np.sqrt(terms.n_rows) / 2)
    n_common = max(constants.CONTROLS_PER_CASE * n_rare, constants.FEWEST_CONTROLS)
    if n_common > sizes.max() / 3:
        return grow(terms, response)
    shares = (np.where(sizes == sizes.max(), n_common, n_rare) / sizes).astype(np.float32)
    rows = np.flatnonzero(used & (terms.lottery < np.where(response.is_case, shares[1], shares[0])))
    sampled = Logistic(response.is_case[rows], response.weights[rows])
    if not sampled.most_terms:
        return grow(terms, response)

    model, own, fit, is_cramped, _ = grow(terms.subset(rows), sampled)
    matrix, factors = model.matrix(terms), model.factors(terms)
    if factors:
        return Grown(model, matrix, response.fit(matrix, factors), is_cramped)
    coefficients = fit.coefficients.copy()
    coefficients[0, 0] += np.log(shares[0] / shares[1])
    start = fit._replace(
        coefficients=coefficients,
        predictors=(coefficients[0].astype(np.float32) @ matrix)[np.newaxis],
    )
    sample = RowSample(rows, own * shares[sampled.is_case.astype(np.intp)] ** -0.5)
    return Grown(model, matrix, response.fit(matrix, [], start, sample), is_cramped)
