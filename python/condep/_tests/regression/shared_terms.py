"""Allows for a term that is too weak for either column's model, but stands out in the pair.

A term that both models miss shifts the test's z by the product of its two z's, over the root of the
number of rows. Under the null hypothesis that product has either sign, so it can be removed
wherever it is large.
"""

import math
from collections.abc import Sequence

import numpy as np

from condep._models.columns import Floats, Indices
from condep._models.fitted import Residual
from condep._tests.regression import constants

_PAIRS_AT_ONCE = 2048


class SharedTerms:
    def __init__(self, residuals: Sequence[Residual]) -> None:
        found = {k: one.near_misses for k, one in enumerate(residuals) if one.near_misses}
        n_terms = max((len(misses.z) for misses in found.values()), default=1)
        self._z = np.zeros((len(residuals), n_terms), np.float32)
        self._n_rows = np.ones(len(residuals))
        for k, (z, n_rows) in found.items():
            self._z[k], self._n_rows[k] = z, n_rows
        self._largest = np.abs(self._z).max(axis=1)
        self._limit = constants.SHARED_PRODUCT + math.log(n_terms)

    def shifts(self, pairs: Indices) -> Floats:
        """Return how far each pair's strongest shared term shifts its z, or 0 if it is weak."""
        shifts = np.zeros(len(pairs))
        possible = np.flatnonzero(self._largest[pairs].prod(axis=1) > self._limit)
        for start in range(0, len(possible), _PAIRS_AT_ONCE):
            first, second = pairs[places := possible[start : start + _PAIRS_AT_ONCE]].T
            products = self._z[first] * self._z[second]
            strongest = products[np.arange(len(places)), np.abs(products).argmax(axis=1)]
            root_n = (self._n_rows[first] * self._n_rows[second]) ** 0.25
            shifts[places] = strongest * (np.abs(strongest) > self._limit) / root_n
        return shifts
