"""The regression test holds its level, and finds what it should, on simulated data.

Each level is that of all pairs of 40 columns, whose 780 tests give a standard error of 0.16 α.
"""

import numpy as np
import pytest
from scipy.special import expit

from condep._tests.regression import Caution, Design
from condep._tests.regression.study import Regression
from regression_data import (
    all_pairs,
    confounded_flags,
    flag,
    measured,
    nominal,
    one_test,
    ordinal,
    prepare,
    rejected,
    whole,
)

N = 1000
KINDS = {
    "flag": lambda values: flag(values > 1),
    "ordinal": lambda values: ordinal(np.digitize(values, [-1, 1])),
    "measured": measured,
}


def smooth(shape):
    def simulate(rng):
        z = rng.normal(size=(3, N))
        return [*map(measured, z)], shape(*z)

    return simulate


def strata(size):
    return lambda rng: ([nominal(np.arange(N) // size)], rng.normal(size=N // size).repeat(size))


def crossed(rng):
    site, sex = rng.integers([[25], [2]], size=(2, N))
    return [nominal(site), flag(sex)], rng.normal(size=(25, 2))[site, sex]


def slopes(rng):
    site, age = rng.integers(25, size=N), rng.normal(size=N)
    return [nominal(site), measured(age)], rng.normal(size=25)[site] * age


def clinics(rng):
    clinic = rng.integers(40, size=N)
    return [whole(clinic)], rng.normal(size=40)[clinic]


CONFOUNDING = {
    "curves": smooth(lambda a, b, c: np.sin(2 * a) + np.abs(b) - c),
    "a product": smooth(lambda a, b, c: a * b + c),
    "an index": smooth(lambda a, b, c: 2 * np.tanh(a + b - c)),
    "a threshold": smooth(lambda a, b, c: 4 * (a > 0.4) + b),
    "matched pairs": strata(2),
    "strata of 5": strata(5),
    "crossed categories": crossed,
    "a slope for each site": slopes,
    "codes": clinics,
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("confounding", CONFOUNDING)
def test_level(confounding, kind):
    rng = np.random.default_rng(0)
    given, signal = CONFOUNDING[confounding](rng)
    tested = [*map(KINDS[kind], signal + rng.logistic(size=(40, N)))]
    assert 0.4 < rejected(tested, given) < 1.6
    assert rejected(tested[:10], []) > 10


def test_level_where_a_curve_differs_by_sex_among_many_confounders():
    rng = np.random.default_rng(0)
    z, sex = rng.uniform(-2, 2, size=(7, 2000)), rng.integers(2, size=2000)
    values = 2 * sex * np.cos(2 * z[0]) + rng.normal(size=(30, 2000))
    assert 0.3 < rejected([*map(measured, values)], [*map(measured, z), flag(sex)]) < 1.7


def test_level_where_a_product_is_too_weak_for_most_single_columns():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(10, 200))
    flags = rng.random((80, 200)) < expit(0.55 * (z[0] * z[1] + z[2] * z[3]) - 0.8)
    assert 0.4 < rejected([*map(flag, flags)], [*map(measured, z)]) < 1.15


@pytest.mark.parametrize("rule", ["over 65 or obese", "men over 65"])
def test_level_where_thresholds_interact(rule):
    rng = np.random.default_rng(0)
    age, bmi, sex = (
        rng.integers(20, 81, 4000),
        rng.lognormal(3.3, 0.2, 4000),
        rng.integers(2, size=4000),
    )
    signal = (age >= 65) | (bmi >= 30) if rule == "over 65 or obese" else (age >= 65) * sex
    values = 4 * signal + rng.normal(size=(12, 4000))
    given = [measured(age), measured(bmi), flag(sex), *map(measured, rng.normal(size=(5, 4000)))]
    assert rejected([*map(measured, values)], given) < 2.5


@pytest.mark.parametrize(("n", "n_given"), [(20, 10), (50, 35)])
def test_level_of_measurements_where_the_confounders_use_up_most_rows(n, n_given):
    rng = np.random.default_rng(0)
    z = rng.normal(size=(n_given, n))
    values = z.sum(axis=0) / n_given**0.5 + rng.normal(size=(40, n))
    assert 0.4 < rejected([*map(measured, values)], [*map(measured, z)]) < 1.6


def test_level_of_rare_flags_in_the_tail():
    flags, z = confounded_flags(np.random.default_rng(0), N, 400, intercept=-4.1)
    # About 27 cases in each, and 80 expected rejections.
    assert 0.3 < rejected([*map(flag, flags)], [*map(measured, z)], alpha=1e-3) < 1.4


def test_level_where_the_spread_varies_and_values_are_missing():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(2, N))
    values = z[1] + np.exp(z[0] / 2) * rng.normal(size=(40, N))
    values[rng.random(values.shape) < expit(z[0] - 2)] = np.nan
    assert 0.4 < rejected([*map(measured, values)], [*map(measured, z)]) < 1.6


@pytest.mark.parametrize("kind", KINDS)
def test_level_with_repeated_rows_and_weights(kind):
    rng = np.random.default_rng(0)
    patient, z = np.arange(N) // 10, rng.normal(size=N)
    values = z + 2 * rng.normal(size=(40, 100))[:, patient] + rng.logistic(size=(40, N))
    tested, design = (
        [*map(KINDS[kind], values)],
        Design(rng.gamma(3, size=N), patient, patient // 20),
    )
    assert 0.4 < rejected(tested, [measured(z)], design=design) < 1.6
    assert rejected(tested, [measured(z)]) > 3


@pytest.mark.parametrize(
    ("link", "component"),
    [
        (lambda x, noise: 0.3 * x + noise, "trend"),
        (lambda x, noise: 0.5 * np.abs(x) + noise, "curve"),
        (lambda x, noise: np.exp(0.3 * x) * noise, "curve"),
    ],
)
def test_finds_links_of_several_shapes(link, component):
    z, x, noise = np.random.default_rng(0).normal(size=(3, N))
    tests = one_test([measured(x + z), measured(link(x, noise) + z**2)], [measured(z)])
    assert tests.log_pvalue[0] < np.log(1e-6)
    assert min(tests.components_of(0), key=lambda part: part[3])[0] == component


def test_finds_whole_numbers_that_act_as_codes():
    rng = np.random.default_rng(0)
    code = rng.integers(32, size=N)
    tests = one_test([whole(code), flag(rng.logistic(size=N) < np.array([1, -1, -1, 1])[code % 4])])
    assert tests.components["trend"].log_pvalue[0] > np.log(0.01)
    assert tests.log_pvalue[0] < np.log(1e-6)


def test_finds_a_triple_whose_pairs_are_independent():
    rng = np.random.default_rng(0)
    a, b, noise = rng.random((3, N)) < [[0.5], [0.5], [0.35]]
    regression, given = prepare([*map(flag, (a, b, a ^ b ^ noise))], [measured(rng.normal(size=N))])
    assert regression.test(all_pairs(3), given).log_pvalue.min() > np.log(0.01)
    assert regression.test([[0, 1, 2]], given).log_pvalue[0] < -20
    assert regression.beyond_pairs([[0, 1, 2]], given).log_pvalue[0] < -20


def test_an_effect_too_rough_to_fit_gets_a_caution():
    z, a, b = np.random.default_rng(0).uniform(size=(3, N))
    rough = np.sin(200 * z)
    tests = one_test([measured(rough + a), measured(rough + b)], [measured(z)])
    assert tests.cautions[0] & Caution.POOR_FIT


def test_finds_three_measurements_that_depend_beyond_their_pairs():
    z, x, y, noise = np.random.default_rng(0).normal(size=(4, 300))
    regression, given = prepare([*map(measured, (x, y, x * y + noise))], [measured(z)])
    assert regression.beyond_pairs([[0, 1, 2]], given).log_pvalue[0] < np.log(1e-6)


def test_the_tail_of_an_ordered_column_against_a_measurement():
    rng = np.random.default_rng(0)
    items = [ordinal(values) for values in rng.integers(4, size=(100, 300))]
    measurements = [measured(values) for values in rng.normal(size=(200, 300))]
    pairs = np.indices((100, 200)).reshape(2, -1).T + np.array([0, 100])
    logs = Regression([*items, *measurements], 300).test(pairs).log_pvalue
    assert np.count_nonzero(logs < np.log(0.001)) <= 34  # Of 20 expected, 3 standard errors more.
