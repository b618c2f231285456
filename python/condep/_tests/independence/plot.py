"""Observed against expected shares of a table's cells."""

import math
from typing import Any

import numpy as np
import pandas as pd

from condep._base.figures import (
    BLUE,
    ORANGE,
    Axes,
    Figure,
    Sheet,
    largest_groups,
    literal,
    write_beside,
)

MAX_PANELS = 6
MAX_CELLS = 16
MAX_VARIABLES = 20
MIN_STRATUM = 100
"""Among many strata, the smaller ones that depart most from independence are mostly noise."""


def _number_rows(labels: pd.DataFrame) -> Any:
    """Number the distinct rows in order of appearance, column by column."""
    numbers = np.zeros(len(labels), dtype=np.int64)
    for _, column in labels.items():
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        numbers = np.unique(numbers * len(distinct) + codes, return_inverse=True)[1]
    return numbers


def _expected(tested: pd.DataFrame, rows: Any, strata: Any, observed: Any) -> Any:
    """Return the expected counts by stratum of the combinations in some rows.

    They come from the margins, since a large table does not list its empty cells.
    """
    sizes = np.bincount(strata, observed)
    expected = np.tile(sizes, (len(rows), 1))
    for _, column in tested.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        for code in np.unique(codes[rows]):
            expected[codes[rows] == code] *= np.bincount(strata, observed * (codes == code)) / sizes
    return expected


def _write_key(panel: Any, key: pd.DataFrame, has_names: bool) -> None:
    """Write a table of the bars' labels to the left of a panel."""
    points = 4.0
    for name, column in reversed(list(key.items())):
        labels = [literal(label, 14) for label in column]
        half = 6 + 2.5 * max(map(len, labels))
        for row, label in enumerate(labels):
            write_beside(panel, label, row, -points - half, ha="center")
        if has_names:
            style = {"rotation": 90, "ha": "center", "va": "bottom", "fontsize": 9}
            write_beside(panel, literal(name, 28), -0.6, -points - half, **style)
        points += 2 * half


def _describe_stratum(given: pd.DataFrame, row: int) -> list[str]:
    settings = [f"{literal(n, 20)} = {literal(c.iloc[row], 20)}" for n, c in given.items()]
    lines = settings[:1]
    for setting in settings[1:6]:
        joined = f"{lines[-1]}, {setting}"
        lines[-1:] = [joined] if len(joined) <= 36 else [f"{lines[-1]},", setting]
    return lines


def _draw_shares(panel: Any, observed: Any, expected: Any, n: float, title: list[str]) -> None:
    for shift, counts, colour in ((-0.2, observed, ORANGE), (0.2, expected, BLUE)):
        bars = panel.barh(np.arange(len(counts)) + shift, 100 * counts / n, 0.4, color=colour)
        panel.bar_label(bars, fmt=_format_percent, fontsize=7, padding=2)
    panel.set_title("\n".join([*title, f"n = {n:,.0f}"]), fontsize=9)
    panel.set(ylim=(len(observed) - 0.4, -0.6), yticks=[])


def plot_cells(
    cells: pd.DataFrame, n_given: int, n_tested: int, heading: str, ax: Axes | None
) -> Figure:
    """Draw a panel for each stratum or, if they are many, one for all and some for the largest.

    ``cells`` has the given columns, then the tested ones, then the rest. A user's axes take only
    the panel for all strata.
    """
    given, tested = cells.iloc[:, :n_given], cells.iloc[:, n_given : n_given + n_tested]
    strata, profiles, counts = (
        _number_rows(given),
        _number_rows(tested),
        cells["observed"].to_numpy(),
    )
    sizes, gaps = np.bincount(strata, counts), counts - cells["expected"].to_numpy()
    is_pooled = len(sizes) > (1 if ax else MAX_PANELS)
    shown = np.arange(len(sizes))
    if is_pooled:
        is_large = sizes >= MIN_STRATUM
        n_shown = 0 if ax else min(MAX_PANELS - 1, int(is_large.sum()))
        departures = np.where(is_large[strata], cells["contribution"], -np.inf)
        shown = largest_groups(departures, strata, n_shown)
    scores = np.bincount(profiles, np.abs(gaps) * np.isin(strata, shown))
    scores = scores + is_pooled * np.abs(np.bincount(profiles, gaps))
    kept = largest_groups(scores, np.arange(len(scores)), MAX_CELLS)
    first_rows = np.unique(profiles, return_index=True)[1][kept]
    observed = np.array([np.bincount(strata, counts * (profiles == k)) for k in kept])
    expected = _expected(tested, first_rows, strata, counts)

    first_cells = np.unique(strata, return_index=True)[1]
    views = [([s], _describe_stratum(given, int(first_cells[s]))) for s in shown.tolist()]
    if is_pooled:
        views.insert(0, (list(range(len(sizes))), [f"All {len(sizes):,} strata, summed"]))
    key = tested.iloc[first_rows, :MAX_VARIABLES]
    sheet, n_columns = _lay_out(ax, key, len(views))
    panels = list(sheet.panels.flat)[: len(views)]
    for panel, (group, title) in zip(panels, views, strict=True):
        counted = observed[:, group].sum(axis=1), expected[:, group].sum(axis=1)
        _draw_shares(panel, *counted, sizes[group].sum(), title)
    widest = max(panel.dataLim.x1 for panel in panels)
    for panel in panels:
        panel.set_xlim(0, 1.14 * widest)
    for panel in panels[-n_columns:]:
        panel.set_xlabel("Share of the rows (%)")

    if n_tested > MAX_VARIABLES:
        heading += f"\nLabelled by the first {MAX_VARIABLES} of {n_tested:,} variables"
    if len(kept) < len(scores):
        heading += f"\nThe {len(kept)} of {len(scores):,} combinations that depart most"
    if is_pooled and len(shown):
        heading += f"\nWith the strata of {MIN_STRATUM} rows or more that depart most"
    sheet.heading(heading)
    sheet.legend(sheet.panel.containers, ["Observed", "Expected under independence"])
    return sheet.figure


def _lay_out(ax: Axes | None, key: pd.DataFrame, n_panels: int) -> tuple[Sheet, int]:
    """Return a grid of panels with the key to the left of each row, and its number of columns."""
    n_columns = n_panels if n_panels <= 3 else math.ceil(n_panels / 2)
    n_rows = math.ceil(n_panels / n_columns)
    longest_name = max(len(literal(name, 28)) for name in key.columns)
    key_width = sum(0.17 + 0.07 * max(len(literal(x, 14)) for x in c) for _, c in key.items())
    width = key_width + 0.6 + max(2.6 * n_columns, 4.5)
    height = 1.2 + 0.04 * longest_name + n_rows * (0.6 + 0.3 * max(len(key), 5))
    sheet = Sheet(ax, (width, height), widths=[1] * n_columns, heights=[1] * n_rows)
    for row, panel in enumerate(sheet.panels[:, 0]):
        _write_key(panel, key, has_names=row == 0)
    for panel in sheet.panels.flat[n_panels:]:
        panel.set_visible(False)
    return sheet, n_columns


def _format_percent(value: float) -> str:
    return f"{value:.0f}" if value >= 10 or value == 0 else f"{value:.2g}"
