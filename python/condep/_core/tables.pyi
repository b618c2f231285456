from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

class Codes:
    def __init__(self, values: NDArray[np.integer[Any]], n_levels: int, /) -> None: ...
    @property
    def array(self) -> NDArray[np.uint8 | np.uint32]: ...
    @property
    def n_levels(self) -> int: ...
    @property
    def has_missing(self) -> bool: ...

class Weights:
    def __init__(self, values: NDArray[np.int64], /) -> None: ...
    @property
    def array(self) -> NDArray[np.int64]: ...

class Table:
    statistic: float
    df: int
    n: int
    n_informative: int
    n_strata: int

def count_table(
    tested: Sequence[Codes], given: Sequence[Codes], weights: Weights | None, workers: int, /
) -> Table: ...
def occupied_cells(
    tested: Sequence[Codes], given: Sequence[Codes], weights: Weights | None, /
) -> tuple[NDArray[np.uint32], NDArray[np.int64], NDArray[np.uint32]]: ...
def join_columns(columns: Sequence[Codes], /) -> tuple[Codes, NDArray[np.uint32]]: ...
