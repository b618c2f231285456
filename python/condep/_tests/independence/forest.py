"""The effects of a test that has no table, before and after allowing for the confounders."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from condep._base.estimates import (
    LOG_P,
    effects_by_kind,
    name_with_contrast,
    plot_estimates,
    without_limits,
)
from condep._base.figures import Axes, Figure, literal, shorten, wrapped
from condep._base.reports import format_names, format_pvalue
from condep._data import Question
from condep._tests.independence.effect import Effect, contrast
from condep._tests.independence.follow_up import Run

MAX_VARIABLES = 6
"""The most whose pairs are drawn."""
_NO_EFFECT = Effect("", np.nan, np.nan, np.nan, {})


def plot_effects(question: Question[Any], new_runner: Callable[[], Run], ax: Axes | None) -> Figure:
    """Draw the whole set and then each pair, all on the rows that the test used.

    Columns that have no effect size show their p-value.
    """
    n_tested, given = len(question.tested), question.given
    pairs = combinations(range(n_tested), 2) if 2 < n_tested <= MAX_VARIABLES else ()
    is_used = ~np.any([v.is_missing() for v in (*question.tested, *given)], axis=0)
    tested = [v.only_in(is_used) for v in question.tested]
    models = {", crude": [], ", adjusted": given} if given else {"": given}
    runners = {suffix: new_runner() for suffix in models}

    labels, results, is_adjusted = [], [], []
    for members in (range(n_tested), *pairs):
        variables = [tested[j] for j in members]
        for suffix, confounders in models.items():
            result = runners[suffix](replace(question.about(variables), given=confounders))
            names = (
                name_with_contrast(v.name, contrast(v) * bool(result.effect)) for v in variables
            )
            labels.append(literal(shorten(tuple(names), 70) + suffix, 80))
            results.append(result)
            is_adjusted.append(confounders is given)

    effects = [result.effect or _NO_EFFECT for result in results]
    limits = np.array([(e.estimate, e.low, e.high) for e in effects])
    measures = effects_by_kind([effect.name for effect in effects], limits)
    logs, lacks_effect = np.array([r.log_pvalue for r in results]), np.isnan(limits[:, 0])
    if lacks_effect.any():
        measures.append(without_limits(LOG_P, -logs / np.log(10)).only(lacks_effect))
    pvalues = "p", {row: format_pvalue(log, 2) for row, log in enumerate(logs)}
    sheet = plot_estimates(ax, measures, dict(enumerate(labels)), pvalues, np.array(is_adjusted))
    adjusted = wrapped(f"Adjusted for {format_names(v.name for v in given)}", 50, 4)
    sheet.heading(f"{adjusted}\n" * bool(given) + f"n = {results[0].n:,}")
    return sheet.figure
