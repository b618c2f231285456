"""Which columns are ordered, which are measurements, and which only number the rows."""

import re
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._base.messages import message
from condep._base.reports import format_names
from condep._data.encoding import are_numbers, factorize, has_fractions
from condep._data.levels import in_order, is_baseline
from condep._data.variables import Floats, Nominal, Numeric

_NUMBER = re.compile(r"(?:^-)?\d+(?:\.\d+)?")
_SHORTEST_RANDOM_IDENTIFIER = 6  # Digits.


def is_short_measurement(variable: Nominal) -> bool:
    """Say whether too few rows to look continuous hold fractions, and mostly their own."""
    labels = variable.labels
    if len(labels) < 3 or not are_numbers(labels) or not has_fractions(labels.astype(np.float64)):
        return False
    sizes = np.bincount(variable.codes.array)[: len(labels)]
    return bool(2 * np.count_nonzero(sizes == 1) > sizes.sum())


def _are_identifiers(numbers: NDArray[Any]) -> bool:
    """Say whether whole numbers, of which most occur once, were issued and not measured."""
    distinct, sizes = np.unique(numbers, return_counts=True)
    low, high = int(distinct[0]), int(distinct[-1])
    n_tied = float(sizes @ (sizes - 1)) / 2
    # No measurement in this range ties less often than a uniform one.
    fewest_expected = len(numbers) * (len(numbers) - 1) / 2 / (high - low + 1)
    if n_tied < fewest_expected / 2 - 3:
        return True
    is_sorted = np.array_equal(numbers, distinct) or np.array_equal(numbers[::-1], distinct)
    has_one_width = len(str(low)) == len(str(high)) >= _SHORTEST_RANDOM_IDENTIFIER
    return is_sorted or (has_one_width and not n_tied)


def refuse_identifiers(whole: Numeric) -> None:
    if _are_identifiers(whole.exact[~whole.is_missing()]):
        raise ValueError(
            f"Column {whole.name!r} has whole numbers that hardly ever repeat, so it looks like an "
            "identifier. "
            + message("Leave it out, name it in `ordinal` if it measures something, or ")
            + message("`declare it categorical`.")
        )


def as_times(values: Any, name: Hashable) -> Floats | None:
    """Return dates or durations as seconds from the earliest, and None for anything else."""
    positions, distinct = factorize(values, name)
    is_date = pd.api.types.infer_dtype(distinct) == "date"
    times = pd.to_datetime(distinct) if is_date else pd.Index(distinct)
    if not isinstance(times, pd.DatetimeIndex | pd.TimedeltaIndex):
        return None
    spans: Any = times - times.min()
    seconds: Floats = np.append(spans.total_seconds(), np.nan)[positions]
    return seconds


def _by_their_numbers(labels: NDArray[Any]) -> list[Any] | None:
    """Order labels such as 20-39 or stage 2 by their first numbers, if those all differ."""
    found = [_NUMBER.search(str(label)) for label in labels]
    by_number = {float(n.group()): label for n, label in zip(found, labels, strict=True) if n}
    return [by_number[n] for n in sorted(by_number)] if len(by_number) == len(labels) else None


def as_ordinal(variable: Nominal) -> Nominal:
    """Return a variable whose order counts, or refuse one whose order would be a guess."""
    labels = variable.labels
    if variable.scores or len(labels) < 3:
        return variable
    variable = replace(variable, is_whole=False)
    if not (variable.has_order or are_numbers(labels) or labels.dtype.kind in "mM"):
        if (order := _by_their_numbers(labels)) is None:
            raise ValueError(
                f"Column {variable.name!r} is ordinal, but its labels ({format_names(labels)}) do "
                "not tell their order. " + message("List them from low to high in `levels`.")
            )
        variable = in_order(variable, order)
    return variable.with_scores(range(len(labels)))


def with_baseline(variable: Nominal) -> Nominal:
    """Score a flag whose words put its second level first, as in case and control."""
    if len(variable.labels) == 2 and not variable.has_order:
        first, second = variable.labels.tolist()
        if is_baseline(second, first):
            return variable.with_scores((1, 0))
    return variable


def check_kinds(ordinal: set[Hashable], categorical: set[Hashable]) -> None:
    if both := ordinal & categorical:
        raise ValueError(
            f"Column {min(both, key=str)!r} is named "
            + message("in both `ordinal` and `categorical`. Name it once.")
        )
