"""Scans in the compiled kernel, which screens contingency tables and tests those that pass."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from condep._base.checks import Advice
from condep._core.montecarlo import Effort
from condep._core.scan import Scan, Tester
from condep._core.tables import count_uncommon
from condep._data import Family, Nominal, Sets
from condep._data.encoding import join_codes
from condep._scan import Found, Report, Rows, Share
from condep._tests.interface import LoopJob, Test

_HIDDEN = ("id", "key", "tie", "n_informative", "n_resamples", "spread")
_SHOWN = ("n", "statistic", "df", "log_pvalue", "method")
_FEWEST_SORTED = 256


def _costs(columns: Sequence[Nominal]) -> NDArray[Any]:
    """Order columns by their levels, and then by their rows outside the commonest one.

    In a wide scan, a pair costs in proportion to those rows of its first member.
    """
    costs = np.array([2 * v.n_levels + v.has_missing for v in columns], np.float64)
    # Other kinds of column make their codes only when they are counted.
    if len(columns) >= _FEWEST_SORTED and set(map(type, columns)) == {Nominal}:
        costs += count_uncommon([v.codes for v in columns]) / 2**32
    return costs


class CountingJob(LoopJob):
    bytes_per_value = 1.25
    advice: Advice
    """For a table that is past the kernel's limits."""

    def __init__(self, test: Test[Any, Any], family: Family[Nominal], effort: Effort) -> None:
        pool, hypotheses = family.pool, family.hypotheses
        if isinstance(hypotheses, Sets):
            hypotheses.put_alike_together(_costs(pool.tested))
        if len(pool.given) > 1:
            pool = replace(pool, given=[join_codes(pool.given)])
        super().__init__(test, Family(hypotheses, pool), effort)

    def __getstate__(self) -> dict[str, Any]:
        """Counting needs no labels, so a cluster is not sent any."""
        return vars(self) | {"family": self.family.without_labels()}

    @abstractmethod
    def tester(self) -> Tester: ...

    @abstractmethod
    def own_columns(self, rows: Rows, found: Rows) -> Rows:
        """Return more columns for the rows, from all that the kernel found."""

    def prepare(self, workers: int) -> Scan:
        pool, hypotheses = self.family.pool, self.family.hypotheses
        tested, given = (tuple([v.codes for v in role]) for role in (pool.tested, pool.given))
        if isinstance(hypotheses, Sets):
            space, target = hypotheses.space, pool.target and pool.target.codes
            return Scan.of_sets(space, tested, given, target, pool.counts, self.tester(), workers)
        if not hypotheses.has_own_given:
            return self._scan_of(hypotheses.roles(np.arange(self.n_tests))["members"])
        return Scan.of_list(tested, hypotheses.flat, hypotheses.starts, pool.counts, self.tester())

    def _scan_of(self, members: NDArray[Any]) -> Scan:
        """Return a scan of these sets, with the family's given columns and target."""
        pool = self.family.pool
        shared = [*pool.given, *filter(None, [pool.target])]
        used, members = np.unique(members, return_inverse=True)
        places = np.tile(len(used) + np.arange(len(shared)), (len(members), 1))
        flat = np.hstack([places[:, : len(pool.given)], members, places[:, len(pool.given) :]])
        lengths = np.tile([len(pool.given), flat.shape[1] - len(pool.given)], len(members))
        starts = np.cumulative_sum(lengths, include_initial=True)
        columns = tuple([v.codes for v in (*(pool.tested[j] for j in used.tolist()), *shared)])
        return Scan.of_list(columns, flat.ravel(), starts, pool.counts, self.tester())

    def evaluate_in_kernel(self, rows: Rows, workers: int, report: Report) -> Rows:
        """Test sets that share the family's given columns, with no screen."""
        with self.advice:
            scan = self._scan_of(rows["members"])
            found = scan.run(0, 1, len(rows["id"]) or 1, np.inf, workers, report)
        order = np.argsort(found.pop("id"))
        return {name: found[name][order] for name in ("key", "tie", "n_resamples", *_SHOWN)}

    def search(
        self, share: Share, top: int, threshold: float, workers: int, report: Report | None
    ) -> Found:
        with self.advice:
            found = self.prepared(workers).run(*share, top, threshold, workers, report)
        rows = {name: found[name] for name in _HIDDEN} | {"is_testable": found["df"] > 0}
        rows |= self.family.hypotheses.roles(found["id"]) | {name: found[name] for name in _SHOWN}
        return Found(rows | self.own_columns(rows, found))
