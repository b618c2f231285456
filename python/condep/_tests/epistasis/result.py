"""The result of the regression test of an interaction, and its report."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from condep._base.figures import Axes, Figure
from condep._base.reports import format_label, format_pvalue, format_report, printable
from condep._core.montecarlo import PValue
from condep._data import Nominal, Question
from condep._data.decoding import labelled_frame
from condep._models.blas import one_blas_thread
from condep._tests.epistasis import pairs
from condep._tests.epistasis.columns import describe, level_scores
from condep._tests.epistasis.null_model import NullModel
from condep._tests.independence.effect import Effect, effect_of, ordered_labels
from condep._tests.independence.parts import Part, Ran
from condep._tests.interaction.result import InteractionResult


def versus(model: NullModel, question: Question[Any]) -> str:
    """Name the two labels of a contrast."""
    assert model.contrast
    return " vs ".join(format_label(question.axes[-1].labels[code]) for code in model.contrast)


class RegressionResult(InteractionResult):
    _row: Mapping[str, Any]
    """All that the kernel found."""
    _model: NullModel

    @property
    def _parts(self) -> list[Part]:
        row = self._row
        return [
            Part(
                Ran.REGRESSION,
                row[f"{name}_statistic"],
                int(row[f"{name}_df"]),
                PValue(row[f"{name}_log_pvalue"], pairs.route(self._model)),
                name,
            )
            for name in ("product", "omnibus")
            if row[f"{name}_df"]
        ]

    @property
    def test(self) -> str:
        return "regression"

    @property
    def components(self) -> pd.DataFrame:
        return super().components.assign(test=[part.detail for part in self._parts])

    @property
    def effect(self) -> Effect | None:
        limits = (self._row[name] for name in ("effect", "effect_low", "effect_high"))
        return effect_of(self._question.axes, pairs.effect_name(self._model), *limits)

    def to_dict(self) -> dict[str, Any]:
        named = {"contrast": versus(self._model, self._question)} if self._model.contrast else {}
        return super().to_dict() | named

    def _target_values(self) -> Any:
        target = self._question.target
        if isinstance(target, Nominal):
            if self._model.contrast:
                return target.codes.array == self._model.contrast[0]
            return np.append(level_scores(target), np.nan)[target.codes.array]
        assert target
        return target.values

    @one_blas_thread()
    def cells(self) -> pd.DataFrame:
        model, question = self._model, self._question
        study = pairs.study_of(model, [describe(v, model) for v in question.tested], 1)
        residuals = study.residuals(0, 1) * model.spread
        used = ~np.isnan(residuals)
        rows, residuals = model.rows[used], residuals[used]
        pair = [pairs.in_categories(v, question) for v in question.tested]
        codes, cell, n = np.unique(
            np.array([v.codes.array[rows] for v in pair], np.intp),
            axis=1,
            return_inverse=True,
            return_counts=True,
        )
        means, excess = (np.bincount(cell, x) / n for x in (self._target_values()[rows], residuals))
        squares = np.bincount(cell, (residuals - excess[cell]) ** 2)
        errors = np.sqrt(squares / np.where(n > 1, n * (n - 1.0), np.nan))
        return labelled_frame(
            zip(pair, codes, strict=True),
            {"n": n, "observed": means, "expected": means - excess, "error": errors},
        )

    def plot(self, *, ax: Axes | None = None) -> Figure:
        from condep._tests.interaction.plot import plot_means

        return plot_means(self.cells(), self._heading(), self._outcome(), ax)

    def _outcome(self) -> str:
        target = self._question.axes[2]
        if self._model.contrast:
            return f"{printable(target.name)} = {printable(versus(self._model, self._question))}"
        if self._model.is_binary:
            return f"{printable(target.name)} = {printable(ordered_labels(target)[-1])}"
        return printable(target.name)

    def _heading(self) -> str:
        return f"Interaction: p-value {format_pvalue(self.log_pvalue)}"

    def __str__(self) -> str:
        pvalue = format_pvalue(self.log_pvalue)
        if len(parts := self._parts) > 1:
            pvalue += ", from these tests combined"
        lines = [("p-value", pvalue)]
        if self._model.contrast:
            lines.append(("contrast", self._outcome()))
        for part in parts:
            found = f"p = {format_pvalue(part.pvalue.log)}, chi2 = {part.statistic:.2f}"
            lines.append((f"  {part.detail}", f"{found}, df = {part.df}"))
        if (effect := self.effect) and math.isfinite(effect.estimate):
            scale = "log odds of " * self._model.is_binary + self._outcome()
            interval = f"95% CI {effect.low:.3g} to {effect.high:.3g}"
            lines.append(("coefficient", f"{effect.estimate:.3g} ({interval}) in {scale}"))
        lines += [*self._measure_lines(), ("n", f"{self.n:,}")]
        return format_report(self._with_given(self._title()), lines, self.notes)
