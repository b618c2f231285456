"""Which sets of columns a scan tests."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from condep._base.checks import about, check_integer
from condep._base.messages import message
from condep._base.reports import format_count, format_names
from condep._core import scan
from condep._data.genotypes import along_one_line, number_places
from condep._data.names import (
    Columns,
    as_list,
    check_distinct,
    flat_names,
    hashable_items,
    resolve_columns,
)
from condep._data.sex import check_scan
from condep._data.store import Store

type Between = tuple[Columns, Columns]


class Scanned(NamedTuple):
    """The columns of a scan. Each set holds a candidate and one of the firsts; None is any."""

    names: list[Hashable]
    candidates: list[Hashable] | None = None
    firsts: list[Hashable] | None = None


def scanned_columns(
    store: Store,
    columns: Columns | None,
    exclude: Columns | None,
    against: Columns | None,
    between: Between | None,
    **roles: Sequence[Hashable],
) -> Scanned:
    if between is None:
        scanned = _with_candidates(store, columns, exclude, against, roles)
    elif columns is not None or against is not None:
        other = "columns" if against is None else "`against`"
        raise ValueError(message(f"`between` names the members of each pair, so omit {other}."))
    else:
        firsts, seconds = _sides(store, between, exclude, roles)
        in_both = set(firsts).intersection(seconds)
        # In this order, each pair's first member is from the first list.
        names = sorted(firsts, key=in_both.__contains__) + [n for n in seconds if n not in in_both]
        check_distinct(between=flat_names(store, names))
        scanned = Scanned(names, seconds, firsts)
    if store.source.sex_linked:
        plain, targets = flat_names(store, scanned.names), roles.get("target", ())
        fewest = min(filter(None, scanned[1:]), key=len, default=None)
        check_scan(store, plain, fewest, targets, takes_given="given" in roles)
    return scanned


def _sides(
    store: Store, between: Between, exclude: Columns | None, roles: dict[str, Sequence[Hashable]]
) -> list[list[Hashable]]:
    if not (isinstance(between, tuple | list) and len(between) == 2):
        raise TypeError(about("between", "must be a pair (a, b) of lists of columns."))
    sides = []
    for side in between:
        items = as_list(store, side)
        check_distinct(between=flat_names(store, items), **roles)
        sides.append(hashable_items(store, resolve_columns(store, items, exclude, **roles)))
    if not all(sides):
        raise ValueError(about("between", "has a list with no column. Name at least one in each."))
    return sides


class Spacing(NamedTuple):
    """A set is tested only if no two of its columns lie nearer than the distance."""

    coordinates: NDArray[np.int64]
    distance: int


def spaced_sets(
    store: Store, scanned: Scanned, size: int, min_distance: int | None
) -> tuple[Sets, list[str]]:
    """Return the sets to test, and what a report must say of those that lie too near."""
    names, candidates, firsts = scanned
    if firsts is not None and (size != 2 or set(names).isdisjoint(firsts)):
        raise ValueError(about("between", "is for pairs, with a member from each of its lists."))
    if isinstance(min_distance, float) and min_distance.is_integer():  # Such as 1e6.
        min_distance = int(min_distance)
    if min_distance is None or not check_integer("min_distance", min_distance, 0):
        return Sets(names, size, candidates, firsts), []
    places = store.source.genotypes and store.source.genotypes.places(names)
    if not places or not number_places(places)[1].any():
        raise ValueError(
            about("min_distance", "needs markers with positions, as a genotype file gives them.")
        )
    sets = Sets(
        names, size, candidates, firsts, Spacing(*along_one_line(places, int(min_distance)))
    )
    if not sets.n_tests:
        raise ValueError(
            about("min_distance", f"of {min_distance:,} bases leaves nothing to test.")
        )
    n_near, kind = sets.n_ids - sets.n_tests, "pairs of" if size == 2 else "sets with two"
    return sets, [f"Left out the {kind} markers under {min_distance:,} bases apart: {n_near:,}."]


def _with_candidates(
    store: Store,
    columns: Columns | None,
    exclude: Columns | None,
    against: Columns | None,
    roles: dict[str, Sequence[Hashable]],
) -> Scanned:
    names = hashable_items(store, resolve_columns(store, columns, exclude, **roles))
    candidates = None
    if against is not None:
        candidates = hashable_items(store, as_list(store, against))
        if not candidates:
            raise ValueError(
                about("against", "names no column. Name at least one, or leave it out.")
            )
        parts = flat_names(store, candidates)
        check_distinct(against=parts, exclude=list(set(flat_names(store, exclude))))
        if columns is None:
            joined = set(parts).difference(candidates)
            names = [name for name in names if name not in joined]
        known, chosen = set(names), set(candidates)
        others = [name for name in names if name not in chosen]
        check_distinct(against=parts, columns=flat_names(store, others), **roles)
        names += [name for name in candidates if name not in known]
    return Scanned(names, candidates)


class Sets:
    """Every set of ``size`` columns that holds a candidate. They are numbered, but never listed.

    With ``firsts``, each is a pair of a candidate and one of those. Sets that ``spacing`` rules out
    keep their numbers, so there are `n_ids` numbers for `n_tests` tests.
    """

    def __init__(
        self,
        names: Sequence[Hashable],
        size: int,
        candidates: Iterable[Hashable] | None = None,
        firsts: Iterable[Hashable] | None = None,
        spacing: Spacing | None = None,
    ) -> None:
        self.size = check_integer("size", size, 2, scan.MAX_SET_SIZE)
        if len(names) < self.size:
            raise ValueError(
                f"A scan of sets of {self.size} needs at least {self.size} columns, "
                f"but got: {format_names(map(repr, names)) or 'none'}."
            )
        self._spacing = spacing
        self.is_candidate, self._is_first = _among(names, candidates), _among(names, firsts)
        if not self.is_candidate.any():
            raise ValueError("None of the candidates in against or between can be scanned.")
        self.n_ids = self._count(lambda chosen: math.comb(np.count_nonzero(chosen), self.size))
        if self.n_ids > scan.MAX_SETS:
            raise ValueError(
                f"{len(names):,} columns form {format_count(self.n_ids)} sets of {self.size}, "
                f"and the limit is {scan.MAX_SETS:.0e}. Scan fewer columns or smaller sets, or "
                "name candidates in against."
            )
        self.n_tests = self._count(self._n_spaced) % 2**64 if spacing else self.n_ids
        self._number(np.lexsort((~self._is_first, self.is_candidate)))

    def _count(self, n_within: Callable[[NDArray[np.bool_]], int]) -> int:
        """Count the sets, from those that lie wholly within some of the columns."""
        parts = np.ones_like(self._is_first), ~self.is_candidate, ~self._is_first
        return n_within(parts[0]) - n_within(parts[1]) - n_within(parts[2])

    def _n_spaced(self, chosen: NDArray[np.bool_]) -> int:
        """Count the spaced sets within some columns, modulo 2⁶⁴."""
        assert self._spacing
        points = np.sort(self._spacing.coordinates[chosen])
        n_before = np.searchsorted(points, points - self._spacing.distance, "right")
        ending_here: NDArray[Any] = np.ones(len(points), np.uint64)
        for _ in range(self.size - 1):
            ending_here = np.cumulative_sum(ending_here, include_initial=True)[n_before]
        return int(ending_here.sum())

    def _number(self, order: NDArray[np.intp]) -> None:
        n_candidates, n_firsts = int(self.is_candidate.sum()), int(self._is_first.sum())
        self._order = order
        self.space = scan.SetSpace(order, self.size, n_candidates, n_firsts, *self._spacing or ())

    def subset(self, positions: Sequence[int]) -> Sets | None:
        """Return the sets that lie within the columns at these positions, if there are any."""
        kept = np.array(positions, np.intp)
        candidates, firsts = kept[self.is_candidate[kept]], kept[self._is_first[kept]]
        if len(kept) < self.size or not len(candidates) or not len(firsts):
            return None
        spacing = self._spacing and Spacing(self._spacing.coordinates[kept], self._spacing.distance)
        sets = Sets(kept.tolist(), self.size, candidates.tolist(), firsts.tolist(), spacing)
        return sets if sets.n_tests else None

    def alike_columns(self) -> list[NDArray[np.intp]]:
        """Return the positions of the columns, in groups whose members have the same partners."""
        kinds = 2 * self.is_candidate + self._is_first
        return [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)]

    def has_pair(self, one: int, other: int) -> bool:
        return bool(self.is_candidate[[one, other]].any() and self._is_first[[one, other]].any())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"space": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._number(self._order)

    def put_alike_together(self, widths: Sequence[int] | NDArray[Any]) -> None:
        """Renumber the sets so that columns with as many levels are counted side by side."""
        self._number(np.lexsort((np.array(widths), ~self._is_first, self.is_candidate)))

    def tested(self, ids: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """Return those of some numbers that stand for tests."""
        if not self._spacing:
            return ids
        points = np.sort(self._spacing.coordinates[self.space.members(ids)], axis=1)
        spaced: NDArray[np.uint64] = ids[(np.diff(points) >= self._spacing.distance).all(axis=1)]
        return spaced

    def roles(self, ids: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """Return each set's positions among the names, in ascending order."""
        return {"members": self.space.members(ids)}

    def common_given(self) -> list[int]:
        return []

    def arrays(self) -> list[NDArray[Any]]:
        # The order decides which sets a shard takes, and can depend on how the data are stored.
        spacing = map(np.asarray, self._spacing or ())
        return [self.is_candidate, self._is_first, self._order, *spacing]


def _among(names: Sequence[Hashable], chosen: Iterable[Hashable] | None) -> NDArray[np.bool_]:
    if chosen is None:
        return np.ones(len(names), bool)
    return np.fromiter(map(set(chosen).__contains__, names), bool, len(names))
