"""What the figures of a scan show of its rows: their names, their sizes and whether they pass."""

import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import cycle

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._base.estimates import (
    LOG_P,
    Measure,
    effects_by_kind,
    name_with_contrast,
    without_limits,
)
from condep._base.figures import BLUE, ORANGE, literal, shorten
from condep._nulls.corrections import LEVEL
from condep._scan.part import Part

_HUES = ((BLUE, ORANGE), ("#7B3294", "#C99700"), ("#444444", "#CC79A7"))
_OTHER_SIZES = {
    "cmi_excess": ("excess CMI (nats)", False),
    "interaction_information": ("interaction information (nats)", True),
}
"""Columns that stand in where a row has no effect, with whether their sign means anything."""


class Findings:
    def __init__(
        self, part: Part, table: pd.DataFrame, by: str, axis_labels: Mapping[str, str]
    ) -> None:
        self.part, self._table, self._by, self._axis_labels = part, table, by, axis_labels
        self.members: NDArray[np.intp] = part.found.rows["members"].astype(np.intp)
        self._is_ranked_by_pvalue = part.description.ranked_by == "pvalue"
        self.is_judged = part.outline.has_pvalues and (
            by == "pvalue" or part.description.ranked_by not in ("information", "distance")
        )
        """Whether p-values say which rows are findings. Otherwise every row that was kept is."""
        self.passes: NDArray[np.bool_] = np.ones(len(table), np.bool_)
        if self.is_judged:
            self.passes = table["pvalue_adjusted"].to_numpy() <= LEVEL
        self._pvalue_name = "adjusted p" if part.correction else "p"

    def __len__(self) -> int:
        return len(self._table)

    def rule(self, sign: str = "≤") -> str:
        return f"{self._pvalue_name} {sign} {LEVEL}"

    def measures(self, chosen: NDArray[np.bool_]) -> list[Measure]:
        """Split the chosen rows by their kind of effect. Those with none share one measure."""
        left, measures = chosen.copy(), []
        if self._by == "effect" and self._is_ranked_by_pvalue and "effect" in self._table:
            limits = self._table[["effect", "effect_low", "effect_high"]].to_numpy(np.float64)
            names = np.where(chosen, self._table["effect_name"], "")
            for measure, hues in zip(effects_by_kind(names, limits), cycle(_HUES), strict=False):
                measures.append(replace(measure, hues=hues))
                left[measure.rows] = False
        if left.any():
            others = (measure.only(left) for measure in self._stand_ins())
            measures.append(next(m for m in others if len(m.rows) == left.sum()))
        return measures

    def _stand_ins(self) -> Iterable[Measure]:
        table = self._table
        if self._by == "effect" and not self._is_ranked_by_pvalue:
            label = self._axis_labels[self.part.description.ranked_by]
            yield without_limits(label, -self.part.found.rows["key"])
        elif self._by == "effect":
            for column, (name, is_signed) in _OTHER_SIZES.items():
                if column in table:
                    yield without_limits(name, table[column].to_numpy(), is_signed)
        if "log_pvalue" in table:
            yield without_limits(LOG_P, -table["log_pvalue"].to_numpy() / math.log(10))

    @cached_property
    def _contrasts(self) -> dict[int, str]:
        """The levels that a column's effects compare."""
        if self._by != "effect" or "effect_levels" not in self._table:
            return {}
        contrasts: dict[int, str] = {}
        levels = self._table["effect_levels"].to_numpy(object)
        has_levels = np.flatnonzero(levels != "")
        firsts = np.unique(self.members[has_levels], return_index=True)[1] // self.members.shape[1]
        for row in has_levels[np.unique(firsts)]:
            members, parts = [j for j in self.members[row] if j >= 0], levels[row].split("; ")
            if len(parts) == len(members):
                contrasts |= dict(zip(members, parts, strict=True))
        return contrasts

    def name(self, column: int | np.intp) -> str:
        """Return a column's name and any contrast, which `literal` has yet to escape."""
        names = self.part.description.names
        return name_with_contrast(names[int(column)], self._contrasts.get(int(column), ""))

    def row_label(self, row: int) -> str:
        text = ", ".join(self.name(j) for j in self.members[row] if j >= 0)
        if "given" in self._table and (given := self._table["given"].iloc[row]):
            text += f" | {shorten(given, 60)}"
        return literal(text, 80)

    def pvalue_column(self, rows: range) -> tuple[str, dict[int, str]] | None:
        if "pvalue" not in self._table:
            return None
        pvalues = self._table["pvalue_adjusted"].to_numpy()
        texts = {
            row: f"{pvalues[row]:.2g}" if pvalues[row] > sys.float_info.min else "<1e-307"
            for row in rows
        }
        return self._pvalue_name.capitalize() if self.part.correction else "p", texts
