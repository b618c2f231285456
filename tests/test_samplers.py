"""Each sampler draws from the permutation distribution, and all paths draw alike."""

import math

import numpy as np
import pytest
from scipy import special, stats

import condep
from condep._core import independence, runtime
from condep._core.montecarlo import Effort
from condep._reference import independence as reference
from tables import kernel_table, sample_of, simulated

SAMPLERS = [
    independence.Sampler.tabulated,
    independence.Sampler.chain,
    independence.Sampler.shuffle,
    independence.Sampler.carriers,
]
SMALL = {
    "2x2": [[[3, 1], [2, 5]]],
    "3x3": [[[2, 1, 0], [0, 2, 1], [1, 0, 2]]],
    "2x4": [[[3, 0, 1, 1], [0, 2, 1, 0]]],
    "three variables": [[[[2, 0], [1, 0]], [[0, 1], [1, 1]]]],
    "3x2x3": [[[[1, 0, 0], [0, 1, 0]], [[1, 0, 1], [0, 0, 0]], [[0, 0, 0], [1, 0, 0]]]],
    "four variables": [
        [[[[1, 0], [0, 1]], [[0, 0], [1, 0]]], [[[0, 1], [0, 0]], [[0, 0], [0, 1]]]]
    ],
    "three strata": [[[2, 1], [1, 3]], [[1, 0], [0, 1]], [[4, 1], [0, 2]]],
}


def draw(table, n, sampler, seed=1, workers=1):
    return independence.draws(table, Effort(seed, n, workers), sampler)


def assert_follows(draws, values, probabilities):
    """Test the fit in 200 bins, and count each tail from 1e-2 outwards."""
    order = np.argsort(values)
    values, probabilities = np.asarray(values)[order], np.asarray(probabilities)[order]
    apart = np.flatnonzero(np.diff(values) > 1e-6)
    cuts, below = (values[apart] + values[apart + 1]) / 2, np.cumsum(probabilities)[apart]
    n = len(draws)
    ranks = np.searchsorted(np.sort(draws), cuts)
    chosen = np.unique(np.searchsorted(below[:-1], np.linspace(0, 1, 200)[1:-1]))
    chosen = chosen[(1 - below[chosen]) * n > 10]
    observed = np.diff(ranks[chosen], prepend=0, append=n)
    assert stats.chisquare(observed, n * np.diff(below[chosen], prepend=0, append=1)).pvalue > 1e-4
    for i in np.searchsorted(below[:-1], 1 - 10.0 ** -np.arange(2, 8)):
        assert stats.binomtest(n - int(ranks[i]), n, max(1 - below[i], 0)).pvalue > 1e-5


@pytest.mark.parametrize("sampler", SAMPLERS, ids=lambda s: s.name)
@pytest.mark.parametrize("name", SMALL)
def test_against_every_shuffle(name, sampler):
    values, masses = zip(*reference.exact_distribution(sample_of(SMALL[name], True)), strict=True)
    draws = draw(kernel_table(SMALL[name], True), 300_000, sampler)
    assert np.abs(np.unique(draws)[:, None] - values).min(axis=1).max() < 1e-7
    assert_follows(draws, values, list(map(float, masses)))


def hypergeometric_law(table):
    (a, b), (c, d) = table
    n, row, column = a + b + c + d, a + b, a + c
    reach = int(9 * math.sqrt(row * column / n)) + 30
    centre = row * column // n
    k = np.arange(max(centre - reach, row + column - n, 0), min(centre + reach, row, column) + 1.0)
    ratios = (row - k) * (column - k) / ((k + 1) * (n - row - column + k + 1))
    masses = special.softmax(np.append(0, np.cumsum(np.log(ratios[:-1]))))
    cells = np.array([k, row - k, column - k, n - row - column + k])
    expected = np.outer([row, n - row], np.array([column, n - column], float)).reshape(4, 1) / n
    return 2 * special.xlog1py(cells, (cells - expected) / expected).sum(axis=0), masses


