"""The pooled test's kernel against the exact distributions of the reference."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import integrate, stats

from condep._core import independence, pooled, scan
from condep._core.montecarlo import Effort
from condep._core.tables import Codes, Weights, count_table
from condep._reference import pooled as reference


def columns_of(table, *scores):
    """The first axis is the stratum."""
    table = np.asarray(table)
    strata, *tested = np.indices(table.shape).reshape(table.ndim, -1)
    sides = itertools.zip_longest(tested, table.shape[1:], scores)
    codes = [Codes(values, n_levels, own or ()) for values, n_levels, own in sides]
    return codes, [Codes(strata, len(table))], Weights(table.ravel())


def run(table, *scores, seed=0):
    return pooled.test(*columns_of(table, *scores), Effort(seed))


@given(
    arrays(
        int,
        st.tuples(st.integers(1, 2), st.integers(2, 3), st.integers(2, 3)),
        elements=st.integers(0, 2),
    ),
    st.booleans(),
    st.booleans(),
)
def test_small_tables(table, rows_ordered, columns_ordered):
    sides = zip(table.shape[1:], (rows_ordered, columns_ordered), strict=True)
    scores = [[3, 0, 1][:n_levels] if ordered else None for n_levels, ordered in sides]
    statistic, df, truth = reference.pooled_test(table, *scores)
    found = run(table, *scores)
    assert (found.statistic, found.df) == pytest.approx((statistic, df), abs=1e-7)
    assert found.pvalue.value == pytest.approx(truth, rel=0.13 + 4 * found.pvalue.relative_error)


FAR = {
    "rare flags": ([[[990, 6], [3, 4]], [[500, 2], [1, 2]], [[80, 9], [2, 3]]], None, None),
    "trend": ([[[19, 1], [8, 3], [1, 9]], [[14, 0], [3, 4], [0, 6]]], [0, 1, 2], None),
    "two orders": ([[[15, 2, 0], [3, 8, 1], [0, 1, 7]]], [0, 1, 2], [0, 1, 2]),
    "rare level": ([[[0, 3], [9, 6], [70, 2]], [[0, 1], [6, 5], [40, 1]]], None, None),
    "mean scores": ([[[0, 0, 4], [2, 7, 2], [19, 3, 0]]], None, [0, 1, 2]),
    "nearly the largest statistic": (
        [[[7, 0, 0, 0], [6, 0, 0, 0], [0, 7, 0, 0], [1, 1, 1, 25]]],
        None,
        [0, 1, 2, 3],
    ),
    "general": ([[[0, 3, 0], [1, 1, 9], [21, 2, 2]]], None, None),
}


@pytest.mark.parametrize("name", FAR)
def test_the_far_tail(name):
    table, *scores = FAR[name]
    truth = reference.pooled_test(np.array(table), *scores)[2]
    assert truth < 1e-6
    for seed in range(3):
        assert 0.5 < run(table, *scores, seed=seed).pvalue.value / truth < 2


def test_a_trend_in_a_large_stratum_takes_the_saddlepoint():
    table = np.array([[[300, 0], [200, 1], [90, 3], [25, 4], [6, 3]]])
    found = run(table, range(5)).pvalue
    assert (
        0.5
        < found.value / reference.pooled_test(table.swapaxes(1, 2)[:, ::-1], None, range(5))[2]
        < 2
    )


def test_huge_counts():
    truth = math.log(2) + 2 * math.lgamma(1e6 + 1) - math.lgamma(2e6 + 1)
    assert run([10**6 * np.eye(2, dtype=int)]).pvalue.log == pytest.approx(truth)


def all_present_law(stratum):
    n, law = stratum.sum(), {stratum[1].sum(): 1.0}
    for flag in (stratum[:, 1].sum(), stratum[:, :, 1].sum()):
        law = {
            k: sum(p * stats.hypergeom.pmf(k, n, flag, before) for before, p in law.items())
            for k in range(max(law) + 1)
        }
    return {(k,): p for k, p in law.items()}


def test_three_flags_that_are_all_present_too_often():
    table = np.array(
        [[[[150, 9], [8, 0]], [[7, 0], [0, 3]]], [[[90, 5], [6, 0]], [[4, 0], [0, 2]]]]
    )
    law = reference.convolve(map(all_present_law, table))
    statistic, _, truth = reference.quadratic_test(law, np.array([5]))
    found = run(table)
    assert (found.statistic, found.pvalue.value) == pytest.approx((statistic, 4 * truth), rel=1e-4)


def test_beyond_pairs_holds_the_pairs_fixed():
    table = np.array([[[[40, 9], [8, 1]], [[7, 1], [2, 6]]], [[[30, 5], [6, 2]], [[4, 0], [1, 4]]]])
    signs = 2 * (np.indices((2, 2, 2)).sum(axis=0) % 2) - 1

    def law_of(stratum):
        moved = {(k,): stratum + k * signs for k in range(-9, 10)}
        masses = {
            k: 1 / math.prod(map(math.factorial, t.flat)) for k, t in moved.items() if t.min() >= 0
        }
        return {k: mass / sum(masses.values()) for k, mass in masses.items()}

    truth = reference.quadratic_test(reference.convolve(map(law_of, table)), np.array([0]))[2]
    assert pooled.beyond_pairs(*columns_of(table)).pvalue.value == pytest.approx(truth)


@pytest.mark.parametrize("n_strata", [2, 3, 10])
@pytest.mark.parametrize("excess", [60, 100])
def test_the_combination_errs_upward_and_only_a_little(n_strata, excess):
    """In a large table, G is the pooled χ² plus an independent one."""
    cell = round(excess / n_strata**0.5)
    columns = columns_of([2500 + cell * np.array([[1, -1], [-1, 1]])] * n_strata)
    both = pooled.test_with_g(*columns, count_table(*columns), Effort())
    least = min(both.g.value, both.pooled.pvalue.value)
    q, g = stats.chi2.isf(least, [1, n_strata])
    only_g = integrate.quad(
        lambda z: 2 * stats.norm.pdf(z) * stats.chi2.sf(g - z * z, n_strata - 1), 0, q**0.5
    )
    assert 0.99 < both.pvalue.value / (least + only_g[0]) < 1.2


def test_g_runs_alone_where_the_two_ask_the_same():
    columns = columns_of([[[9, 2, 4], [3, 8, 4]]])
    both = pooled.test_with_g(*columns, count_table(*columns), Effort())
    assert both.pooled is None
    assert both.pvalue == both.g


@given(arrays(int, (2, 3, 2), elements=st.integers(0, 60)))
def test_the_null_mean_of_g(table):
    truth = sum(reference.null_mean(t.sum(1).tolist(), t.sum(0).tolist()) for t in table)
    assert independence.null_mean(count_table(*columns_of(table))) == pytest.approx(truth, abs=0.01)


@pytest.mark.parametrize("levels", [(2, 2), (2, 2, 2), (4, 3)])
def test_intervals_cover(levels):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(4 * math.prod(levels), 3.0))

    def effect(counts):
        return pooled.effect(*columns_of(counts.reshape(4, *levels), *map(range, levels)))

    truth = effect((1e12 * shares).astype(int)).estimate
    found = [effect(counts) for counts in rng.multinomial(1000, shares, 1000)]
    assert 0.93 <= np.mean([e.low <= truth <= e.high for e in found]) <= 0.98


@pytest.mark.parametrize("test", ["auto", "pooled"])
@pytest.mark.parametrize(
    ("size", "n_levels", "ordered"), [(2, 2, 0), (2, 3, 1), (2, 3, 0), (3, 2, 0)]
)
def test_the_screen_loses_no_row(test, size, n_levels, ordered, isa):
    rng = np.random.default_rng(size + n_levels)
    n_columns, strata = 20 if size == 3 else 40, rng.integers(6, size=600)
    latent = rng.normal(size=(n_columns, 600)) + rng.uniform(0, 0.6, (n_columns, 1)) * rng.normal(
        size=600
    )
    codes = np.digitize(latent - rng.uniform(0, 1.5, (n_columns, 1)), [0, 0.8][: n_levels - 1])
    codes[rng.random(codes.shape) < 0.02] = n_levels
    tested = tuple(Codes(c, n_levels, range(n_levels * ordered)) for c in codes)
    space = scan.SetSpace(np.arange(n_columns), size, n_columns)
    n_tests = math.comb(n_columns, size)
    tester = pooled.tester(test, "auto", Effort().among(n_tests, True))
    kernel = scan.Scan.of_sets(space, tested, (Codes(strata, 6),), None, None, tester, 1)
    whole, top = (kernel.run(0, 1, rows, np.inf, 1, None) for rows in (n_tests, 25))
    np.testing.assert_array_equal(top["id"], whole["id"][:25])
    np.testing.assert_allclose(whole["key"], whole["log_pvalue"], atol=0.5)


@pytest.mark.parametrize(
    "table",
    [
        [[[1, 0, 0], [0, 0, 1]], [[0, 0, 1], [0, 40, 0]]],
        [[[30, 30, 0], [30, 30, 0]], [[0, 0, 200], [2, 0, 1]]],
    ],
)
def test_strata_that_hold_different_levels(table):
    assert 0.5 < run(table).pvalue.value / reference.pooled_test(np.array(table), None, None)[2] < 2
