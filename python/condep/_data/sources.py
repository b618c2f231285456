"""One view of every kind of table: its column names, and each column's values."""

import copy
import difflib
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from condep._base.reports import format_names
from condep._data import foreign
from condep._data.genotypes import Genotypes
from condep._data.sparse import SparseColumn
from condep._data.variables import Nominal

type Layout = Literal["records", "grid", "crosstab"]
"""Records are named columns over numbered rows, and a crosstab names both of its axes."""

MAX_ROWS = 4_000_000_000
_MAX_SUGGESTED = 10_000
_NO_MARKERS: Mapping[str, int] = {}


class Source:
    """A table whose columns are fetched one at a time."""

    auxiliary: frozenset[Hashable] = frozenset()
    """Columns that ``columns=None`` leaves out."""

    notes: tuple[str, ...] = ()
    """What every report on these data should say."""

    sex_linked: Mapping[Hashable, str] = {}
    """The markers on X, Y and MT, each with the name of its chromosome."""

    left_out: frozenset[Hashable] = frozenset()
    """Those of them that ``columns=None`` leaves out."""

    loci: pd.DataFrame | None = None
    """For genotype files, each marker's chromosome, position and alleles, indexed by its name."""

    genotypes: Genotypes | None = None
    """For genotype files, the calls of all markers."""

    checks_roles = False
    """Whether `check_tested` can refuse anything."""

    repeated: frozenset[Hashable] = frozenset()
    """Names that several columns bear. They are refused only when they are used."""

    def __init__(self, names: Iterable[Hashable], n_rows: int) -> None:
        listed = list(names)
        self.positions = {name: position for position, name in enumerate(listed)}
        self.n_rows = n_rows
        if len(self.positions) < len(listed):
            self.repeated = frozenset(name for name, n in Counter(listed).items() if n > 1)
        if n_rows > MAX_ROWS:
            raise ValueError(
                f"The data have {n_rows:,} rows; the limit is {MAX_ROWS:,}. "
                "Merge equal rows, and name their frequencies with counts."
            )

    def values(self, name: Hashable) -> Any:
        """Return a NumPy array, a pandas array or a polars Series."""
        if self.repeated:
            self.refuse_repeated(name)
        return self._values(name)

    def stored(self, name: Hashable) -> Any:
        """Return `values`, or for a sparse column a `SparseColumn`."""
        values = self.values(name)
        is_sparse = type(values) is pd.arrays.SparseArray and len(values)
        return SparseColumn.of_pandas(values) if is_sparse else values

    def as_written(self, name: Hashable) -> Any:
        """Return the values of identifiers or codes, among which a file's 007 is not 7."""
        return self.values(name)

    def refuse_repeated(self, name: Hashable) -> None:
        if name in self.repeated:
            raise ValueError(
                f"The data have duplicate column names: {name!r}. Give each column its own name, "
                "or leave them out."
            )

    def _values(self, name: Hashable) -> Any:
        raise NotImplementedError

    def ready_made(self, name: Hashable, *, are_labels: bool) -> Nominal | None:
        """Return a column as a variable, if there is a quicker way than to encode its values."""
        return None

    def _markers_in(self, name: Hashable) -> Mapping[str, int]:
        """Return how often `values` took each text of a column, such as ?, for missing."""
        return _NO_MARKERS

    def check_tested(self, name: Hashable, *, is_target: bool = False) -> None:
        """Refuse a column that can make strata, but whose levels are too unsure to be tested."""

    def layout(self) -> Layout:
        """Say how the table is laid out, which helps to tell a contingency table from data."""
        return "records"

    def snapshot(self) -> Source:
        """Return a source that later changes to the user's table cannot reach."""
        return self

    def require(self, name: Any) -> None:
        if type(name) is not str and not isinstance(name, Hashable):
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

    def _values(self, name: Hashable) -> Any:
        # Making a Series takes longer than encoding a short column. The way round is private.
        if not hasattr(pd.DataFrame, "_get_column_array"):
            return as_values(self._frame[name], name)
        stored = self._frame._get_column_array(self.positions[name])  # type: ignore[operator]
        if isinstance(stored.dtype, np.dtype):
            stored = np.asarray(stored).view()
            stored.flags.writeable = False
        return as_values(stored, name)

    def layout(self) -> Layout:
        rows, columns = self._frame.axes
        if None not in (*rows.names, *columns.names):
            return "crosstab"
        return "records" if rows.dtype.kind in "iu" and columns.dtype.kind not in "iu" else "grid"

    def snapshot(self) -> Source:
        # Copy-on-write does not guard against writes through .array, .values or a lent array.
        frame = self._frame.copy()
        for position, dtype in enumerate(frame.dtypes):
            if isinstance(dtype, pd.ArrowDtype):
                frame.isetitem(position, _copy(frame.iloc[:, position].array))
        return PandasSource(frame)


class ArraySource(Source):
    def __init__(
        self, array: np.ndarray[Any, Any], names: Iterable[Hashable] | None = None
    ) -> None:
        if array.ndim != 2:
            raise ValueError(
                f"An array of data must have 2 dimensions, rows by columns, not {array.ndim}. "
                "For a contingency table, use Dataset.from_table."
            )
        super().__init__(range(array.shape[1]) if names is None else names, len(array))
        self._array = np.asarray(array) if isinstance(array, np.matrix) else array

    def _values(self, name: Hashable) -> Any:
        return as_values(self._array[:, self.positions[name]], name)

    def layout(self) -> Layout:
        return "grid"

    def snapshot(self) -> Source:
        source, array = copy.copy(self), self._array
        dtype = array.dtype
        if array.dtype.kind in "iu" and array.size and not np.ma.isMaskedArray(array):
            # Codes mostly arrive as int64, eight times the size that they need.
            size = max(-int(array.min()), int(array.max()) + 1)
            dtype = np.min_scalar_type(-size) if size <= 2**15 else dtype
        source._array = array.astype(dtype, order="F")
        return source