@pytest.mark.parametrize(
    ("table", "sampler"),
    [
        *(([[30, 11], [17, 52]], sampler) for sampler in SAMPLERS),
        *(([[300, 90], [170, 2000]], sampler) for sampler in SAMPLERS),
        *(
            (table, sampler)
            for table in (
                [[3, 9], [400, 90_000]],
                [[21, 22], [20, 23]],
                [[400, 30], [500, 40]],
                [[40, 5000], [7000, 1_000_000]],
                [[1, 500], [900, 1_000_000]],
                [[20_000, 31_000], [17_000, 45_001]],
                [[400_000, 500_001], [300_000, 700_000]],
                [[2, 10**5], [10**4, 10**9]],
                [[3 * 10**9, 10**9 + 7], [2 * 10**9, 5 * 10**9]],
            )
            for sampler in SAMPLERS[:2]
        ),
    ],
    ids=str,
)
def test_against_the_hypergeometric_law(table, sampler):
    n = 100_000 if sampler in SAMPLERS[2:] else 2_000_000
    assert_follows(draw(kernel_table(table), n, sampler), *hypergeometric_law(table))


def table_of(*shape):
    return condep.independence_test(simulated(*shape), given="z", method="chi2")._question.table()


@pytest.mark.parametrize(
    "shape",
    [
        (2, 5, 1, 300),
        (7, 2, 2, 200),
        (5, 4, 1, 150),
        (12, 2, 1, 90),
        (2, 40, 1, 300),
        (3, 9, 1, 700),
        (20, 2, 1, 400),
        (2, 14, 1, 350),
        (3, 3, 1, 190),
    ],
)
def test_the_samplers_agree_on_large_tables(shape):
    table = table_of(*shape)
    by_chain, *others = (draw(table, 12_000, s, seed=s.value).round(5) for s in SAMPLERS[1:])
    assert all(stats.ks_2samp(by_chain, other).pvalue > 1e-3 for other in others)


@pytest.mark.parametrize("n_rows", [32_767, 32_768])
@pytest.mark.parametrize("n_variables", [2, 3])
def test_the_shuffle_on_each_side_of_16_bits(n_variables, n_rows):
    table = table_of(n_variables, 3, 1, n_rows)
    draws = draw(table, 1500, independence.Sampler.shuffle)
    assert stats.kstest(draws, "chi2", (table.df,)).pvalue > 1e-3


@pytest.mark.parametrize("shape", [(2, 2, 1, 1_100_000), (2, 25, 1, 600_000)])
def test_the_shuffle_of_a_stratum_too_long_for_vector_lanes(shape):
    table = table_of(*shape)
    assert (
        stats.kstest(draw(table, 48, independence.Sampler.shuffle), "chi2", (table.df,)).pvalue
        > 1e-3
    )


def test_neighbouring_draws_are_uncorrelated():
    for sampler in SAMPLERS:
        draws = draw(table_of(2, 3, 2, 60), 200_000, sampler)
        for lag in (1, 8, 16, 64, 256):
            assert abs(np.corrcoef(draws[lag:], draws[:-lag])[0, 1]) < 0.01


@pytest.mark.parametrize(
    "shape",
    [
        (2, 2, 2, 500),
        (2, 4, 4, 50_000),
        (2, 3, 100, 900),
        (7, 2, 2, 500),
        (7, 3, 2, 300),
        (30, 2, 1, 200),
        (2, 100, 1, 3000),
    ],
)
def test_one_seed_gives_the_same_draws_on_any_path_and_threads(shape, isa):
    table = table_of(*shape)
    drawn = [draw(table, 3001, independence.Sampler.fastest, workers=w) for w in (1, 2, 64)]
    runtime.select_isa("portable")
    for draws in drawn:
        np.testing.assert_array_equal(draws, draw(table, 3001, independence.Sampler.fastest))
