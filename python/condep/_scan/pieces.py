"""Scans sparse columns a block at a time, where all of them in full would not fit in memory."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from condep._base.messages import message
from condep._core.montecarlo import Effort
from condep._data import Family, Listed, Nominal, Sets, Variable
from condep._data.sparse import Sparse
from condep._scan.job import Job, Report, Scannable
from condep._scan.plan import Plan, Share
from condep._scan.rows import Found, Rows, strongest

MOST_BYTES = 2e9
"""For the columns of one piece. It changes no result."""
_RESIDUALS_OF_A_MEASUREMENT = 8


def job_of(test: Scannable, family: Family[Any], effort: Effort, plan: Plan) -> Job:
    """Return the test's own job, unless that would hold too many sparse columns in full."""
    is_sparse = np.array([isinstance(variable, Sparse) for variable in family.pool.tested])
    hypotheses = family.hypotheses
    can_be_cut = isinstance(hypotheses, Listed) or hypotheses.size == 2
    if is_sparse.any() and can_be_cut and not family.genotypes:
        job = JobInPieces(test, family, effort, plan)
        if job.sizes[is_sparse].sum() > MOST_BYTES:
            if plan.n_rescans:
                raise ValueError(
                    "The permutation correction needs every column in full, and these sparse ones "
                    f"would take over {MOST_BYTES / 1e9:.0f} GB. "
                    + message("Scan fewer columns, or set `correction` to 'holm'.")
                )
            family.notes += job.notes()
            return job
    return test.job(family, effort, plan)


class _PlanOfPiece(Plan):
    """Each test gets the effort that it would get in the whole scan."""

    def __init__(self, plan: Plan, n_tests: int) -> None:
        vars(self).update(vars(plan), client=None)
        self._n_tests = n_tests

    def for_each(self, effort: Effort, n_tests: int) -> Effort:
        return super().for_each(effort, self._n_tests)


class _Piece(NamedTuple):
    positions: NDArray[np.intp]
    """Of its columns among all, in ascending order."""
    hypotheses: Sets | Listed
    ids: NDArray[Any] | None = None
    """Of its tests among all, if they are listed."""


def _report_after(report: Report, n_before: int, n_done: float) -> None:
    report(n_before + n_done)


def _n_arrays(variable: Variable) -> int:
    if not isinstance(variable, Nominal) or variable.is_whole:
        return _RESIDUALS_OF_A_MEASUREMENT
    return min(max(variable.n_levels - 1, 1), _RESIDUALS_OF_A_MEASUREMENT)


