"""Draws effect sizes, as bars or with their intervals. Each kind of effect has its own scale."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from condep._base.figures import BLUE, GREEN, GREY, ORANGE, Axes, Sheet, shorten, write_beside

LOG_P = r"$-\log_{10}\,p$"
_RATIOS = ("odds ratio", "observed over expected")
_OBVIOUS = re.compile(r"yes vs no|y vs n|true vs false|high vs low|per unit|", re.IGNORECASE)
_NUMBERS = re.compile(r"(-?\d+(?:\.\d+)?) vs (-?\d+(?:\.\d+)?)")
_PALE = 0.35
"""The opacity of a row that is not stressed."""


@dataclass(frozen=True)
class Measure:
    """One kind of effect, in those rows of a table that have it."""

    name: str
    rows: NDArray[np.intp]
    values: NDArray[np.float64]
    """For each row, the estimate and then its limits, which are NaN where it has none."""
    is_signed: bool = True
    hues: tuple[str, str] = (BLUE, ORANGE)
    """Of negative and of positive effects."""

    @property
    def is_ratio(self) -> bool:
        return self.name in _RATIOS

    @property
    def label(self) -> str:
        return re.sub(r"^[a-z](?=[a-z])", lambda first: first[0].upper(), self.name)

    def only(self, chosen: NDArray[np.bool_]) -> Self:
        """Keep the rows of the table that a mask holds."""
        kept = chosen[self.rows]
        return replace(self, rows=self.rows[kept], values=self.values[kept])

    def places(self) -> NDArray[np.float64]:
        """Return the values on a scale where no effect is 0. An infinite one lies past the rest."""
        with np.errstate(divide="ignore"):
            places = np.log(self.values) if self.is_ratio else self.values
        reach = 1.15 * (np.abs(places[np.isfinite(places)]).max(initial=0) or 1)
        return np.asarray(np.clip(places, -reach, reach))

    def colours(self) -> list[str]:
        signs = np.sign(self.places()[:, 0]) if self.is_signed else np.zeros(len(self.rows))
        return [(self.hues[0], GREEN, self.hues[1])[int(sign) + 1] for sign in signs]

    def mark_axis(self, axis: Any, low: float, high: float) -> None:
        """Label an axis of `places` with round ratios, if that is what they are."""
        if not self.is_ratio:
            return
        decades = 10.0 ** np.arange(math.ceil(min(max(-low, high) / math.log(10), 300)) + 1)
        ladders = [np.outer(decades, steps).ravel() for steps in ([1, 1.25, 2, 5], [1, 2, 5])]
        ladders += [decades[::step] for step in (1, 2, 5, 20, 100)]
        if high - low < 0.9:
            ladders.insert(0, np.array([1, 1.1, 1.25, 1.5, 2]))
        for rising in ladders:
            ticks = np.unique([*rising, *1 / rising])
            ticks = ticks[(low <= np.log(ticks)) & (np.log(ticks) <= high)]
            if (
                len(ticks) <= 9
                and np.diff(np.log(ticks)).min(initial=high - low) > (high - low) / 10
            ):
                break
        axis.set_ticks(
            np.log(ticks), [f"{tick:.3g}" if tick < 1e3 else f"{tick:g}" for tick in ticks]
        )


def without_limits(name: str, values: NDArray[np.float64], is_signed: bool = False) -> Measure:
    """Return a measure of the rows whose value is not NaN."""
    rows = np.flatnonzero(~np.isnan(values))
    limits = np.full((len(rows), 2), np.nan)
    return Measure(name, rows, np.column_stack([values[rows], limits]), is_signed)


def effects_by_kind(names: Any, values: NDArray[np.float64]) -> list[Measure]:
    """Split a table's effects by their names. A row with no name or no estimate is in none."""
    names = np.where(np.isnan(values[:, 0]), "", np.asarray(names, dtype=str))
    groups = {name: np.flatnonzero(names == name) for name in dict.fromkeys(names.tolist()) if name}
    return [Measure(name, rows, values[rows]) for name, rows in groups.items()]


