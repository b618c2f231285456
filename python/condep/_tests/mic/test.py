"""The maximal information coefficient of one pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from condep._base.figures import Axes, Figure
from condep._base.reports import printable
from condep._core import mic as kernels
from condep._core.montecarlo import Effort
from condep._data import Family, Floats, Numeric, Question
from condep._nulls.cautions import CONSTANT, Caution
from condep._nulls.resampling import counted_pvalue, resample
from condep._scan import Job, Plan
from condep._tests.continuous import (
    SHARED_IN_DICT,
    ContinuousResult,
    ContinuousTest,
    constant_notes,
)
from condep._tests.mic.grids import Grid, Search, grid_at
from condep._tests.mic.scan import MicJob


class MicResult(ContinuousResult):
    """The characteristic matrix of a pair, and the statistics drawn from it."""

    tic: float
    """The total information coefficient: the matrix's sum."""
    grid: Grid
    """A grid with the fewest cells that attains the MIC."""
    alpha: float
    c: float
    estimator: str
    _bound: int
    _scores: Floats
    _in_dict = f"mic tic tic_normalized mas mev mcn mcn_general alpha c estimator {SHARED_IN_DICT}"

    @property
    def mic(self) -> float:
        """The statistic: the matrix's maximum, from 0 to 1."""
        return self.statistic

    @cached_property
    def _sizes(self) -> tuple[Any, Any]:
        """The bins on y and on x that each score stands for."""
        y_bins = np.arange(2, self._bound // 2 + 1)
        widths = self._bound // y_bins - 1
        x_bins = np.arange(len(self._scores)) - np.repeat(widths.cumsum() - widths, widths) + 2
        return np.repeat(y_bins, widths), x_bins

    @property
    def matrix(self) -> Floats:
        """``matrix[a - 2, b - 2]`` scores a bins on y and b on x; NaN where that is too many."""
        y_bins, x_bins = self._sizes
        matrix = np.full((self._bound // 2 - 1,) * 2, np.nan)
        matrix[y_bins - 2, x_bins - 2] = self._scores
        return matrix

    @property
    def mas(self) -> float:
        """The maximum asymmetry score, which is near 0 for a monotone relation."""
        transposed = self._scores[np.lexsort(self._sizes)]
        return float((self._scores - transposed).max())

    @property
    def mev(self) -> float:
        """The maximum edge value: near the MIC if one variable is a function of the other."""
        return float(self._scores[np.minimum(*self._sizes) == 2].max())

    @property
    def mcn(self) -> float:
        """The minimum cell number: log2 of the fewest cells that come within 0.0001 of the MIC."""
        return self._log_fewest_cells(self.mic)

    @property
    def mcn_general(self) -> float:
        """The same for the square of the MIC, which allows for noise."""
        return self._log_fewest_cells(self.mic**2)

    @property
    def tic_normalized(self) -> float:
        """The matrix's mean."""
        return self.tic / len(self._scores)

    def _log_fewest_cells(self, goal: float) -> float:
        return float(np.log2(np.multiply(*self._sizes)[self._scores + 1e-4 >= goal].min()))

    def plot(self, *, ranks: bool | None = None, ax: Axes | None = None) -> Figure:
        """Draw the points on the grid that attains the MIC.

        ``ranks`` spaces the axes by rank; by default, only that of a very skewed variable.
        ``ax`` is the Matplotlib axes to draw in.
        """
        from condep._tests.mic.plots import plot_mic

        return plot_mic(self._question.tested, self.grid, self.mic, ranks, ax)

    def to_dict(self) -> dict[str, Any]:
        """Return plain values for JSON, without the matrix and the null distribution."""
        return super().to_dict() | {"grid": self.grid.to_dict()}

    def __str__(self) -> str:
        x, y = (printable(column.name) for column in self._question.tested)
        rows = [
            ("MIC", f"{self.mic:.4f} on a {self.grid.describe()} grid"),
            ("TIC", f"{self.tic:.4f}"),
            ("MAS", f"{self.mas:.4f}"),
            ("MEV", f"{self.mev:.4f}"),
            ("MCN", f"{self.mcn:.4f}"),
            ("search", f"estimator {self.estimator}, alpha {self.alpha:g}, c {self.c:g}"),
        ]
        return self._report(f"Maximal information coefficient of {x} and {y}", rows)


@dataclass
class MicTest(ContinuousTest[MicResult]):
    search: Search

    scan_title = "MIC scan"
    axis_labels: ClassVar = {"mic": "MIC", "mic_adjusted": "MIC, adjusted for the number of rows"}

    def run(self, question: Question[Numeric], effort: Effort) -> MicResult:
        question = question.complete()
        n = len(question.tested[0].values)
        alpha, c, estimator, _ = search = self.search.checked(n)
        search.work(n, effort.n_resamples)
        x, y = question.tested = [column.copy() for column in question.tested]
        score, total, bound, scores, cuts, draws = resample(
            kernels.mic, effort, self.progress, x.ranks(), y.ranks(), alpha, c, estimator == "e"
        )
        n_as_large = np.count_nonzero(draws >= score - kernels.SCORE_ROUNDING)
        return MicResult(
            statistic=score,
            n=n,
            tic=total,
            grid=grid_at(x, y, cuts),
            alpha=alpha,
            c=c,
            estimator=estimator,
            _bound=bound,
            _scores=scores,
            _notes=() if score else constant_notes([x, y]),
            _pvalue=counted_pvalue(n_as_large, draws),
            _call=(self, question, effort),
        )

    def cautions(self) -> Sequence[Caution]:
        return [CONSTANT]

    def job(self, family: Family[Numeric], effort: Effort, plan: Plan) -> Job:
        return MicJob(family, effort, plan, self.search)
