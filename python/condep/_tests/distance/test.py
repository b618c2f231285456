"""Distance correlation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from condep._base.checks import Advice
from condep._base.reports import format_names
from condep._core import distance as kernels
from condep._core.montecarlo import Effort
from condep._data import Floats, Numeric, Question, is_constant
from condep._nulls.resampling import counted_pvalue, resample
from condep._tests.continuous import (
    NO_ROWS,
    SHARED_IN_DICT,
    ContinuousResult,
    ContinuousTest,
    constant_notes,
)

LESS_TIME = Advice("Lower `n_resamples`, or use a sample of the rows.")


class DistanceCorrelationResult(ContinuousResult):
    """A distance correlation and its test. The statistic is the biased estimate, from 0 to 1."""

    _n_first: int = 1
    _in_dict = f"statistic {SHARED_IN_DICT}"

    def __str__(self) -> str:
        names = [variable.name for variable in self._question.tested]
        sides = names[: self._n_first], names[self._n_first :]
        x, y = (format_names(n) if len(n) == 1 else f"({format_names(n, 4)})" for n in sides)
        rows = [("statistic", f"{self.statistic:.4f}")]
        return self._report(f"Distance correlation of {x} and {y}", rows)


def correlate(
    x: Floats, y: Floats, block_ends: ArrayLike, effort: Effort, progress: bool | None
) -> tuple[float, int, Floats]:
    """Return the statistic, how many draws reach it, and the draws, for coordinates by rows."""
    scalars = len(x) == len(y) == 1
    x_order, y_order = (x[0].argsort(), y[0].argsort()) if scalars else (NO_ROWS, NO_ROWS)
    return resample(
        kernels.distance_correlation, effort, progress, x, x_order, y, y_order, block_ends
    )


def _coordinates(columns: Sequence[Numeric]) -> Floats:
    if len(columns) == 1:
        return columns[0].shifted()[np.newaxis]
    return np.stack([column.shifted() for column in columns])


def correlate_all(columns: Sequence[Numeric], effort: Effort, progress: bool | None) -> Floats:
    """Return the matrix of all pairs' statistics, each on the pair's complete rows."""
    values = np.stack([v.values if v.has_missing else v.shifted() for v in columns])
    with Advice("Use fewer columns, or a sample of the rows."):
        return resample(
            kernels.distance_correlation_matrix, effort, progress, values, values.argsort()
        )


@dataclass
class DistanceTest(ContinuousTest[DistanceCorrelationResult]):
    n_first: int = 1
    """So many of the tested columns are the coordinates of one point, and the rest the other's."""

    def run(self, question: Question[Numeric], effort: Effort) -> DistanceCorrelationResult:
        question = question.complete()
        sides = first, second = question.tested[: self.n_first], question.tested[self.n_first :]
        n = len(first[0].values)
        with LESS_TIME:
            kernels.check_distance_correlation(n, len(first), len(second), effort.n_resamples)
        x, y = _coordinates(first), _coordinates(second)
        statistic, n_as_large, draws = correlate(x, y, [n], effort, self.progress)
        notes = []
        if not statistic:  # A table can show dependence while any of its columns varies.
            notes = constant_notes(v for side in sides if all(map(is_constant, side)) for v in side)
        return DistanceCorrelationResult(
            statistic=statistic,
            n=n,
            _n_first=self.n_first,
            _notes=notes,
            _pvalue=counted_pvalue(n_as_large, draws),
            _call=(self, question.take(NO_ROWS), effort),
        )
