"""Parquet files, whose columns have types already."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from condep._data.sources import as_values
from condep._files.options import Options
from condep._files.table import FileTable
from condep._options import import_extra


class ParquetTable(FileTable):
    def __init__(self, content: bytes, options: Options, origin: str) -> None:
        arrow, parquet = import_extra("pyarrow", "io"), import_extra("pyarrow.parquet", "io")
        try:
            self._table = parquet.ParquetFile(arrow.BufferReader(content)).read()
        except (arrow.ArrowException, OSError) as error:
            raise ValueError(f"Cannot read {origin} as Parquet: {error}") from None
        super().__init__(self._table.column_names, self._table.num_rows)
        self._categorical = options.categorical
        # Parquet marks its own missing values, so a text such as NA is a label unless asked for.
        asked = options.na_values != Options().na_values
        self._na_values = sorted(options.na_values) if asked else []
        self.auxiliary = frozenset(
            name for name in self._table.column_names if name.startswith("__index_level_")
        )

    def values(self, name: Hashable) -> Any:
        # As objects, since floats would run long whole numbers together.
        column = self._table.column(self.positions[name]).to_pandas(integer_object_nulls=True)
        if self._na_values:
            codes = pd.to_numeric(pd.Series(self._na_values), errors="coerce").dropna().tolist()
            column = column.mask(column.isin(self._na_values + codes))
        if name in self._categorical:
            return pd.Categorical(column)
        return as_values(column, name)