def name_with_contrast(name: object, contrast: str) -> str:
    """Add the levels that a column's effects compare, unless a reader would guess them."""
    numbers = _NUMBERS.fullmatch(contrast)
    is_obvious = float(numbers[1]) > float(numbers[2]) if numbers else _OBVIOUS.fullmatch(contrast)
    return shorten(name, 36) + ("" if is_obvious else f" ({shorten(contrast, 28)})")


def format_estimate(value: float, digits: int = 3) -> str:
    text = f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e6 else f"{value:#.{digits}g}"
    return text.rstrip(".").replace("-", "−").replace("inf", "∞")


def _describe(estimate: float, low: float, high: float) -> str:
    if math.isnan(low):
        return format_estimate(estimate)
    return "{} ({} to {})".format(*map(format_estimate, (estimate, low, high)))


def plot_estimates(
    ax: Axes | None,
    measures: Sequence[Measure],
    labels: Mapping[int, str],
    pvalues: tuple[str, Mapping[int, str]] | None,
    is_stressed: NDArray[np.bool_],
    *,
    as_bars: bool = False,
) -> Sheet:
    """Draw a panel for each measure. The other arguments go by the rows of the table."""
    heights = [len(measure.rows) + 1.2 for measure in measures]
    width = (4.6 if as_bars else 5.6) + 0.065 * max(map(len, labels.values()))
    sheet = Sheet(ax, (width, 0.6 + 0.5 * len(measures) + 0.22 * sum(heights)), heights=heights)
    for panel, measure in zip(sheet.panels.flat, measures, strict=True):
        rows = measure.rows.tolist()
        (_draw_bars if as_bars else _draw_intervals)(panel, measure, is_stressed[rows])
        panel.axvline(0, color=GREY, linewidth=0.8, zorder=0.5)
        panel.set_yticks(range(len(rows)), [labels[row] for row in rows])
        panel.set(xlabel=measure.label, ylim=(len(rows) - 0.4, -0.6))
        panel.tick_params(labelsize=9)
        panel.tick_params(axis="y", length=0)
        panel.spines["left"].set_visible(False)
        measure.mark_axis(panel.xaxis, *panel.get_xlim())

        columns = {pvalues[0]: [pvalues[1][row] for row in rows]} if pvalues else {}
        if not as_bars:
            has_limits = not np.isnan(measure.values[:, 1]).all()
            title = "Estimate (95% CI)" if has_limits else "Value"
            columns = {title: [_describe(*values) for values in measure.values]} | columns
        _write_columns(panel, columns)
    return sheet


def _draw_bars(panel: Any, measure: Measure, is_stressed: NDArray[np.bool_]) -> None:
    colours = list(zip(measure.colours(), np.where(is_stressed, 1, _PALE), strict=True))
    panel.barh(range(len(colours)), measure.places()[:, 0], color=colours)
    for y in np.flatnonzero(np.isinf(measure.values[:, 0]) | (measure.values[:, 0] == 0)):
        place, text = measure.places()[y, 0], f"{measure.values[y, 0]:g}".replace("inf", "∞")
        panel.text(place, y, f" {text} ", ha="right" if place else "left", va="center", fontsize=8)


def _draw_intervals(panel: Any, measure: Measure, is_stressed: NDArray[np.bool_]) -> None:
    is_endless = np.isinf(measure.values) | (measure.is_ratio & (measure.values == 0))
    drawn = zip(measure.places(), is_endless, measure.colours(), is_stressed, strict=True)
    for y, (places, endless, colour, stressed) in enumerate(drawn):
        panel.plot(places[1:], [y, y], color=colour, linewidth=1.2)
        for place in places[endless]:
            panel.plot(place, y, ">" if place > 0 else "<", color=colour, markersize=4)
        if not endless[0]:
            fill = colour if stressed else "white"
            panel.plot(places[0], y, "s", color=colour, markerfacecolor=fill, markersize=5)


def _write_columns(panel: Any, columns: Mapping[str, Sequence[str]]) -> None:
    points = 8.0
    for title, texts in columns.items():
        write_beside(panel, title, -0.6, points, va="bottom", weight="bold")
        for y, text in enumerate(texts):
            write_beside(panel, text, y, points)
        points += 12 + max(5.2 * len(title), 4.7 * max(map(len, texts)))
