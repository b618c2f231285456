"""Columns as the models take them, and their ranks."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from condep._data import Floats as Floats

type Singles = NDArray[np.float32]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]


class Kind(Enum):
    BINARY = "binary"
    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    MEASURED = "measured"
    WHOLE = "whole numbers"
    """Whole numbers that may be codes or measurements."""

    @property
    def has_codes(self) -> bool:
        return self in (Kind.BINARY, Kind.NOMINAL, Kind.ORDINAL)


@dataclass(frozen=True, eq=False)
class Column:
    kind: Kind
    values: NDArray[Any]
    """Codes from 0, negative where missing, of which a flag's 1 means "present". For measurements
    and whole numbers, the numbers, with NaN where missing. The array must not change."""
    name: str = "a column"
    scores: Floats | None = None
    """The score of each level of an ordinal column. By default it is the code."""

    def __post_init__(self) -> None:
        values, allowed = self.values, "biu" if self.kind.has_codes else "biuf"
        if values.ndim != 1 or values.dtype.kind not in allowed:
            wanted = "integer codes" if self.kind.has_codes else "numbers"
            raise TypeError(f"{self.name} must be a one-dimensional array of {wanted}.")
        if values.dtype.kind == "f" and np.isinf(values).any():
            raise ValueError(f"{self.name} has an infinite value.")
        if self.kind is Kind.BINARY and values.max(initial=0) > 1:
            raise ValueError(f"{self.name} is binary, but has the code {values.max()}.")
        if self.scores is not None and values.max(initial=-1) >= len(self.scores):
            raise ValueError(f"{self.name} has no score for the code {values.max()}.")

    def observed(self) -> Mask:
        return self.values >= 0 if self.kind.has_codes else self.values == self.values

    def numbers(self, rows: Indices | slice) -> NDArray[Any]:
        """Return the values in some rows, where an ordinal column's are its scores."""
        values = self.values[rows]
        return values if self.scores is None else self.scores[values]


class Ranking:
    """The distinct values of an array, in increasing order, and how much weight each has."""

    def __init__(self, values: NDArray[Any], weights: NDArray[Any] | None = None) -> None:
        self.codes: Indices
        values = values.view(np.int8) if values.dtype == np.bool_ else values
        sizes = None
        if (
            values.dtype.kind in "iu"
            and len(values)
            and 0 <= values.min() <= values.max() < 4 * len(values)
        ):
            self.codes = values.astype(np.intp)
            counts = np.bincount(self.codes)
            self.levels = np.flatnonzero(counts)
            sizes = counts[self.levels] if weights is None else None
            if len(self.levels) < len(counts):
                self.codes = ((counts > 0).cumsum() - 1)[self.codes]
        else:
            order = values.argsort()
            ordered = values[order]
            is_new = np.ones(len(values), np.bool_)
            np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
            self.levels, self.codes = ordered[is_new], np.empty(len(values), np.intp)
            self.codes[order] = is_new.cumsum() - 1
        self.sizes: Floats = (np.bincount(self.codes, weights) if sizes is None else sizes).astype(
            np.float64
        )
        self.total = float(self.sizes.sum())
        self.midranks: Floats = (self.sizes.cumsum() - self.sizes / 2) / (self.total or 1.0)
        """For each level, between 0 and 1."""

    def __len__(self) -> int:
        return len(self.levels)

    def standardised(self) -> Floats:
        """Return the levels less their median, over a robust measure of their spread."""
        middle = int(self.midranks.searchsorted(0.5).clip(max=len(self) - 1))
        if self.levels.dtype.kind == "f":
            # Scaled first, and exactly, so that no difference overflows.
            levels = self.levels.astype(np.float64)
            levels = np.ldexp(levels, -np.frexp(max(-levels[0], levels[-1]))[1])
        else:
            # Subtracted first, since large integers that are close may round to one float.
            wrapped = self.levels.astype(np.uint64)
            levels = (wrapped - wrapped[middle]).astype(np.float64)
            levels[:middle] = -(wrapped[middle] - wrapped[:middle]).astype(np.float64)
        levels = levels - levels[middle]
        low, high = self.midranks.searchsorted((0.25, 0.75)).clip(max=len(self) - 1).tolist()
        high, low = max(high, min(middle + 1, len(self) - 1)), min(low, max(middle - 1, 0))
        # Beside a huge value, the others can all round to 0.
        spread = float(levels[high] - levels[low]) or 1.0
        bound = 1e100 * spread
        scaled: Floats = levels.clip(-bound, bound) / spread
        return scaled
