"""The order of a variable's levels, which gives an odds ratio its direction."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from condep._base.checks import about
from condep._base.reports import format_names
from condep._core.tables import Codes
from condep._data.variables import Nominal, as_objects

type Levels = Mapping[Any, Sequence[Any]] | None

_BASELINES = re.compile(
    r"(?:healthy )?controls?|ctrl|placebo|sham|no|none|never|false|absent|neg(?:ative)?|-"
    r"|healthy|well|normal|alive|survived|nein|non|nee|nej"
)
_NEGATION = re.compile(r"(?:not|non|no|never|without|un|in|im|ir|dis|a)[-_ .]?")


def check_levels(levels: Any) -> dict[Hashable, list[Any]]:
    if not isinstance(levels, Mapping):
        raise TypeError(
            about(
                "levels",
                f"must be a dict such as {{'status': ['control', 'case']}}, not {levels!r}.",
            )
        )
    checked = {}
    for name, order in levels.items():
        if isinstance(order, str | bytes | set | frozenset) or not isinstance(order, Iterable):
            raise TypeError(
                about("levels", f"for {name!r} must be a list of its labels, not {order!r}.")
            )
        checked[name] = list(order)
        if len(set(checked[name])) < len(checked[name]):
            raise ValueError(
                about("levels", f"for {name!r} lists a label twice: {checked[name]!r}.")
            )
    return checked


def spelling(label: Any) -> str:
    """Spell 1 as 1.0 is spelled, since a command line gives every level as text."""
    return re.sub(r"^(-?\d+)\.0*$", r"\1", str(label))


def in_order(variable: Nominal, order: list[Any]) -> Nominal:
    """Return the variable with its levels in an order, which may list some that do not occur."""
    by_value = {label: rank for rank, label in enumerate(order)}
    by_spelling = {spelling(label): rank for rank, label in enumerate(order)}
    labels = as_objects(variable.labels)
    ranks = np.array([by_value.get(x, by_spelling.get(spelling(x), -1)) for x in labels], int)
    if (ranks < 0).any():
        lacking = format_names(map(repr, labels[ranks < 0]))
        complaint = f"must list every label of the column, but lacks {lacking}."
        raise ValueError(about("levels", f"for {variable.name!r} {complaint}"))
    old = np.argsort(ranks, kind="stable")
    new = np.append(np.argsort(old), len(old))
    codes = Codes(new[variable.codes.array], len(old))
    ordered = replace(
        variable, codes=codes, labels=variable.labels[old], has_order=True, is_whole=False
    )
    return ordered.with_scores(range(len(old))) if variable.scores else ordered


def _negates(label: str, other: str) -> bool:
    """Say whether the label is the other with a denial, as in unexposed or never smoked."""
    stem = re.sub(r"^(?:ever|with|has)[-_ .]", "", other)
    if label.endswith(stem) and _NEGATION.fullmatch(label.removesuffix(stem)):
        return True
    return bool(re.fullmatch(rf"{re.escape(stem)}[-_ .]?(?:free|less)", label))


def is_baseline(label: Any, other: Any) -> bool:
    """Say whether the words themselves make one of two labels the reference for the other."""
    if not (isinstance(label, str) and isinstance(other, str)):
        return False
    label, other = label.strip().casefold(), other.strip().casefold()
    if _negates(label, other) or _negates(other, label):
        # Abnormal and unwell deny a baseline, so they are the findings.
        return _negates(label, other) != bool(_BASELINES.fullmatch(min(label, other, key=len)))
    return bool(_BASELINES.fullmatch(label)) and not _BASELINES.fullmatch(other)
