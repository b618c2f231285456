"""A heat map of the pairs among those columns that have findings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from condep._base.estimates import Measure, format_estimate
from condep._base.figures import GREEN, Axes, Figure, Sheet, literal
from condep._scan.plots.findings import Findings

MAX_SIDE = 120
MAX_LABELS = 50
_NEUTRAL = "#EFEFEF"
_RISING = ("#E4F1E1", GREEN, "#003D2D")
_MAX_NUMBERED = 16
"""Cells along a side, up to which the findings show their values."""


class _Side:
    """The columns along one axis. Neighbours share a cell when there are many."""

    def __init__(self, members: NDArray[np.intp]) -> None:
        self.columns, places = np.unique(members, return_inverse=True)
        self.step = -(-len(self.columns) // MAX_SIDE)
        self.n_cells = -(-len(self.columns) // self.step)
        self.cells = places // self.step

    def mark(self, axis: Any, findings: Findings, draw_line: Any) -> Sequence[str]:
        """Label the columns by name or, if they are many markers, by chromosome."""
        loci, columns = findings.part.description.loci, self.columns
        chromosomes = np.array(loci["chromosome"], object)[columns] if loci else columns[:0]
        starts = np.flatnonzero(chromosomes[1:] != chromosomes[:-1]) + 1
        if len(columns) > MAX_LABELS and 0 < len(starts) < MAX_LABELS:
            bounds = np.concatenate([[0], starts, [len(columns)]]) / self.step - 0.5
            is_wide = np.diff(bounds) > self.n_cells / 45
            ticks = ((bounds[1:] + bounds[:-1]) / 2)[is_wide]
            labels = [literal(name, 12) for name in chromosomes[[0, *starts]][is_wide]]
            for bound in bounds[1:-1]:
                draw_line(bound, color="#DDDDDD", linewidth=0.5, zorder=-1)
            axis.set_label_text("Chromosome")
        else:
            ticks = np.arange(0, self.n_cells, -(-self.n_cells // MAX_LABELS))
            labels = [literal(findings.name(j), 60) for j in columns[ticks * self.step]]
        axis.set_ticks(ticks, labels)
        return labels


def plot_heat_map(findings: Findings, count: int | None, ax: Axes | None) -> Figure:
    is_asked = np.arange(len(findings)) < (count or len(findings))
    passes = findings.passes & is_asked
    used = findings.members[passes if passes.any() else is_asked]
    rows = np.flatnonzero(is_asked & np.isin(findings.members, used).all(axis=1))
    across, down = map(_Side, findings.members[rows].T)
    # The first of the rows that share a cell is the strongest, and colours it.
    cells = np.full(len(findings), -1)
    distinct, firsts = np.unique(down.cells * across.n_cells + across.cells, return_index=True)
    cells[rows[firsts]] = distinct
    measures = findings.measures(cells >= 0)

    longest = max(across.n_cells, down.n_cells)
    inches = min(0.42, 6 / longest)
    margin = 0.075 * min(max(len(findings.name(j)) for j in used.flat[:200]), 40)
    width, height = (max(inches * side.n_cells, 1.7) + margin for side in (across, down))
    sheet = Sheet(ax, (max(width + 0.4 + 0.85 * len(measures), 5), height + 0.7))
    panel = sheet.panel
    for measure in measures:
        grid = np.full((down.n_cells, across.n_cells), np.nan)
        grid.flat[cells[measure.rows]] = measure.places()[:, 0]
        _draw_colours(panel, measure, grid)

    heading = f"The {len(rows):,} strongest pairs" if len(rows) < findings.part.n_tests else ""
    if findings.is_judged and not passes.any():
        heading = f"No pair has {findings.rule()}"
    elif findings.is_judged:
        heading = f"The columns that have a pair with {findings.rule()}"
        if longest <= _MAX_NUMBERED:
            heading = f"Values mark the pairs with {findings.rule()}"
            _write_values(panel, [m.only(passes) for m in measures], cells, across.n_cells)
        elif longest <= 2 * MAX_LABELS and not passes[rows].all():
            heading = f"Dots mark the pairs with {findings.rule()}"
            y, x = np.divmod(cells[passes & (cells >= 0)], across.n_cells)
            panel.scatter(x, y, min(9, (20 * inches) ** 2), "black", linewidths=0)
    sheet.heading(heading)

    if max(map(len, across.mark(panel.xaxis, findings, panel.axvline))) > 2:
        panel.tick_params(axis="x", labelrotation=90)
    down.mark(panel.yaxis, findings, panel.axhline)
    panel.tick_params(length=0, labelsize=9 if longest <= 30 else 7)
    panel.set_facecolor("white")
    panel.spines[:].set(visible=longest > MAX_LABELS, color="#BBBBBB")
    return sheet.figure


def _draw_colours(panel: Any, measure: Measure, grid: NDArray[np.float64]) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    least, most = float(np.nanmin(grid)), float(np.nanmax(grid))
    reach = max(-least, most) or 1
    colours = [measure.hues[0], _NEUTRAL, measure.hues[1]] if measure.is_signed else _RISING
    low = -reach if measure.is_signed else least * 0.8 if least > 0 else 0
    palette = LinearSegmentedColormap.from_list(measure.name, colours)
    image = panel.imshow(
        grid, palette, vmin=low, vmax=reach, aspect="auto", interpolation="nearest"
    )
    n_earlier = len(panel.images) - 1
    bar = panel.figure.colorbar(image, cax=_colour_axes(panel, n_earlier))
    bar.set_label(measure.label, fontsize=9)
    bar.ax.tick_params(labelsize=8)
    measure.mark_axis(bar.ax.yaxis, low, reach)


def _colour_axes(panel: Any, n_earlier: int) -> Any:
    """Return axes of a fixed width in inches, beside the panel and any earlier colour bars."""
    from matplotlib.transforms import ScaledTranslation, blended_transform_factory

    inches = panel.figure.dpi_scale_trans + ScaledTranslation(1, 0, panel.transAxes)
    transform = blended_transform_factory(inches, panel.transAxes)
    return panel.inset_axes((0.15 + 0.85 * n_earlier, 0, 0.14, 1), transform=transform)


def _write_values(
    panel: Any, measures: Sequence[Measure], cells: NDArray[np.intp], width: int
) -> None:
    for measure, image in zip(measures, panel.images[-len(measures) :], strict=True):
        for cell, value in zip(cells[measure.rows], measure.values[:, 0], strict=True):
            y, x = divmod(cell, width)
            brightness = np.dot(image.to_rgba(image.get_array()[y, x])[:3], (0.3, 0.6, 0.1))
            style = {"color": "black" if brightness > 0.5 else "white", "fontsize": 7}
            panel.text(x, y, format_estimate(value, 2), ha="center", va="center", **style)
