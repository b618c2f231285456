"""Tests and scans of conditional independence, and the choice of their test."""

from typing import Any, Unpack, get_args

from condep._base.checks import about, check_choice
from condep._base.choices import (
    Correction,
    IndependenceMethod,
    IndependenceTestName,
)
from condep._data.asking import ask
from condep._data.dataset import Data, store_of
from condep._data.family import Family, ask_listed, ask_sets
from condep._data.genotypes import Genotypes
from condep._data.hypotheses import Hypotheses, refuse_beside_hypotheses
from condep._data.names import Columns, flat_names
from condep._data.options import DataOptions, takes_data
from condep._data.sets import Between
from condep._data.sex import allow_for_sex
from condep._nulls.resampling import DEFAULT_RESAMPLES, Rng
from condep._scan import Plan, ScanResult, run_scan
from condep._tests.automatic.test import AutomaticTest
from condep._tests.g.test import GTest
from condep._tests.independence.result import IndependenceResult
from condep._tests.independence.test import IndependenceTest
from condep._tests.pooled.test import PooledTest

_METHODS = {method: GTest(method) for method in get_args(IndependenceMethod)}
_TESTS = {"auto": AutomaticTest(), "g": _METHODS["auto"], "pooled": PooledTest()}
_TEST_NAMES = get_args(IndependenceTestName)
_RELATED = (
    "The markers show relatedness or population structure, and this scan fits no mixed model. "
    "Unless the given columns account for that, its p-values may be far too small."
)


def choose_test(test: str = "auto", method: str = "auto") -> IndependenceTest[IndependenceResult]:
    """Return the test that single calls, scans and adapters run under these options."""
    check_choice("method", method, _METHODS)
    if test != "auto":
        check_choice("test", test, _TEST_NAMES)
    if method != "auto":
        if test not in ("auto", "g"):
            raise ValueError(
                about("method", f"{method!r} finds the p-value of G, so it cannot go with ")
                + about("test", f"{test!r}. Leave one of them out.")
            )
        return _METHODS[method]
    if test == "regression":
        from condep._tests.regression.test import RegressionTest  # This loads SciPy, which is slow.

        return RegressionTest()
    return _TESTS[test]


@takes_data
def independence_test(
    data: Data,
    columns: Columns | None = None,
    *,
    given: Columns | None = None,
    test: IndependenceTestName = "auto",
    method: IndependenceMethod = "auto",
    n_resamples: int = DEFAULT_RESAMPLES,
    rng: Rng = None,
    workers: int = -1,
    exclude: Columns | None = None,
    **options: Unpack[DataOptions],
) -> IndependenceResult:
    """Test whether ``columns`` are mutually independent, given the confounders in ``given``.

    Parameters
    ----------
    data : DataFrame, pyarrow Table, dict of columns, 2-D array or Dataset
        One row per observation. Columns may be categories, ordered or measurements.
    columns : list of names, optional
        Two or more variables; a nested list is one joint variable. By default, every column
        that the call names nowhere else.
    given : name or list of names, optional
        The confounders.
    test : {"auto", "g", "pooled", "regression"}
        "g" looks for any dependence in any stratum of the confounders, and "pooled" for one that
        the strata share. Neither assumes anything. "regression" models the confounders, whose
        effects must be smooth. "auto" combines the first two for categories in independent rows,
        and is "regression" where there is a measurement or a design.
    method : str
        How G gets its p-value. "auto" takes the cheapest route that is accurate for this table,
        far tail included. The others imply ``test="g"``: "permutation", "exact", "chi2",
        "weighted-chi2" and "scaled-chi2".
    n_resamples : int
        The number of permutations. "auto" stops sooner when it can, and goes on by other means
        when they are too few to resolve the p-value.
    rng : int or numpy.random.Generator, optional
        One seed gives one result, whatever the threads and the processor.
    workers : int
        The number of threads; -1 is all that the process may use.
    exclude : name or list of names, optional
        Columns to leave out of ``columns``.

    Examples
    --------
    >>> data = {"x": [0, 0, 0, 0, 1, 1, 1, 1], "y": [0, 0, 0, 1, 0, 1, 1, 1]}
    >>> result = independence_test(data, ["x", "y"])
    >>> round(result.statistic, 3), round(result.pvalue, 4), result.method
    (2.093, 0.4857, 'exact')
    """
    chosen = choose_test(test, method)
    effort = chosen.effort(n_resamples, rng, workers)
    store = store_of(data, options)
    question = ask(store.modelled if chosen.is_modelled else store, columns, given, exclude)
    store.refuse_crosstab(question)
    allow_for_sex(store, question, by_default=columns is None)
    return chosen.run(question, effort)


