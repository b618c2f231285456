"""What a test gives the scan: a job, which returns the top rows of any share of its tests."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from condep._core.montecarlo import Effort
from condep._data import Family, Listed
from condep._nulls.cautions import Caution
from condep._scan.inflation import sample_groups, uniform_pvalues
from condep._scan.plan import Plan, Share
from condep._scan.rows import Found, Rows, Strongest

type Report = Callable[[float], None]
"""Is told how many tests are done."""


class _Once:
    """Holds what threads share. A pickle of it is empty."""

    def __init__(self) -> None:
        self.lock, self.made = threading.Lock(), list[Any]()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Once, ()


class Job(ABC):
    """The tests of one scan, with their data. It can be pickled, and threads may share it.

    `evaluate` tests a batch. `search` does so for every batch and keeps the top rows, unless a job
    has a screen to override it with. `complete` then adds the columns that are costly. A test's
    row must depend on that test alone, never on the batch or the share that it is run in.
    """

    ranked_by = "pvalue"
    has_pvalues = True
    fixed_resamples = 0
    """The resamples behind each p-value, where their number is fixed."""
    skipped = "tests"
    """What the report calls those whose key is NaN."""
    batch_size = 256
    """The tests in a batch, for each thread."""
    bytes_per_value = 6.5
    """About how much memory it holds for each row of a flag."""
    is_sampled = False
    """Whether `run` evaluates a random sample of the tests too, for the inflation factor."""

    def __init__(self, family: Family[Any], effort: Effort) -> None:
        self.family, self.effort = family, effort
        self.n_tests = family.hypotheses.n_tests
        self._once = _Once()

    def prepare(self, workers: int) -> Any:
        """Return what all tests share, such as a kernel or fitted models."""
        return None

    def prepared(self, workers: int) -> Any:
        """Return what `prepare` made, which it does once in each process."""
        with self._once.lock:
            if not self._once.made:
                self._once.made.append(self.prepare(workers))
        return self._once.made[0]

    def batches(self, share: Share, workers: int) -> Iterator[Rows]:
        """Yield the rows that name a share's tests."""
        hypotheses = self.family.hypotheses
        mine, step = range(share.first, hypotheses.n_ids, share.of), self.batch_size * workers
        # An empty share has one empty batch, so that its table has the same columns.
        for start in range(0, len(mine) or 1, step):
            batch = mine[start : start + step]
            ids = np.arange(batch.start, batch.stop, batch.step, dtype=np.uint64)
            yield self.rows_of(hypotheses.tested(ids))

    def rows_of(self, ids: NDArray[np.uint64]) -> Rows:
        return {"id": ids, **self.family.hypotheses.roles(ids), "tie": np.zeros(len(ids))}

    @abstractmethod
    def evaluate(self, rows: Rows, workers: int, report: Report) -> Rows:
        """Return more columns for these rows, with a "key" that is NaN where a test is skipped."""

    def search(
        self, share: Share, top: int, threshold: float, workers: int, report: Report | None
    ) -> Found:
        """Return a share's top rows in order. Keys above the threshold may be left out."""
        best, n_done = Strongest(top), 0

        def tell(n_more: float) -> None:
            if report:
                report(n_done + n_more)

        for rows in self.batches(share, workers):
            rows |= self.evaluate(rows, workers, tell)
            kept = rows["key"] <= min(threshold, best.threshold)
            n_skipped = int(np.isnan(rows["key"]).sum())
            best.add(Found({name: column[kept] for name, column in rows.items()}, n_skipped))
            n_done += len(kept)
            tell(0)
        return best.result()

    def complete(self, rows: Rows, workers: int) -> Rows:
        """Return the columns that only the kept rows get."""
        return {}

    def run(
        self, share: Share, top: int, threshold: float, workers: int, report: Report | None
    ) -> Found:
        found = self.search(share, top, threshold, workers, report)
        found.rows.update(self.complete(found.rows, workers))
        if isinstance(self.family.hypotheses, Listed):
            found.rows["hypothesis"] = found.rows["id"].astype(np.int64)
        return found._replace(sample=self.sample(share, workers)) if self.is_sampled else found

    def sample(self, share: Share, workers: int) -> NDArray[np.float64]:
        """Return the log p-values of a share of the sample, without tests that are untestable."""
        logs = [np.empty(0)]
        for ids, effort in sample_groups(self.family.hypotheses, self.effort, share):
            rough = self.replace(effort=effort)
            rough._once = self._once
            rows = rough.evaluate(self.rows_of(ids), workers, lambda _: None)
            logs.append(uniform_pvalues(rows, effort.seed))
        return np.sort(np.concatenate(logs))

    def arrays(self) -> Iterable[NDArray[Any]]:
        """Return the data, by which parts of different scans are told apart."""
        return self.family.arrays()

    def shuffled(self, seed: int, workers: int) -> Self:
        """Return this scan on shuffled columns, for the permutation correction."""
        return self.replace(family=self.family.shuffled(seed, workers))

    def replace(self, **data: Any) -> Self:
        job = object.__new__(type(self))
        vars(job).update(vars(self), **data, _once=_Once())
        return job


class Scannable(ABC):
    """All that a scan knows of a test."""

    scan_title: ClassVar[str]
    name_columns: ClassVar[Sequence[str]] = ()
    """The test's own columns that hold positions among the scan's names."""
    headings: ClassVar[Mapping[str, str | None]] = {}
    """Shorter names for printed columns. None leaves one out."""
    summarised: ClassVar[Mapping[str, str]] = {}
    """Columns that a report states once, under these headings, if all rows agree in them."""
    axis_labels: ClassVar[Mapping[str, str]] = {}
    """For each ranking other than by p-value, what the key is the negative of."""

    def cautions(self) -> Sequence[Caution]:
        return ()

    def label(self, rows: Rows, family: Family[Any]) -> Rows:
        """Return the kept rows as the table shows them. Unlike a job, this sees the labels."""
        return rows

    @abstractmethod
    def job(self, family: Family[Any], effort: Effort, plan: Plan) -> Job: ...
