"""The size of an association, with the levels that it compares."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from condep._base.reports import format_label, printable
from condep._data import Nominal, Variable
from condep._data.variables import as_objects

NAMES = ("", "odds ratio", "observed over expected", "partial rank correlation")
"""By the kernel's numbers for them."""
ODDS_RATIO, OBSERVED_OVER_EXPECTED, RANK_CORRELATION = NAMES[1:]

_LONGEST_LABEL = 24


@dataclass(frozen=True)
class Effect:
    """An effect size with its 95% confidence interval, whose limits are NaN where it has none."""

    name: str
    """"odds ratio", "observed over expected" or "partial rank correlation"."""
    estimate: float
    low: float
    high: float
    levels: dict[Hashable, tuple[Any, ...]]
    """The labels of each column that has any, from the reference, or the lowest, upward."""


def ordered_labels(variable: Variable) -> tuple[Any, ...]:
    """Return nothing for a measurement."""
    if not isinstance(variable, Nominal) or variable.is_whole:
        return ()
    labels = tuple(as_objects(variable.labels).tolist())
    return labels[::-1] if variable.is_reversed else labels


def effect_of(
    tested: Sequence[Variable], name: str, estimate: float, low: float, high: float
) -> Effect | None:
    if not name or math.isnan(estimate):
        return None
    levels = {v.name: labels for v in tested if (labels := ordered_labels(v))}
    return Effect(name, estimate, low, high, levels)


@lru_cache(typed=True)
def _versus(level: Any, reference: Any) -> str:
    return f"{format_label(level)[:_LONGEST_LABEL]} vs {format_label(reference)[:_LONGEST_LABEL]}"


def contrast(variable: Variable) -> str:
    """Say in a few words which way a column's part in an effect runs."""
    labels = ordered_labels(variable)
    return _versus(labels[-1], labels[0]) if labels else "high vs low"


def report_lines(effect: Effect, remark: str = "") -> list[tuple[str, str]]:
    text = f"{effect.estimate:.3g}"
    if not math.isnan(effect.low):
        text += f" (95% CI {effect.low:.3g} to {effect.high:.3g})"
    levels = [(printable(name), labels) for name, labels in effect.levels.items()]
    if effect.name == RANK_CORRELATION:
        rising = (
            f"{name} from {format_label(x[0])} to {format_label(x[-1])}" for name, x in levels
        )
        label, detail = "correlation", ", ".join(["partial, of ranks", *rising])
    else:
        label = ODDS_RATIO if effect.name == ODDS_RATIO else "obs/expected"
        detail = "for " + " with ".join(f"{name} = {format_label(x[-1])}" for name, x in levels)
    return [(label, text + remark), ("", detail)]
