"""MIC's extension to three variables, by the interaction distance."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from condep._base.figures import Axes, Figure
from condep._base.reports import printable
from condep._core import mic as kernels
from condep._core.montecarlo import Effort
from condep._core.tables import Codes
from condep._data import Nominal, Question, Variable, is_constant
from condep._data.binning import equal_frequency_cuts, interval_labels
from condep._data.encoding import MAX_PLAIN_LEVELS
from condep._nulls.resampling import counted_pvalue, resample
from condep._tests.continuous import NO_ROWS, SHARED_IN_DICT, ContinuousResult, ContinuousTest
from condep._tests.mic.grids import LESS_TIME, Grid, Search, grid_at

MAX_STRATA = 1000


class InteractionMicResult(ContinuousResult):
    """The least information distance between x1 and x2, without and with y.

    The statistic is ``conditional_distance - distance``, from -1 for synergy to 1 for redundancy.
    """

    adjusted: float | None
    """The statistic less its mean under permutations of y; None without resamples."""
    distance: float
    conditional_distance: float
    grid: Grid
    """The grid that attains ``distance``, with x1 on its x axis."""
    conditional_grid: Grid
    n_strata: int
    _strata: Nominal
    _in_dict = f"statistic adjusted distance conditional_distance n_strata {SHARED_IN_DICT}"

    def plot(self, *, ranks: bool | None = None, ax: Axes | None = None) -> Figure:
        """Draw all points on the first grid, and those of each stratum of y on the second.

        ``ranks`` spaces the axes by rank; by default, only that of a very skewed variable.
        ``ax`` is the Matplotlib axes to draw in.
        """
        from condep._tests.mic.plots import plot_interaction_mic

        grids = self.grid, self.conditional_grid
        distances = self.distance, self.conditional_distance
        return plot_interaction_mic(
            self._question.tested, self._strata, grids, distances, ranks, ax
        )

    def to_dict(self) -> dict[str, Any]:
        """Return plain values for JSON, without the null distribution."""
        grids = {"grid": self.grid.to_dict(), "conditional_grid": self.conditional_grid.to_dict()}
        return super().to_dict() | grids

    def __str__(self) -> str:
        x1, x2, y = (printable(column.name) for column in self._question.plain_columns())
        given = f"on a {self.conditional_grid.describe()} grid, in {self.n_strata:,} strata"
        rows = [
            ("distance", f"{self.distance:.4f} on a {self.grid.describe()} grid"),
            ("conditional distance", f"{self.conditional_distance:.4f} {given}"),
            ("interaction distance", f"{self.statistic:.4f}"),
        ]
        if self.adjusted is not None:
            rows.append(("adjusted", f"{self.adjusted:.4f} (synergy < 0 < redundancy)"))
        return self._report(f"Interaction MIC of {x1} and {x2}, given {y}", rows)


def _strata(y: Variable, bins: int, notes: list[str]) -> Nominal:
    """Return y with only the levels that occur."""
    levels = np.unique(y.exact)
    ranks = levels.searchsorted(y.exact)
    labels = y.labels[levels] if isinstance(y, Nominal) else levels
    if not isinstance(y, Nominal) and len(levels) > bins:
        tops = equal_frequency_cuts(ranks.astype(np.float64), bins).astype(np.intp)
        ranks, labels = np.searchsorted(tops, ranks), interval_labels(levels[tops])
        few = len(levels) <= min(MAX_PLAIN_LEVELS, len(ranks) // 2)
        hint = f" Declare it categorical to keep its {len(levels)} values apart." if few else ""
        notes.append(f"Binned: {printable(y.name)} ({len(labels)} bins).{hint}")
    if len(labels) > MAX_STRATA:
        raise ValueError(
            f"Column {y.name!r} has {len(labels):,} categories; the limit is {MAX_STRATA:,}. "
            "Merge some of them."
        )
    return Nominal(y.name, Codes(ranks, len(labels)), labels)


def _check_testable(columns: list[Variable], n: int, n_strata: int) -> None:
    for column in filter(is_constant, columns):
        raise ValueError(
            f"Column {column.name!r} has one value in all {n:,} complete rows, so no grid can cut "
            "it. All three variables must vary."
        )
    if n < 2 * n_strata:
        raise ValueError(
            f"{n:,} rows are too few for the {n_strata:,} strata of {columns[2].name!r}. "
            "Use fewer bins or categories, or more rows."
        )


@dataclass
class InteractionMicTest(ContinuousTest[InteractionMicResult]):
    search: Search
    bins: int

    def run(self, question: Question[Any], effort: Effort) -> InteractionMicResult:
        question = question.complete()
        n, notes = len(question.tested[0].values), list[str]()
        search = self.search.checked(n)
        search.work(n, effort.n_resamples)
        strata = _strata(question.given[0], self.bins, notes)
        _check_testable(question.plain_columns(), n, len(strata.labels))
        x1, x2 = (column.copy() for column in question.tested)
        question = replace(question, tested=[x1, x2], given=[question.given[0].take(NO_ROWS)])

        arguments = x1.ranks(), x2.ranks(), strata.codes.array, search.alpha, search.c
        with LESS_TIME:
            distance, cuts, conditional, conditional_cuts, draws = resample(
                kernels.interaction_mic, effort, self.progress, *arguments
            )
        n_below = int(np.count_nonzero(draws <= conditional + kernels.SCORE_ROUNDING))
        n_above = int(np.count_nonzero(draws >= conditional - kernels.SCORE_ROUNDING))
        # The null distribution is skewed, so the smaller tail is doubled.
        n_as_extreme = min(2 * min(n_below, n_above) + 1, len(draws))
        if len(draws):
            notes.append(
                f"The p-value tests that {printable(strata.name)} is independent of the other two "
                "together. It is no test of interaction alone."
            )
        return InteractionMicResult(
            statistic=conditional - distance,
            n=n,
            adjusted=conditional - float(draws.mean()) if len(draws) else None,
            distance=distance,
            conditional_distance=conditional,
            grid=grid_at(x1, x2, cuts),
            conditional_grid=grid_at(x1, x2, conditional_cuts),
            n_strata=len(strata.labels),
            _strata=strata,
            _notes=notes,
            _pvalue=counted_pvalue(n_as_extreme, draws - distance),
            _call=(self, question, effort),
        )
