"""Tells contingency tables from rows of data, and their totals from their levels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._data.encoding import MAX_TOTAL_COUNT, are_numbers
from condep._data.variables import Nominal, Variable

MAX_CROSSTAB_ROWS = 20

TOTALS = frozenset(
    {
        *("total", "totals", "grand total", "sum", "gesamt", "insgesamt", "summe", "totaal"),
        *("totale", "totalt", "totaux", "somme", "suma", "razem", "итого", "всего", "合計", "合计"),
    }
)
_TABLE_TOTALS = TOTALS | {"all", "alle", "overall", "margin", "ensemble", "σ"}

CROSSTAB_ADVICE = (
    "The data look like a contingency table, but each row would be taken as one observation. "
    "For a table of counts, use Dataset.from_table. If the rows are observations, name the "
    "columns in `categorical`."
)


def hold_counts(tested: Sequence[Variable], *, has_named_axes: bool) -> bool:
    """Say whether a few rows hold counts. As labels, such numbers could show no dependence."""
    numbers = [
        v.labels[v.codes.array]
        for v in tested
        if isinstance(v, Nominal) and are_numbers(v.labels) and not v.has_missing
    ]
    # One column of text may hold the table's row labels.
    if len(numbers) < max(2, len(tested) - 1):
        return False
    cells = np.column_stack(numbers)
    if len(cells) < 2 or np.abs(cells).max() > MAX_TOTAL_COUNT:
        return False
    cells = cells.astype(np.float64)
    n_rows = len(cells)
    if not cells.max() >= (2 if has_named_axes and n_rows <= 3 else 5):
        return False
    if cells.min() < 0 or np.any(np.floor(cells) < cells):
        return False
    if n_rows <= 3 or (has_named_axes and cells.mean() > max(n_rows, 7)):
        return True
    ordered = np.sort(cells, axis=0)
    mostly_distinct = np.mean(ordered[1:] != ordered[:-1]) >= 0.7
    # Codes for so many levels would be smaller.
    return bool(mostly_distinct and (has_named_axes or cells.mean() > n_rows))


def _is_sum(counts: NDArray[Any], axis: int, end: int) -> bool:
    # With two lines, each is the sum of the other whenever they are equal.
    if counts.shape[axis] < 3:
        return False
    line = counts.take(end, axis)
    return bool(np.any(line) and np.array_equal(2 * line, counts.sum(axis)))


def check_totals(table: Any, counts: NDArray[Any]) -> None:
    """Refuse margins, which would count as one more level."""
    if counts.dtype.kind not in "iuf":
        try:
            counts = counts.astype(np.float64)
        except TypeError, ValueError:
            return  # They are refused as counts.
    for end, place in ((-1, "last"), (0, "first")):
        are_sums = [_is_sum(counts, axis, end) for axis in range(counts.ndim)]
        if isinstance(table, pd.DataFrame):
            for kind, labels, is_sum in zip(("row", "column"), table.axes, are_sums, strict=True):
                label = labels.get_level_values(0)[end] if is_sum else None
                text = str(label).casefold().replace("_", " ").strip(" :()")
                is_named = text in _TABLE_TOTALS or not TOTALS.isdisjoint(text.split())
                if is_sum and (is_named or (all(are_sums) and isinstance(label, str))):
                    raise ValueError(
                        f"The table's {place} {kind}, {label!r}, holds the totals of the others. "
                        "Leave it out, as with margins=False. If it is a level, pass "
                        "the cells as rows, with counts=."
                    )
        if counts.ndim > 1 and all(are_sums):
            raise ValueError(
                f"Along every axis, the table's {place} counts are the sums of the others. Leave "
                "them out if they are totals. If they are levels, pass the cells as rows, with "
                "counts=."
            )
