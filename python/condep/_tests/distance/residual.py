"""Distance correlation of what a regression on y leaves of two columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from condep._base.figures import Axes, Figure, Sheet
from condep._base.reports import format_names, printable
from condep._base.scatter import scale_axes, scatter
from condep._core import distance as kernels
from condep._core.montecarlo import Effort
from condep._data import Floats, Numeric, Question, Variable
from condep._models.blas import one_blas_thread
from condep._models.fitted import Caution
from condep._nulls.resampling import counted_pvalue, resample
from condep._tests.continuous import NO_ROWS, SHARED_IN_DICT, ContinuousTest, constant_notes
from condep._tests.distance import constants
from condep._tests.distance.regressions import Residuals, residuals_of
from condep._tests.distance.test import LESS_TIME, DistanceCorrelationResult, correlate

_VALUES_AT_ONCE = 2**19


class ResidualDistanceCorrelationResult(DistanceCorrelationResult):
    """The distance correlation of two columns' residuals, and its test."""

    regression: Literal["spline", "linear"]
    residuals: Floats
    """Those of x1 and x2 in each complete row: quantile residuals or, for a measurement under
    ``regression="linear"``, its own over its standard deviation."""
    df: tuple[float, float]
    """The effective number of parameters in each fit."""
    _in_dict = f"statistic regression {SHARED_IN_DICT} df"

    def plot(self, *, ranks: bool | None = None, ax: Axes | None = None) -> Figure:
        """Draw one column's residuals against the other's.

        ``ranks`` spaces the axes by rank; by default, only that of a very skewed variable.
        ``ax`` is the Matplotlib axes to draw in.
        """
        sheet = Sheet(ax, (5.2, 4))
        scatter(sheet.panel, *self.residuals.T)
        labels = (f"Residual of {v.name}" for v in self._question.tested)
        scale_axes(sheet.panels, list(zip(labels, self.residuals.T, strict=True)), ranks)
        sheet.heading(f"Distance correlation = {self.statistic:.3f}, n = {self.n:,}")
        return sheet.figure

    def __str__(self) -> str:
        x1, x2 = (printable(variable.name) for variable in self._question.tested)
        given = format_names(variable.name for variable in self._question.given)
        fits = "{}, with {:.1f} and {:.1f} parameters".format(self.regression, *self.df)
        rows = [("statistic", f"{self.statistic:.4f}"), ("regression", fits)]
        return self._report(f"Residual distance correlation of {x1} and {x2}, given {given}", rows)


def _quantiles(column: Numeric) -> Floats:
    ranks = column.ranks()
    sizes = np.bincount(ranks)
    quantiles: Floats = (sizes.cumsum() - sizes / 2) / len(ranks)
    return quantiles[ranks]


def _log_spread(fit: Residuals) -> Floats:
    sizes = np.abs(fit.values)
    logs = np.log(sizes + (constants.SPREAD_FLOOR * sizes.mean() or 1.0))
    spread: Floats = logs - fit.projection.residuals(logs[np.newaxis])[0][0]
    return spread


def _places(given: Sequence[Variable], fits: Sequence[Residuals]) -> Floats:
    """Return functions of y that are close in rows whose residuals may be exchanged."""
    places = [
        _quantiles(c) if isinstance(c, Numeric) else constants.CATEGORY_GAP * c.exact for c in given
    ]
    if len(given) > 1:
        # In several dimensions no row has close neighbours, so they must first match in spread.
        # Rounding keeps rows with equal y at one place.
        places += [constants.SPREAD_WEIGHT * _log_spread(fit).round(6) for fit in fits]
    return np.array(places)


def _refitted_test(
    first: Residuals,
    second: Residuals,
    order: NDArray[np.uint32],
    block_ends: NDArray[np.uint32],
    effort: Effort,
    report: Callable[[float], object],
) -> tuple[float, int, Floats]:
    """Fit each permutation of the residuals again, as Freedman and Lane (1983) do.

    Both columns' residuals lie in the smaller space that the fit leaves, and are more alike than
    permuted ones that do not.
    """
    n_resamples, seed, workers = effort.n_resamples, effort.seed, effort.workers

    def correlations(samples: Floats) -> Floats:
        return kernels.distance_correlations(
            first.values, first.values.argsort(), samples, samples.argsort(), workers
        )

    statistic = float(correlations(second.values[np.newaxis])[0])
    blocks = np.repeat(np.arange(len(block_ends)), np.diff(block_ends, prepend=0))
    draws, rng = np.empty(n_resamples), np.random.default_rng(seed)
    batch = max(1, _VALUES_AT_ONCE // len(order))
    with one_blas_thread():
        for start in range(0, n_resamples, batch):
            keys = blocks + 0.5 * rng.random((min(batch, n_resamples - start), len(order)))
            permuted = np.empty_like(keys)
            permuted[:, order] = second.values[order][keys.argsort()]
            draws[start : start + batch] = correlations(second.projection.residuals(permuted)[0])
            report(start / n_resamples)
    return statistic, int(np.count_nonzero(draws**2 >= statistic**2 - constants.ROUNDING)), draws


_NOTES = {
    Caution.DETERMINED: "The regression on y fits {} exactly, so nothing is left to test.",
    Caution.NEARLY_DETERMINED: "{} is almost a function of y, so its residuals may be errors of "
    "the fit.",
}
_POOR_FITS = "The residuals of both columns still follow y, which can mimic dependence."


def _fit_notes(pair: Sequence[Variable], fits: Sequence[Residuals]) -> list[str]:
    notes = [
        text.format(printable(column.name))
        for column, fit in zip(pair, fits, strict=True)
        for caution, text in _NOTES.items()
        if caution in fit.cautions
    ]
    return notes + [_POOR_FITS] * all(Caution.POOR_FIT in fit.cautions for fit in fits)


@dataclass
class ResidualDistanceTest(ContinuousTest[ResidualDistanceCorrelationResult]):
    regression: Literal["spline", "linear"]

    def run(self, question: Question[Any], effort: Effort) -> ResidualDistanceCorrelationResult:
        question = question.complete()
        pair, given, n = question.tested, question.given, len(question.tested[0].values)
        with LESS_TIME:
            kernels.check_distance_correlation(n, 1, 1, effort.n_resamples)
        with one_blas_thread():
            fits = residuals_of(pair, given, effort.seed, smooth=self.regression == "spline")
            places = _places(given, fits)
        residuals = np.column_stack([fit.values for fit in fits])
        residuals.flags.writeable = False
        order, block_ends = kernels.neighbour_blocks(places, constants.LARGEST_BLOCK)
        if min(fit.df for fit in fits) > constants.NEGLIGIBLE_DF * n:
            found = resample(_refitted_test, effort, self.progress, *fits, order, block_ends)
        else:
            first, second = residuals[order].T[:, np.newaxis]
            found = correlate(first, second, block_ends, effort, self.progress)
        statistic, n_as_large, draws = found
        return ResidualDistanceCorrelationResult(
            statistic=statistic,
            n=n,
            regression=self.regression,
            residuals=residuals,
            df=(fits[0].df, fits[1].df),
            _notes=constant_notes(pair) + _fit_notes(pair, fits),
            _pvalue=counted_pvalue(n_as_large, draws),
            _call=(self, question.take(NO_ROWS), effort),
        )
