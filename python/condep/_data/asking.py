"""Turns the column names of one call into a question."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from condep._base.messages import message
from condep._base.reports import format_names
from condep._data.encoding import join
from condep._data.names import Columns, as_list, flat_names, is_name, other_names, resolve_columns
from condep._data.question import Question
from condep._data.store import Store
from condep._data.variables import Numeric


def variable_of(store: Store, item: Any) -> Any:
    """Encode one item of ``columns``: a name, or a list of names taken jointly."""
    if is_name(store, item):
        return store.variable(item)
    if not (names := flat_names(store, item)):
        raise ValueError("A joint variable in columns is empty. Name at least one column in it.")
    if len(names) == 1:
        return store.variable(names[0])
    if measured := [name for name in names if isinstance(store.variable(name), Numeric)]:
        raise ValueError(
            f"A joint variable is made of categories, but {measured[0]!r} is a measurement. "
            + message("Test it apart from the others, or cut it with `bins`.")
        )
    return join(list(map(store.nominal, names)))


def ask(
    store: Store,
    columns: Columns | None,
    given: Columns | None = None,
    exclude: Columns | None = None,
    at_least: int = 2,
) -> Question[Any]:
    """Its variables are all `Nominal`, unless the store is modelled."""
    given, tested = as_list(store, given), None
    if exclude is None:
        columns = None if columns is None else as_list(store, columns)
        try:  # Distinct names that passed the checks before skip them, as in a loop of tests.
            conditions = [store.given[name] for name in given]
            names = other_names(store, given) if columns is None else columns
            if len({*names, *given}) == len(names) + len(given):
                tested = [store.tested[name] for name in names]
        except KeyError, TypeError:
            pass
    if tested is None:
        names = flat_names(store, given)
        items = resolve_columns(store, columns, exclude, given=names)
        tested = [variable_of(store, item) for item in items]
        conditions = [store.variable(name, given=True) for name in names]
    if len(tested) < at_least:
        found = format_names(repr(v.name) for v in tested) or "none"
        needed = {1: "one column", 2: "two columns", 3: "three columns"}[at_least]
        raise ValueError(f"This needs at least {needed}, but got: {found}.")
    return store.question(tested, conditions)


def require_pair(names: list[Hashable], advice: str = "") -> None:
    if len(names) != 2:
        found = format_names(map(repr, names)) or "none"
        raise ValueError(
            f"This needs exactly two columns, but got: {found}. "
            f"A nested list counts as one joint variable.{advice}"
        )


def target_names(store: Store, target: Columns, actors: str) -> list[Hashable]:
    if isinstance(target, pd.Series | np.ndarray) and not all(
        isinstance(item, Hashable) and item in store.source.positions for item in target
    ):
        raise TypeError(
            "target takes the name of a column, not its values. Add them to the data, or for a "
            "genotype file to its samples, and give their name."
        )
    if names := flat_names(store, target):
        return names
    raise ValueError(f"target is empty. Name the column that the {actors} may act on.")


def ask_about_target(
    store: Store,
    columns: Columns | None,
    target: Columns,
    given: Columns | None,
    exclude: Columns | None,
) -> Question[Any]:
    """Return the question of whether a pair of variables acts on a target."""
    targets, conditions = target_names(store, target, "pair"), flat_names(store, given)
    pair = resolve_columns(store, columns, exclude, target=targets, given=conditions)
    require_pair(pair, " To test every pair, use interaction_scan.")
    question = ask(store, [*pair, targets], conditions)
    *question.tested, question.target = question.tested
    return question