class JobInPieces(Job):
    """Runs the test's own job on one piece after another. A shard takes whole pieces."""

    def __init__(self, test: Scannable, family: Family[Any], effort: Effort, plan: Plan) -> None:
        super().__init__(family, effort)
        self._test, self._plan = test, _PlanOfPiece(plan, self.n_tests)
        job = self._job(self._first_test())
        for name in ("ranked_by", "has_pvalues", "fixed_resamples", "skipped"):
            setattr(self, name, getattr(job, name))
        n_rows = len(family.pool.tested[0].exact)
        self.sizes = job.bytes_per_value * n_rows * np.array([*map(_n_arrays, family.pool.tested)])
        """The bytes that each column takes while it is tested."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"family": self.family.without_labels()}

    def arrays(self) -> Iterable[NDArray[Any]]:
        yield from super().arrays()
        yield self.sizes  # Its shards take other tests than those of a job that is not cut.

    def _job(self, piece: _Piece, notes: list[str] | None = None) -> Job:
        pool = self.family.pool
        own = pool.about([pool.tested[j] for j in piece.positions.tolist()])
        family = Family(piece.hypotheses, own, [] if notes is None else notes, whole=pool)
        return self._test.job(family, self.effort, self._plan)

    def notes(self) -> list[str]:
        notes: list[str] = []
        is_seen = np.zeros(len(self.sizes), np.bool_)
        for piece in self._pieces():
            if not is_seen[piece.positions].all():
                is_seen[piece.positions] = True
                self._job(piece, notes)
        return list(dict.fromkeys(notes))

    def _first_test(self) -> _Piece:
        ids = np.zeros(1, np.uint64)
        piece = self._listed(ids, self.family.hypotheses.roles(ids))
        if isinstance(self.family.hypotheses, Listed):
            return piece
        return _Piece(piece.positions, Sets([0, 1], 2))

    def _listed(self, ids: NDArray[Any], roles: Rows) -> _Piece:
        members = roles["members"].astype(np.intp)
        both = members, roles.get("given", members[:, :0])
        positions = np.unique(np.hstack(both))
        positions = positions[positions >= 0]
        listed = Listed.from_roles(*(np.where(r < 0, -1, positions.searchsorted(r)) for r in both))
        listed.pad_to(both[1].shape[1], members.shape[1])
        listed.has_own_given = "given" in roles
        return _Piece(positions, listed, ids)

    def _cut_list(self, ids: NDArray[Any]) -> Iterator[_Piece]:
        """Halve a list of tests until each part fits."""
        piece = self._listed(ids, self.family.hypotheses.roles(ids))
        if len(ids) == 1 or self.sizes[piece.positions].sum() <= MOST_BYTES:
            yield piece
        else:
            for half in np.array_split(ids, 2):
                yield from self._cut_list(half)

    def _cut_pairs(self, sets: Sets) -> Iterator[_Piece]:
        """Yield the pairs within each block of columns, and those between each two blocks."""
        blocks = []
        for alike in sets.alike_columns():
            numbers = np.cumsum(self.sizes[alike]) // (MOST_BYTES / 2)
            blocks += np.split(alike, np.flatnonzero(np.diff(numbers)) + 1)
        for one, other in combinations_with_replacement(blocks, 2):
            positions = np.union1d(one, other)
            if len(positions) > 1 and sets.has_pair(one[0], other[0]):
                sides = () if one is other else (other.tolist(), one.tolist())
                yield _Piece(positions, Sets(positions.tolist(), 2, *sides))

    def _pieces(self) -> Iterator[_Piece]:
        hypotheses = self.family.hypotheses
        if isinstance(hypotheses, Sets):
            return self._cut_pairs(hypotheses)
        return self._cut_list(np.arange(self.n_tests, dtype=np.uint64))

    def _run(
        self, piece: _Piece, first_id: int, top: int, threshold: float, workers: int, report: Any
    ) -> Found:
        """Complete the rows while their columns are at hand, and number them as the whole does."""
        job = self._job(piece)
        found = job.search(Share(), top, threshold, workers, report)
        rows = found.rows | job.complete(found.rows, workers)
        for name in rows.keys() & {"members", "given", *self._test.name_columns}:
            rows[name] = np.append(piece.positions, -1)[rows[name]].astype(rows[name].dtype)
        rows["id"] = rows["id"] + first_id if piece.ids is None else piece.ids[rows["id"]]
        return found._replace(rows=rows)

    def search(
        self, share: Share, top: int, threshold: float, workers: int, report: Report | None
    ) -> Found:
        best, n_done, first_id = None, 0, 0
        for number, piece in enumerate(self._pieces()):
            if number % share.of == share.first:
                tell = report and partial(_report_after, report, n_done)
                found = self._run(piece, first_id, top, threshold, workers, tell)
                best = strongest([best, found], top) if best else found
                threshold = min(threshold, best.threshold(top))
                n_done += piece.hypotheses.n_tests
            first_id += 2 * piece.hypotheses.n_ids  # A job of mixed tests numbers them twice.
        if best:
            return best
        # An empty share has the same columns as any other.
        rows = self._run(self._first_test(), 0, 1, np.inf, workers, None).rows
        return Found({name: column[:0] for name, column in rows.items()})

    def evaluate(self, rows: Rows, workers: int, report: Report) -> Rows:
        parts = []
        for piece in self._cut_list(rows["id"]):
            job = self._job(piece).replace(effort=self.effort)
            ids = np.arange(job.n_tests, dtype=np.uint64)
            parts.append(job.evaluate(job.rows_of(ids), workers, report))
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
