"""The figures of a scan."""

from collections.abc import Mapping
from typing import get_args

import numpy as np
import pandas as pd

from condep._base.checks import check_choice, check_integer
from condep._base.choices import PlotKind, PlotMeasure
from condep._base.estimates import plot_estimates
from condep._base.figures import Axes, Figure
from condep._base.messages import message
from condep._scan.part import Outline, Part
from condep._scan.plots.findings import Findings
from condep._scan.plots.heat_map import plot_heat_map
from condep._scan.plots.network import plot_network
from condep._scan.plots.quantiles import plot_quantiles

MAX_ROWS = {"top": 200, "forest": 200, "network": 1000}
_USUAL_ROWS = 20


def check_options(kind: str = "top", rows: int | None = None, by: str = "effect") -> None:
    check_choice("kind", kind, get_args(PlotKind))
    check_choice("by", by, get_args(PlotMeasure))
    if rows is not None:
        check_integer("rows", rows, 1, MAX_ROWS.get(kind))
    if kind == "forest" and by == "pvalue":
        raise ValueError("A forest plot shows effects. For p-values, draw 'top'.")


def check_drawable(outline: Outline, kind: str = "top", by: str = "effect", **_: object) -> None:
    if not outline.n_rows:
        raise ValueError("The table has no rows to draw.")
    if kind == "heatmap" and outline.set_size != 2:
        raise ValueError("A heat map shows pairs. For larger sets, draw 'forest' or 'network'.")
    if (kind == "qq" or by == "pvalue") and not outline.has_pvalues:
        raise ValueError(
            message("This plot needs p-values, and the scan has none. Set `n_resamples`.")
        )
    if kind == "qq" and not (outline.has_smallest_pvalues or outline.has_sample):
        raise ValueError(
            "A Q-Q plot needs the smallest p-values of a whole scan. "
            + message("Rank by p-value, or set `top` to keep all rows.")
        )


def plot_scan(
    part: Part,
    table: pd.DataFrame,
    kind: str,
    rows: int | None,
    by: str,
    ax: Axes | None,
    axis_labels: Mapping[str, str],
) -> Figure:
    check_drawable(part.outline, kind, by)
    if kind == "qq":
        return plot_quantiles(part, rows, ax)
    findings = Findings(part, table, by, axis_labels)
    if kind == "heatmap":
        return plot_heat_map(findings, rows, ax)
    if kind == "network":
        return plot_network(findings, rows, ax)
    return _plot_rows(findings, rows or _USUAL_ROWS, kind == "top", ax)


def _plot_rows(findings: Findings, count: int, as_bars: bool, ax: Axes | None) -> Figure:
    rows = range(min(count, len(findings)))
    chosen = np.arange(len(findings)) < count
    labels = {row: findings.row_label(row) for row in rows}
    measures, pvalues = findings.measures(chosen), findings.pvalue_column(rows)
    sheet = plot_estimates(ax, measures, labels, pvalues, findings.passes, as_bars=as_bars)
    heading = f"The first {len(rows):,} of {findings.part.n_tests:,} tests"
    if len(rows) == findings.part.n_tests:
        heading = f"All {len(rows):,} tests" if len(rows) > 1 else "One test"
    if not findings.passes[chosen].all():
        heading += f"\n{'Pale bars' if as_bars else 'Open squares'}: {findings.rule('>')}"
    sheet.heading(heading)
    return sheet.figure
