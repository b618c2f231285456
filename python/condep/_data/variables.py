"""The kinds of variable. None is changed once it is made, so threads may share them."""

from collections.abc import Hashable, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._core.tables import Codes, Weights
from condep._data.markers import markers_among

type Floats = NDArray[np.float64]


@dataclass(slots=True, eq=False)
class _Variable:
    name: Hashable
    _: KW_ONLY
    n_bins: int = 0
    """The intervals that a column was cut into, if it was."""
    parts: tuple[Nominal, ...] = ()
    """The columns of a joint variable."""
    markers_read: tuple[tuple[str, int], ...] = ()
    """The texts of a file that were taken for missing, each with its count."""
    markers: tuple[str, ...] = ()
    """Numbers such as −999 that were taken as measurements, though they may mean missing."""
    is_whole: bool = False
    """Whole numbers with many values, which may be codes or measurements."""

    def is_missing(self) -> NDArray[np.bool_]:
        raise NotImplementedError

    def n_missing(self, counts: Weights | None = None) -> int:
        missing = self.is_missing()
        return int(np.count_nonzero(missing) if counts is None else counts.array[missing].sum())

    def doubtful_values(self) -> tuple[str, ...]:
        """Return the values that often mean missing, as a report shows them."""
        return self.markers


@dataclass(slots=True, eq=False)
class Nominal(_Variable):
    """Labels. Code ``i`` stands for ``labels[i]``, and ``len(labels)`` for missing."""

    codes: Codes
    labels: NDArray[Any]
    has_order: bool = False
    """Whether the user gave the levels their order. Otherwise they are sorted."""

    @property
    def has_missing(self) -> bool:
        return self.codes.has_missing

    @property
    def n_levels(self) -> int:
        return self.codes.n_levels

    @property
    def exact(self) -> NDArray[Any]:
        return self.codes.array

    @property
    def scores(self) -> list[int]:
        """Each level's place in an order that counts. A flag's higher level is "present"."""
        return self.codes.scores

    @property
    def is_ordinal(self) -> bool:
        return self.n_levels > 2 and bool(self.scores)

    @property
    def is_reversed(self) -> bool:
        """Whether it is a flag whose first level is the one that is present."""
        return self.scores == [1, 0]

    def is_missing(self) -> NDArray[np.bool_]:
        return np.equal(self.codes.array, self.codes.n_levels)

    def doubtful_values(self) -> tuple[str, ...]:
        return self.markers if self.n_bins else markers_among(self.labels)

    def take(self, rows: NDArray[Any]) -> Nominal:
        return self._recoded(self.codes.array[rows])

    def only_in(self, kept: NDArray[np.bool_]) -> Nominal:
        """Return the variable as missing in all other rows."""
        return self._recoded(np.where(kept, self.codes.array, self.codes.n_levels))

    def _recoded(self, codes: NDArray[Any]) -> Nominal:
        return replace(self, codes=Codes(codes, self.codes.n_levels, self.scores), parts=())

    def with_scores(self, scores: Iterable[int]) -> Nominal:
        return replace(self, codes=Codes(self.codes.array, self.codes.n_levels, list(scores)))

    def without_labels(self) -> Nominal:
        """Whole numbers keep theirs, since they may be measurements."""
        labels = self.labels if self.is_whole else np.empty(0)
        return Nominal(self.name, self.codes, labels, is_whole=self.is_whole)

    def with_missing_as_level(self) -> Nominal:
        if not self.codes.has_missing:
            return self
        labels = np.append(as_objects(self.labels), np.array(None))
        codes = Codes(self.codes.array, len(labels))
        return replace(self, codes=codes, labels=labels, is_whole=False)

    def as_measurement(self) -> Numeric:
        """Return labels that are numbers as those numbers."""
        values = np.append(self.labels.astype(np.float64), np.nan)[self.codes.array]
        return Numeric(
            self.name,
            values,
            self.has_missing,
            markers_read=self.markers_read,
            markers=self.doubtful_values(),
            is_whole=self.is_whole,
        )

    def as_numeric(self) -> Numeric:
        """Return the codes as numbers, which keep the order of bins."""
        values = np.where(self.is_missing(), np.nan, self.codes.array.astype(np.float64))
        return Numeric(
            self.name, values, self.has_missing, n_bins=self.n_bins, markers=self.markers
        )


@dataclass(slots=True, eq=False)
class Numeric(_Variable):
    """Measurements. They may lie in the user's own memory."""

    values: Floats
    """NaN where missing."""
    has_missing: bool = False
    integers: NDArray[Any] | None = None
    """The same values, where floats would round them."""

    @property
    def exact(self) -> NDArray[Any]:
        return self.values if self.integers is None else self.integers

    def is_missing(self) -> NDArray[np.bool_]:
        return np.isnan(self.values)

    def take(self, rows: NDArray[Any]) -> Numeric:
        integers = None if self.integers is None else self.integers[rows]
        values = self.values[rows]
        has_missing = self.has_missing and bool(np.isnan(values).any())
        return replace(self, values=values, has_missing=has_missing, integers=integers)

    def only_in(self, kept: NDArray[np.bool_]) -> Numeric:
        """Return the variable as missing in all other rows."""
        values = np.where(kept, self.values, np.nan)
        return replace(self, values=values, has_missing=not kept.all() or self.has_missing)

    def copy(self) -> Numeric:
        """Return a variable that later changes to the user's array cannot reach."""
        integers = None if self.integers is None else self.integers.copy()
        return replace(self, values=self.values.copy(), integers=integers)

    def ranks(self) -> NDArray[np.int32]:
        """Return each row's place among the distinct values, or -1 where it is missing."""
        ranks = np.empty(len(self.values), np.int32)
        if self.has_missing:
            present = ~self.is_missing()
            ranks.fill(-1)
            ranks[present] = self.take(present).ranks()
        elif len(ranks):
            order = self.exact.argsort()
            ordered = self.exact[order]
            ranks[order[0]] = 0
            ranks[order[1:]] = (ordered[1:] != ordered[:-1]).cumsum()
        return ranks

    def shifted(self) -> Floats:
        """Return floats that differ as the values do, less any offset that would round them."""
        if self.integers is None:
            return self.values
        middle = len(self.integers) // 2
        centre = int(np.partition(self.integers, middle)[middle])
        return np.asarray(self.integers.astype(object) - centre, np.float64)


type Variable = Nominal | Numeric


def is_constant(complete: Variable) -> bool:
    return bool((complete.exact == complete.exact[0]).all())


def as_objects(labels: NDArray[Any]) -> NDArray[Any]:
    # NumPy would turn times in nanoseconds into integers.
    return np.asarray(pd.Index(labels) if labels.dtype.kind in "mM" else labels, dtype=object)
