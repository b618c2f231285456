"""Chooses among the tables' tests and the regression test, for each question."""

from collections.abc import Sequence
from typing import Any

from condep._core.montecarlo import Effort, PValue
from condep._data import Family, Question, Variable
from condep._data.notes import measurement_notes
from condep._nulls.cautions import Caution
from condep._scan import Job, Plan
from condep._tests.automatic import choice
from condep._tests.automatic.choice import Need
from condep._tests.independence.cautions import OF_MODELS, OF_TABLES
from condep._tests.independence.parts import less_of_two
from condep._tests.independence.result import IndependenceResult
from condep._tests.pooled.test import CombinedTest


class AutomaticTest(CombinedTest):
    """The regression test is imported only where it is needed, since SciPy is slow to load."""

    is_modelled = True

    def run(self, question: Question[Any], effort: Effort) -> IndependenceResult:
        need = choice.of_question(question)
        if need == Need.TABLE:
            return super().run(question, effort)
        modelled = self.regress(question, effort)
        return modelled if need == Need.MODEL else _both(super().run(question, effort), modelled)

    def regress(self, question: Question[Variable], effort: Effort) -> IndependenceResult:
        from condep._tests.regression.test import regress

        return regress(self, question, effort)

    def job(self, family: Family[Any], effort: Effort, plan: Plan) -> Job:
        pool = family.whole or family.pool
        needs = {choice.of_tested(variable, pool) for variable in pool.tested}
        if max(needs.union(map(choice.of_given, pool.given))) == Need.TABLE:
            return super().job(family, effort, plan)

        from condep._tests.automatic.job import MixedJob
        from condep._tests.regression.test import RegressionTest

        if needs == {Need.MODEL} or Need.MODEL in map(choice.of_given, pool.given):
            return RegressionTest().job(family, effort, plan)
        job = MixedJob(self, family, plan.for_each(effort, family.hypotheses.n_tests))
        family.notes += measurement_notes(job.modelled_variables())
        return job

    def cautions(self) -> Sequence[Caution]:
        return *OF_TABLES, *OF_MODELS


def _both(counted: IndependenceResult, modelled: IndependenceResult) -> IndependenceResult:
    """Combine the tests of whole numbers as labels and as a measurement."""
    if not counted.df:
        return modelled
    if not modelled.df:
        return counted
    least = min(counted, modelled, key=lambda result: result.log_pvalue)._pvalue
    assert least
    fields = vars(modelled) | vars(counted)
    fields["_parts"] = [*counted._all_parts, *modelled._all_parts]
    fields["_pvalue"] = PValue(less_of_two(counted.log_pvalue, modelled.log_pvalue), least.route)
    return IndependenceResult(**fields)
