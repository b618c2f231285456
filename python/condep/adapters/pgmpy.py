"""The test for pgmpy's constraint-based searches."""

from collections.abc import Hashable, Iterable

from condep._data.dataset import Data, Dataset
from condep._options import Rng
from condep.adapters._search import SMALLEST_PVALUE, Search


class CITest:
    """Pass an instance as ``ci_test``. It tests its own ``data``, and threads may share it.

    Parameters
    ----------
    data : DataFrame or Dataset
        The data given to ``fit``. A `Dataset` brings ``missing``, ``bins`` and ``counts``.
    rng : int or numpy.random.Generator
        One seed gives one graph.
    smallest_pvalue : float
        Smaller p-values are only rough, which saves time. Keep it below the significance level.

    Examples
    --------
    >>> test = CITest({"x": [0, 0, 0, 0, 1, 1, 1, 1], "y": [0, 0, 0, 1, 0, 1, 1, 1]})
    >>> test("x", "y", [], significance_level=0.05), round(test.p_value_, 4)
    (True, 0.4857)
    """

    p_value_: float
    """The p-value of the last test."""
    effect_size_: float
    """The conditional mutual information of the last test, in nats."""

    def __init__(
        self, data: Data, *, rng: Rng = 0, smallest_pvalue: float = SMALLEST_PVALUE
    ) -> None:
        self._dataset = Dataset(data)
        self._search = Search(rng, smallest_pvalue)
        self._known: dict[tuple[Hashable, ...], tuple[float, float]] = {}

    def __call__(
        self,
        X: Hashable,
        Y: Hashable,
        Z: Iterable[Hashable] = (),
        significance_level: float = 0.05,
        **_: object,
    ) -> bool:
        """Return True where the test finds no dependence between X and Y given Z."""
        pair, given = sorted((X, Y), key=str), sorted(Z, key=str)
        key = (*pair, *given)
        if key not in self._known:
            hypothesis = ascii(list(map(str, key))).encode()
            self._known[key] = self._search.test(self._dataset, pair, given, hypothesis)
        pvalue, cmi = self._known[key]
        self.p_value_, self.effect_size_ = pvalue, cmi
        return pvalue >= significance_level
