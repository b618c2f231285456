"""Scatter plots, whose axes go by rank where a few extreme values would crowd the rest."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from condep._base.figures import BLUE, shorten, wrapped

_MOST_KNOTS = 1001
_MARGIN = 0.03


def scatter(panel: Any, x: Any, y: Any) -> None:
    crowding = max(1.0, len(x) / 200) ** 0.5
    size, opacity = max(16 / crowding, 1), max(0.8 / crowding**0.5, 0.15)
    panel.scatter(x, y, size, BLUE, alpha=opacity, linewidths=0, rasterized=len(x) > 5000)


def _is_crowded(values: Any) -> bool:
    """Say whether half of the values lie at one end of the range, or in a sliver of it."""
    least, lower, median, upper, most = np.quantile(values, np.linspace(0, 1, 5))
    span = most - least
    return bool(min(median - least, most - median) < 0.15 * span or upper - lower < 0.1 * span)


def scale_axes(panels: Any, columns: Sequence[tuple[object, Any]], ranks: bool | None) -> None:
    """Give a grid of panels the same axes, from the name and all the values of x and of y."""
    shown = [panel for panel in panels.flat if panel.get_visible()]
    width = 45 if panels.size == 1 else 30
    x_label, y_label = (
        wrapped(shorten(name, 70) + _scale_axis(shown, axis, values, ranks), width, 4)
        for axis, (name, values) in zip("xy", columns, strict=True)
    )
    for panel in shown[-panels.shape[1] :]:
        panel.set_xlabel(x_label)
    for panel in panels[:, 0]:
        panel.set_ylabel(y_label)
    for panel in panels[:, 1:].flat:
        panel.tick_params(labelleft=False)


def _scale_axis(panels: Any, name: str, values: Any, ranks: bool | None) -> str:
    """Give the "x" or "y" axes of some panels one scale, and return what their label must add."""
    if ranks not in (None, True, False):
        raise TypeError(f"ranks must be True, False or None, not {ranks!r}.")
    values = np.sort(np.asarray(values, np.float64))
    knots = np.unique(values[np.linspace(0, len(values) - 1, _MOST_KNOTS).round().astype(int)])
    by_rank = len(knots) > 2 and (_is_crowded(values) if ranks is None else ranks)
    pad = max(0.05 * (knots[-1] - knots[0]) or 0.5, 1e-14 * abs(knots[0]))
    settings: dict[str, Any] = {"lim": (knots[0] - pad, knots[-1] + pad)}
    if by_rank:
        shares = (
            (values.searchsorted(knots) + values.searchsorted(knots, "right")) / 2 / len(values)
        )
        # The outer knots carry the scale on through the margins.
        ends = np.array([knots[0] - pad, *knots, knots[-1] + pad])
        places = np.array([shares[0] - _MARGIN, *shares, shares[-1] + _MARGIN])
        forward, back = (
            partial(np.interp, xp=ends, fp=places),
            partial(np.interp, xp=places, fp=ends),
        )
        # Ticks stand at values that occur, since a gap beside a run of ties is stretched.
        wanted = np.linspace(shares[0], shares[-1], 5)
        ticks = _round_ticks(forward, knots[np.abs(shares - wanted[:, None]).argmin(axis=1)])
        settings = {"ticks": ticks, "ticklabels": list(map(_tick_label, ticks))} | settings
    for panel in panels:
        if by_rank:
            getattr(panel, f"set_{name}scale")("function", functions=(forward, back))
        for setting, value in settings.items():
            getattr(panel, f"set_{name}{setting}")(value)
    return " (rank scale)" * by_rank


def _round_ticks(place_of: Any, values: Any) -> list[float]:
    """Round each value as far as leaves it near its place, and inside the panel."""

    def rounded(value: float) -> float:
        candidates = (float(f"{value:.{digits}g}") for digits in range(1, 17))
        return next((c for c in candidates if abs(place_of(c) - place_of(value)) < 0.025), value)

    return sorted(set(map(rounded, values)))


def _tick_label(value: float) -> str:
    is_plain = value == 0 or 1e-3 <= abs(value) < 1e6
    text = (
        f"{value:,.12g}" if is_plain else np.format_float_scientific(value, trim="-", exp_digits=1)
    )
    return text.replace("e+", "e").replace("-", "−")
