"""The test for causal-learn. Importing this module registers it under the name "condep"."""

from collections.abc import Iterable
from typing import Any

from causallearn.utils.cit import CIT_Base, register_ci_test
from numpy.typing import NDArray

from condep._data.dataset import Dataset
from condep._options import Rng
from condep.adapters._search import SMALLEST_PVALUE, Search


class CITest(CIT_Base):  # type: ignore[misc]
    """What ``pc``, ``fci`` and ``cdnod`` build when their test is "condep".

    They pass on ``rng`` and ``smallest_pvalue``, which are as for `condep.adapters.pgmpy.CITest`.
    Each test leaves out the rows with NaN in its own columns.

    Examples
    --------
    >>> import numpy as np
    >>> test = CITest(np.array([[0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 1, 0, 1, 1, 1]]).T)
    >>> round(test(0, 1, []), 4)
    0.4857
    """

    def __init__(
        self,
        data: NDArray[Any],
        *,
        rng: Rng = 0,
        smallest_pvalue: float = SMALLEST_PVALUE,
        **kwargs: Any,
    ) -> None:
        super().__init__(data, **kwargs)
        self._dataset = Dataset(data)
        self._search = Search(rng, smallest_pvalue)
        # In every key, since causal-learn would serve a file cached by another test or seed.
        self._settings = f"condep {self._search.seed} {smallest_pvalue} "
        self.check_cache_method_consistent("condep", self._settings)

    def __call__(self, X: int, Y: int, condition_set: Iterable[int] | None = None) -> float:
        """Return the p-value for columns X and Y given those in ``condition_set``."""
        x, y, given, hypothesis = self.get_formatted_XYZ_and_cachekey(X, Y, condition_set)
        key = self._settings + hypothesis
        cache: dict[str, float] = self.pvalue_cache
        if key not in cache:
            cache[key], _ = self._search.test(self._dataset, x + y, given, hypothesis.encode())
        return cache[key]


register_ci_test("condep", CITest)
