from collections.abc import Sequence
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from .tables import Codes, Table, Weights

class Sampler(Enum):
    fastest = 0
    tabulated = 1
    chain = 2
    shuffle = 3

def permutations(
    table: Table, n_resamples: int, n_kept: int, seed: int, workers: int, sampler: Sampler, /
) -> tuple[int, NDArray[np.float64]]: ...
def automatic(
    table: Table,
    statistic: float,
    seed: int,
    max_permutations: int,
    workers: int,
    smallest_pvalue: float,
    /,
) -> tuple[float, str, float, int, NDArray[np.float64] | None]: ...
def chi2_log_tail(statistic: float, df: float, /) -> float: ...
def tie_tolerance(table: Table, /) -> float: ...
def annealed_log_tail(table: Table, statistic: float, seed: int, /) -> float | None: ...
def exact_log_tail(table: Table, statistic: float, budget: float, /) -> float | None: ...
def exact_critical_value(table: Table, alpha: float, budget: float, /) -> float | None: ...
def m_matrix(
    tested: Sequence[Codes], given: Sequence[Codes], weights: Weights | None, /
) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int32]]: ...
def level_covariances(
    tested: Sequence[Codes],
    given: Sequence[Codes],
    weights: Weights | None,
    max_order: int,
    max_entries: int,
    /,
) -> tuple[NDArray[np.float64], NDArray[np.int64]]: ...
