"""The features and the target of a selection, as one table."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from condep._data import Floats, Nominal
from condep._data.dataset import Dataset, store_of
from condep._data.encoding import MAX_PLAIN_LEVELS, are_numbers, as_numbers, factorize
from condep._data.kinds import as_times
from condep._data.sources import ArraySource, Source, as_source, as_values, library_of

N_BINS = 4
"""Where tables are counted, a measurement is cut at its quartiles."""


class _Amended(Source):
    """A table with some columns added or replaced, and with its times as numbers."""

    def __init__(self, table: Source, columns: dict[Hashable, Any]) -> None:
        super().__init__(table.positions | columns, table.n_rows)
        self._table, self._columns, self.repeated = table, columns, table.repeated

    def stored(self, name: Hashable) -> Any:
        values = self._columns[name] if name in self._columns else self._table.stored(name)
        return as_times(values, name) if _are_times(values) else values

    def _values(self, name: Hashable) -> Any:
        return self._columns[name] if name in self._columns else self._table.values(name)


def _quick_source(table: Any) -> Source:
    """Features may be many, and the quickest to fetch are those of an array laid out by column."""
    if isinstance(table, pd.DataFrame) and table.dtypes.nunique() == 1:
        dtype = table.dtypes.iloc[0]
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            return ArraySource(table.to_numpy(), table.columns.tolist())
    source = as_source(table)
    return source.snapshot() if isinstance(table, np.ndarray) else source


def _are_times(values: Any) -> bool:
    if library_of(values) == "polars":
        return bool(values.dtype.is_temporal()) and str(values.dtype) != "Time"
    kind = getattr(getattr(values, "dtype", None), "kind", None)
    return kind in ("m", "M") or (kind == "O" and infer_dtype(values) in ("date", "datetime"))


def _with_rare_labels_merged(variable: Nominal) -> Floats:
    sizes = np.bincount(variable.exact)[: len(variable.labels)]
    places = np.argsort(np.argsort(-sizes, kind="stable")).clip(max=MAX_PLAIN_LEVELS - 1)
    merged: Floats = np.append(places, np.nan)[variable.exact]
    return merged


class Features:
    """Unlike a test's columns, all numbers have an order, and none is taken for an identifier."""

    def __init__(self, table: Any, target: Any) -> None:
        features = _quick_source(table)
        self.names = list(features.positions)
        self.target = "target"
        while self.target in features.positions:
            self.target += "_"
        values = as_values(target, self.target)
        if len(values) != features.n_rows:
            raise ValueError(f"X has {features.n_rows:,} rows, but y has {len(values):,}.")
        positions, labels = factorize(values, "y")
        if n_missing := np.count_nonzero(positions < 0):
            raise ValueError(f"y is missing (NaN) in {n_missing:,} rows. Leave those rows out.")
        numbers = as_numbers(values, "y")
        if numbers is not None and np.isinf(numbers).any():
            raise ValueError("y holds infinity.")
        are_few = len(labels) <= MAX_PLAIN_LEVELS
        has_classes = numbers is None or (are_few and (np.floor(numbers) == numbers).all())
        self._classes = [self.target] * bool(has_classes)
        self._source = _Amended(features, {self.target: values})

    @cached_property
    def _ordinal(self) -> list[Hashable]:
        store = store_of(Dataset(self._source, categorical=self._classes), {}).modelled

        def has_order(name: Hashable) -> bool:
            try:
                variable = store.variable(name)
            except ValueError:
                return True  # Numbers that look like identifiers. Any other fault is met again.
            if not isinstance(variable, Nominal) or variable.is_whole or store.is_declared(name):
                return False
            return len(variable.labels) > 2 and are_numbers(variable.labels)

        return list(filter(has_order, self._source.positions))

    @cached_property
    def whole(self) -> Dataset:
        """With the measurements as they are."""
        return Dataset(self._source, ordinal=self._ordinal, categorical=self._classes)

    @cached_property
    def binned(self) -> Dataset:
        """With at most 20 levels in any column, tested or given, so that tables stay small."""
        bins, merged = {}, {}
        for variable in map(store_of(self.whole, {}).modelled.variable, self._source.positions):
            if variable.is_whole or not isinstance(variable, Nominal):
                bins[variable.name] = N_BINS
            elif len(variable.labels) > MAX_PLAIN_LEVELS:
                merged[variable.name] = _with_rare_labels_merged(variable)
        source = _Amended(self._source, merged)
        return Dataset(source, bins=bins, ordinal=self._ordinal, categorical=self._classes)

    def as_labels(self) -> list[Nominal]:
        """Return the features and then the target, in bins, with missing as one more level."""
        data = Dataset(self._source, bins=N_BINS, missing="category", categorical=self._classes)
        return list(map(store_of(data, {}).nominal, self._source.positions))
