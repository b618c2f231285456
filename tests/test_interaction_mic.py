import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from condep import interaction_mic
from condep._core import runtime
from condep._reference import mic as reference
from continuous_data import count_rejections, tied_columns


def binned(values, cuts):
    return np.searchsorted(cuts, values).tolist()


@example(np.array([[1, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 1], *[[0, 1, 0, 1, 0, 2] * 2] * 2]), 0.6, 2)
@given(tied_columns(3, fewest=12), st.sampled_from([0.6, 0.8]), st.sampled_from([15, 2]))
def test_agrees_with_the_reference(columns, alpha, c):
    x1, x2, strata = columns[0].tolist(), columns[1].tolist(), (columns[2] % 3).tolist()
    assume(all(len(set(column)) > 1 for column in (x1, x2, strata)))
    result = interaction_mic(x1, x2, strata, alpha=alpha, c=c, n_resamples=0)
    for given_, distance, grid in (
        ([0] * len(x1), result.distance, result.grid),
        (strata, result.conditional_distance, result.conditional_grid),
    ):
        expected = reference.least_distance(x1, x2, given_, alpha, c)
        assert distance == pytest.approx(expected, abs=1e-10)
        attained = reference.binned_distance(binned(x1, grid.x), binned(x2, grid.y), given_)
        assert attained == pytest.approx(distance, abs=1e-10)
    assert result.statistic == result.conditional_distance - result.distance
    assert (result.adjusted, result.pvalue) == (None, None)


@pytest.mark.parametrize("seed", range(3))
def test_synergy_is_negative_and_redundancy_positive(seed):
    a, b, c = np.random.default_rng(seed).normal(size=(3, 500))
    options = {"n_resamples": 39, "rng": seed}
    xor = interaction_mic(a, b, a * b, **options)
    total = interaction_mic(a, b, a + b, **options)
    copies = interaction_mic(c + 0.3 * a, c + 0.3 * b, c, **options)
    assert max(xor.statistic, xor.adjusted) < -0.7
    assert max(total.statistic, total.adjusted) < -0.25
    assert min(copies.statistic, copies.adjusted) > 0.25
    assert xor.pvalue == total.pvalue == copies.pvalue == 0.05


def test_independent_triples_centre_on_zero_and_keep_the_level():
    results = []
    for seed in range(500):
        rng = np.random.default_rng(seed)
        results.append(interaction_mic(*rng.normal(size=(3, 80)), n_resamples=39, rng=rng))
    assert np.mean([result.statistic for result in results]) < -0.05
    assert abs(np.mean([result.adjusted for result in results])) < 0.005
    assert 12 <= sum(result.pvalue <= 0.05 for result in results) <= 38


def test_the_level_holds_for_a_dependent_pair_with_ties():
    def pvalue(rng):
        x1 = rng.poisson(4, size=60)
        x2, y = x1 + rng.poisson(2, size=60), rng.choice(["a", "b", "c"], size=60)
        return interaction_mic(x1, x2, y, n_resamples=39, rng=rng).pvalue

    assert 12 <= count_rejections(pvalue, 500) <= 38


def test_numbers_are_binned_and_categories_are_kept():
    x1, x2, y = np.random.default_rng(0).normal(size=(3, 120))
    cut = interaction_mic(x1, x2, y, bins=3, rng=0)
    labelled = interaction_mic(x1, x2, pd.qcut(y, 3), rng=0)
    assert (cut.statistic, cut.pvalue) == (labelled.statistic, labelled.pvalue)
    assert "Binned: y (3 bins)." in cut.notes
    groups = np.arange(120) % 6
    assert interaction_mic(x1, x2, groups, n_resamples=0).n_strata == 4
    assert interaction_mic(x1, x2, pd.Categorical(groups), n_resamples=0).n_strata == 6
    assert interaction_mic(x1, x2, groups.astype(str), n_resamples=0).n_strata == 6


def test_missing_labels_are_dropped_or_kept():
    x1, x2 = np.random.default_rng(0).normal(size=(2, 60))
    y = ["a", "b", None] * 20
    dropped, kept = (interaction_mic(x1, x2, y, missing=how) for how in ("drop", "category"))
    assert (dropped.n, dropped.n_strata, kept.n, kept.n_strata) == (40, 2, 60, 3)


def test_threads_and_instruction_sets_change_nothing(isa):
    columns = np.random.default_rng(0).normal(size=(3, 800)).round(2)
    result = interaction_mic(*columns, n_resamples=5, rng=0, workers=64)
    runtime.select_isa("portable")
    assert result.to_dict() == interaction_mic(*columns, n_resamples=5, rng=0, workers=1).to_dict()


def test_the_report_states_the_null_hypothesis():
    result = interaction_mic(*np.random.default_rng(0).normal(size=(3, 50)))
    assert "no test of interaction alone" in " ".join(str(result).split())
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    assert json.loads(json.dumps(result.to_dict()))["adjusted"] == result.adjusted


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (([1] * 9, range(9), range(9)), "'x1' has one value"),
        ((range(9), range(9), ["a"] * 9), "'y' has one value"),
        ((range(5), range(5), range(5)), "5 rows are too few"),
        ((range(4000), range(4000), [str(i // 2) for i in range(4000)]), "the limit is 1,000"),
    ],
)
def test_data_that_cannot_be_searched_are_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        interaction_mic(*columns)
