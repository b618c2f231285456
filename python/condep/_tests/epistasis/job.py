"""A scan by the regression test: the kernel screens all pairs, and refits those that pass."""

import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from condep._core.epistasis import Study
from condep._core.montecarlo import Effort
from condep._core.scan import Scan
from condep._core.tables import count_uncommon
from condep._data import Family, Sets, Variable
from condep._models.blas import one_blas_thread
from condep._scan import Found, Job, Report, Rows, Share
from condep._tests.epistasis import pairs
from condep._tests.epistasis.columns import describe
from condep._tests.epistasis.null_model import NullModel

_PILOT_SHARE = 16
_LEAST_PILOTED = 200
"""Tests for each row that is kept."""


class _Kernel:
    """The screen is made only for a search."""

    def __init__(self, study: Study) -> None:
        self.study, self.lock = study, threading.Lock()
        self.scan: Scan | None = None


def _shown(model: NullModel, found: Rows) -> Rows:
    is_testable = found["df"] > 0
    return {name: found[name] for name in ("n", "statistic", "df", "log_pvalue")} | {
        "is_testable": is_testable,
        "method": np.where(is_testable, pairs.route(model), "untestable"),
    }


class RegressionJob(Job):
    def __init__(self, model: NullModel, family: Family[Variable], effort: Effort) -> None:
        self.model = model
        self._columns = [describe(variable, model) for variable in family.pool.tested]
        if isinstance(family.hypotheses, Sets):
            classes = [column.classes for column in self._columns]
            widths = np.array([2 * c.n_levels + c.has_missing for c in classes])
            # In a wide scan, a pair costs in proportion to the carriers of its first member.
            family.hypotheses.put_alike_together(widths + count_uncommon(classes) / 2**32)
        super().__init__(family, effort)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"family": self.family.without_labels()}

    def prepare(self, workers: int) -> _Kernel:
        return _Kernel(pairs.study_of(self.model, self._columns, workers))

    @one_blas_thread()
    def evaluate(self, rows: Rows, workers: int, report: Report) -> Rows:
        found = self.prepared(workers).study.test(rows["members"], False, workers)
        return {"key": found["log_pvalue"], **_shown(self.model, found)}

    def _scan(self, sets: Sets, workers: int) -> Scan:
        kernel: _Kernel = self.prepared(workers)
        with kernel.lock:
            if kernel.scan is None:
                classes, tester = tuple(c.classes for c in self._columns), kernel.study.tester()
                kernel.scan = Scan.of_sets(sets.space, classes, (), None, None, tester, workers)
        return kernel.scan

    @one_blas_thread()
    def search(
        self, share: Share, top: int, threshold: float, workers: int, report: Report | None
    ) -> Found:
        sets = self.family.hypotheses
        if not isinstance(sets, Sets):
            return super().search(share, top, threshold, workers, report)
        scan, guess = self._scan(sets, workers), threshold
        if threshold == np.inf and self.n_tests > _LEAST_PILOTED * top * share.of:
            # Without a threshold the first pairs would be refitted in vain. A part of the share
            # gives a guess, which changes nothing if it leaves enough rows.
            n_wanted, pilot = 3 * top // (2 * _PILOT_SHARE) + 10, share.split(0, _PILOT_SHARE)
            # The pilot first tries a level that twice as many of its pairs would pass by chance.
            for level in (np.log(2 * n_wanted * pilot.of / self.n_tests), threshold):
                keys = scan.run(*pilot, n_wanted, level, workers, None)["key"]
                if len(keys) == n_wanted:
                    guess = keys[-1]
                    break
        found = scan.run(*share, top, guess, workers, report)
        if guess < threshold and len(found["id"]) < top:
            found = scan.run(*share, top, threshold, workers, None)
        rows = {name: found[name] for name in ("id", "key", "tie")} | sets.roles(found["id"])
        return Found(rows | _shown(self.model, found) | pairs.effects(self.model, found))

    @one_blas_thread()
    def effects(self, rows: Rows, workers: int) -> Rows:
        if "effect" in rows:
            return {}
        found = self.prepared(workers).study.test(rows["members"], True, workers)
        return pairs.effects(self.model, found)

    def complete(self, rows: Rows, workers: int) -> Rows:
        measures = pairs.measures(self.family.pool, self.model.rows, rows["members"])
        return self.effects(rows, workers) | measures

    def arrays(self) -> Iterable[NDArray[Any]]:
        yield from super().arrays()
        yield from (column.scores for column in self._columns)
        # The kinship comes from markers that may be in no test. Machines round it differently.
        yield np.array([self.model.heritability > 0])
