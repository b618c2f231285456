"""What a test of independence returns."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from typing import Any

import pandas as pd

from condep._base.checks import check_probability
from condep._base.figures import Axes, Figure
from condep._base.messages import message
from condep._base.reports import format_names, format_pvalue, format_report, plain
from condep._core import independence, pooled
from condep._core.montecarlo import Effort, PValue
from condep._data import Question
from condep._nulls.cautions import Facts, of_test
from condep._tests.independence import follow_up, identities, interval, parts, where
from condep._tests.independence.cautions import OF_MODELS
from condep._tests.independence.counted import Counted
from condep._tests.independence.effect import NAMES, ODDS_RATIO, Effect, effect_of, report_lines
from condep._tests.independence.odds_ratio import OddsRatio, from_effect, odds_ratio
from condep._tests.independence.parts import Part, Ran
from condep._tests.independence.test import Fits, IndependenceTest
from condep._tests.stratified import StratifiedResult

MAX_BEYOND_PAIRS = 8
"""The most columns in a set that is tested beyond its pairs."""


class IndependenceResult(StratifiedResult):
    """What `independence_test` found. It prints as a short report.

    Wherever G was computed, ``statistic``, ``df`` and ``method`` describe it. Otherwise they
    describe the one test that was run. Without a table, the members that count one are None.
    """

    _call: tuple[IndependenceTest[Any], Question[Any], Effort]
    _parts: Sequence[Part] = ()
    """The tests that went into the p-value, with G first. Nothing stands for G alone."""
    _fits: Fits | None = None
    _fit_cautions: int = 0
    _in_dict = (
        "columns given test statistic cmi cmi_excess df n n_dropped n_informative n_strata pvalue "
        "log_pvalue pvalue_error method n_resamples seed beyond_pairs_pvalue notes"
    )

    @property
    def _all_parts(self) -> Sequence[Part]:
        assert self._pvalue
        return self._parts or [Part(Ran.G, self.statistic, self.df, self._pvalue)]

    @property
    def _sampled(self) -> PValue | None:
        return self._parts[0].pvalue if self._parts else self._pvalue

    @property
    def _ran(self) -> Ran:
        return Ran(sum(part.test for part in self._all_parts))

    @property
    def test(self) -> str:
        """What was run: "g", "pooled" or "regression", or several, as in "g+pooled"."""
        return str(self._ran)

    @property
    def components(self) -> pd.DataFrame:
        """The ``test``, ``statistic``, ``df``, ``pvalue`` and ``method`` of each test that ran."""
        return parts.as_table(self._all_parts)

    @property
    def seed(self) -> int | None:
        """Passed as ``rng``, it repeats the result. None for a test that never samples."""
        return super().seed if self._has_table else None

    @property
    def _has_table(self) -> bool:
        return self.n_strata is not None

    @property
    def _g(self) -> float:
        is_first = not self._parts or self._parts[0].test == Ran.G
        return self.statistic if is_first else self._question.table().statistic

    @property
    def cmi(self) -> float | None:
        """The plug-in conditional multiinformation, in nats."""
        return self._g / (2 * self.n) if self._has_table else None

    @cached_property
    def cmi_excess(self) -> float | None:
        """The CMI less its mean under independence, which on a sparse table is most of it."""
        if not self._has_table:
            return None
        return (self._g - independence.null_mean(self._question.table())) / (2 * self.n)

    @property
    def effect(self) -> Effect | None:
        """The odds ratio of two flags, observed over expected for more, or a rank correlation.

        It is None for other columns, and where the data cannot estimate it.
        """
        found = self._effect
        return found and Effect(**asdict(found))

    @cached_property
    def _effect(self) -> Effect | None:
        question = self._question
        if self._fits:
            return self._fits.effect(question)
        if ratio := self._odds_ratio:
            first, second = self.columns
            levels = {
                first: (ratio.x1_reference, ratio.x1_level),
                second: (ratio.x2_reference, ratio.x2_level),
            }
            return Effect(ODDS_RATIO, *ratio[:3], levels)
        found = pooled.effect(*question.kernel_arguments())
        return effect_of(question.tested, NAMES[found.kind], found.estimate, found.low, found.high)

    @cached_property
    def _odds_ratio(self) -> OddsRatio | None:
        if len(self._question.tested) != 2:
            return None
        if self._fits:
            return from_effect(self._effect, self._all_parts[-1].pvalue)
        return odds_ratio(self._counted, *self._counted.question.tested)

    @cached_property
    def _log_beyond_pairs(self) -> float:
        test, question, _ = self._call
        if not 3 <= len(question.tested) <= MAX_BEYOND_PAIRS:
            return math.nan
        if not self._fits and (found := pooled.beyond_pairs(*question.kernel_arguments())):
            return found.pvalue.log
        if test.name == "g":
            return math.nan
        return (self._fits or test.fits(question)).log_beyond_pairs(question)

    @property
    def beyond_pairs_pvalue(self) -> float | None:
        """For a set of three to eight, tests whether it depends more than its pairs explain.

        Under ``test="g"``, which fits no model, only three flags have one.
        """
        log = self._log_beyond_pairs
        return None if math.isnan(log) else PValue(log, "").value

    @cached_property
    def _counted(self) -> Counted:
        if not self._has_table:
            raise ValueError(
                "This needs a contingency table, and the regression test has none. For categories "
                + message("in independent rows, set `test` to 'g'.")
            )
        return Counted(self._question)

    def critical_value(self, alpha: float = 0.05) -> float:
        """Return the null quantile of G: a larger G is significant at level ``alpha``."""
        alpha = check_probability("alpha", alpha)
        if Ran.G not in self._ran:
            raise ValueError(
                f"The critical value is that of a table's G, which the {self.test} test does not "
                + message("use. For categories in independent rows, set `test` to 'g'.")
            )
        test, question, effort = self._call
        return test.critical_value(question, effort, alpha) if self.df else 0.0

    def confidence_interval(self, confidence_level: float = 0.95) -> interval.ConfidenceInterval:
        """Return ``low`` and ``high`` limits for the population's CMI, in nats.

        They allow for the upward bias of `cmi`, so on a sparse table both may lie below it.
        With under 8 rows a cell they are wider than need be, and ``conservative`` is True.
        """
        level = check_probability("confidence_level", confidence_level)
        is_significant = partial(self._call[0].rejects, *self._call[1:])
        return interval.confidence_interval(self._counted, self._g, level, is_significant)

    def cells(self) -> pd.DataFrame:
        """Return each cell's observed count, and the count that independence expects.

        ``p_observed`` and ``p_expected`` are shares of the stratum, ``residual`` is Pearson's, and
        the ``contribution``s add up to G. Past 100,000 cells, only the occupied ones are listed.
        """
        return where.cells(self._counted)

    def strata(self) -> pd.DataFrame:
        """Return each stratum's ``n``, ``statistic``, ``df``, ``cmi`` and ``share`` of G."""
        return where.strata(self._counted)

    def pairs(self) -> pd.DataFrame:
        """Test each pair of the variables, on the same rows and with the same options.

        A binary pair also gets its odds ratio, with a 95% interval and a p-value. Above 1,
        ``x1_level`` goes with ``x2_level``, as against the two ``_reference`` levels.
        """
        return follow_up.pairs(self._on_its_rows(), self._runner())

    def members(self) -> pd.DataFrame:
        """Test each variable against all the others taken jointly."""
        return follow_up.members(self._on_its_rows(), self._runner())

    def chain(self) -> pd.DataFrame:
        """Test each variable against those before it. In a table, the terms add up to the CMI."""
        return follow_up.chain(self._on_its_rows(), self._runner())

    def decomposition(self) -> identities.Decomposition:
        """Split the CMI into a ``posterior`` and a ``marginal`` divergence."""
        return identities.decomposition(self._counted, self._g / (2 * self.n))

    def bounds(self) -> identities.Bounds:
        """Return ``low`` and ``high`` bounds that the sample's own `cmi` always lies within."""
        return identities.bounds(self._counted, self._g / (2 * self.n))

    def plot(self, *, ax: Axes | None = None) -> Figure:
        """Draw the result, in a new figure or in the Matplotlib axes ``ax``.

        A test of a table shows observed against expected shares. The regression test shows a
        forest plot of its effects, before and after allowing for the confounders.
        """
        from condep._tests.independence import forest, plot

        if not self._has_table:
            return forest.plot_effects(self._question, self._runner, ax)
        sizes = len(self.given), len(self.columns)
        return plot.plot_cells(self.cells(), *sizes, self._heading(), ax)

    def to_dict(self) -> dict[str, Any]:
        """Return the report's contents as plain values, fit for JSON."""
        effect = self._effect and asdict(self._effect)
        if effect:
            effect["levels"] = {str(name): labels for name, labels in effect["levels"].items()}
        more = {"components": self.components.to_dict("records"), "effect": effect}
        ratio = self._odds_ratio._asdict() if self._odds_ratio else {}
        return super().to_dict() | dict(plain(more | ratio))

    def _on_its_rows(self) -> Question[Any]:
        return self._question.masked() if self._fits else self._counted.question

    def _runner(self) -> follow_up.Run:
        test, _, effort = self._call
        return partial(test.keeping_fits().run, effort=effort)

    def _cautions(self) -> Iterable[str]:
        if self._has_table:
            yield from super()._cautions()
        yield from of_test(OF_MODELS, Facts(True, of_fits=self._fit_cautions))

    def _heading(self) -> str:
        if not self._parts:
            return super()._heading()
        return f"G = {self._g:.1f}; p-value {self._describe_pvalue()} ({self.test})"

    def _effect_lines(self) -> list[tuple[str, str]]:
        lines, remark = [], ""
        if not self._parts and (ratio := self._odds_ratio):
            remark = f", Mantel-Haenszel p = {format_pvalue(ratio.odds_ratio_log_pvalue, 3)}"
        if self._effect:
            lines += report_lines(self._effect, remark)
        if not math.isnan(log := self._log_beyond_pairs):
            lines.append(("beyond pairs", f"p = {format_pvalue(log)}"))
        return lines

    def __str__(self) -> str:
        title, cmi = f"Independence of {format_names(self.columns)}", []
        if self._has_table:
            cmi = [("CMI", f"{self.cmi:.4g} nats; its excess over chance is {self.cmi_excess:.4g}")]
        if not self._parts:
            return self._report(title, cmi, self._effect_lines())
        assert self._pvalue
        lines = parts.report_lines(self._parts, self._pvalue, self.seed)
        lines += [*self._effect_lines(), *cmi, ("n", self._describe_rows())]
        if self._fits and self._question.design:
            lines.append(("design", self._fits.describe_design()))
        return format_report(self._with_given(title), lines, self.notes)
