"""The Mantel–Haenszel odds ratio of two binary variables, common to the strata."""

import math
import sys
from typing import NamedTuple

import numpy as np

from condep._core.nulls import chi2_log_tail
from condep._data.encoding import Variable
from condep._independence.counted import Counted, Floats
from condep._reports import printable, pvalue_from_log

_Z_95 = 1.959963984540054
_MANTEL_FLEISS = 5
_MAX_EXACT_COUNT = 400  # With a mean under 5, larger counts have probabilities that underflow.


class OddsRatio(NamedTuple):
    """Above 1, the second level of one variable goes with the second level of the other."""

    odds_ratio: float
    odds_ratio_low: float
    odds_ratio_high: float
    odds_ratio_pvalue: float


def odds_ratio(counted: Counted, first: Variable, second: Variable) -> OddsRatio | None:
    """Return None unless both variables are binary and vary together in some stratum."""
    cell = counted.strata * 4
    for weight, variable in ((2, first), (1, second)):
        present = np.flatnonzero(np.bincount(variable.codes.array))
        if len(present) != 2:
            return None
        cell += weight * (variable.codes.array == present[1])
    tables = np.bincount(cell, counted.counts, 4 * len(counted.sizes)).reshape(-1, 4)
    a, b, c, d = tables.T
    tables = tables[(a + b) * (c + d) * (a + c) * (b + d) > 0]
    if not len(tables):
        return None
    a, b, c, d = tables.T.astype(np.float64)
    n = a + b + c + d
    alike, unlike = a * d / n, b * c / n
    r, s = float(alike.sum()), float(unlike.sum())
    pvalue = _pvalue(a, b, c, d)
    if r == 0 or s == 0:
        return OddsRatio(math.inf if s == 0 else 0.0, math.nan, math.nan, pvalue)
    # The variance of Robins, Breslow and Greenland, which holds for many small strata too.
    variance = ((a + d) / n / r + (b + c) / n / s) @ (alike / r + unlike / s) / 2
    factor = math.exp(_Z_95 * math.sqrt(variance))
    return OddsRatio(r / s, r / s / factor, r / s * factor, pvalue)


def report_lines(ratio: OddsRatio, counted: Counted) -> list[tuple[str, str]]:
    text = f"{ratio.odds_ratio:.3g}"
    if not math.isnan(ratio.odds_ratio_low):
        text += f" (95% CI {ratio.odds_ratio_low:.3g} to {ratio.odds_ratio_high:.3g})"
    sides = (
        f"{printable(v.name)} = {printable(v.labels[v.codes.array.max()])}"
        for v in counted.selection.tested
    )
    return [
        ("odds ratio", f"{text}, Mantel-Haenszel p = {ratio.odds_ratio_pvalue:.3g}"),
        ("", "for " + " with ".join(sides)),
    ]


def _pvalue(a: Floats, b: Floats, c: Floats, d: Floats) -> float:
    """Cochran, Mantel and Haenszel's test; exact where Mantel and Fleiss' criterion fails."""
    n = a + b + c + d
    excess = float(np.sum((a * d - b * c) / n))
    room_below, room_above = np.minimum(a, d).sum() - excess, np.minimum(b, c).sum() + excess
    if min(room_below, room_above) >= _MANTEL_FLEISS:
        variance = np.sum((a + b) * (c + d) * (a + c) * (b + d) / (n * n * (n - 1)))
        return pvalue_from_log(chi2_log_tail(excess**2 / float(variance), 1))
    if room_above < room_below:
        a, b, c, d = b, a, d, c
    rare = np.minimum(a, d)
    law = np.ones(1)
    for row, column, rest in zip(rare + b, rare + c, np.abs(a - d), strict=True):
        k = np.arange(min(row, column, _MAX_EXACT_COUNT))
        ratios = (row - k) * (column - k) / ((k + 1) * (rest + k + 1))
        masses = np.cumprod(np.append(1.0, ratios))
        law = np.convolve(law, masses / masses.sum())[: _MAX_EXACT_COUNT + 1]
    distance = np.abs(np.arange(len(law)) - min(room_below, room_above))
    return min(max(float(law[distance >= abs(excess) - 1e-9].sum()), sys.float_info.min), 1.0)
