"""Joins a table of phenotypes and covariates to the data, by identifier."""

from collections import Counter
from collections.abc import Hashable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from condep._data.sources import Source, library_of
from condep._files.plink import without_missing_codes
from condep._files.table import FileTable, identifiers_of
from condep._reports import format_names

Key: TypeAlias = tuple[str | None, ...]


class JoinedTable(FileTable):
    """Every row of the data, with missing values where ``samples`` has no row for it."""

    def __init__(
        self, data: FileTable, samples: Source, on: list[str], categorical: frozenset[str]
    ) -> None:
        self._data, self._samples, self._categorical = data, samples, categorical
        self.loci = data.loci
        own_key, their_key = _key_columns(data, on), _key_columns(samples, on)
        self._added = dict.fromkeys(name for name in samples.positions if name not in their_key)
        if both := [n for n in self._added if n in data.positions and n not in data.auxiliary]:
            raise ValueError(
                f"Both the data and samples have the columns {format_names(map(repr, both))}. "
                "Rename them, or add them to on."
            )
        super().__init__({**data.positions, **self._added}, data.n_rows)
        self.auxiliary = data.auxiliary.union(own_key, self._added)

        ours, theirs = _keys(data, own_key, "the data"), _keys(samples, their_key, "samples")
        row_of = {key: row for row, key in enumerate(theirs) if None not in key}
        self._rows = np.array([row_of.get(key, -1) for key in ours], dtype=np.intp)
        alone = [key for key in ours if key not in row_of]
        if len(alone) == len(ours):
            raise ValueError(
                f"No identifier is in both tables. The data have {_listed(ours)}; "
                f"samples has {_listed(theirs)}. Check the column named in on."
            )
        self.notes = data.notes
        if alone:
            self.notes += (
                f"No row of samples matches {len(alone):,} of the {len(ours):,} rows of the data, "
                f"so its columns are missing there: {_listed(alone)}.",
            )
        if unused := [theirs[row] for row in np.setdiff1d(np.arange(len(theirs)), self._rows)]:
            self.notes += (
                f"The data have no row for {len(unused):,} of the {len(theirs):,} rows of samples: "
                f"{_listed(unused)}.",
            )

    def values(self, name: Hashable) -> Any:
        if name not in self._added:
            return self._data.values(name)
        values = self._samples.values(name)
        if library_of(values) == "polars":
            values = values.to_numpy()
        if self.loci is not None and values.dtype.kind in "if":
            numbers = pd.Series(values).to_numpy(np.float64, na_value=np.nan)
            if (numbers == -9).any():
                values = without_missing_codes(numbers)
        values = pd.api.extensions.take(values, self._rows, allow_fill=True)
        return pd.Categorical(values) if name in self._categorical else values


def _key_columns(table: Source, on: list[str]) -> list[Hashable]:
    # PLINK's own files spell one column iid, IID and #IID.
    spellings = {str(name).casefold().lstrip("#"): name for name in table.positions}
    names = [n if n in table.positions else spellings.get(n.casefold().lstrip("#"), n) for n in on]
    for name in names:
        try:
            table.require(name)
        except ValueError as error:
            raise ValueError(f"Both tables need the identifier named in on. {error}") from None
    return names


def _keys(table: Source, names: list[Hashable], role: str) -> list[Key]:
    columns = [
        table._identifiers(n) if isinstance(table, FileTable) else identifiers_of(table.values(n))
        for n in names
    ]
    keys = list(zip(*columns, strict=True))
    if repeated := [key for key, n in Counter(keys).items() if n > 1 and None not in key]:
        raise ValueError(
            f"Identifiers are repeated in {role}: {_listed(repeated)}. Keep one row for each, "
            "or name in on all the columns that together identify a row."
        )
    return keys


def _listed(keys: list[Key]) -> str:
    return format_names((" ".join(part or "(empty)" for part in key) for key in keys), 4)
