"""The result of an interaction test, and its report."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from condep._data.selection import Selection
from condep._independence.where import _frame
from condep._interaction.counting import count
from condep._reports import Report, format_names, format_pvalue, format_report, plain, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class InteractionResult(Report):
    """What `interaction_test` found. It prints as a short report."""

    statistic: float
    """G, the deviance of the model without interaction."""
    df: int
    """The positive fitted cells less the model's rank on them, summed over the strata."""
    n: int
    """The rows used."""
    n_informative: int
    """The rows in strata that have any degrees of freedom."""
    n_strata: int
    pvalue: float
    """Never 0: where it would underflow, it is the smallest normal float."""
    log_pvalue: float
    """The natural logarithm, which stays right where `pvalue` would underflow."""
    method: str
    """The route taken. Under "auto" it is one of those that the manual lists."""
    pvalue_error: float
    """The Monte Carlo standard error of `pvalue`; 0 where nothing was sampled."""
    n_resamples: int
    """The tables drawn."""
    seed: int | None
    """Passed as ``rng``, it repeats the result. None for "chi2"."""
    interaction_information: float
    """I(X1; X2 | target) − I(X1; X2) in nats, given the covariates. Positive is synergy."""
    interaction_distance: float
    """d(X1; X2 | target) − d(X1; X2), given the covariates. Negative is synergy."""
    _selection: Selection
    _is_automatic: bool

    @property
    def n_dropped(self) -> int:
        """The rows left out for missing values."""
        return self._selection.n_total - self.n

    @property
    def columns(self) -> list[Hashable]:
        """The names of the pair; a tuple for a joint variable."""
        return [variable.name for variable in self._selection.tested[:2]]

    @property
    def target(self) -> Hashable:
        return self._selection.tested[2].name

    @property
    def given(self) -> list[Hashable]:
        return [variable.name for variable in self._selection.given]

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the p-value should know."""
        return (*self._selection.notes(self.n), *self._cautions())

    def cells(self) -> pd.DataFrame:
        """Return the ``observed`` counts, and those ``expected`` without interaction.

        Both are summed over the strata. Cells that are expected to be empty are left out.
        """
        listed = count(self._selection).fitted_cells().reshape(-1, 5)
        codes, cell = np.unique(listed[:, :3].astype(np.intp), axis=0, return_inverse=True)
        observed, expected = (np.bincount(cell.ravel(), listed[:, k]) for k in (3, 4))
        return _frame(
            zip(self._selection.tested, codes.T, strict=True),
            {"observed": observed.astype(np.int64), "expected": expected},
        )

    def plot(self) -> "Figure":
        """Draw the target's shares at each pair of levels, observed and without interaction."""
        from condep._plots.interaction import plot_interaction

        heading = f"G = {self.statistic:.1f}, df = {self.df:,}, p-value {self._pvalue()}"
        return plot_interaction(self.cells(), heading, self.n_strata)

    def to_dict(self) -> dict[str, Any]:
        """Return the report's contents as plain values, fit for JSON."""
        names = (
            "columns target given statistic df n n_dropped n_informative n_strata pvalue "
            "log_pvalue pvalue_error method n_resamples seed interaction_information "
            "interaction_distance notes"
        )
        return {name: plain(getattr(self, name)) for name in names.split()}

    def _pvalue(self) -> str:
        prefix = {"upper-bound": "at most ", "approximation": "roughly "}.get(self.method, "")
        return prefix + format_pvalue(self.log_pvalue)

    def _cautions(self) -> Iterator[str]:
        if not self.df:
            yield (
                "These data cannot test the hypothesis: the model without interaction fits any "
                "table with these margins. The p-value of 1 is no evidence against an interaction."
            )
            return
        if 2 * self.n_informative < self.n:
            yield (
                f"Only {self.n_informative:,} of {self.n:,} rows are in strata that can show an "
                "interaction, so a large p-value is no evidence against one."
            )
        if not self._is_automatic and self.n_informative < 40 * self.df:
            yield "The table is sparse, so this p-value can be far off. Use the method 'auto'."
        if self.method == "upper-bound":
            yield (
                "Strata that are too sparse to resample were held fixed, so a large p-value is no "
                "evidence against an interaction. Merge rare levels."
            )
        if self.method == "bootstrap" and self.pvalue * (self.n_resamples + 1) < 1.5:
            yield "No resample reached this G, so the true p-value may be far smaller."
        if self.method == "approximation":
            yield "The p-value is a cautious approximation: the true one is likely to be smaller."

    def __str__(self) -> str:
        first, second = map(printable, self.columns)
        title = f"Interaction of {first} and {second} on {printable(self.target)}"
        rows, method = f"{self.n:,}", self.method
        if self.given:
            title += f" given {format_names(self.given)}"
            rows += f" in {self.n_strata:,} {'stratum' if self.n_strata == 1 else 'strata'}"
        if self.n_resamples:
            method += f", {self.n_resamples:,} resamples, seed {self.seed}"
        error = f" +/- {self.pvalue_error:.2g}" if self.pvalue_error else ""
        lines = [
            ("p-value", self._pvalue() + error),
            ("method", method),
            ("G", f"{self.statistic:.4f}"),
            ("df", f"{self.df:,}"),
            ("information", f"{self.interaction_information:.4g} nats (positive is synergy)"),
            ("distance", f"{self.interaction_distance:.4g} (negative is synergy)"),
            ("n", rows),
        ]
        return format_report(title, lines, self.notes)
