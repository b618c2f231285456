"""The regression test of a target whose labels have no order.

Where effects add up in a multinomial model, they add up in the log odds of each label against any
other, among the rows that have either. So each label gets a binary model of
its own, against a commoner one, and a pair's smallest p-value is corrected for their number.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from condep._core.montecarlo import Effort
from condep._data import Family, Question, Variable
from condep._models.blas import one_blas_thread
from condep._scan import Found, Job, Plan, Report, Rows, Share
from condep._tests.epistasis import constants, pairs
from condep._tests.epistasis.job import RegressionJob
from condep._tests.epistasis.null_model import NullModel
from condep._tests.epistasis.result import RegressionResult, versus
from condep._tests.epistasis.test import RegressionTest, tested_pair
from condep._tests.regression.tails import sidak


def _best(found: Sequence[Rows]) -> Rows:
    """Return each pair's row from its strongest contrast, in the order of the pairs' ids."""
    rows = {name: np.concatenate([own[name] for own in found]) for name in found[0]}
    rows["contrast"] = np.arange(len(found)).repeat([len(own["id"]) for own in found])
    order = np.lexsort((rows["df"] == 0, rows["log_pvalue"], rows["id"]))
    chosen = order[np.unique(rows["id"][order], return_index=True)[1]]
    rows = {name: column[chosen] for name, column in rows.items()}
    # Šidák's correction holds for two-sided tests of normal scores, however they correlate.
    return rows | {name: sidak(rows[name], len(found)) for name in {"key", "log_pvalue"} & {*rows}}


def _measures(question: Question[Variable], members: NDArray[Any]) -> Rows:
    """Return those of the target with all its labels, and the rows that have any."""
    return pairs.measures(question, question.about([]).complete_rows(), members)


class ContrastsJob(Job):
    def __init__(self, models: Sequence[NullModel], family: Family[Any], effort: Effort) -> None:
        self._jobs = [RegressionJob(model, family, effort) for model in models]
        super().__init__(family, effort)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"family": self.family.without_labels()}

    def evaluate(self, rows: Rows, workers: int, report: Report) -> Rows:
        places = {"id": np.arange(len(rows["id"]))}
        best = _best([places | job.evaluate(rows, workers, report) for job in self._jobs])
        return best | {"id": rows["id"]}

    def search(
        self, share: Share, top: int, threshold: float, workers: int, report: Report | None
    ) -> Found:
        # A pair among the first of all is among the first of its strongest contrast.
        found, n_mine = list[Rows](), self.n_tests / share.of

        def tell(n_done: float) -> None:
            if report:
                report((len(found) * n_mine + n_done) / len(self._jobs))

        for job in self._jobs:
            rows = job.search(share, top, threshold, workers, tell).rows
            found.append(rows | job.effects(rows, workers))
        rows = _best(found)
        order = np.lexsort((rows["id"], rows["tie"], rows["key"]))[:top]
        return Found({name: column[order] for name, column in rows.items()})

    def complete(self, rows: Rows, workers: int) -> Rows:
        return _measures(self.family.pool, rows["members"])

    def arrays(self) -> Iterable[NDArray[Any]]:
        yield from self._jobs[0].arrays()
        yield np.array([job.model.heritability > 0 for job in self._jobs])


@dataclass
class ContrastsTest(RegressionTest):
    models: Sequence[NullModel] = ()
    """One for each label but the commonest. ``model`` is the first."""

    @one_blas_thread()
    def run(self, question: Question[Variable], effort: Effort) -> RegressionResult:
        best = _best([{"id": np.zeros(1), **tested_pair(m, question)} for m in self.models])
        best |= _measures(question, np.array([[0, 1]]))
        return self.result(self.models[best["contrast"].item()], best, question, effort)

    def job(self, family: Family[Variable], effort: Effort, plan: Plan) -> Job:
        family.notes += self.notes(family.pool)
        return ContrastsJob(self.models, family, effort)

    def label(self, rows: Rows, family: Family[Any]) -> Rows:
        rows = super().label(rows, family)
        names = np.array([versus(model, family.pool) for model in self.models])
        return rows | {"contrast": names[rows["contrast"]]}

    def model_notes(self) -> list[str]:
        notes = [
            f"Each label of the target with {constants.CASES_PER_TERM} rows or more is compared "
            "with a commoner one. A pair's p-value is corrected for the number of these contrasts "
            f"({len(self.models)}), and its statistic and coefficient are those of the strongest."
        ]
        if any(model.heritability for model in self.models):
            notes.append(
                "A mixed model allows for relatedness and population structure, from the file's "
                "autosomes."
            )
        return notes
