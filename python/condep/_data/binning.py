"""Cuts a numeric column into intervals. A value on a cut goes in the lower one."""

import heapq
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._base.checks import check_integer
from condep._base.messages import message
from condep._core.tables import Codes, Weights
from condep._data.encoding import MAX_PLAIN_LEVELS, has_fractions
from condep._data.markers import number_codes
from condep._data.variables import Nominal

type Bins = int | Mapping[Any, int | Sequence[float] | NDArray[Any]] | None
type Rule = int | NDArray[np.float64]

MAX_BINS = 1_000_000


def check_rule(name: Hashable, rule: Any) -> Rule:
    if np.ndim(rule) == 0:
        return check_integer(message("`bins` for ") + repr(name), rule, 2, MAX_BINS)
    edges = np.array(rule)
    usable = edges.ndim == 1 and edges.size and edges.dtype.kind in "iuf"
    if not (usable and np.all(edges[1:] > edges[:-1]) and not np.isnan(edges).any()):
        raise ValueError(f"The bin edges for {name!r} must be increasing numbers, not {rule!r}.")
    return edges.astype(np.float64)


def in_precision_of(values: Any, rule: Rule) -> Rule:
    """Round edges as the column's values were, so that a float32 0.1 lies on the cut at 0.1."""
    if isinstance(rule, int) or str(values.dtype).lower() not in ("float32", "float[pyarrow]"):
        return rule
    with np.errstate(over="ignore"):
        return np.unique(rule.astype(np.float32)).astype(np.float64)


def are_few_integers(values: Any) -> bool:
    """Say at little cost that a column needs no bins, as most columns of codes do not."""
    is_whole = type(values) is np.ndarray and values.dtype.kind in "biu" and len(values) > 0
    return is_whole and int(values.max()) - int(values.min()) < MAX_PLAIN_LEVELS


def needs_bins(numbers: NDArray[np.float64]) -> bool:
    distinct = pd.unique(numbers[~np.isnan(numbers)])
    return len(distinct) > MAX_PLAIN_LEVELS or has_fractions(distinct)


def equal_frequency_cuts(
    numbers: NDArray[np.float64], n_bins: int, counts: NDArray[np.int64] | None = None
) -> NDArray[np.float64]:
    """Return the largest value of each bin but the last. Only too few values leave fewer bins."""
    total = len(numbers) if counts is None else int(counts.sum())
    ranks = np.array([(total - 1) * k // n_bins for k in range(1, n_bins)])
    if counts is None:
        ordered = np.sort(numbers)
    else:
        order = np.argsort(numbers)
        ordered, counts = numbers[order], counts[order]
        ranks = np.searchsorted(np.cumsum(counts), ranks, side="right")
    # A cut among tied maxima would leave nothing above it, so it moves below them.
    below_top = int(np.searchsorted(ordered, ordered[-1])) - 1
    if below_top < 0:
        return np.empty(0)
    cuts: NDArray[np.float64] = np.unique(ordered[np.minimum(ranks, below_top)])
    if len(cuts) == n_bins - 1:
        return cuts
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    if counts is None:
        return _cuts_around_ties(ordered[starts], n_bins, np.diff(starts, append=total))
    return _cuts_around_ties(ordered[starts], n_bins, np.add.reduceat(counts, starts))


def _cuts_around_ties(
    values: NDArray[np.float64], n_bins: int, counts: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Give one bin to each value that would fill one, and share the rest among the runs between."""
    if len(values) <= n_bins:
        return values[:-1]
    largest = np.argsort(-counts, kind="stable")[: n_bins - 1]
    left = counts.sum() - np.cumsum(counts[largest]) + counts[largest]
    fills_a_bin = counts[largest] >= left / (n_bins - np.arange(n_bins - 1))
    # Rounding alone can merge two cuts, and then the commonest value takes a bin.
    ties = np.sort(largest[: max(1, np.count_nonzero(fills_a_bin))])
    runs = [slice(low + 1, high) for low, high in pairwise([-1, *ties.tolist(), len(values)])]
    shares = _apportion([counts[run] for run in runs], n_bins - len(ties))
    # A run with no bin of its own joins the tie above it, or at the top the one below.
    tops = [values[ties]]
    for run, share in zip(runs, shares, strict=True):
        if share:
            tops.append(values[run][-1:])
        if share > 1:
            tops.append(equal_frequency_cuts(values[run], share, counts[run]))
    return np.sort(np.concatenate(tops))[:-1]


def _apportion(runs: list[NDArray[np.int64]], n_bins: int) -> list[int]:
    """Share bins in proportion to rows, by Sainte-Laguë's rule, and at most one to a value."""
    sizes, shares = [int(run.sum()) for run in runs], [0] * len(runs)
    claims = sorted((-float(size), i) for i, size in enumerate(sizes) if size)
    for _ in range(n_bins):
        i = heapq.heappop(claims)[1]
        shares[i] += 1
        if shares[i] < len(runs[i]):
            heapq.heappush(claims, (-sizes[i] / (2 * shares[i] + 1), i))
    return shares


def interval_labels(cuts: NDArray[np.float64]) -> NDArray[Any]:
    if not len(cuts):
        return np.array(["all"], dtype=object)
    for digits in (6, 17):
        texts = [f"{cut:.{digits}g}" for cut in cuts]
        if len(set(texts)) == len(texts):
            break
    inner = [f"({low}, {high}]" for low, high in pairwise(texts)]
    return np.array([f"<= {texts[0]}", *inner, f"> {texts[-1]}"], dtype=object)


def cut(
    numbers: NDArray[np.float64], name: Hashable, rule: Rule, counts: Weights | None
) -> Nominal:
    missing = np.isnan(numbers)
    counted = ~missing if counts is None else ~missing & (counts.array > 0)
    present = numbers[counted]
    if not len(present):
        cuts = np.empty(0)
    elif isinstance(rule, int):
        cuts = equal_frequency_cuts(
            present, rule, None if counts is None else counts.array[counted]
        )
    else:
        # Edges that span the data are outer bounds, as in pandas.cut(include_lowest=True).
        spans = len(rule) > 2 and rule[0] <= present.min() and present.max() <= rule[-1]
        cuts = rule[1:-1] if spans else rule
    positions = np.searchsorted(cuts, numbers)
    positions[missing] = -1
    labels = interval_labels(cuts)
    codes = Codes(positions, len(labels))
    variable = Nominal(name, codes, labels, n_bins=len(labels), markers=number_codes(present))
    return variable.with_scores(range(len(labels)))
