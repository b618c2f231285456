"""Columns in which most rows hold one value. Only the others are kept.

Such a column is encoded in its short form, in which one row stands for all that hold the usual
value. Its variable has a value for every row only while a test holds on to them.
"""

import threading
import weakref
from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._core.tables import Codes, Weights
from condep._data.variables import Nominal, Numeric, Variable


class SparseColumn(NamedTuple):
    n_rows: int
    rows: NDArray[Any]
    """Those that are stored, each once."""
    short: NDArray[Any]
    """Their values, and then that of the other rows, if there are any."""

    @classmethod
    def of(cls, n_rows: int, rows: NDArray[Any], values: NDArray[Any], usual: Any) -> SparseColumn:
        if len(rows) < n_rows:
            last = np.array([usual], object if values.dtype == object else None)
            values = np.concatenate([values, last])
        return cls(n_rows, rows, values)

    @classmethod
    def of_pandas(cls, array: pd.arrays.SparseArray) -> SparseColumn:
        index: Any = array.sp_index
        rows = index.to_int_index().indices
        return cls.of(len(array), rows, array.sp_values, array.fill_value)

    def short_counts(self, counts: Weights | None) -> Weights:
        """Return how many observations each row of the short form stands for."""
        own = counts.array[self.rows] if counts else np.ones(len(self.rows), np.int64)
        total = counts.array.sum() if counts else self.n_rows
        return Weights(np.append(own, total - own.sum())[: len(self.short)])

    def in_full(self, short: NDArray[Any]) -> NDArray[Any]:
        """Return a value for every row, from one for each row of the short form."""
        full = np.empty(self.n_rows, short.dtype)
        full[:] = short[-1:]
        full[self.rows] = short[: len(self.rows)]
        return full

    def variable(self, short: Variable) -> Any:
        """Return the variable of all rows, from that of the short form."""
        kind = SparseNominal if isinstance(short, Nominal) else SparseNumeric
        variable: Any = object.__new__(kind)
        variable._short, variable._column = short, self
        variable._lock, variable._held = threading.Lock(), lambda: None
        for field in fields(short):
            if not isinstance(getattr(kind, field.name), property):
                setattr(variable, field.name, getattr(short, field.name))
        return variable


class Sparse:
    """A variable of a `SparseColumn`. What `dataclasses.replace` makes of one is not sparse."""

    _short: Any
    _column: SparseColumn
    _lock: threading.Lock
    _held: Callable[[], Any]

    def __reduce__(self) -> tuple[Any, ...]:
        # The column's own values are labels, which a cluster is not sent.
        return SparseColumn.variable, (self._column._replace(short=np.empty(0)), self._short)

    def _shared[Full](self, make: Callable[[], Full]) -> Full:
        """Return the full form. While anything holds one, it is that one: kernels compare them."""
        with self._lock:
            if (full := self._held()) is None:
                full = make()
                self._held = weakref.ref(full)
        return full  # type: ignore[no-any-return]


class SparseNominal(Sparse, Nominal):
    def __new__(cls, **values: Any) -> Any:
        return Nominal(**values)

    @property
    def codes(self) -> Codes:  # type: ignore[override]
        short = self._short.codes
        return self._shared(
            lambda: Codes(self._column.in_full(short.array), short.n_levels, short.scores)
        )

    @property
    def has_missing(self) -> bool:
        return bool(self._short.has_missing)

    @property
    def n_levels(self) -> int:
        return int(self._short.n_levels)

    @property
    def scores(self) -> list[int]:
        return list(self._short.scores)

    def with_scores(self, scores: Iterable[int]) -> Any:
        return self._column.variable(self._short.with_scores(scores))

    def without_labels(self) -> Any:
        return self._column.variable(self._short.without_labels())

    def as_measurement(self) -> Any:
        return self._column.variable(self._short.as_measurement())


class SparseNumeric(Sparse, Numeric):
    def __new__(cls, **values: Any) -> Any:
        return Numeric(**values)

    @property
    def values(self) -> NDArray[Any]:  # type: ignore[override]
        return self._shared(lambda: self._column.in_full(self._short.values))

    @property
    def integers(self) -> NDArray[Any] | None:  # type: ignore[override]
        short = self._short.integers
        return None if short is None else self._column.in_full(short)

    def copy(self) -> Any:
        return self._column.variable(self._short.copy())
