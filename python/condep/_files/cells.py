"""Decides what the texts in one column mean: numbers, labels or missing values."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._files.options import Options, warn
from condep._reports import format_names

# A column with more distinct numbers than this, and few other texts, holds measurements.
_MAX_NUMERIC_LABELS = 30
_MAX_STRAY_TEXTS = 5

_GROUPING = {".": ", '’", ",": ". '’"}
_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1 ?)+")


def _number_pattern(decimal: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}([{_GROUPING[decimal]}])\d{{3}}(?:\1\d{{3}})*)"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    return re.compile(rf"[-+−]?(?:{digits}|[Ii]nf(?:inity)?)")


_NUMBER = {decimal: _number_pattern(decimal) for decimal in _GROUPING}
_PLAIN_DIGITS = {
    decimal: str.maketrans({**dict.fromkeys(marks), decimal: ".", "−": "-"})
    for decimal, marks in _GROUPING.items()
}
_PLAIN_CHARACTERS = re.compile(r"[-+.0-9eE]*")


def tidy(text: str) -> str:
    """Remove what no reader of the file can see: outer spaces, and how an accent is stored."""
    return unicodedata.normalize("NFC", text.strip().strip("\0\ufeff\u200b"))


def is_number(text: str) -> bool:
    text = unicodedata.normalize("NFKC", text)
    return any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def _parse(texts: list[str], decimal: str) -> NDArray[np.float64] | None:
    if decimal == "." and _PLAIN_CHARACTERS.fullmatch("".join(texts)):
        try:
            return np.fromiter(map(float, texts), np.float64, len(texts))
        except ValueError:
            return None
    texts = [unicodedata.normalize("NFKC", text) for text in texts]
    if not all(map(_NUMBER[decimal].fullmatch, texts)):
        return None
    return np.array([float(text.translate(_PLAIN_DIGITS[decimal])) for text in texts])


def _as_numbers(name: str, texts: list[str], options: Options) -> NDArray[np.float64] | None:
    if options.decimal:
        return _parse(texts, options.decimal)
    with_point = _parse(texts, ".")
    has_comma = "," in "".join(texts)
    # Spreadsheets separate by semicolons just where the comma is the decimal mark.
    if not (has_comma or options.sep == ";"):
        return with_point
    with_comma = _parse(texts, ",")
    if with_comma is None:
        return with_point
    if with_point is None or (has_comma and options.sep == ";"):
        return with_comma
    marked = [text for text in texts if "," in text or "." in text]
    # Where every number has a point, both readings order them alike.
    if not has_comma and len(marked) in (0, len(texts)):
        return with_point
    raise ValueError(
        f"In column {name!r}, the mark in {marked[0]!r} could stand for decimals or thousands. "
        "Set decimal to ',' or '.'."
    )


@cache
def _missing_codes(na_values: frozenset[str]) -> list[float]:
    """Return the numbers that mean missing, however they are spelled: -9 covers -9.0."""
    parsed = (_parse([text], ".") for text in na_values)
    return [float(number[0]) for number in parsed if number is not None]


def _groups(labels: Iterable[str], keys: Iterable[Any]) -> dict[Any, list[str]]:
    """Return the sets of two or more labels that share a key."""
    groups = defaultdict(set)
    for label, key in zip(labels, keys, strict=True):
        groups[key].add(label)
    return {key: sorted(group) for key, group in groups.items() if len(group) > 1}


def _settle(name: str, groups: Iterable[list[str]], options: Options) -> dict[str, str]:
    """Return what each of some similar labels becomes."""
    groups = list(groups)
    if groups and options.similar_labels == "raise":
        listed = format_names((" and ".join(map(repr, group)) for group in groups), 4)
        raise ValueError(
            f"Column {name!r} has labels that may mean the same: {listed}. "
            "Set similar_labels to 'merge' or 'keep'."
        )
    if options.similar_labels == "keep":
        return {}
    return {label: min(group, key=len) for group in groups for label in group}


def _similar_words(labels: list[str]) -> list[list[str]]:
    keys = (unicodedata.normalize("NFKC", label).casefold().removesuffix(".") for label in labels)
    groups = _groups(labels, keys)
    return [group for key, group in groups.items() if not _GENOTYPE.fullmatch(key)]


def _check_strays(name: str, labels: list[str], place_of: Callable[[str], str]) -> None:
    """Speak up where a few texts, such as ? or #DIV/0!, turn a column of numbers into labels."""
    distinct = dict.fromkeys(labels)
    strays = [label for label in distinct if not is_number(label)]
    n_numbers = len(distinct) - len(strays)
    if not 0 < len(strays) <= min(n_numbers - 1, _MAX_STRAY_TEXTS):
        return
    found = format_names(f"{text!r} ({place_of(text)})" for text in strays)
    advice = (
        f"Column {name!r} holds numbers, but also {found}. "
        "List what means missing in na_values, or declare the column categorical."
    )
    if n_numbers > _MAX_NUMERIC_LABELS:
        raise ValueError(advice)
    warn(f"{advice} For now, each is a label.")


def _spread_numbers(numbers: NDArray[np.float64], positions: NDArray[np.intp]) -> NDArray[Any]:
    whole = np.all(np.abs(numbers) < 2**53) and np.array_equal(np.floor(numbers), numbers)
    if whole and len(positions) and positions.min() >= 0:
        return numbers.astype(np.int64)[positions]
    return np.append(numbers, np.nan)[positions]


def _as_declared(values: Any) -> pd.Categorical:
    categorical = pd.Categorical(values)
    levels = categorical.categories
    if levels.dtype.kind == "f" and all(level.is_integer() for level in levels):
        return categorical.rename_categories(int)
    return categorical


def interpret(
    name: str,
    texts: list[str],
    positions: NDArray[np.intp],
    options: Options,
    place: Callable[[int], str],
) -> Any:
    """Return the values of a column whose row ``i`` holds ``texts[positions[i]]``."""
    texts = list(map(tidy, texts))
    present = np.array([text not in options.na_values for text in texts], dtype=bool)
    labels = [text for text in texts if text not in options.na_values]
    positions = np.where(present, np.cumsum(present) - 1, -1)[positions]
    declared = name in options.categorical

    numbers = _as_numbers(name, labels, options)
    if numbers is not None and (np.abs(numbers) >= 2**53).any() and "".join(labels).isdigit():
        numbers = None  # Long codes, which floats would run together.
    if numbers is not None:
        # As codes, 250.1 and 250.10 can be two diagnoses.
        respelled = _groups(labels, numbers) if declared else {}
        if not respelled or _settle(name, respelled.values(), options):
            numbers[np.isin(numbers, _missing_codes(options.na_values))] = np.nan
            values = _spread_numbers(numbers, positions)
            return _as_declared(values) if declared else values
    elif not declared:
        _check_strays(name, labels, lambda t: place(int(np.argmax(positions == labels.index(t)))))

    merged = _settle(name, _similar_words(labels), options)
    labels = [merged.get(label, label) for label in labels]
    values = np.array([*labels, None], dtype=object)[positions]
    return pd.Categorical(values) if declared else values
