"""Scatter plots of continuous variables, with the grids that were found for them."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from condep._plots import BLUE, ORANGE, literal, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from condep._continuous.columns import Column
    from condep._continuous.grids import Grid

MAX_STRATA = 8


def _scatter(panel: Any, x: NDArray[Any], y: NDArray[Any]) -> None:
    crowding = max(1.0, len(x) / 200) ** 0.5
    size, opacity = max(16 / crowding, 1), max(0.8 / crowding**0.5, 0.15)
    panel.scatter(x, y, size, BLUE, alpha=opacity, linewidths=0, rasterized=len(x) > 5000)


def _draw_grid(panel: Any, grid: "Grid") -> None:
    style = {"color": ORANGE, "linewidth": 0.9 if max(grid.shape) <= 20 else 0.4}
    for cut in grid.x:
        panel.axvline(float(cut), **style)
    for cut in grid.y:
        panel.axhline(float(cut), **style)


def plot_mic(x: "Column", y: "Column", grid: "Grid", score: float) -> "Figure":
    figure, axes = new_figure(size=(5.2, 4))
    panel = axes[0, 0]
    _scatter(panel, x.numbers, y.numbers)
    _draw_grid(panel, grid)
    panel.set(xlabel=literal(x.name), ylabel=literal(y.name))
    title = f"MIC = {score:.3f} on a {grid.describe()} grid, n = {len(x.numbers):,}"
    panel.set_title(title, fontsize=10)
    return figure


def plot_interaction_mic(
    x1: "Column", x2: "Column", y: "Column", grids: Sequence["Grid"], distances: Sequence[float]
) -> "Figure":
    """Draw all rows on the first grid, and beside them the largest strata on the second."""
    assert y.labels is not None
    sizes = np.bincount(y.numbers.astype(np.intp))
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MAX_STRATA])
    n_columns = math.ceil(len(shown) / 2)
    figure, axes = new_figure(
        2,
        1 + n_columns,
        size=(4.8 + 2.3 * n_columns, 4.8),
        width_ratios=[2] + [1] * n_columns,
        sharex=True,
        sharey=True,
    )
    pooled = axes[0, 0]
    pooled.set_subplotspec(pooled.get_gridspec()[:, 0])
    pooled.tick_params(labelbottom=True)
    _scatter(pooled, x1.numbers, x2.numbers)
    _draw_grid(pooled, grids[0])
    pooled.set(xlabel=literal(x1.name), ylabel=literal(x2.name))
    pooled.set_title(f"All rows, n = {sizes.sum():,}", fontsize=9)

    panels = list(axes[:, 1:].flat)
    for panel, stratum in zip(panels, shown, strict=False):
        rows = y.numbers == stratum
        _scatter(panel, x1.numbers[rows], x2.numbers[rows])
        _draw_grid(panel, grids[1])
        panel.set_title(f"{literal(y.labels[stratum], 24)}, n = {sizes[stratum]:,}", fontsize=8)
    for panel in panels[len(shown) - n_columns : len(shown)]:
        panel.set_xlabel(literal(x1.name, 24))
        panel.tick_params(labelbottom=True)
    for panel in (axes[1, 0], *panels[len(shown) :]):
        panel.remove()

    heading = f"Distance {distances[0]:.3f} in all rows, {distances[1]:.3f} given {literal(y.name)}"
    if len(shown) < len(sizes):
        heading += f"\nThe {len(shown)} largest of {len(sizes):,} strata"
    figure.suptitle(heading, fontsize=10)
    return figure


def plot_residuals(residuals: NDArray[Any], names: Sequence[object], statistic: float) -> "Figure":
    figure, axes = new_figure(size=(5.2, 4))
    panel = axes[0, 0]
    _scatter(panel, *residuals.T)
    x_label, y_label = (f"Residual of standardised {literal(name)}" for name in names)
    panel.set(xlabel=x_label, ylabel=y_label)
    panel.set_title(f"Distance correlation = {statistic:.3f}, n = {len(residuals):,}", fontsize=10)
    return figure
