"""Steps in a confounder, such as a clinical threshold makes. No curve fits one closely."""

from itertools import product
from typing import NamedTuple

import numpy as np

from condep._models.columns import Floats, Indices, Singles
from condep._models.terms import Terms


class Jumps(NamedTuple):
    lines: Indices
    """The number of each confounder's linear term, with the strongest jump first."""
    cuts: Singles
    n_linear: int

    def terms(self, matrix: Singles) -> Singles:
        """Return the steps, and the first one's products with the others and the linear terms.

        The products fit rules such as "over 65 or obese" and "men over 65".
        """
        steps: Singles = (matrix[self.lines] > self.cuts[:, np.newaxis]) - np.float32(0.5)
        return np.vstack([steps, steps[0] * steps[1:] * 2, steps[0] * matrix[1 : self.n_linear]])


def likeliest_jumps(terms: Terms, *scores: Floats | Singles) -> Jumps:
    """Cut each confounder where the cumulative sum of each fit's scores is largest."""
    strengths: dict[tuple[int, float], float] = {}
    for own, (line, codes, values) in product(scores, terms.scales):
        sums = np.abs(np.bincount(codes, own).cumsum())
        strengths.setdefault((line, values[sums.argmax()]), sums.max())
    lines, cuts = zip(*sorted(strengths, key=lambda jump: -strengths[jump]), strict=True)
    return Jumps(np.array(lines, np.intp), np.array(cuts, np.float32), terms.n_linear)
