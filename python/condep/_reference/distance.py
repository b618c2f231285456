"""Distance correlation from whole distance matrices, and that of residuals."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray


def _as_rows(sample: ArrayLike) -> NDArray[np.float64]:
    points = np.asarray(sample, dtype=np.float64)
    return points.reshape(len(points), -1)


def _centred_distances(sample: ArrayLike) -> NDArray[np.float64]:
    points = _as_rows(sample)
    distances: NDArray[np.float64] = np.linalg.norm(points[:, np.newaxis] - points, axis=2)
    means = distances.mean(axis=0)
    distances -= means + means[:, np.newaxis] - means.mean()
    return distances


def distance_correlation(x: ArrayLike, y: ArrayLike) -> float:
    a, b = _centred_distances(x), _centred_distances(y)
    scale = np.sqrt(np.mean(a * a) * np.mean(b * b))
    return float(np.sqrt(max(np.mean(a * b), 0) / scale)) if scale > 0 else 0.0


def residual_distance_correlation(
    x1: ArrayLike,
    x2: ArrayLike,
    y: ArrayLike,
    terms: Sequence[Callable[[NDArray[np.float64]], NDArray[np.float64]]] = (np.asarray,),
) -> float:
    """Regress by least squares on a constant and on ``terms`` of y."""
    given = _as_rows(y)
    design = np.column_stack([np.ones(len(given)), *(term(given) for term in terms)])
    targets = np.column_stack([_as_rows(x1), _as_rows(x2)])
    residuals = targets - design @ np.linalg.lstsq(design, targets, rcond=None)[0]
    return distance_correlation(residuals[:, 0], residuals[:, 1])
