"""One view of every kind of table: its column names, and each column's values."""

import copy
import difflib
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from condep._reports import format_names

MAX_ROWS = 4_000_000_000
_MAX_SUGGESTED = 10_000

# pandas cannot read these types, which polars exports.
_ARROW_VIEWS = {"string_view": "large_string", "binary_view": "large_binary"}

# From pandas 3, a shallow copy never sees later changes.
_COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


class Source:
    """A table whose columns are fetched one at a time."""

    auxiliary: frozenset[Hashable] = frozenset()
    """Columns that ``columns=None`` leaves out."""

    notes: tuple[str, ...] = ()
    """What every report on these data should say."""

    def __init__(self, names: Iterable[Hashable], n_rows: int) -> None:
        listed = list(names)
        self.positions = {name: position for position, name in enumerate(listed)}
        self.n_rows = n_rows
        if len(self.positions) < len(listed):
            repeated = [name for name, count in Counter(listed).items() if count > 1]
            raise ValueError(
                f"The data have duplicate column names: {format_names(map(repr, repeated))}. "
                "Give each column its own name."
            )
        if n_rows > MAX_ROWS:
            raise ValueError(
                f"The data have {n_rows:,} rows; the limit is {MAX_ROWS:,}. "
                "Merge equal rows, and name their frequencies with counts."
            )

    def values(self, name: Hashable) -> Any:
        """Return a NumPy array, a pandas array or a polars Series."""
        raise NotImplementedError

    def snapshot(self) -> "Source":
        """Return a source that later changes to the user's table cannot reach."""
        return self

    def require(self, name: Any) -> None:
        if not isinstance(name, Hashable):
            raise TypeError(f"A column name is needed here, not {type(name).__name__}.")
        if name in self.positions:
            return
        wanted = str(name).casefold()
        spellings = {str(known).casefold(): known for known in self.positions}
        # Comparing with each of a million markers would take seconds.
        start = wanted[: len(wanted) // 2] if len(spellings) > _MAX_SUGGESTED else ""
        alike = [known for known in spellings if known.startswith(start)][:_MAX_SUGGESTED]
        nearest = difflib.get_close_matches(wanted, alike, n=1)
        hint = (
            f"Did you mean {spellings[nearest[0]]!r}?"
            if nearest
            else f"The columns are: {format_names(map(repr, self.positions), 20)}."
        )
        raise ValueError(f"There is no column {name!r}. {hint}")


_NOT_COLUMNS = (str, bytes, Mapping, set, frozenset, Source)


class PandasSource(Source):
    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__(frame.columns.tolist(), len(frame))
        self._frame = frame

    def values(self, name: Hashable) -> Any:
        return as_values(self._frame[name], name)

    def snapshot(self) -> Source:
        return PandasSource(self._frame.copy(deep=not _COPY_ON_WRITE))


class ArraySource(Source):
    def __init__(self, array: np.ndarray[Any, Any]) -> None:
        if array.ndim != 2:
            raise ValueError(
                f"An array of data must have 2 dimensions, rows by columns, not {array.ndim}. "
                "For a contingency table, use Dataset.from_table."
            )
        super().__init__(range(array.shape[1]), len(array))
        self._array = np.asarray(array) if isinstance(array, np.matrix) else array

    def values(self, name: Hashable) -> Any:
        return as_values(self._array[:, self.positions[name]], name)

    def snapshot(self) -> Source:
        array = self._array
        if array.dtype.kind in "iu" and array.size and not np.ma.isMaskedArray(array):
            # Codes mostly arrive as int64, eight times the size that they need.
            for small in (np.int8, np.int16):
                if np.iinfo(small).min <= array.min() and array.max() <= np.iinfo(small).max:
                    return ArraySource(array.astype(small, order="F"))
        return ArraySource(array.copy(order="F"))


class ColumnsSource(Source):
    def __init__(self, columns: Iterable[tuple[Hashable, Any]]) -> None:
        pairs = list(columns)
        for name, column in pairs:
            _check_column(column, name)
        super().__init__((name for name, _ in pairs), len(pairs[0][1]) if pairs else 0)
        self._columns = dict(pairs)
        for name, column in pairs:
            if len(column) != self.n_rows:
                raise ValueError(
                    f"The columns have unequal lengths: {pairs[0][0]!r} has {self.n_rows:,} "
                    f"values and {name!r} has {len(column):,}."
                )
        indexed = [(name, c.index) for name, c in pairs if isinstance(c, pd.Series)]
        for name, index in indexed[1:]:
            if not index.equals(indexed[0][1]):
                raise ValueError(
                    f"The Series {indexed[0][0]!r} and {name!r} have different indexes. Put them "
                    "in a DataFrame to match rows by label, or pass arrays to match by position."
                )

    def values(self, name: Hashable) -> Any:
        return as_values(self._columns[name], name)

    def snapshot(self) -> Source:
        return ColumnsSource(
            (name, column if library_of(column) == "pyarrow" else _copy(column))
            for name, column in self._columns.items()
        )


def _copy(column: Any) -> Any:
    return column.copy() if hasattr(column, "copy") else copy.copy(column)


def _check_column(column: Any, name: Hashable) -> None:
    if isinstance(column, (np.ndarray, pd.Series)) and column.ndim == 1:
        return  # The usual columns skip the slow check for a Mapping.
    if (
        isinstance(column, _NOT_COLUMNS)
        or not hasattr(column, "__len__")
        or getattr(column, "ndim", 1) != 1
    ):
        raise TypeError(f"Column {name!r} must be a one-dimensional sequence of values.")


def library_of(value: object) -> str:
    """Name the package of a value's type, so that optional ones need not be imported."""
    return type(value).__module__.partition(".")[0]


def as_values(column: Any, name: Hashable) -> Any:
    """Return any kind of column as a NumPy array, a pandas array or a polars Series."""
    if isinstance(column, (pd.Series, pd.Index)):
        column = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    else:
        _check_column(column, name)
    if isinstance(column, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(column), np.array(None), column.data.astype(object))
    if isinstance(column, np.ndarray):
        dtype = column.dtype if column.dtype.isnative else column.dtype.newbyteorder()
        return column.astype(np.float32 if dtype == np.float16 else dtype, copy=False)
    if isinstance(column, pd.api.extensions.ExtensionArray):
        return column
    if library_of(column) == "pyarrow":
        plain_type = _ARROW_VIEWS.get(str(column.type))
        return pd.arrays.ArrowExtensionArray(column.cast(plain_type) if plain_type else column)
    if library_of(column) == "polars":
        plain = column.dtype.is_float() or (column.dtype.is_integer() and not column.null_count())
        return column.to_numpy() if plain else column
    if hasattr(column, "__array__"):
        return as_values(np.asarray(column), name)
    # As objects, since NumPy would turn a NaN among strings into the label "nan".
    return np.fromiter(column, dtype=object, count=len(column))


def as_source(data: Any) -> Source:
    if isinstance(data, Source):
        return data
    if isinstance(data, pd.DataFrame):
        return PandasSource(data)
    if isinstance(data, Mapping):
        return ColumnsSource(data.items())
    if isinstance(data, np.ndarray):
        fields = data.dtype.names
        return ColumnsSource((f, data[f]) for f in fields) if fields else ArraySource(data)
    if library_of(data) == "polars" and hasattr(data, "get_columns"):
        return ColumnsSource(zip(data.columns, data.get_columns(), strict=True))
    if library_of(data) == "pyarrow" and hasattr(data, "column_names"):
        return ColumnsSource(zip(data.column_names, data.columns, strict=True))
    raise TypeError(
        "data must be a pandas or polars DataFrame, a pyarrow Table, a dict of columns, a 2-D "
        f"NumPy array or a Dataset, not {type(data).__name__}. For a file, use condep.read."
    )
