"""How a search's tests are run."""

import math
from hashlib import blake2b

from condep._data.dataset import Dataset
from condep._data.selection import Columns, select
from condep._independence.methods import Request, automatic
from condep._options import Rng, check_probability, resolve_seed

SMALLEST_PVALUE = 1e-3


class Search:
    """Keys each random stream by its hypothesis, so that the order of the tests cannot matter."""

    def __init__(self, rng: Rng, smallest_pvalue: float) -> None:
        self.seed = resolve_seed(rng)
        self.smallest_pvalue = check_probability("smallest_pvalue", smallest_pvalue)
        self._n_resamples = math.ceil(min(2 / self.smallest_pvalue, 9999))

    def test(
        self, dataset: Dataset, pair: Columns, given: Columns, hypothesis: bytes
    ) -> tuple[float, float]:
        """Return the p-value and the CMI. The caller puts the columns in a standard order."""
        digest = blake2b(hypothesis, digest_size=8, key=self.seed.to_bytes(8)).digest()
        request = Request("auto", self._n_resamples, int.from_bytes(digest), workers=1)
        table = select(dataset, pair, given).table()
        return automatic(table, request, self.smallest_pvalue).value, table.statistic / 2 / table.n
