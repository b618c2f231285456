"""A table whose columns are encoded once."""

import sys
from collections.abc import Hashable, Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from condep._base.reports import format_names
from condep._data.crosstabs import check_totals
from condep._data.encoding import has_order, is_blank
from condep._data.events import flags_of
from condep._data.options import DataOptions, takes_data
from condep._data.sources import ColumnsSource, as_source
from condep._data.store import Store

type Data = Any
"""A DataFrame, a pyarrow Table, a dict of columns, a 2-D array, a sparse matrix or a Dataset."""


@takes_data
class Dataset:
    """A table prepared for many tests: each column is encoded once, on first use.

    Later changes to ``data`` do not reach it. Threads may share it, and it can be pickled.

    Parameters
    ----------
    data : DataFrame, pyarrow Table, dict of columns, 2-D array or sparse matrix
        One row per observation.

    Examples
    --------
    >>> Dataset({"smokes": ["yes", "no", "no"], "coughs": ["yes", "no", None]})
    Dataset of 3 rows and 2 columns: smokes, coughs
    """

    def __init__(self, data: Data, **options: Unpack[DataOptions]) -> None:
        is_kept = isinstance(data, Dataset)
        self._store: Store = store_of(data if is_kept else as_source(data).snapshot(), options)

    @classmethod
    def from_table(cls, table: ArrayLike, names: Sequence[Hashable] | None = None) -> Dataset:
        """Return the data that an n-dimensional contingency table counts.

        Each axis becomes a column, named by ``names`` or by its position.
        A DataFrame, such as ``pandas.crosstab`` gives, keeps its labels. Leave out its totals.

        Examples
        --------
        >>> Dataset.from_table([[3, 1], [1, 3]], ["x", "y"])
        Dataset of 8 rows and 2 columns: x, y
        """
        if np.ma.is_masked(table):
            raise ValueError("table has masked counts. Use 0 for an empty cell.")
        array = np.asarray(table)
        if array.ndim == 0:
            raise ValueError("table must be an array of counts, with one axis for each variable.")
        axes: list[Hashable] = list(range(array.ndim) if names is None else names)
        if isinstance(names, str) or len(axes) != array.ndim:
            raise ValueError(f"names must list the table's {array.ndim} axes, not {names!r}.")
        check_totals(table, array)
        counts = "table"
        while counts in axes:
            counts += "_"
        # Every cell but the zeros, so that a bad count is still seen and refused.
        cells = np.nonzero(array != 0)
        labels = table.axes if isinstance(table, pd.DataFrame) else map(pd.RangeIndex, array.shape)
        columns = dict(zip(axes, map(_axis_column, cells, labels, strict=True), strict=True))
        if len(columns) < len(axes):
            raise ValueError(f"names has duplicate column names: {names!r}.")
        source = ColumnsSource([*columns.items(), (counts, array[cells])])
        # Sorted labels are just what crosstab gives. Any other layout was chosen, on every axis.
        chosen = any(has_order(column) for column in columns.values())
        levels = {name: list(column.categories) for name, column in columns.items() if chosen}
        return cls(source, counts=counts, levels=levels)

    @classmethod
    def from_long(
        cls,
        events: Data,
        *,
        id: Hashable,
        code: Hashable,
        samples: Data = None,
        **options: Unpack[DataOptions],
    ) -> Dataset:
        """Return a row for each person and a flag for each code, from a list of (person, code).

        The flags are kept sparse. ``options`` are those of `Dataset`.

        Parameters
        ----------
        events : table
            One row for each time that a person got a code. Repeats count once.
        id, code : column names
            The person's identifier, and the code.
        samples : table or list of identifiers, optional
            Everyone in the study, with or without events. A table has the column ``id``, and may
            have confounders and outcomes, which stay out of ``columns=None``.

        Examples
        --------
        >>> events = {"patient": [1, 1, 3], "icd": ["I10", "E11", "I10"]}
        >>> people = {"patient": [1, 2, 3], "age": [71, 35, 58]}
        >>> Dataset.from_long(events, id="patient", code="icd", samples=people)
        Dataset of 3 rows and 4 columns: E11, I10, patient, age
        """
        return cls(flags_of(as_source(events), id, code, samples), **options)

    @property
    def columns(self) -> list[Hashable]:
        """The names of the columns, without those of the counts and the design."""
        return self._store.names

    def __repr__(self) -> str:
        names, n = self.columns, self._store.n_total
        return f"Dataset of {n:,} rows and {len(names):,} columns: {format_names(names)}"


def _axis_column(positions: Any, labels: pd.Index[Any]) -> pd.Categorical[Any]:
    labels = labels.to_flat_index()
    if labels.hasnans or not labels.is_unique or any(map(is_blank, labels)):
        labels = pd.RangeIndex(len(labels))
    categories = pd.Index(np.asarray(labels), tupleize_cols=False)
    return pd.Categorical.from_codes(positions, categories, getattr(labels, "ordered", False))


def store_of(data: Data, options: DataOptions) -> Store:
    """Return a Dataset's variables, or those of ``data`` for one call, without a copy."""
    if not options:
        return data._store if isinstance(data, Dataset) else Store(as_source(data))
    if unknown := [name for name in options if name not in DataOptions.__optional_keys__]:
        caller = sys._getframe(1).f_code.co_qualname  # Whose ** kept Python from saying so.
        raise TypeError(f"{caller}() got an unexpected keyword argument {unknown[0]!r}")
    chosen: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if isinstance(data, Dataset):
        return data._store.with_options(**chosen) if chosen else data._store
    return Store(as_source(data), **chosen)
