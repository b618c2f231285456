"""Resolves the arguments that name columns."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from condep._data.store import Store

type Columns = Hashable | Iterable[Any]
"""A name, or a list of names in which a nested list is one joint variable."""


def is_name(store: Store, item: Any) -> bool:
    if isinstance(item, tuple):  # A tuple is a name in a frame with several header rows.
        return all(isinstance(p, Hashable) for p in item) and item in store.source.positions
    return isinstance(item, (str, int, bytes)) or not isinstance(item, Iterable)


def as_list(store: Store, names: Columns | None) -> list[Any]:
    """Return the items of an argument that is None, one name or several."""
    if type(names) is list:
        return names
    if names is None:
        return []
    if type(names) is str or is_name(store, names):
        return [names]
    assert isinstance(names, Iterable)
    # A set has no order of its own, and the draws of a seed depend on the order.
    return sorted(names, key=str) if isinstance(names, set | frozenset) else list(names)


def flat_names(store: Store, names: Columns | None) -> list[Hashable]:
    """Return the plain names in an argument, having checked that they exist."""
    flat: list[Hashable] = []
    for item in as_list(store, names):
        if type(item) in (str, int) and item in store.source.positions:  # The usual, and quick.
            flat.append(item)
        elif is_name(store, item):
            store.source.require(item)
            flat.append(item)
        else:
            flat += flat_names(store, item)
    return flat


def hashable_items(store: Store, items: list[Any]) -> list[Hashable]:
    """Return items of ``columns`` with each joint variable as a tuple of names."""

    def as_key(item: Any) -> Hashable:
        names = flat_names(store, [item])
        return names[0] if len(names) == 1 else tuple(names)

    return [item if type(item) in (str, int) else as_key(item) for item in items]


def check_distinct(**roles: Sequence[Hashable]) -> None:
    """Refuse a column that is named twice, within one argument or across them."""
    seen: dict[Hashable, str] = {}
    for role, names in roles.items():
        for name in names:
            if name in seen:
                where = (
                    f"twice in {role}" if seen[name] == role else f"in both {seen[name]} and {role}"
                )
                raise ValueError(f"Column {name!r} is named {where}. Name it once.")
            seen[name] = role


def other_names(store: Store, named: Iterable[Hashable]) -> list[Hashable]:
    """Return the columns that are tested by default, beside those that a call names."""
    skipped = {*named, *store.source.auxiliary, *store.source.left_out}
    return [name for name in store.names if name not in skipped]


def resolve_columns(
    store: Store, columns: Columns | None, exclude: Columns | None, **roles: Sequence[Hashable]
) -> list[Any]:
    """Return the items of ``columns``; None means every column that the call names nowhere else."""
    source, excluded = store.source, set(flat_names(store, exclude))
    for name in roles.get("target", ()):
        source.check_tested(name, is_target=True)
    if columns is None:
        check_distinct(**roles)
        return other_names(store, excluded.union(*roles.values()))
    items = as_list(store, columns)
    if excluded:
        items = [item for item in items if excluded.isdisjoint(flat_names(store, [item]))]
    check_distinct(columns=flat_names(store, items), **roles)
    return items
