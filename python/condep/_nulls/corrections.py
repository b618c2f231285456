"""Corrections for multiple testing, from the rows that were kept.

A row's rank among those kept is at most its rank among all tests. Each correction falls as the
rank rises, so it is exact where no smaller p-value was left out, and otherwise too large.
"""

import sys

import numpy as np

from condep._core.montecarlo import counted_fraction
from condep._data import Floats

LEVEL = 0.05
"""At which reports and plots say that a row passes."""
_ROUNDING = 1e-9  # Keys this close, relative to their size, are tied.


def from_logs(log_pvalues: Floats) -> Floats:
    """Return p-values, with the smallest normal float where they would underflow."""
    pvalues = np.maximum(np.exp(np.minimum(log_pvalues, 0)), sys.float_info.min)
    # exp(log(1/20)) is just over 0.05, and would fail a level that the permutations reached.
    short = pvalues.round(10)
    return np.where(np.abs(short - pvalues) < 1e-14 * pvalues, short, pvalues)


def adjust(log_pvalues: Floats, n_tests: int, correction: str | None) -> Floats:
    if correction is None or not len(log_pvalues):
        return from_logs(log_pvalues)
    if correction == "bonferroni":
        return from_logs(log_pvalues + np.log(n_tests))
    order = log_pvalues.argsort(kind="stable")
    ranks = np.arange(1.0, len(order) + 1)
    if correction == "holm":
        logs = np.maximum.accumulate(log_pvalues[order] + np.log(n_tests + 1 - ranks))
    else:
        scaled = log_pvalues[order] + np.log(n_tests / ranks)
        logs = np.minimum.accumulate(scaled[::-1])[::-1]
    if correction == "by":
        from scipy.special import digamma

        logs = logs + np.log(digamma(n_tests + 1.0) + np.euler_gamma)
    adjusted = np.empty(len(order))
    adjusted[order] = from_logs(logs)
    return adjusted


def adjust_by_rescans(keys: Floats, best_keys: Floats) -> Floats:
    """Return the share of shuffled scans whose best test is as strong (Westfall and Young)."""
    tolerance = _ROUNDING * np.maximum(np.abs(keys), 1)
    n_as_strong = np.searchsorted(np.sort(best_keys), keys + tolerance, side="right")
    return np.asarray(counted_fraction(n_as_strong, len(best_keys)))
