"""Turns a column's values into codes, of which only equality matters."""

import math
from collections.abc import Hashable, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._base.messages import message
from condep._core.tables import Codes, Weights, join_columns, rank_integers, recode
from condep._data.grouping import Groups, group_rows
from condep._data.sources import library_of
from condep._data.variables import Nominal, as_objects

MAX_PLAIN_LEVELS = 20
"""With more distinct values than this, a column may be continuous or an identifier."""

MAX_TOTAL_COUNT = 10**15
_ROWS_THAT_TELL = 100
_MAX_SCORE = 1000


def is_blank(label: Any) -> bool:
    return isinstance(label, str | bytes) and not label.strip()


def factorize(values: Any, name: Hashable) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return each row's position among the distinct values, or -1, and those values.

    Blank text is missing, as an empty cell of a file is.
    """
    positions, distinct = _factorize(values, name)
    if distinct.dtype.kind not in "OSUT":
        return positions, distinct
    labels = distinct.tolist()
    with suppress(TypeError):  # Not all of them are text.
        if all(map(str.strip, labels)):
            return positions, distinct
    filled = ~np.fromiter(map(is_blank, labels), bool, len(labels))
    if filled.all():
        return positions, distinct
    return np.append(np.where(filled, np.cumsum(filled) - 1, -1), -1)[positions], distinct[filled]


def _factorize(values: Any, name: Hashable) -> tuple[NDArray[Any], NDArray[Any]]:
    if library_of(values) == "polars":
        if values.dtype.is_nested() or values.dtype.is_object():
            raise TypeError(f"Column {name!r} has the type {values.dtype}, which holds no labels.")
        distinct = values.drop_nulls().unique().sort()
        if distinct.is_empty():
            return np.full(len(values), -1), np.empty(0, dtype=object)
        positions = values.replace_strict(distinct, np.arange(len(distinct)), default=-1)
        return positions.to_numpy(), distinct.to_numpy()
    if isinstance(values, pd.Categorical):
        return values.codes, np.asarray(values.categories)
    try:
        positions, distinct = pd.factorize(values, size_hint=1024)
    except (TypeError, NotImplementedError) as error:
        raise TypeError(f"Column {name!r} holds values that cannot be labels: {error}") from None
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        # Arrow keeps NaN apart from null, and -0.0 from 0.0.
        is_float = values.dtype.kind == "f"
        merged, distinct = pd.factorize(np.asarray(distinct, dtype=None if is_float else object))
        positions = np.append(merged, -1)[positions]
    return positions, np.asarray(distinct)


def is_declared_categorical(values: Any) -> bool:
    return type(values) is not np.ndarray and str(values.dtype).lower().startswith("categor")


def has_order(categorical: pd.Categorical[Any]) -> bool:
    """Sorted categories that are not marked as ordered are just what ``astype`` makes."""
    return bool(categorical.ordered) or not categorical.categories.is_monotonic_increasing


def are_numbers(labels: NDArray[Any]) -> bool:
    if labels.dtype.kind == "O":
        return all(isinstance(label, Real | Decimal | np.bool_) for label in labels)
    return labels.dtype.kind in "biuf"


def as_numbers(values: Any, name: Hashable) -> NDArray[np.float64] | None:
    """Return a column as floats with NaN for missing, or None if it does not hold numbers."""
    if isinstance(values, np.ndarray) and values.dtype.kind != "O":
        return values.astype(np.float64, copy=False) if values.dtype.kind in "biuf" else None
    positions, distinct = factorize(values, name)
    if not are_numbers(distinct):
        return None
    numbers: NDArray[np.float64] = np.append(distinct.astype(np.float64), np.nan)[positions]
    return numbers


def has_fractions(numbers: NDArray[np.float64]) -> bool:
    return bool(np.any(np.floor(numbers) < numbers))


def sorted_order(labels: NDArray[Any]) -> NDArray[np.intp]:
    try:
        return np.argsort(labels, kind="stable")
    except TypeError:
        return np.argsort([f"{type(label).__name__} {label}" for label in labels], kind="stable")


class NotLabelsError(ValueError):
    """A column has too many values to be taken as categories."""

    fact: str
    has_numbers: bool


def _continuous_error(name: Hashable, labels: NDArray[Any], evidence: str) -> NotLabelsError:
    fact = f"Column {name!r} has {evidence}. "
    advice = message(
        "Leave it out, name it in `ordinal` if it is a time, or `declare it categorical`."
    )
    error = NotLabelsError(fact + advice)
    error.fact, error.has_numbers = fact, are_numbers(labels)
    return error


def _refuse_fractions(name: Hashable, labels: NDArray[Any], count: str) -> None:
    if are_numbers(labels) and has_fractions(labels.astype(np.float64)):
        evidence = f"{count} distinct values with fractions, so it looks continuous"
        raise _continuous_error(name, labels, evidence)


def _refuse_continuous(
    name: Hashable, positions: NDArray[Any], labels: NDArray[Any], counts: Weights | None
) -> None:
    _refuse_fractions(name, labels, f"{len(labels):,}")
    frequencies = None if counts is None else counts.array
    sizes = np.bincount(positions.astype(np.intp) + 1, frequencies)[1:]
    if 2 * np.count_nonzero(sizes == 1) > sizes.sum():
        raise _continuous_error(
            name,
            labels,
            f"{len(labels):,} distinct values and most rows hold their own, so it looks "
            "continuous or like an identifier",
        )


def _sort_groups(groups: Groups) -> tuple[Codes, NDArray[Any]] | None:
    """Encode the usual column, of plain strings or floats with gaps, without pandas' overhead."""
    if not isinstance(groups.values, np.ndarray) or groups.values.dtype.kind not in "Of":
        return None
    values = groups.values.tolist()
    kind = float if groups.values.dtype.kind == "f" else str
    group_of: dict[Any, int] = {}
    for group, value in enumerate(values):
        if value is None or (type(value) is float and math.isnan(value)):
            continue
        if type(value) is not kind:
            return None
        if type(value) is str and not value.strip():
            continue
        if group_of.setdefault(value, group) != group:  # As with 0.0 and -0.0.
            return None
    order = [group_of[value] for value in sorted(group_of)]
    code_of = [len(order)] * len(values)
    for code, group in enumerate(order):
        code_of[group] = code
    codes = recode(groups.of_row, np.array(code_of, np.uint8), len(order))
    return codes, groups.values[np.array(order, np.intp)]