class MatrixSource(Source):
    """A SciPy sparse matrix, and maybe a table of the same rows, which is tested only by name."""

    def __init__(
        self, matrix: Any, names: Iterable[Hashable] | None = None, samples: Source | None = None
    ) -> None:
        if matrix.ndim != 2:
            raise ValueError(f"A sparse array of data must have 2 dimensions, not {matrix.ndim}.")
        self._samples = samples or ColumnsSource([])
        own = range(matrix.shape[1]) if names is None else names
        super().__init__([*own, *self._samples.positions], matrix.shape[0])
        self.auxiliary = frozenset(self._samples.positions)
        self._matrix = matrix.tocsc(copy=True)
        self._matrix.sum_duplicates()

    def stored(self, name: Hashable) -> Any:
        if name in self.auxiliary:
            return self._samples.stored(name)
        matrix, position = self._matrix, self.positions[name]
        own = slice(*matrix.indptr[position : position + 2])
        return SparseColumn.of(
            self.n_rows, matrix.indices[own], matrix.data[own], matrix.dtype.type(0)
        )

    def _values(self, name: Hashable) -> Any:
        column = self.stored(name)
        return column.in_full(column.short) if isinstance(column, SparseColumn) else column

    def _markers_in(self, name: Hashable) -> Mapping[str, int]:
        return self._samples._markers_in(name)


class ColumnsSource(Source):
    def __init__(self, columns: Iterable[tuple[Hashable, Any]]) -> None:
        pairs = list(columns)
        for name, column in pairs:
            _check_column(column, name)
        super().__init__([name for name, _ in pairs], len(pairs[0][1]) if pairs else 0)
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

    def _values(self, name: Hashable) -> Any:
        return as_values(self._columns[name], name)

    def snapshot(self) -> Source:
        source = copy.copy(self)
        source._columns = {name: _copy(column) for name, column in self._columns.items()}
        return source


class ArrowSource(ColumnsSource):
    def __init__(self, table: Any) -> None:
        super().__init__(zip(table.column_names, table.columns, strict=True))
        self._categoricals = foreign.pandas_categoricals(table.schema)

    def _values(self, name: Hashable) -> Any:
        column = self._columns[name]
        if name in self._categoricals and library_of(column) == "pyarrow":
            return foreign.arrow_values(column, keep_order=True)
        return as_values(column, name)

    def snapshot(self) -> Source:
        source = copy.copy(self)
        source._columns = {
            name: _copy(self._values(name) if name in self._categoricals else column)
            for name, column in self._columns.items()
        }
        return source


def _copy(column: Any) -> Any:
    """Return the same values, in memory that the user cannot write to."""
    if isinstance(column, np.ndarray):
        return column.copy()
    if isinstance(getattr(column, "dtype", None), pd.ArrowDtype):
        return as_values(_copy(pd.array(column, copy=False).__arrow_array__()), None)
    if library_of(column) == "pyarrow":
        return foreign.arrow_copy(column)
    if library_of(column) == "polars":
        return foreign.polars_copy(column)
    if hasattr(column, "copy"):
        return column.copy()
    return np.asarray(column).copy() if hasattr(column, "__array__") else copy.copy(column)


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
    if type(column) is np.ndarray and column.ndim == 1 and column.dtype == np.float64:
        return column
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
        if not (isinstance(column.dtype, pd.ArrowDtype) and "dictionary" in column.dtype.name):
            return column
        column = column.__arrow_array__()  # type: ignore[attr-defined]
    if library_of(column) == "pyarrow":
        return foreign.arrow_values(column)
    if library_of(column) == "polars":
        return foreign.polars_values(column)
    if hasattr(column, "__array__"):
        return as_values(np.asarray(column), name)
    # As objects, since NumPy would turn a NaN among strings into the label "nan".
    return np.fromiter(column, dtype=object, count=len(column))


def as_source(data: Any) -> Source:
    if isinstance(data, Source):
        return data
    if isinstance(data, pd.DataFrame):
        return PandasSource(data)
    if library_of(data) == "scipy" and hasattr(data, "tocsc"):
        return MatrixSource(data)
    if isinstance(data, Mapping):
        return ColumnsSource(data.items())
    if isinstance(data, np.ndarray):
        fields = data.dtype.names
        return ColumnsSource((f, data[f]) for f in fields) if fields else ArraySource(data)
    if library_of(data) == "polars" and hasattr(data, "get_columns"):
        return ColumnsSource(zip(data.columns, data.get_columns(), strict=True))
    if library_of(data) == "pyarrow" and hasattr(data, "column_names"):
        return ArrowSource(data)
    raise TypeError(
        "data must be a pandas or polars DataFrame, a pyarrow Table, a dict of columns, a 2-D "
        f"NumPy array, a SciPy sparse matrix or a Dataset, not {type(data).__name__}. For a file, "
        "use condep.read. For a contingency table, use Dataset.from_table."
    )
