"""The words of a test's report."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from condep._reports import format_count, format_names, format_pvalue, format_report, printable

if TYPE_CHECKING:
    from condep._independence.result import IndependenceResult

_FEW_INFORMATIVE_SHARE = 0.5


def _pvalue(result: "IndependenceResult") -> str:
    if result.method == "approximation":
        return f"roughly 1e{round(result.log_pvalue / math.log(10))}"
    return "at most " * (result.method == "upper-bound") + format_pvalue(result.log_pvalue)


def heading(result: "IndependenceResult") -> str:
    return f"G = {result.statistic:.1f}, df = {format_count(result.df)}, p-value {_pvalue(result)}"


def cautions(result: "IndependenceResult") -> Iterator[str]:
    if not result.df:
        yield (
            "These data cannot test the hypothesis: in no stratum do two of the variables vary. "
            "The p-value of 1 is no evidence of independence."
        )
        return
    if result.n_informative < _FEW_INFORMATIVE_SHARE * result.n:
        yield (
            f"Only {result.n_informative:,} of {result.n:,} rows are in strata that can show "
            "dependence, so a large p-value is no evidence of independence."
        )
    draws = result.null_distribution
    if result.pvalue > 0.05 and draws is not None and len(draws) >= 50 and np.ptp(draws) < 1e-6:
        yield (
            "Every permutation gave the same G, so a large p-value is no evidence of independence. "
            "Test fewer columns at once."
        )
    if result.method in ("chi2", "weighted-chi2") and result.n_informative < 10 * result.df:
        yield "The table is sparse, so this p-value can be far off. The method 'auto' is accurate."
    if result.method == "permutation" and result.pvalue * (result.n_resamples + 1) < 1.5:
        yield "No permutation reached this G, so the true p-value may be far smaller."
    if result.method == "approximation":
        yield "The p-value is extrapolated: trust that it is very small, and not its digits."


def _method(result: "IndependenceResult") -> str:
    if not result.n_resamples:
        return result.method
    return f"{result.method}, {result.n_resamples:,} resamples, seed {result.seed}"


def _odds_ratio(result: "IndependenceResult") -> Iterator[tuple[str, str]]:
    if (ratio := result._odds_ratio) is None:
        return
    text = f"{ratio.odds_ratio:.3g}"
    if not math.isnan(ratio.odds_ratio_low):
        text += f" (95% CI {ratio.odds_ratio_low:.3g} to {ratio.odds_ratio_high:.3g})"
    yield "odds ratio", f"{text}, Mantel-Haenszel p = {ratio.odds_ratio_pvalue:.3g}"
    sides = (
        f"{printable(v.name)} = {printable(v.labels[v.codes.array.max()])}"
        for v in result._counted.selection.tested
    )
    yield "", "for " + " with ".join(sides)


def describe(result: "IndependenceResult") -> str:
    title = f"Independence of {format_names(result.columns)}"
    rows = f"{result.n:,}"
    if result.given:
        title += f" given {format_names(result.given)}"
        rows += f" in {result.n_strata:,} {'stratum' if result.n_strata == 1 else 'strata'}"
    has_error = result.pvalue_error and result.method != "upper-bound"
    error = f" +/- {result.pvalue_error:.2g}" if has_error else ""
    lines = [
        ("p-value", _pvalue(result) + error),
        ("method", _method(result)),
        ("G", f"{result.statistic:.4f}"),
        ("df", format_count(result.df)),
        ("CMI", f"{result.cmi:.4g} nats"),
        ("n", rows),
        *_odds_ratio(result),
    ]
    return format_report(title, lines, result.notes)
