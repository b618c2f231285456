"""A Q-Q plot of a scan's p-values."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from condep._base.estimates import LOG_P
from condep._base.figures import BLUE, GREY, ORANGE, Axes, Figure, Sheet
from condep._scan.inflation import inflation
from condep._scan.part import Part

_SAMPLED = "#56B4E9"
_BOUNDS = ("upper-bound", "pilot-bound")


def plot_quantiles(part: Part, count: int | None, ax: Axes | None) -> Figure:
    """Draw the smallest p-values from the table, and the rest of the range from any sample."""
    if part.shard:
        raise ValueError(
            "A Q-Q plot needs the smallest p-values of a whole scan. Merge the shards."
        )
    n_tests, sample = part.n_tests, part.found.sample
    rows = part.found.rows
    order = np.argsort(rows["log_pvalue"])[: count if part.outline.has_smallest_pvalues else 0]
    smallest = rows["log_pvalue"][order]
    sheet = Sheet(ax, (4.8, 4.4))
    axes, n_earlier = sheet.panel, len(sheet.panel.collections)
    ends = []
    if len(smallest):
        label = f"The {len(smallest):,} smallest of {n_tests:,} p-values"
        is_bound = np.isin(rows["method"][order], _BOUNDS) if "method" in rows else None
        shown = label if len(sample) else None
        ends += _draw_ranks(axes, smallest, 1, n_tests, BLUE, shown, is_bound)
        if not len(sample):
            axes.set_title(label, fontsize=10)
    first = 1 + math.ceil(len(smallest) / n_tests * len(sample))
    if first <= len(sample):
        label = f"A random sample of {len(sample):,}"
        ends += _draw_ranks(axes, sample, first, len(sample), _SAMPLED, label)
    if factor := inflation(sample):
        axes.set_title(f"Inflation λ = {factor.estimate:.2f}", fontsize=10)
    axes.collections[n_earlier].set_label("95% band for independent tests")
    line = [min(ends), max(ends)]
    axes.plot(line, line, color=ORANGE, linewidth=1, label="No finding", zorder=1.5)
    axes.set(xlabel=f"Expected {LOG_P}", ylabel=f"Observed {LOG_P}")
    axes.legend(frameon=False, fontsize=9, loc="best")
    return sheet.figure


def _draw_ranks(
    axes: Any,
    logs: NDArray[np.float64],
    first: int,
    n: int,
    colour: str,
    label: str | None,
    is_bound: NDArray[np.bool_] | None = None,
) -> list[float]:
    """Draw the smallest of n log p-values from a rank on, and return their expected range."""
    from scipy.special import betaincinv

    # Ranks that would fall on the same spot are drawn once.
    ranks = np.unique(np.geomspace(first, len(logs), 5000).round().astype(np.int64))
    expected = np.log10((n + 1) / ranks)
    low, high = (-np.log10(betaincinv(ranks, n + 1 - ranks, q)) for q in (0.975, 0.025))
    axes.fill_between(expected, low, high, color=GREY, alpha=0.25, linewidth=0)
    observed = -logs[ranks - 1] / math.log(10)
    bounds = np.zeros(len(ranks), bool) if is_bound is None else is_bound[ranks - 1]
    axes.plot(expected[~bounds], observed[~bounds], ".", color=colour, markersize=5, label=label)
    if bounds.any():
        label = "Upper bounds on p, which lie too low"
        axes.plot(expected[bounds], observed[bounds], "^", color=GREY, markersize=2, label=label)
    return [expected[0], expected[-1]]
