"""The effects of a test that has no table, before and after allowing for the confounders."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from condep._base.estimates import effects_by_kind, name_with_contrast, plot_estimates
from condep._base.figures import Axes, Figure, literal, shorten, wrapped
from condep._base.reports import format_names, format_pvalue
from condep._data import Question
from condep._tests.independence.effect import contrast
from condep._tests.independence.follow_up import Run

MAX_VARIABLES = 6
"""The most whose pairs are drawn."""


def plot_effects(question: Question[Any], new_runner: Callable[[], Run], ax: Axes | None) -> Figure:
    """Draw the whole set and then each pair, all on the rows that the test used."""
    n_tested, given = len(question.tested), question.given
    if n_tested > MAX_VARIABLES:
        raise ValueError(
            f"This plot shows the pairs of up to {MAX_VARIABLES} columns, and the test has "
            f"{n_tested:,}. Draw the result of independence_scan instead."
        )
    is_used = ~np.any([v.is_missing() for v in (*question.tested, *given)], axis=0)
    tested = [v.only_in(is_used) for v in question.tested]
    models = {", crude": [], ", adjusted": given} if given else {"": given}
    runners = {suffix: new_runner() for suffix in models}

    labels, results, is_adjusted = [], [], []
    for members in dict.fromkeys([tuple(range(n_tested)), *combinations(range(n_tested), 2)]):
        variables = [tested[j] for j in members]
        for suffix, confounders in models.items():
            result = runners[suffix](replace(question.about(variables), given=confounders))
            if effect := result.effect:
                names = (name_with_contrast(v.name, contrast(v)) for v in variables)
                labels.append(literal(shorten(tuple(names), 70) + suffix, 80))
                results.append((effect, result.log_pvalue))
                is_adjusted.append(confounders is given)
    if not results:
        raise ValueError(
            "This plot shows effect sizes, and these columns have none. It takes a pair in which "
            "each column is binary, ordered or measured."
        )
    limits = np.array([(e.estimate, e.low, e.high) for e, _ in results])
    measures = effects_by_kind([effect.name for effect, _ in results], limits)
    pvalues = "p", {row: format_pvalue(log, 2) for row, (_, log) in enumerate(results)}
    sheet = plot_estimates(ax, measures, dict(enumerate(labels)), pvalues, np.array(is_adjusted))
    adjusted = wrapped(f"Adjusted for {format_names(v.name for v in given)}", 50, 4)
    sheet.heading(f"{adjusted}\n" * bool(given) + f"n = {result.n:,}")
    return sheet.figure
