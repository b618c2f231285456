"""The target's shares or means at each pair of levels, against those without interaction."""

from typing import Any

import numpy as np
import pandas as pd

from condep._base.figures import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    Axes,
    Figure,
    Sheet,
    largest_groups,
    literal,
)

COLOURS = (BLUE, ORANGE, GREEN, "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = "osD^vP"
MAX_LEVELS = (12, len(COLOURS), 6)  # Along the axis, as lines and as panels.


def _commonest(column: pd.Series[Any], counts: Any, most: int) -> tuple[Any, Any, list[str]]:
    """Return each cell's level, and the levels to draw with their labels."""
    levels = pd.factorize(column, use_na_sentinel=False)[0]
    shown = largest_groups(counts, levels, most)
    first_cells = np.unique(levels, return_index=True)[1]
    return levels, shown, [literal(label, 18) for label in column.iloc[first_cells[shown]]]


def _wilson(share: Any, n: Any, z: float = 1.96) -> tuple[Any, Any]:
    centre, half = share * n + z * z / 2, z * np.sqrt(n * share * (1 - share) + z * z / 4)
    return (centre - half) / (n + z * z), (centre + half) / (n + z * z)


def _label_levels(panel: Any, name: str, ticks: list[str]) -> None:
    slant = {"rotation": 40, "ha": "right"} if sum(map(len, ticks)) > 30 else {}
    panel.set_xticks(range(len(ticks)), ticks, **slant)
    panel.set(xlabel=name, xlim=(-0.4, len(ticks) - 0.6))


def _add_legend(sheet: Sheet, handles: list[Any], name: str, keys: list[str]) -> None:
    handles += sheet.panel.plot([], [], "--", color=GREY, linewidth=1)
    is_slanted = sheet.panel.get_xticklabels()[0].get_rotation() > 0
    labels = [*(f"{name}: {key}" for key in keys), "Without interaction"]
    sheet.legend(handles, labels, drop=8 if is_slanted else 4)


def plot_interaction(cells: pd.DataFrame, heading: str, n_strata: int, ax: Axes | None) -> Figure:
    """Draw a panel for each level of the target. ``cells`` starts with the pair and the target."""
    names = [literal(name, 24) for name in cells.columns[:3]]
    observed, expected = cells["observed"].to_numpy(), cells["expected"].to_numpy()
    (xs, shown_x, ticks), (lines, shown_lines, keys), (ys, shown_y, outcomes) = (
        _commonest(cells.iloc[:, axis], observed, most) for axis, most in enumerate(MAX_LEVELS)
    )
    is_cut = any(
        levels.max() >= most for levels, most in zip((xs, lines, ys), MAX_LEVELS, strict=True)
    )
    if len(shown_y) == 2:  # One share is the rest of the other.
        shown_y, outcomes = shown_y[1:], outcomes[1:]

    def by_x(values: Any, chosen: Any) -> Any:
        return np.bincount(xs[chosen], values[chosen], minlength=xs.max() + 1)[shown_x]

    n_rows = 1 + (len(shown_y) > 3)
    n_columns = -(-len(shown_y) // n_rows)
    size = (1.6 + n_columns * max(3.2, 0.45 * len(ticks)), 1.4 + 2.9 * n_rows)
    sheet = Sheet(ax, size, widths=[1] * n_columns, heights=[1] * n_rows)
    for panel in sheet.panels.flat[1:]:
        panel.sharey(sheet.panel)
        panel.tick_params(labelleft=panel in sheet.panels[:, 0])
    for panel, y, outcome in zip(sheet.panels.flat, shown_y, outcomes, strict=False):
        handles = []
        for k, line in enumerate(shown_lines):
            n = by_x(observed, lines == line)
            n = np.where(n > 0, n, np.nan)
            share, fitted = (by_x(v, (lines == line) & (ys == y)) / n for v in (observed, expected))
            places = np.arange(len(ticks)) + 0.06 * (k - (len(keys) - 1) / 2)
            panel.plot(places, 100 * fitted, "_--", color=COLOURS[k], linewidth=1)
            panel.vlines(places, *(100 * end for end in _wilson(share, n)), COLOURS[k], lw=1)
            handles += panel.plot(places, 100 * share, MARKERS[k], color=COLOURS[k], markersize=5)
        _label_levels(panel, names[0], ticks)
        panel.set_ylabel(f"{names[2]}: {outcome} (%)")
    for panel in sheet.panels.flat[len(shown_y) :]:
        panel.set_visible(False)

    _add_legend(sheet, handles, names[1], keys)
    heading += "\nObserved shares with 95% intervals"
    heading += f", pooled over {n_strata:,} strata" * (n_strata > 1)
    sheet.heading(heading + ", for the commonest levels" * is_cut)
    return sheet.figure


def plot_means(cells: pd.DataFrame, heading: str, outcome: str, ax: Axes | None) -> Figure:
    """Draw the target's mean in each cell. ``cells`` starts with the pair."""
    names = [literal(name, 24) for name in cells.columns[:2]]
    (xs, shown_x, ticks), (lines, shown_lines, keys) = (
        _commonest(cells.iloc[:, axis], cells["n"], MAX_LEVELS[axis]) for axis in range(2)
    )
    grid = np.full((3, lines.max() + 1, xs.max() + 1), np.nan)
    grid[:, lines, xs] = cells[["observed", "expected", "error"]].to_numpy().T
    sheet = Sheet(ax, (1.6 + max(3.2, 0.45 * len(ticks)), 4.3))
    panel, handles = sheet.panel, []
    for k, line in enumerate(shown_lines):
        mean, fitted, error = grid[:, line, shown_x]
        places = np.arange(len(ticks)) + 0.06 * (k - (len(keys) - 1) / 2)
        panel.plot(places, fitted, "_--", color=COLOURS[k], linewidth=1)
        panel.vlines(places, mean - 1.96 * error, mean + 1.96 * error, COLOURS[k], lw=1)
        handles += panel.plot(places, mean, MARKERS[k], color=COLOURS[k], markersize=5)
    _label_levels(panel, names[0], ticks)
    panel.set_ylabel(literal(outcome))
    _add_legend(sheet, handles, names[1], keys)
    is_cut = xs.max() >= MAX_LEVELS[0] or lines.max() >= MAX_LEVELS[1]
    heading += "\nObserved means with 95% intervals" + ", for the commonest levels" * int(is_cut)
    sheet.heading(heading)
    return sheet.figure
