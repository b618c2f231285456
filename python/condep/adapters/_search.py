"""How a search's tests are run."""

import math
from hashlib import blake2b

from condep._base.checks import check_probability
from condep._core.montecarlo import Effort
from condep._data import Question, Variable
from condep._data.asking import ask
from condep._data.names import Columns
from condep._data.store import Store
from condep._nulls.resampling import DEFAULT_RESAMPLES, Rng, resolve_seed
from condep._tests.automatic.test import AutomaticTest
from condep._tests.independence.result import IndependenceResult

# These change p-values: a search runs thousands of tests, and asks less of each.
SMALLEST_PVALUE = 1e-3
_DECISION_BUDGET = 2e5  # Estimated nanoseconds for the digits of a p-value near a decision.
_LARGEST_PVALUE = 0.99  # Below 1, it spares the digits of whichever combined test is the weaker.
FEWEST_ROWS_IN_A_STRATUM = 4  # On average, for a table that has lost most rows to be believed.


type Answer = tuple[float, float, float]
"""The p-value, the statistic, and the statistic over 2n, which in a table is the CMI."""
_KEEP_EDGE: Answer = 0.0, 0.0, 0.0
"""A search deletes an edge for a large p-value, and an untestable question has none."""


class Search:
    """Keys each random stream by its hypothesis, so that the order of the tests cannot matter."""

    def __init__(self, rng: Rng, smallest_pvalue: float, *, has_one_table: bool = True) -> None:
        self.seed = resolve_seed(rng)
        self.smallest_pvalue = check_probability("smallest_pvalue", smallest_pvalue)
        self._test = AutomaticTest().keeping_fits() if has_one_table else AutomaticTest()

    def smallest_for(self, level: float | None) -> float:
        """Return the smallest p-value that must be accurate, for a comparison with ``level``."""
        if not level or level < 0:
            return self.smallest_pvalue
        return min(self.smallest_pvalue, level / 2)  # Combining two tests can double a bound.

    def test(
        self, store: Store, pair: Columns, given: Columns, hypothesis: bytes, smallest: float
    ) -> Answer:
        """The caller puts the columns in a standard order."""
        digest = blake2b(hypothesis, digest_size=8, key=self.seed.to_bytes(8)).digest()
        n_resamples = math.ceil(min(2 / smallest, DEFAULT_RESAMPLES))
        effort = Effort(
            int.from_bytes(digest),
            n_resamples,
            1,
            smallest,
            _DECISION_BUDGET,
            largest_pvalue=_LARGEST_PVALUE,
        )
        question = ask(store.modelled, pair, given)
        if question.given and _has_no_rows(question):
            return _KEEP_EDGE
        result = self._test.run(question, effort)
        if not result.df and question.given and all(map(_varies, question.tested)):
            return _KEEP_EDGE
        if _is_too_thin(result) and (modelled := self._test.regress(question, effort)).df:
            result = modelled
        return result.pvalue, result.statistic, result.statistic / (2 * result.n)


def _has_no_rows(question: Question[Variable]) -> bool:
    has_missing = any(variable.has_missing for variable in question.given)
    return has_missing and not len(question.complete_rows())


def _varies(variable: Variable) -> bool:
    present = variable.exact[~variable.is_missing()] if variable.has_missing else variable.exact
    return bool((present != present[:1]).any())


def _is_too_thin(result: IndependenceResult) -> bool:
    """Say whether the conditions cut the rows so finely that most can show nothing."""
    return (
        result.n_strata is not None
        and FEWEST_ROWS_IN_A_STRATUM * result.n_strata > result.n
        and 2 * result.n_informative < result.n
    )
