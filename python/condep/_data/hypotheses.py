"""Tests that are listed one by one."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._base.messages import message, message_of
from condep._data.asking import ask, require_pair, variable_of
from condep._data.names import (
    Columns,
    as_list,
    check_distinct,
    flat_names,
    hashable_items,
    is_name,
    resolve_columns,
)
from condep._data.sex import sex_to_give
from condep._data.store import Store
from condep._data.variables import Variable

type Hypotheses = Iterable[tuple[Columns, Columns | None]]


class Listed:
    """Test i has the given columns ``members[starts[2i]:starts[2i + 1]]``, then its tested ones."""

    has_own_given = True
    """If not, those lists are empty, and all tests share the family's given columns and target."""
    positions: NDArray[np.int64] | None = None
    """Where each test stands in the user's list, if repeats were dropped from that."""

    def __init__(self, members: NDArray[np.intp], lengths: NDArray[np.intp]) -> None:
        self.flat, self.n_tests, self.n_ids = members, len(lengths) // 2, len(lengths) // 2
        self.starts = np.concatenate([[0], np.cumsum(lengths)])
        self.size = int(lengths[1::2].max())
        self._widths = int(lengths[::2].max()), self.size

    @classmethod
    def from_roles(cls, members: NDArray[np.intp], given: NDArray[np.intp]) -> Listed:
        """Undo `roles`."""
        both = np.hstack([given, members])
        lengths = np.column_stack([(role >= 0).sum(axis=1) for role in (given, members)])
        return cls(both[both >= 0], lengths.ravel())

    def pad_to(self, n_given: int, size: int) -> None:
        """Make the rows as wide as those of a longer list, of which this is a part."""
        self.size, self._widths = size, (n_given, size)

    def _padded(self, ids: NDArray[Any], role: int) -> NDArray[np.intp]:
        lists = 2 * ids.astype(np.intp)[:, None] + role
        places = self.starts[lists] + np.arange(self._widths[role])
        members: NDArray[np.intp] = self.flat.take(places, mode="clip")
        members[places >= self.starts[lists + 1]] = -1
        return members

    def roles(self, ids: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """Return the positions of each test's columns, padded with −1."""
        members = {"members": self._padded(ids, 1)}
        return members | {"given": self._padded(ids, 0)} if self.has_own_given else members

    def tested(self, ids: NDArray[np.uint64]) -> NDArray[np.uint64]:
        return ids

    def common_given(self) -> list[int]:
        """Return the positions of the given columns, which must be the same in every test."""
        given = np.sort(self._padded(np.arange(self.n_tests), 0), axis=1)
        if np.any(given != given[0]):
            raise ValueError(
                "The permutation correction shuffles within strata, so every hypothesis must have "
                "the same given columns. Use 'holm', or one scan for each."
            )
        positions: list[int] = given[0].tolist()
        return positions

    def arrays(self) -> list[NDArray[Any]]:
        return [self.flat.astype(np.int64), self.starts.astype(np.int64)]


def _as_lists(store: Store, hypotheses: Hypotheses) -> list[list[Any]]:
    """Return each hypothesis's given columns and then its tested ones, end to end."""
    if isinstance(hypotheses, str) or not isinstance(hypotheses, Iterable):
        raise TypeError(f"hypotheses must be a list of (columns, given), not {hypotheses!r}.")
    lists: list[list[Any]] = []
    for pair in hypotheses:
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise TypeError(f"Each hypothesis must be a pair (columns, given), not {pair!r}.")
        columns, given = pair
        if columns is None:
            columns = resolve_columns(store, None, None, given=flat_names(store, given))
        lists += (as_list(store, given), as_list(store, columns))
    if not lists:
        raise ValueError("hypotheses is empty. List at least one (columns, given).")
    return lists


def _checked(store: Store, index: int, given: list[Any], columns: list[Any]) -> list[list[Any]]:
    try:
        ask(store, columns, given)
    except ValueError as error:
        raise ValueError(f"In hypothesis {index}: " + message_of(error)) from None
    return [flat_names(store, given), hashable_items(store, columns)]


def _are_plain_names(store: Store, lists: list[list[Any]]) -> bool:
    try:
        return set(chain.from_iterable(lists)) <= store.source.positions.keys()
    except TypeError:
        return False


def list_tests(
    store: Store, hypotheses: Hypotheses
) -> tuple[Listed, list[Variable], list[Variable]]:
    """Return the tests, the variables that their members index, and those that are given."""
    lists = _as_lists(store, hypotheses)
    # Checking one test costs as much as running it, so plain names are checked all at once.
    is_plain = _are_plain_names(store, lists)
    for i, (given, columns) in enumerate(zip(lists[::2], lists[1::2], strict=True)):
        if not is_plain or len(columns) < 2 or len({*given, *columns}) < len(given) + len(columns):
            lists[2 * i : 2 * i + 2] = _checked(store, i, given, columns)
    if store.source.sex_linked:
        for i in range(0, len(lists), 2):
            tested = lists[i + 1] if is_plain else flat_names(store, lists[i + 1])
            if sex := sex_to_give(store, tested, lists[i]):
                lists[i] = [*lists[i], sex.name]

    flat = list(chain.from_iterable(lists))
    items: list[Hashable] = list(dict.fromkeys(flat))
    number = {item: 2 * position for position, item in enumerate(items)}
    lengths = np.fromiter(map(len, lists), np.intp, len(lists))
    # With bins, a column that is given may have other codes than when it is tested.
    is_given = np.repeat(np.arange(1, len(lists) + 1) % 2, lengths)
    uses = np.fromiter(map(number.__getitem__, flat), np.intp, len(flat)) + is_given
    is_used = np.bincount(uses) > 0
    variables, conditions = [], []
    for use in np.flatnonzero(is_used).tolist():
        item = items[use // 2]
        variables.append(store.variable(item, given=True) if use % 2 else variable_of(store, item))
        conditions += variables[-1:] * (use % 2)
    return Listed((np.cumsum(is_used) - 1)[uses], lengths), variables, conditions


def refuse_beside_hypotheses(**options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise ValueError(
                message(f"hypotheses names every test in full, so `{name}` cannot be set too.")
            )


def list_pairs(
    store: Store, hypotheses: Iterable[Any], given: Sequence[Hashable]
) -> tuple[Listed, list[Hashable], list[Hashable]]:
    """Return tests of pairs, the items that their members index, and the given columns of all.

    Each is ``(a, b)``, or ``([a, b], given)`` as in a scan for independence. A pair counts once,
    however often and in whichever order it is listed.
    """
    if isinstance(hypotheses, pd.DataFrame):
        if not {"x1", "x2"} <= set(hypotheses):
            raise ValueError("A table of hypotheses needs the columns x1 and x2, as a scan's has.")
        pairs = zip(hypotheses["x1"], hypotheses["x2"], strict=True)
        hypotheses = [(pair, None) for pair in map(list, pairs)]
    if isinstance(hypotheses, str) or not isinstance(hypotheses, Iterable):
        raise TypeError(f"hypotheses must be a list of pairs of columns, not {hypotheses!r}.")
    pairs_listed: dict[frozenset[Hashable], tuple[int, list[Hashable]]] = {}
    shared: list[Hashable] | None = None
    for index, hypothesis in enumerate(hypotheses):
        try:
            pair, own = _pair_and_given(store, hypothesis)
        except ValueError as error:
            raise ValueError(f"In hypothesis {index}: " + message_of(error)) from None
        shared = own if shared is None else shared
        if set(own) != set(shared):
            raise ValueError(
                f"Hypotheses 0 and {index} have different given columns, but a scan for "
                "interactions has one model of its target. Run one scan for each."
            )
        pairs_listed.setdefault(frozenset(pair), (index, pair))
    if shared is None:
        raise ValueError("hypotheses is empty. List at least one pair of columns.")
    items = [item for _, pair in pairs_listed.values() for item in pair]
    number = {item: position for position, item in enumerate(dict.fromkeys(items))}
    members = np.fromiter(map(number.__getitem__, items), np.intp, len(items))
    listed = Listed(members, np.tile([0, 2], len(items) // 2))
    listed.has_own_given = False
    listed.positions = np.array([index for index, _ in pairs_listed.values()], np.int64)
    return listed, list(number), [*given, *(name for name in shared if name not in given)]


def _pair_and_given(store: Store, hypothesis: Any) -> tuple[list[Hashable], list[Hashable]]:
    if not (isinstance(hypothesis, tuple | list | np.ndarray) and len(hypothesis) == 2):
        raise TypeError(f"Each hypothesis must be a pair of columns, not {hypothesis!r}.")
    columns, given = (list(hypothesis), None) if is_name(store, hypothesis[0]) else hypothesis
    pair = hashable_items(store, as_list(store, columns))
    require_pair(pair)
    check_distinct(columns=flat_names(store, pair))
    return pair, flat_names(store, given)
