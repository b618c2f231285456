"""The decomposition and the bounds of the first paper's Theorem 1."""

from typing import NamedTuple

import numpy as np

from condep._core.tables import join_columns
from condep._independence.counted import Counted

_CHUNK_ENTRIES = 1 << 21


class Decomposition(NamedTuple):
    """Two divergences from the model in which X is independent given Y. They add up to the CMI."""

    posterior: float
    """Of P(Y | X): what Naive Bayes loses in predicting Y, in nats for each row."""
    marginal: float
    """Of P(X): the dependence that Y does not account for even when it is summed out."""


class Bounds(NamedTuple):
    """Pinsker's lower bound on the CMI, and log(1 + χ²/n) above it."""

    low: float
    high: float


def bounds(counted: Counted) -> Bounds:
    # Empty cells only fall short, so the cells in excess hold half of the whole distance.
    distance = -2 * counted.mean(np.expm1(-np.maximum(counted.log_ratio, 0)))
    high = np.logaddexp.reduce(np.log(counted.counts / counted.n) + counted.log_ratio)
    return Bounds(distance**2 / 2, max(float(high), 0.0))


def decomposition(counted: Counted, cmi: float) -> Decomposition:
    from scipy.sparse import csr_array

    tested = counted.selection.tested
    profile_of_cell, first_cells = join_columns([variable.codes for variable in tested])
    observed = np.bincount(profile_of_cell.array, counted.counts) / counted.n
    n_strata = len(counted.sizes)
    # P(x_j | y) by level and stratum.
    shares = [
        csr_array((m.counts / counted.sizes[m.strata], (m.codes, m.strata)))
        for m in counted.margins()
    ]
    log_modelled = np.empty(len(observed))
    step = max(1, _CHUNK_ENTRIES // n_strata)
    for start in range(0, len(observed), step):
        cells = first_cells[start : start + step]
        logs = np.tile(np.log(counted.sizes / counted.n), (len(cells), 1))
        for variable, share in zip(tested, shares, strict=True):
            with np.errstate(divide="ignore"):
                logs += np.log(share[variable.codes.array[cells]].toarray())
        log_modelled[start : start + step] = np.logaddexp.reduce(logs, axis=1)
    marginal = min(max(float(observed @ (np.log(observed) - log_modelled)), 0.0), cmi)
    return Decomposition(cmi - marginal, marginal)
