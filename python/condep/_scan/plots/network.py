"""A network of the findings. Its columns stand on a circle, where no label can hide another."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from condep._base.estimates import Measure, format_estimate
from condep._base.figures import Axes, Figure, Sheet, literal
from condep._scan.plots.findings import Findings

_USUAL_COLUMNS = 50
_USUAL_PAIRS = 100
_USUAL_OTHERS = 20
"""Rows that are drawn by default if they are larger sets, or if no p-value picks them."""
_WIDTHS = (0.6, 5.0)


def _choose(findings: Findings, count: int | None) -> NDArray[np.intp]:
    has_findings = findings.passes.any()
    rows = np.flatnonzero(findings.passes) if has_findings else np.arange(len(findings))
    if count:
        return rows[:count]
    size = findings.members.shape[1]
    rows = rows[
        : _USUAL_PAIRS if size == 2 and findings.is_judged and has_findings else _USUAL_OTHERS
    ]
    entries = np.sort(np.unique(findings.members[rows], return_index=True)[1]) // size
    return rows[: max(entries[_USUAL_COLUMNS], 1)] if len(entries) > _USUAL_COLUMNS else rows


def _order(sets: Sequence[NDArray[np.intp]], columns: NDArray[np.intp]) -> NDArray[np.intp]:
    """Put the columns that share findings side by side, the more so for the first findings."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.sparse.csgraph import shortest_path

    lengths = np.zeros((len(columns), len(columns)))
    for rank, members in reversed(list(enumerate(sets))):
        places = np.searchsorted(columns, members)
        lengths[np.ix_(places, places)] = 1 + rank / len(sets)
    distances = np.minimum(shortest_path(lengths), 2 * len(columns))
    condensed = distances[np.triu_indices(len(columns), 1)]
    return np.asarray(columns[leaves_list(linkage(condensed, "average", optimal_ordering=True))])


def plot_network(findings: Findings, count: int | None, ax: Axes | None) -> Figure:
    rows = _choose(findings, count)
    sets = {
        row: members[members >= 0]
        for row, members in zip(rows, findings.members[rows], strict=True)
    }
    columns = np.unique(np.concatenate(list(sets.values())))
    labels = {j: findings.name(j) for j in columns}
    if loci := findings.part.description.loci:  # Markers keep their order along the genome.
        for j in columns:
            if (chromosome := loci["chromosome"][j]) is not None:
                labels[j] = f"{chromosome}: {labels[j]}"
    else:
        columns = _order(list(sets.values()), columns)
    angles = np.pi - 2 * np.pi * np.arange(len(columns)) / len(columns)
    points = dict(zip(columns, np.exp(1j * angles), strict=True))

    is_radial = len(columns) > 16
    diameter = np.clip(0.055 * len(columns), 3.6, 30)
    margin = (0.14 if is_radial else 0.165) * max(map(len, labels.values()))
    sheet = Sheet(ax, (max(diameter + margin + 0.4, 5.5), diameter + 1.1 + margin * is_radial))
    panel = sheet.panel
    chosen = np.isin(np.arange(len(findings)), rows)
    keys: dict[str, Any] = {}
    for measure in findings.measures(chosen):
        ends = [np.array([points[j] for j in sets[row]]) for row in measure.rows]
        keys |= _draw_edges(panel, measure, ends, "-" if findings.passes.any() else ":")
    for j, point in points.items():
        _draw_node(panel, point, literal(labels[j], 72), is_radial)
    panel.set(xlim=(-1.08, 1.08), ylim=(-1.08, 1.08), aspect="equal")
    panel.set_axis_off()
    clearance = 36 * margin if is_radial else 12
    panel.set_title(_heading(findings, len(rows)), fontsize=10, pad=clearance + 6, y=1)
    sheet.legend(list(keys.values()), list(keys), drop=clearance / 9)
    return sheet.figure


def _heading(findings: Findings, n_drawn: int) -> str:
    noun = ("pair" if findings.members.shape[1] == 2 else "set") + "s" * (n_drawn > 1)
    strongest = f"{n_drawn:,} strongest {noun}" if n_drawn > 1 else f"strongest {noun}"
    if not findings.is_judged:
        return f"The {strongest}"
    if not findings.passes.any():
        return f"The {strongest}; none has {findings.rule()}"
    is_whole = n_drawn == findings.passes.sum() and (
        n_drawn < len(findings) or n_drawn == findings.part.n_tests
    )
    return f"The {f'{n_drawn:,} {noun}' if is_whole else strongest} with {findings.rule()}"


def _draw_edges(
    panel: Any, measure: Measure, ends: Sequence[NDArray[np.complex128]], style: str
) -> dict[str, Any]:
    """Draw each row as a line that widens with its effect, and return entries for the legend."""
    from matplotlib.lines import Line2D

    places, colours = measure.places()[:, 0], measure.colours()
    sizes = np.abs(places) if measure.is_signed else np.maximum(places, 0)
    widths = np.interp(sizes, (0, sizes.max() or 1), _WIDTHS)
    t = np.linspace(0, 1, 30)
    for k in np.argsort(sizes, kind="stable"):
        # A pair bends towards the centre. The members of a larger set meet at a dot.
        middle = 0.55 * ends[k].mean()
        if len(ends[k]) == 2:
            lines = [(1 - t) ** 2 * ends[k][0] + 2 * t * (1 - t) * middle + t**2 * ends[k][1]]
        else:
            lines = [np.array([end, middle]) for end in ends[k]]
            panel.plot(middle.real, middle.imag, "o", color=colours[k], mec="white", zorder=3)
        width = widths[k] / (1 if len(lines) == 1 else 2)
        for line in lines:
            panel.plot(line.real, line.imag, style, color=colours[k], linewidth=width, alpha=0.75)
    scale = 1 if max(map(len, ends)) == 2 else 2
    return {
        f"{measure.label} = {format_estimate(measure.values[k, 0], 2)}": Line2D(
            [], [], lw=widths[k] / scale, ls=style, color=colours[k], alpha=0.75
        )
        for k in (places.argmin(), places.argmax())
    }


def _draw_node(panel: Any, point: complex, label: str, is_radial: bool) -> None:
    panel.plot(point.real, point.imag, "o", color="#333333", markersize=5, zorder=4)
    is_left, is_level = point.real < 0, abs(point.real) > 0.05
    style: dict[str, Any] = {"ha": "right" if is_left else "left", "fontsize": 9}
    if is_radial:
        angle = np.angle(-point if is_left else point, deg=True)
        style |= {"rotation": angle, "rotation_mode": "anchor", "fontsize": 8}
    elif not is_level:
        style["ha"] = "center"
    offset = 7 * point * (1 if is_radial or is_level else 1.6)
    xy, xytext = (point.real, point.imag), (offset.real, offset.imag)
    panel.annotate(label, xy, xytext, textcoords="offset points", va="center", **style)
