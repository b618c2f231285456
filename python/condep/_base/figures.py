"""The style that figures share. Matplotlib is optional, and loads when one is drawn."""

import textwrap
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from condep._base.checks import import_extra
from condep._base.reports import format_label

if TYPE_CHECKING:
    import matplotlib.axes
    import matplotlib.figure

type Figure = "matplotlib.figure.Figure"
type Axes = "matplotlib.axes.Axes"

# From the palette of Okabe and Ito, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#7F7F7F"

_GAPS = (0.3, 0.75)
"""Inches between the columns and between the rows of panels that share a user's axes."""


class Sheet:
    """A grid of panels with one heading and one legend, in a new figure or in a user's axes."""

    figure: Figure
    panels: Any
    """A 2-D array of axes."""

    def __init__(
        self,
        ax: Axes | None,
        size: tuple[float, float],
        *,
        widths: Sequence[float] = (1,),
        heights: Sequence[float] = (1,),
    ) -> None:
        self._host: Any = ax
        if ax is None:
            self.figure, self.panels = _new_figure(size, widths, heights)
        elif isinstance(self._host, import_extra("matplotlib.axes", "plot").Axes):
            self.figure = cast(Figure, ax.get_figure(root=True))
            self.panels = _divide(ax, widths, heights)
        else:
            raise TypeError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}.")
        for panel in self.panels.flat:
            panel.spines[["top", "right"]].set_visible(False)

    @property
    def panel(self) -> Any:
        return self.panels[0, 0]

    def heading(self, text: str) -> None:
        """Put a heading above any titles that the panels already have."""
        title = max((panel.get_title() for panel in self.panels[0]), key=lambda t: t.count("\n"))
        if self.panels.size == 1:
            self.panel.set_title(f"{text}\n{title}".strip(), fontsize=10)
        elif self._host:
            self._host.set_title(text, fontsize=10, pad=10 + 12 * len(title.splitlines()))
        else:
            self.figure.suptitle(text, fontsize=10)

    def legend(self, handles: Sequence[Any], labels: Sequence[str], drop: float = 4) -> None:
        """Put a legend under the panels. In a user's axes, ``drop`` lines clear their labels."""
        width = (self._host or self.figure).bbox.width / self.figure.dpi
        n_columns = max(1, int(width / (0.5 + 0.065 * max(map(len, labels)))))
        style: dict[str, Any] = {"ncols": n_columns, "frameon": False, "fontsize": 9}
        if self._host:
            place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": drop}
            self._host.legend(handles, labels, **place, **style)
        else:
            self.figure.legend(handles, labels, loc="outside lower center", **style)


def _new_figure(
    size: tuple[float, float], widths: Sequence[float], heights: Sequence[float]
) -> tuple[Figure, Any]:
    pyplot = import_extra("matplotlib.pyplot", "plot")
    figure = pyplot.figure(figsize=size, layout="constrained")
    if "inline" in pyplot.get_backend():
        # A notebook shows a cell's value, and then every open figure. Showing this one closes it.
        figure._repr_html_ = partial(pyplot.close, figure)
    ratios = {"width_ratios": widths, "height_ratios": heights}
    return figure, figure.subplots(len(heights), len(widths), squeeze=False, **ratios)


def _divide(host: Any, widths: Sequence[float], heights: Sequence[float]) -> Any:
    """Return the axes themselves as the only panel, or several panels that fill them."""
    if len(widths) == len(heights) == 1:
        return np.array([[host]])

    def spans(ratios: Sequence[float], gap: float, inches: float) -> list[tuple[float, float]]:
        gap = min(gap / inches, 0.5 / len(ratios))
        sizes = np.divide(ratios, sum(ratios)) * (1 - gap * (len(ratios) - 1))
        return list(zip(np.cumsum(sizes + gap) - sizes - gap, sizes, strict=True))

    host.set_axis_off()
    inches = host.bbox.size / host.figure.dpi
    across, down = map(spans, (widths, heights), _GAPS, inches, strict=True)
    return np.array([[host.inset_axes((x, 1 - y - h, w, h)) for x, w in across] for y, h in down])


def write_beside(panel: Any, text: str, y: float, points: float, **style: Any) -> None:
    """Write at the height y, so many points right of a panel, or left of it if negative."""
    panel.annotate(
        text,
        (int(points > 0), y),
        (points, 0),
        xycoords=panel.get_yaxis_transform(),
        textcoords="offset points",
        annotation_clip=False,
        **{"va": "center", "fontsize": 8} | style,
    )


def largest_groups(scores: Any, groups: Any, most: int) -> Any:
    """Return the groups with the largest total score, in their own order."""
    return np.sort(np.argsort(-np.bincount(groups, scores), kind="stable")[:most])


def shorten(text: object, most: int) -> str:
    parts = text if isinstance(text, tuple) else (text,)  # A joint variable has several.
    shown = ", ".join("missing" if part is None else format_label(part) for part in parts)
    return shown if len(shown) <= most else shown[: most - 1] + "…"


def wrapped(text: object, width: int, n_lines: int = 2) -> str:
    """Return a user's label as `literal` does, on a few lines."""
    return "\n".join(
        literal(x, width) for x in textwrap.wrap(shorten(text, width * n_lines), width)
    )


def literal(text: object, most: int = 40) -> str:
    """Return a user's label, shortened, in a form that Matplotlib will not read as mathematics."""
    return shorten(text, most).replace("$", r"\$")
