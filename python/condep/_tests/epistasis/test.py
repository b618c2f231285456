"""The regression test of an interaction, alone and in scans."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from condep._core.montecarlo import Effort, PValue
from condep._data import Family, Question, Variable
from condep._data.notes import measurement_notes
from condep._models.blas import one_blas_thread
from condep._nulls.cautions import Caution
from condep._scan import Job, Plan, Rows
from condep._tests.epistasis import constants, pairs
from condep._tests.epistasis.columns import code_notes, describe, step_of
from condep._tests.epistasis.job import RegressionJob
from condep._tests.epistasis.null_model import NullModel
from condep._tests.epistasis.result import RegressionResult
from condep._tests.interaction.test import LogLinearTest
from condep._tests.interface import Test


def tested_pair(model: NullModel, question: Question[Variable]) -> Rows:
    study = pairs.study_of(model, [describe(v, model) for v in question.tested], 1)
    found = study.test(np.array([[0, 1]]), True, 1)
    return found | pairs.effects(model, found)


@dataclass
class RegressionTest(Test[Variable, RegressionResult]):
    model: NullModel | None = None
    """That of the questions' target and covariates. Merging parts needs none."""

    is_random = False
    scan_title = LogLinearTest.scan_title
    headings: ClassVar = {
        "effect_low": "low",
        "effect_high": "high",
        **dict.fromkeys(("method", "effect_levels", *LogLinearTest.headings)),
    }
    summarised: ClassVar = {"test": "Test", "effect_name": "Effect"}

    @one_blas_thread()
    def run(self, question: Question[Variable], effort: Effort) -> RegressionResult:
        assert self.model
        measures = pairs.measures(question, self.model.rows, np.array([[0, 1]]))
        return self.result(
            self.model, tested_pair(self.model, question) | measures, question, effort
        )

    def result(
        self, model: NullModel, found: Rows, question: Question[Variable], effort: Effort
    ) -> RegressionResult:
        if not found["n"][0]:
            raise question.no_rows()
        row = {name: column.item() for name, column in found.items()}
        return RegressionResult(
            statistic=row["statistic"],
            df=int(row["df"]),
            n=row["n"],
            n_informative=row["n"] * (row["df"] > 0),
            n_strata=0,
            interaction_information=row["interaction_information"],
            interaction_distance=row["interaction_distance"],
            _row=row,
            _model=model,
            _pvalue=PValue(row["log_pvalue"], pairs.route(model) if row["df"] else "untestable"),
            _call=(self, question, effort),
            _notes=self.notes(question),
        )

    def job(self, family: Family[Variable], effort: Effort, plan: Plan) -> Job:
        assert self.model
        family.notes += self.notes(family.pool)
        return RegressionJob(self.model, family, effort)

    def label(self, rows: Rows, family: Family[Any]) -> Rows:
        assert self.model
        tested, has_effect = family.pool.tested, ~np.isnan(rows["effect"])
        contrasts = {j: step_of(tested[j]) for j in set(rows["members"].ravel().tolist())}
        levels = ["; ".join(map(contrasts.__getitem__, pair)) for pair in rows["members"].tolist()]
        return rows | {
            "test": np.full(len(has_effect), "regression"),
            "effect_name": np.where(has_effect, pairs.effect_name(self.model), ""),
            "effect_levels": np.where(has_effect, np.array(levels, np.str_), ""),
        }

    def notes(self, question: Question[Variable]) -> list[str]:
        assert self.model
        notes = measurement_notes([*question.axes, *question.given])
        return notes + code_notes(question.tested, self.model) + self.model_notes()

    def model_notes(self) -> list[str]:
        model, notes = self.model, []
        assert model
        if model.heritability:
            notes.append(
                "A mixed model allows for relatedness and population structure, from the file's "
                f"autosomes. They explain {model.heritability:.0%} of the variance that the "
                "covariates leave."
            )
        if model.has_few_cases and model.n_rarer:
            notes.append(
                f"The target's rarer label has {model.n_rarer:,} rows, which is under "
                f"{constants.CASES_PER_TERM} for each of the model's {model.n_terms:,} terms. The "
                "test then has little power, and its coefficients are too large."
            )
        return notes

    def cautions(self) -> Sequence[Caution]:
        return (
            Caution(
                "These data cannot test the hypothesis: the main effects and the covariates leave "
                "nothing of the target, or of the pair's product. The p-value of 1 is no evidence "
                "against an interaction."
            ),
        )
