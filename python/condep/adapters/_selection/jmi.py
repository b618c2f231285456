"""The greedy ranking by joint mutual information."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from condep._core.interaction import JointInformation
from condep._core.tables import Codes
from condep._data import Floats, Nominal
from condep._data.sparse import Sparse
from condep._scan import pieces

_TIE = 1e-12  # Scores this close differ by rounding, and the first feature wins.


def _joint_information(
    features: Sequence[Nominal], target: Codes, workers: int
) -> Callable[[int], Floats]:
    """Return a function from a partner's position to each I(feature, partner; target).

    The position after the last stands for no partner.
    """
    n_rows = len(target.array)
    columns = [*features, Nominal(None, Codes(np.zeros(n_rows, np.uint8), 1), np.zeros(1))]
    width = max(int(pieces.MOST_BYTES / 2 / n_rows), 1)
    if sum(isinstance(feature, Sparse) for feature in features) <= width:
        kernel = JointInformation(tuple(v.codes for v in columns), target, workers)
        return lambda partner: kernel.with_column(partner, workers)[:-1]

    def in_blocks(partner: int) -> Iterator[Floats]:
        for start in range(0, len(features), width):
            block = tuple(v.codes for v in (columns[partner], *features[start : start + width]))
            yield JointInformation(block, target, workers).with_column(0, workers)[1:]
            del block

    return lambda partner: np.concatenate([*in_blocks(partner)])


def rank(
    features: Sequence[Nominal], target: Nominal, k: int, workers: int
) -> Iterator[tuple[int, float]]:
    """Yield the position and the score of each of the best k features."""
    information = _joint_information(features, target.codes, workers)
    scores, sums = information(len(features)), np.zeros(len(features))
    for n_chosen in range(1, min(k, len(features)) + 1):
        best = int(np.argmax(scores >= scores.max() - _TIE))
        yield best, float(scores[best])
        if n_chosen < k:
            sums += information(best)
            sums[best] = -np.inf
            scores = sums / n_chosen
