from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .montecarlo import Effort

type _Floats = NDArray[np.float64]
type _Report = Callable[[float], object]

def check_distance_correlation(
    n_rows: int, x_dimensions: int, y_dimensions: int, n_resamples: int
) -> None: ...
def distance_correlation(
    x: _Floats,
    x_order: NDArray[np.intp],
    y: _Floats,
    y_order: NDArray[np.intp],
    block_ends: ArrayLike,
    effort: Effort,
    report: _Report,
) -> tuple[float, int, _Floats]: ...
def distance_correlations(
    x: _Floats, x_order: NDArray[np.intp], ys: _Floats, y_orders: NDArray[np.intp], workers: int
) -> _Floats: ...
def distance_correlation_matrix(
    columns: _Floats, orders: NDArray[np.intp], effort: Effort, report: _Report
) -> _Floats: ...
def neighbour_blocks(
    points: _Floats, largest: int
) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]: ...