@takes_data
def independence_scan(
    data: Data,
    columns: Columns | None = None,
    *,
    size: int = 2,
    given: Columns | None = None,
    hypotheses: Hypotheses | None = None,
    test: IndependenceTestName = "auto",
    method: IndependenceMethod = "auto",
    n_resamples: int | None = None,
    exclude: Columns | None = None,
    against: Columns | None = None,
    between: Between | None = None,
    min_distance: int | None = None,
    correction: Correction | None = "holm",
    top: int | None = 1000,
    rng: Rng = None,
    workers: int = -1,
    progress: bool | None = None,
    shard: tuple[int, int] | None = None,
    client: Any = None,
    **options: Unpack[DataOptions],
) -> ScanResult:
    """Run `independence_test` on every set of ``size`` columns, and rank the sets by p-value.

    Parameters
    ----------
    data : DataFrame, pyarrow Table, dict of columns, 2-D array or Dataset
        One row per observation. Each test uses the rows that are complete in its own columns.
    columns : list of names, optional
        A nested list is one joint variable. By default, the columns that are named nowhere else.
    size : int
        The number of columns in a set.
    given : name or list of names, optional
        The confounders of every test.
    hypotheses : list of (columns, given), optional
        Runs these tests instead of all sets.
    test, method : str
        As for `independence_test`. "auto" chooses for each set.
    n_resamples : int, optional
        The permutations of each test (9,999), and those of the whole scan under
        ``correction="permutation"`` (999).
    exclude : name or list of names, optional
        Columns to leave out.
    against : name or list of names, optional
        Candidates: only sets that hold one of them are scanned.
    between : (a, b), optional
        Two lists of columns: only pairs with a member from each are scanned.
    min_distance : int, optional
        For genotype files: markers that are fewer bases apart are not tested together.
    correction : {"holm", "bonferroni", "bh", "by", "permutation", None}
        For ``pvalue_adjusted``. It counts all tests, not only the rows kept.
    top : int or None
        The number of rows to keep. None keeps all.
    rng : int or numpy.random.Generator, optional
        One seed gives one table, whatever the threads, the processor and the shards.
    workers : int
        The number of threads; -1 is all that the process may use.
    progress : bool, optional
        Whether to show a bar. By default, long scans show one in a terminal or notebook.
    shard : (i, n), optional
        Runs part i of n, from 0, for `merge_scans`.
    client : dask.distributed.Client, optional
        Runs the scan on its cluster.

    Examples
    --------
    >>> data = {"a": [0, 0, 1, 1] * 5, "b": [0, 1] * 10, "c": [0, 0, 1, 1] * 5}
    >>> independence_scan(data).table[["x1", "x2", "pvalue", "pvalue_adjusted"]].head(1)
      x1 x2    pvalue  pvalue_adjusted
    0  a  c  0.000011         0.000032
    """
    chosen = choose_test(test, method)
    if n_resamples is not None:
        n_resamples = chosen.check_resamples(n_resamples)
    plan = Plan(correction, top, progress, shard, client, n_rescans=n_resamples)
    effort = plan.effort(n_resamples or DEFAULT_RESAMPLES, rng, workers)
    store = store_of(data, options)
    store = store.modelled if chosen.is_modelled else store
    settings: dict[str, Any] = {
        "method": method,
        "test": chosen.name,
        "n_resamples": effort.n_resamples,
    }
    if hypotheses is None:
        conditions = flat_names(store, given)
        family = ask_sets(
            store,
            columns,
            size,
            exclude,
            against,
            plan.n_kept,
            between,
            min_distance,
            given=conditions,
        )
        store.refuse_crosstab(family.pool)
        settings |= {"size": family.hypotheses.size, "given": [v.name for v in family.pool.given]}
    else:
        refuse_beside_hypotheses(
            columns=columns,
            given=given,
            exclude=exclude,
            against=against,
            between=between,
            min_distance=min_distance,
            size=None if size == 2 else size,
        )
        family = ask_listed(store, hypotheses)
    if n_resamples and not chosen.is_random and not plan.n_rescans:
        user = f"test {test!r}" if method == "auto" else f"method {method!r}"
        family.notes.append(f"The {user} does not use n_resamples.")
    family.notes += [_RELATED] * _tests_a_trait_of_relatives(store.source.genotypes, family)
    return run_scan(chosen, family, effort, plan, settings)


def _tests_a_trait_of_relatives(genotypes: Genotypes | None, family: Family[Any]) -> bool:
    if not genotypes:
        return False
    is_marker = genotypes.rows([variable.name for variable in family.pool.tested]) >= 0
    if is_marker.all() or not is_marker.any():
        return False
    from condep._tests.epistasis.relatedness import shows_relatedness  # This loads SciPy.

    return shows_relatedness(genotypes)
