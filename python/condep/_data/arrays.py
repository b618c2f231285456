"""Turns the arrays that a continuous measure takes into a question."""

from collections.abc import Collection, Hashable
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from condep._base.checks import check_choice
from condep._base.choices import Missing
from condep._base.messages import message
from condep._data.dataset import store_of
from condep._data.encoding import encode, is_declared_categorical
from condep._data.names import resolve_columns
from condep._data.numbers import measure
from condep._data.question import Question
from condep._data.sources import ColumnsSource, as_source, library_of
from condep._data.store import MISSING, check_droppable
from condep._data.variables import Numeric, Variable

type Values = Any
"""A list, a NumPy array, a pandas or polars Series, or a pyarrow array."""


def split_columns(values: Values, name: str) -> dict[str, Values]:
    """Return the columns of an argument that may have several, each under a name of its own."""
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return {name: values}
    if isinstance(values, list | tuple) and values and np.ndim(values[0]):
        if len({np.shape(row) for row in values}) > 1:
            raise ValueError(f"The rows of {name} have unequal lengths.")
        values = np.array(values, dtype=object)
    if isinstance(values, pd.DataFrame):
        source = as_source(values)
        for key in source.repeated:
            source.values(key)  # Refuses it.
        parts = dict(values.items())
    elif isinstance(values, dict):
        parts = values
    elif len(getattr(values, "shape", ())) == 2:
        table = values if library_of(values) in ("polars", "pyarrow") else np.asanyarray(values)
        source = as_source(table)
        parts = {key: source.values(key) for key in source.positions}
    else:
        return {name: values}
    if not parts:
        raise ValueError(f"{name} has no columns.")
    shown = str if len(set(map(str, parts))) == len(parts) else repr  # Keeps 1 and "1" apart.
    return {f"{name}[{shown(key)}]": column for key, column in parts.items()}


def numeric_columns(table: Any, missing: Missing) -> list[Numeric]:
    """Return every column of a table, but for those that are tested only by name."""
    if isinstance(table, list | tuple):
        table = np.array(table, dtype=object)
    if len(getattr(table, "shape", (0, 0))) != 2:
        raise ValueError("Without y, x must be a table, whose columns are compared in pairs.")
    store = store_of(table, {"missing": None if missing == "drop" else missing})
    if store.counts or store.design:
        raise ValueError(message("Distance correlation cannot allow for `counts` or a `design`."))
    names = resolve_columns(store, None, None)
    if not (store.n_total and names):
        raise ValueError(f"The data have no {'rows' if names else 'columns'}.")
    return [store.numeric(name) or _refuse_labels(name) for name in names]


def _refuse_labels(name: Hashable) -> NoReturn:
    raise TypeError(
        f"Column {name!r} must hold real numbers. Convert text, dates or ordered "
        "categories to numbers first."
    )


def ask_arrays(
    arguments: dict[str, Values], missing: Missing, given: Collection[str] = ()
) -> Question[Any]:
    """The tested arguments are measurements. The last ones, in ``given``, may be labels too."""
    check_choice("missing", missing, MISSING)
    source = ColumnsSource(arguments.items())
    if not source.n_rows:
        raise ValueError("The data have no rows.")
    variables: list[Variable] = []
    for name, argument in arguments.items():
        values = source.values(name)
        own_name = getattr(argument, "name", None)
        shown = own_name if isinstance(own_name, str) and own_name else name
        numeric = measure(values, shown)
        if name in given and (numeric is None or is_declared_categorical(values)):
            labels = encode(values, shown, None)
            variables.append(labels.with_missing_as_level() if missing == "category" else labels)
        elif numeric is None:
            _refuse_labels(shown)
        else:
            variables.append(numeric)
    if missing != "drop":
        for variable in variables:
            check_droppable(variable, missing)
    n_tested = len(variables) - len(given)
    return Question(variables[:n_tested], variables[n_tested:], None, source.n_rows)
