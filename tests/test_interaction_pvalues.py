"""The routes of interaction_test, against enumeration and plain resampling."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln, softmax

from condep._core.interaction import pvalue
from condep._core.montecarlo import Effort
from condep._reference import interaction as reference
from tables import fit_counts

# Laid out as [stratum][a][b][y].
GENOTYPES = np.array(
    [[[[61, 40], [22, 30], [1, 5]], [[25, 27], [16, 9], [3, 1]], [[2, 4], [3, 1], [1, 1]]]]
)


def auto(model, seed=0, workers=1, statistic=None, relative_error=None):
    effort = Effort(seed, workers=workers)
    if relative_error:
        effort = effort.replace(relative_error=relative_error, decision_budget=0)
    return pvalue(model, "auto", effort, statistic)


def bootstrap(model, n_resamples, seed=0, workers=2, statistic=None):
    return pvalue(model, "bootstrap", Effort(seed, n_resamples, workers), statistic)


def null_tables(rng, shape, n, size):
    """Both markers have main effects and rare levels, and they are linked."""
    n_strata, a, b, y = shape
    i, j, k = np.ogrid[:a, :b, :y]
    shares = np.exp(-1.1 * (i + j) + 0.9 * (i == j) + (k == 1) * (0.6 * i + 0.5 * j - 0.5)).ravel()
    return rng.multinomial(n, shares / shares.sum(), (size, n_strata)).reshape(size, *shape)


def endless_bootstrap(table):
    """Return G and the probability of every 2×2×2 table that the bootstrap can draw."""
    n, shares = table.sum(), reference.fit(table).fitted.ravel() / table.sum()
    bars = np.array(list(itertools.combinations(range(n + 7), 7)))
    cells = np.diff(bars, prepend=-1, append=n + 7) - 1
    chances = np.exp(gammaln(n + 1) - gammaln(cells + 1).sum(axis=1) + cells @ np.log(shares))
    # The fit moves one amount from the even cells to the odd ones, until their products agree.
    signs = np.array([1, -1, -1, 1, -1, 1, 1, -1])
    even, odd = cells[:, signs > 0].T.copy(), cells[:, signs < 0].T.copy()
    low, high = -odd.min(axis=0), even.min(axis=0)
    for _ in range(30):
        middle = (low + high) / 2
        is_short = (even - middle).prod(axis=0) > (odd + middle).prod(axis=0)
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    fitted = cells - middle[:, None] * signs
    return reference.deviance(cells.reshape(-1, 2, 2, 2), fitted.reshape(-1, 2, 2, 2)), chances


@pytest.mark.parametrize("cells", [[4, 4, 2, 2, 1, 1, 1, 1], [6, 2, 1, 2, 1, 2, 2, 1]])
def test_the_bootstrap_matches_an_endless_one(cells):
    table = np.reshape(cells, (1, 2, 2, 2))
    statistics, chances = endless_bootstrap(table)
    for statistic in (1, 3, 5):
        found = bootstrap(fit_counts(table), 50_000, statistic=statistic).value
        assert found == pytest.approx(chances[statistics >= statistic].sum(), rel=0.15)


def test_bartletts_chi2_is_within_a_factor_of_two_of_a_long_bootstrap():
    model = fit_counts(GENOTYPES * 20)
    truth, found = bootstrap(model, 1_500_000, statistic=26).log, auto(model, 0, 2, 26)
    assert truth < math.log(1e-4)
    assert found.route == "corrected-chi2"
    assert abs(found.log - truth) < math.log(2)


def every_table(table):
    """Return G and the probability of each table with the two-way margins of this stratum."""
    pairs, layers = table.sum(axis=2), table.shape[2]
    corner = [
        range(pairs[i, j] + 1) for i, j, _ in np.ndindex(*np.subtract(table.shape, 1).tolist())
    ]
    free = np.stack(np.meshgrid(*corner, indexing="ij"), axis=-1).reshape(-1, len(corner))
    change = free.reshape(-1, *np.subtract(table.shape, 1)) - table[:-1, :-1, : layers - 1]
    for axis in (1, 2, 3):
        change = np.concatenate([change, -change.sum(axis=axis, keepdims=True)], axis=axis)
    tables = (table + change)[(table + change >= 0).all(axis=(1, 2, 3))]
    logs = -gammaln(tables + 1).sum(axis=(1, 2, 3))
    return reference.deviance(tables, reference.fit(table[None]).fitted), softmax(logs)


def mid_pvalue(strata, statistic):
    values, chances = np.zeros(1), np.ones(1)
    for own_values, own_chances in map(every_table, strata):
        values = np.add.outer(values, own_values).ravel()
        chances = np.outer(chances, own_chances).ravel()
    return (chances @ (values > statistic - 1e-7) + chances @ (values > statistic + 1e-7)) / 2


@given(
    st.sampled_from([(1, 2, 2, 2), (3, 2, 2, 2), (1, 3, 3, 2), (2, 2, 3, 2), (1, 3, 2, 3)]),
    st.integers(0, 2**32),
)
def test_small_tables_get_the_mid_pvalue_of_plain_enumeration(shape, seed):
    table = np.random.default_rng(seed).poisson(1.3, shape)
    model = fit_counts(table)
    found = auto(model)
    if model.statistic and found.route != "saddlepoint":
        assert found.route == "mid-p"
        assert found.value == pytest.approx(mid_pvalue(table, model.statistic), rel=1e-6)


# The first is summed exactly. The others are too large for that, and take Laplace's method.
@pytest.mark.parametrize(
    "table",
    [
        [[[9, 6], [7, 8], [3, 5]], [[8, 7], [6, 9], [4, 3]], [[5, 4], [3, 4], [40, 31]]],
        [
            [[2, 1], [9, 14], [30, 25]],
            [[31, 30], [42, 29], [90, 80]],
            [[50, 41], [70, 99], [9, 80]],
        ],
        [[[5, 3, 9], [20, 31, 8]], [[12, 20, 7], [30, 22, 41]], [[40, 50, 20], [25, 60, 70]]],
    ],
)
def test_the_saddlepoint_is_close_to_plain_enumeration(table):
    table = np.array(table)
    values, chances = every_table(table)
    for statistic in (22, 29, 39, 50):
        found = auto(fit_counts(table[None]), statistic=statistic)
        assert found.route == "saddlepoint"
        assert found.value == pytest.approx(chances @ (values >= statistic), rel=0.3)


@pytest.mark.parametrize("statistic", [25, 42, 60, 90, 130])
def test_the_saddlepoint_of_many_strata_matches_the_conditional_test(statistic):
    tables = null_tables(np.random.default_rng(4), (11, 3, 3, 2), 90, 1)[0]
    model = fit_counts(np.concatenate([tables, GENOTYPES * 40]))
    found = auto(model, statistic=statistic)
    truth = pvalue(model, "conditional", Effort().replace(relative_error=0.015), statistic)
    assert found.route == "saddlepoint"
    assert found.log == pytest.approx(truth.log, abs=0.08)


def test_the_saddlepoint_is_refused_where_a_balanced_table_runs_out_of_room():
    table = np.random.default_rng(0).multinomial(4, [1 / 3] * 3, (1, 10, 4))
    assert auto(fit_counts(table), statistic=170, relative_error=0.3).route == "conditional"


@pytest.mark.parametrize("shape", [(1, 3, 3, 2), (2, 2, 3, 3)])
def test_the_bootstrap_matches_the_plain_one(shape):
    rng = np.random.default_rng(1)
    table = null_tables(rng, shape, 250, 1)[0]
    found = bootstrap(fit_counts(table), 20_000).value
    assert 0.05 < found < 0.95
    assert found == pytest.approx(reference.bootstrap_pvalue(table, 5000, rng), abs=0.03)


@pytest.mark.parametrize(("shape", "mean"), [((8, 2, 2, 2), 2), ((3, 3, 3, 2), 1.3)])
@pytest.mark.parametrize("strength", [0, 0.5, 0.9])
def test_small_strata_match_the_exact_conditional_test(shape, mean, strength):
    parity = np.indices(shape)[1:].sum(axis=0) % 2
    table = np.random.default_rng(2).poisson(mean * (1 + strength * (2 * parity - 1)))
    found = pvalue(fit_counts(table), "conditional", Effort())
    assert found.route == "conditional"
    assert found.log == pytest.approx(math.log(reference.conditional_pvalue(table)), abs=0.2)


@pytest.mark.parametrize("cells", [[7, 2, 1, 6, 2, 5, 6, 1], [3, 1, 2, 2, 1, 4, 3, 1]])
def test_the_conditional_method_is_the_exact_conditional_test_where_auto_is_not(cells):
    table = np.reshape(cells, (1, 2, 2, 2))
    found = pvalue(fit_counts(table), "conditional", Effort())
    assert (found.route, auto(fit_counts(table)).route != found.route) == ("conditional", True)
    assert found.value == pytest.approx(reference.conditional_pvalue(table), rel=0.1)


def test_walks_match_the_exact_conditional_test():
    table = np.array(
        [[[[7, 1], [2, 6], [3, 3]], [[1, 6], [7, 2], [3, 4]], [[3, 3], [2, 4], [6, 1]]]] * 2
    )
    # So little effort leaves no time to list these strata's tables.
    efforts = [Effort(seed, decision_budget=0, relative_error=0.5) for seed in range(40)]
    found = [pvalue(fit_counts(table), "conditional", effort) for effort in efforts]
    assert {p.route for p in found} == {"conditional"}
    truth = reference.conditional_pvalue(table)
    assert truth < 1e-3
    assert np.mean([p.value for p in found]) == pytest.approx(truth, rel=0.25)


def test_strata_whose_every_table_has_the_same_g_are_no_evidence():
    xor = np.indices((200, 2, 2, 2))[1:].sum(axis=0) % 2
    model = fit_counts(xor)
    assert pvalue(model, "chi2", Effort()).log < -200
    assert auto(model).value >= 0.5 - 1e-9
    assert auto(fit_counts(np.tile(xor, (200, 1, 1, 1)))).value >= 0.5 - 1e-9


def test_a_table_too_sparse_to_walk_is_held_fixed():
    table = np.random.default_rng(0).poisson(0.01, (1, 300, 300, 2))
    model = fit_counts(table)
    assert pvalue(model, "chi2", Effort()).log < math.log(1e-3)
    found = auto(model)
    assert (found.log, found.route) == (pytest.approx(0, abs=1e-6), "upper-bound")


@pytest.mark.parametrize(
    ("shape", "n", "size"),
    [
        ((1, 3, 3, 2), 4000, 4000),
        ((1, 3, 3, 2), 400, 4000),
        ((1, 3, 3, 4), 200, 1000),
        ((30, 3, 3, 2), 30, 2000),
    ],
)
def test_the_level_with_main_effects_and_linked_markers(shape, n, size):
    tables = null_tables(np.random.default_rng(3), shape, n, size)
    pvalues = np.exp([auto(fit_counts(t), i, relative_error=0.2).log for i, t in enumerate(tables)])
    for level in (0.05, 0.01):
        assert abs(np.mean(pvalues <= level) - level) < 3.5 * math.sqrt(level / size)


def test_a_seed_gives_one_result_on_any_number_of_threads():
    model, statistic = fit_counts(np.full((2, 4, 4, 3), 2)), 70
    alone = auto(model, 5, 1, statistic, relative_error=0.1)
    assert alone.route == "conditional"
    assert alone == auto(model, 5, 64, statistic, relative_error=0.1)
    assert alone != auto(model, 6, 1, statistic, relative_error=0.1)
    assert bootstrap(model, 2000, 5, 1, statistic) == bootstrap(model, 2000, 5, 64, statistic)


@pytest.mark.parametrize("n_strata", [1, 5])
def test_huge_values_of_g_stay_in_order(n_strata):
    table = np.repeat(GENOTYPES, n_strata, axis=0)
    found = [auto(fit_counts(table), statistic=g) for g in (200, 400, 4000)]
    assert found[-1].route == "approximation"
    assert -30 > found[0].log > found[1].log > found[2].log > -math.inf


@given(st.integers(0, 2**32))
def test_counts_of_very_different_sizes_give_a_pvalue(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers([1, 2, 2, 2], [3, 4, 4, 4])
    margins = [rng.normal(0, 5, np.where(np.arange(4) == axis, 1, shape)) for axis in (1, 2, 3)]
    model = fit_counts(rng.poisson(np.exp(np.minimum(3 + sum(margins), 26))))
    found = auto(model, seed, relative_error=0.3)
    assert -math.inf < found.log <= 0
    assert 0 <= found.relative_error < 2
