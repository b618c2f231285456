"""Scatter plots of continuous variables, with the grids that were found for them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from condep._base.figures import ORANGE, Axes, Figure, Sheet, literal
from condep._base.scatter import scale_axes, scatter
from condep._data import Nominal, Numeric
from condep._tests.mic.grids import Grid

MAX_STRATA = 8
_PANELS_IN_A_ROW = 3


def _draw_grid(panel: Any, grid: Grid) -> None:
    style = {"color": ORANGE, "linewidth": 0.9 if max(grid.shape) <= 20 else 0.4}
    for cut in grid.x:
        panel.axvline(float(cut), **style)
    for cut in grid.y:
        panel.axhline(float(cut), **style)


def plot_mic(
    pair: Sequence[Numeric], grid: Grid, score: float, ranks: bool | None, ax: Axes | None
) -> Figure:
    x, y = pair
    sheet = Sheet(ax, (5.2, 4))
    scatter(sheet.panel, x.values, y.values)
    _draw_grid(sheet.panel, grid)
    scale_axes(sheet.panels, [(v.name, v.values) for v in pair], ranks)
    sheet.heading(f"MIC = {score:.3f}, grid {grid.describe()}, n = {len(x.values):,}")
    return sheet.figure


def plot_interaction_mic(
    pair: Sequence[Numeric],
    y: Nominal,
    grids: Sequence[Grid],
    distances: Sequence[float],
    ranks: bool | None,
    ax: Axes | None,
) -> Figure:
    """Draw all rows on the first grid, and after them the largest strata on the second."""
    x1, x2 = pair
    sizes = np.bincount(y.codes.array)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MAX_STRATA])
    views = [("All rows", y.codes.array >= 0, grids[0])]
    views += [(literal(y.labels[s], 24), y.codes.array == s, grids[1]) for s in shown]
    n_rows = -(-len(views) // _PANELS_IN_A_ROW)
    n_columns = -(-len(views) // n_rows)
    size = (0.8 + 2.6 * n_columns, 0.8 + 2.5 * n_rows)
    sheet = Sheet(ax, size, widths=[1] * n_columns, heights=[1] * n_rows)
    for panel, (title, rows, grid) in zip(sheet.panels.flat, views, strict=False):
        scatter(panel, x1.values[rows], x2.values[rows])
        _draw_grid(panel, grid)
        panel.set_title(f"{title}, n = {rows.sum():,}", fontsize=9)
        panel.tick_params(labelsize=8)
    for panel in sheet.panels.flat[len(views) :]:
        panel.set_visible(False)
    scale_axes(sheet.panels, [(v.name, v.values) for v in pair], ranks)

    heading = f"Distance {distances[0]:.3f} in all rows, {distances[1]:.3f} given {literal(y.name)}"
    if len(shown) < len(sizes):
        heading += f"\nThe {len(shown)} largest of {len(sizes):,} strata"
    sheet.heading(heading)
    return sheet.figure
