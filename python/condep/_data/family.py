"""The questions of a scan, which share their variables."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from condep._base.messages import message
from condep._base.reports import format_names
from condep._core.scan import shuffle_columns
from condep._core.tables import Codes
from condep._data.asking import variable_of
from condep._data.genotypes import Genotypes
from condep._data.hypotheses import Hypotheses, Listed, list_pairs, list_tests
from condep._data.names import Columns, check_distinct, flat_names
from condep._data.notes import binning_notes, design_notes, marker_notes
from condep._data.question import Question
from condep._data.sets import Between, Scanned, Sets, scanned_columns, spaced_sets
from condep._data.sex import allow_for_sex, check_scan, left_out_notes
from condep._data.store import Store
from condep._data.variables import Nominal, Numeric, Variable

MAX_SHUFFLED_VALUES = 10**9


@dataclass
class Family[Kind: Variable]:
    hypotheses: Sets | Listed
    pool: Question[Kind]
    """Its tested variables are those that the hypotheses number. The rest is in every question."""
    notes: list[str] = field(default_factory=list)
    genotypes: Genotypes | None = None
    """The file that the markers are from. A cluster is not sent it."""
    whole: Question[Kind] | None = None
    """If this is a piece of a larger scan, that scan's pool, by which the job is chosen."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"genotypes": None}

    def questions(self, ids: NDArray[Any]) -> Iterator[Question[Kind]]:
        columns, roles = self.pool.tested, self.hypotheses.roles(ids)
        for i, members in enumerate(roles["members"].tolist()):
            question = self.pool.about([columns[j] for j in members if j >= 0])
            if "given" in roles:
                question.given = [columns[j] for j in roles["given"][i].tolist() if j >= 0]
            yield question

    def arrays(self) -> Iterator[NDArray[Any]]:
        """Yield the data, by which parts of different scans are told apart."""
        pool = self.pool
        variables: list[Variable] = [*pool.tested, *pool.given, *filter(None, [pool.target])]
        yield from self.hypotheses.arrays()
        # These tell a missing value from a level.
        yield np.array([v.n_levels for v in variables if isinstance(v, Nominal)], np.int64)
        yield from (v.exact for v in variables)
        if pool.counts:
            yield pool.counts.array
        if pool.design:
            yield from pool.design.arrays()
        kinds = ((v.is_whole, *(v.scores if isinstance(v, Nominal) else ()), -1) for v in variables)
        yield np.fromiter(chain.from_iterable(kinds), np.int64)

    def check_shuffling(self) -> None:
        self.hypotheses.common_given()
        n_rows, n_columns = self.pool.n_total, len(self.pool.tested)
        if self.pool.counts and n_rows * n_columns > MAX_SHUFFLED_VALUES:
            raise ValueError(
                f"The permutation correction would expand the counts into {n_rows:,} rows of "
                f"{n_columns:,} columns, and the limit is {MAX_SHUFFLED_VALUES:,} values. "
                "Use 'holm'."
            )

    def without_labels(self) -> Family[Any]:
        """Return what a cluster is sent: no labels but whole numbers, which may be measurements."""

        def bare(variable: Any) -> Any:
            return variable.without_labels() if isinstance(variable, Nominal) else variable

        pool = self.pool
        tested, given = list(map(bare, pool.tested)), list(map(bare, pool.given))
        pool = replace(pool, tested=tested, given=given, target=bare(pool.target))
        return Family(self.hypotheses, pool)

    def shuffled(self, seed: int, workers: int, *, within_strata: bool = True) -> Family[Any]:
        """Return the same questions, with each tested column shuffled. Missing values stay put."""
        pool: Question[Any] = self.pool
        if pool.counts:
            rows = np.arange(len(pool.counts.array)).repeat(pool.counts.array)
            pool = replace(pool.take(rows), counts=None)
        columns, fixed = list(map(_as_codes, pool.tested)), self.hypotheses.common_given()
        strata = [*map(_as_codes, pool.given), *(columns[j] for j in fixed)]
        shuffled = shuffle_columns(columns, strata if within_strata else [], seed, workers)
        tested = [
            variable if j in fixed else _from_codes(variable, codes)
            for j, (variable, codes) in enumerate(zip(pool.tested, shuffled, strict=True))
        ]
        return Family(self.hypotheses, pool.about(tested))


def _as_codes(variable: Variable) -> Codes:
    """A measurement's code is its row."""
    if isinstance(variable, Nominal):
        return variable.codes
    n_rows = len(variable.values)
    return Codes(np.where(variable.is_missing(), -1, np.arange(n_rows)), n_rows)


def _from_codes(variable: Variable, codes: Codes) -> Variable:
    if isinstance(variable, Nominal):
        return Nominal(variable.name, codes, variable.labels, is_whole=variable.is_whole)
    return variable.take(np.where(variable.is_missing(), np.arange(codes.n_levels), codes.array))