def encode(
    values: Any, name: Hashable, counts: Weights | None, *, are_labels: bool = False
) -> Nominal:
    """Encode the labels that occur, in sorted order or in that of declared categories.

    Unless they ``are_labels`` whatever they look like, measurements and identifiers are refused.
    """
    if not are_labels and isinstance(values, np.ndarray) and values.dtype.kind == "f":
        # Hashing every measurement is slow, and a few rows can tell.
        some = values[:: len(values) // _ROWS_THAT_TELL or 1]
        if len(set(some[np.floor(some) < some].tolist())) > MAX_PLAIN_LEVELS:
            _refuse_fractions(name, some, f"over {MAX_PLAIN_LEVELS}")
    groups, plain = None, None
    if isinstance(values, np.ndarray) and (ranked := rank_integers(values)):
        plain = ranked[0], values[ranked[1]]
    elif groups := group_rows(values):
        plain = _sort_groups(groups)
    if plain:
        codes, labels = plain
        may_be_measured = len(labels) > MAX_PLAIN_LEVELS and not are_labels
        if may_be_measured:
            if counts or codes.has_missing or 2 * len(labels) > len(values):
                positions = np.append(np.arange(len(labels)), -1)[codes.array]
                _refuse_continuous(name, positions, labels, counts)
            else:  # Too few labels for most rows to hold their own.
                _refuse_fractions(name, labels, f"{len(labels):,}")
        return Nominal(name, codes, labels, is_whole=may_be_measured and are_numbers(labels))

    positions, labels = factorize(groups.values if groups else values, name)
    may_be_measured = len(labels) > MAX_PLAIN_LEVELS and not (
        are_labels or is_declared_categorical(values)
    )
    if may_be_measured:
        of_row = positions[groups.of_row.array] if groups else positions
        _refuse_continuous(name, of_row, labels, counts)
    if isinstance(values, pd.Categorical):
        used = np.zeros(len(labels) + 1, dtype=bool)
        used[positions] = True
        order = np.flatnonzero(used[:-1])
    else:
        order = np.flatnonzero(pd.notna(labels))
        if library_of(values) != "polars":
            order = order[sorted_order(labels[order])]
    code_of = np.full(len(labels) + 1, len(order), np.uint8 if len(order) < 256 else np.int64)
    code_of[order] = np.arange(len(order))
    found, n_levels = code_of[positions], len(order)
    codes = recode(groups.of_row, found, n_levels) if groups else Codes(found, n_levels)
    if not isinstance(values, pd.Categorical):
        return Nominal(name, codes, labels[order], is_whole=may_be_measured and are_numbers(labels))
    variable = Nominal(name, codes, labels[order], has_order=has_order(values))
    if values.ordered and n_levels > 2 and not are_labels:
        # A category that nobody chose still keeps its neighbours apart.
        return variable.with_scores(order.tolist() if order[-1] <= _MAX_SCORE else range(n_levels))
    return variable


def join(parts: Sequence[Nominal]) -> Nominal:
    """Return one variable whose levels are the combinations that occur."""
    codes, rows = join_columns([part.codes for part in parts])
    combinations = zip(
        *(as_objects(part.labels)[part.codes.array[rows]] for part in parts), strict=True
    )
    labels = np.fromiter(combinations, dtype=object, count=len(rows))
    return Nominal(tuple(part.name for part in parts), codes, labels, parts=tuple(parts))


def join_codes(parts: Sequence[Nominal]) -> Nominal:
    """Return `join` without the cost of its labels, for a variable that is never shown."""
    codes, rows = join_columns([part.codes for part in parts])
    return Nominal(None, codes, rows)


def encode_counts(values: Any, name: Hashable) -> Weights:
    numbers = as_numbers(values, name)
    if numbers is None:
        raise TypeError(f"The counts in {name!r} must be numbers.")
    if np.isnan(numbers).any():
        raise ValueError(f"The counts in {name!r} have missing values. Use 0 for an empty cell.")
    wrong = numbers[(numbers < 0) | (np.floor(numbers) < numbers)]
    if len(wrong):
        raise ValueError(
            f"The counts in {name!r} must be whole and not negative, but one is {wrong[0]}. "
            + message("Survey weights are not frequencies: name them in `a design's weights`.")
        )
    if numbers.sum() > MAX_TOTAL_COUNT:
        raise ValueError(
            f"The counts in {name!r} add up to {numbers.sum():.16g}; "
            f"the limit is {MAX_TOTAL_COUNT:.0e}."
        )
    return Weights(numbers.astype(np.int64))
