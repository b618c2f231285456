"""The result of an interaction test, and its report."""

from collections.abc import Hashable
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from condep._base.figures import Axes, Figure
from condep._base.reports import plain, printable
from condep._data.decoding import labelled_frame
from condep._tests.independence.effect import Effect
from condep._tests.independence.parts import Part, Ran, as_table
from condep._tests.stratified import StratifiedResult


class InteractionResult(StratifiedResult):
    """What `interaction_test` found. It prints as a short report.

    Its ``statistic`` is G, or the χ² of the stronger of the regression's two tests.
    """

    interaction_information: float
    """I(X1; X2 | target) − I(X1; X2) in nats, given the covariates. Positive is synergy."""
    interaction_distance: float
    """d(X1; X2 | target) − d(X1; X2), given the covariates. Negative is synergy."""
    _in_dict = (
        "columns target given test statistic df n n_dropped n_informative n_strata pvalue "
        "log_pvalue pvalue_error method n_resamples seed interaction_information "
        "interaction_distance notes"
    )

    @property
    def _parts(self) -> list[Part]:
        assert self._pvalue
        return [Part(Ran.G, self.statistic, self.df, self._pvalue)]

    @property
    def test(self) -> str:
        """What was run: "g" or "regression"."""
        return "g"

    @property
    def components(self) -> pd.DataFrame:
        """The ``test``, ``statistic``, ``df``, ``pvalue`` and ``method`` of each test that ran."""
        return as_table(self._parts)

    @property
    def effect(self) -> Effect | None:
        """The regression's coefficient of the product of the pair, if both have an order."""
        return None

    @property
    def target(self) -> Hashable:
        name: Hashable = self._question.axes[2].name
        return name

    def cells(self) -> pd.DataFrame:
        """Return the ``observed`` counts, and those ``expected`` without interaction.

        Both are summed over the strata. Cells that are expected to be empty are left out.
        The regression test gives each cell's ``n``, the target's means, and the ``error`` of their
        difference. It cuts a measured column at its quartiles.
        """
        listed = self._question.occupied_table().fitted_cells().reshape(-1, 5)
        codes, cell = np.unique(listed[:, :3].astype(np.intp), axis=0, return_inverse=True)
        observed, expected = (np.bincount(cell.ravel(), listed[:, k]) for k in (3, 4))
        return labelled_frame(
            zip(self._question.axes, codes.T, strict=True),
            {"observed": observed.astype(np.int64), "expected": expected},
        )

    def plot(self, *, ax: Axes | None = None) -> Figure:
        """Draw the target's shares at each pair of levels, observed and without interaction."""
        from condep._tests.interaction.plot import plot_interaction

        return plot_interaction(self.cells(), self._heading(), self.n_strata, ax)

    def to_dict(self) -> dict[str, Any]:
        """Return the report's contents as plain values, fit for JSON."""
        effect = self.effect and asdict(self.effect)
        if effect:
            effect["levels"] = {str(name): labels for name, labels in effect["levels"].items()}
        more = {"components": self.components.to_dict("records"), "effect": effect}
        return super().to_dict() | dict(plain(more))

    def _title(self) -> str:
        first, second = map(printable, self.columns)
        return f"Interaction of {first} and {second} on {printable(self.target)}"

    def _measure_lines(self) -> list[tuple[str, str]]:
        return [
            ("information", f"{self.interaction_information:.4g} nats (positive is synergy)"),
            ("distance", f"{self.interaction_distance:.4g} (negative is synergy)"),
        ]

    def __str__(self) -> str:
        return self._report(self._title(), self._measure_lines())