def _notes(pool: Question[Variable], given: Sequence[Variable]) -> list[str]:
    if not pool.n_total:
        raise pool.no_rows()
    notes = [*pool.source_notes, *design_notes(pool.design)]
    tested = [*filter(None, [pool.target]), *pool.tested]
    # Listed tests can use a column in several roles, and so in two codings.
    plain = (part for v in (*tested, *pool.given) for part in v.parts or (v,))
    columns = {(v.name, v.n_bins): v for v in plain}.values()
    if n_incomplete := len({v.name for v in columns if v.has_missing}):
        notes.append(
            f"Values are missing in {n_incomplete:,} of the columns. Each test uses the rows that "
            f"are complete in its own columns, so its n may be under {pool.n_total:,}."
        )
    if constant := [v.name for v in tested if isinstance(v, Nominal) and v.n_levels < 2]:
        notes.append(
            f"No test can find anything in these constant columns: {format_names(constant)}."
        )
    notes += marker_notes({v.name: v for v in columns}.values())
    return notes + binning_notes(columns, given)


def ask_sets(
    store: Store,
    columns: Columns | None,
    size: int,
    exclude: Columns | None,
    against: Columns | None,
    check_count: Callable[[int], object],
    between: Between | None = None,
    min_distance: int | None = None,
    **roles: list[Hashable],
) -> Family[Any]:
    """``roles`` has the given names, and maybe a target's. Encoding waits for ``check_count``."""
    scanned = scanned_columns(store, columns, exclude, against, between, **roles)
    sets, spacing_notes = spaced_sets(store, scanned, size, min_distance)
    check_count(sets.n_tests)
    by_default = columns is None and between is None
    family = _sharing_roles(store, sets, scanned.names, roles, by_default=by_default)
    family.notes += spacing_notes
    return family


def ask_pairs(store: Store, hypotheses: Iterable[Any], **roles: list[Hashable]) -> Family[Any]:
    """Return listed pairs, which share the target and the given columns in ``roles``."""
    listed, items, roles["given"] = list_pairs(store, hypotheses, roles["given"])
    names = list(dict.fromkeys(flat_names(store, items)))
    check_distinct(hypotheses=names, **roles)
    for name in roles["target"]:
        store.source.check_tested(name, is_target=True)
    check_scan(store, names, None, roles["target"], takes_given=True)
    return _sharing_roles(store, listed, items, roles, by_default=False)


def _sharing_roles(
    store: Store,
    hypotheses: Sets | Listed,
    names: Sequence[Hashable],
    roles: dict[str, list[Hashable]],
    *,
    by_default: bool,
) -> Family[Any]:
    target = variable_of(store, roles["target"]) if "target" in roles else None
    given = [store.variable(name, given=True) for name in roles["given"]]
    known = store.tested.get
    pool = store.question([known(name) or variable_of(store, name) for name in names], given)
    pool.target = target
    allow_for_sex(store, pool, by_default=by_default)
    notes = _notes(pool, pool.given)
    shared = store.question([*pool.given, *filter(None, [target])])
    if any(v.has_missing for v in shared.tested) and not len(shared.complete_rows()):
        raise shared.no_rows()
    return Family(hypotheses, pool, notes, store.source.genotypes)


def ask_listed(store: Store, hypotheses: Hypotheses) -> Family[Any]:
    listed, variables, given = list_tests(store, hypotheses)
    pool = store.question(variables)
    return Family(listed, pool, _notes(pool, given), store.source.genotypes)


def ask_numeric_pairs(
    store: Store,
    columns: Columns | None,
    target: Hashable | None,
    exclude: Columns | None,
    against: Columns | None,
    between: Between | None = None,
    min_distance: int | None = None,
) -> Family[Numeric]:
    """Return the pairs of columns that hold numbers, or those of them that hold the target."""
    if not store.n_total:
        raise store.question([]).no_rows()
    targets = flat_names(store, target)
    if len(targets) > 1 or (targets and against is not None):
        raise ValueError(
            message("target takes one column. For several, use `against` instead of target.")
        )
    if targets and between is not None:
        raise ValueError(message("`between` names the members of each pair, so omit `target`."))
    sides = scanned_columns(store, columns, exclude, against, between, target=targets)
    names, numeric = sides.names + targets, {}
    for name in names:
        if name not in store.source.positions:
            raise ValueError(f"MIC compares single columns, so {name!r} cannot be one variable.")
        if variable := store.numeric(name):
            numeric[name] = variable
    if targets and targets[0] not in numeric:
        raise TypeError(f"The target {targets[0]!r} must hold real numbers.")
    if len(numeric) < 2:
        found = format_names(map(repr, numeric)) or "none"
        raise ValueError(f"A MIC scan needs at least two columns of numbers, but got: {found}.")
    pool = store.question(list(numeric.values()))
    notes = [*pool.source_notes, *marker_notes(pool.tested), *binning_notes(pool.tested, [])]
    if text := [name for name in names if name not in numeric]:
        notes.append(f"Skipped the columns that do not hold numbers: {format_names(text)}.")
    if columns is None and between is None:
        notes += left_out_notes(store, names)
    sides = Scanned(list(numeric), targets or sides.candidates, sides.firsts)
    sets, spacing_notes = spaced_sets(store, sides, 2, min_distance)
    return Family(sets, pool, notes + spacing_notes, store.source.genotypes)
