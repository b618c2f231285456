"""Theorem 1's properties, and what a result says about where the dependence lies."""

import math
from collections import Counter
from decimal import Decimal

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import condep
from condep._reference import independence as reference
from shared_data import load
from tables import T, on_sample, on_table, samples, simulated

matplotlib.use("agg")


def margins(d):
    return st.lists(st.lists(st.integers(1, 4), min_size=2, max_size=3), min_size=d, max_size=d)


@given(st.integers(2, 4).flatmap(margins))
def test_the_cmi_is_zero_exactly_under_independence(counts):
    table = np.array([math.prod(np.ix_(*counts)), math.prod(np.ix_(*(c[::-1] for c in counts)))])
    assert on_table(table, stratified=True, method="chi2").cmi == 0
    table.flat[0] += 1
    assert on_table(table, stratified=True, method="chi2").cmi > 0


@given(samples(max_variables=5))
def test_the_chain_rule(sample):
    result = on_sample(sample)
    chain = result.chain()
    assert chain["cumulative_cmi"].iloc[-1] == pytest.approx(result.cmi, abs=1e-12)
    for j, term in enumerate(chain["statistic"], 1):
        pair = [((x[:j], x[j]), y) for x, y in sample]
        assert term == pytest.approx(reference.statistic(pair), abs=1e-9)


@given(samples(min_variables=3, max_variables=5))
def test_one_more_variable_never_lowers_the_cmi(sample):
    assert on_sample(sample).cmi >= on_sample([(x[1:], y) for x, y in sample]).cmi - 1e-12


@given(samples(), st.integers(0, 1000))
def test_no_product_of_other_margins_is_closer(sample, seed):
    d = len(sample[0][0])
    others = np.random.default_rng(seed).dirichlet(np.ones(4), (d, 3))
    sizes = Counter(y for _, y in sample)
    divergence = sum(
        count * math.log(count / sizes[y] / others[range(d), y, x].prod())
        for (x, y), count in Counter(sample).items()
    )
    assert on_sample(sample).cmi <= divergence / len(sample)


def naive_bayes(sample):
    """Return the model's P(x, y) for each observed x and every y."""
    sizes = Counter(y for _, y in sample)
    counts = Counter((j, value, y) for x, y in sample for j, value in enumerate(x))
    return {
        (x, y): n / len(sample) * math.prod(counts[j, v, y] / n for j, v in enumerate(x))
        for x, _ in sample
        for y, n in sizes.items()
    }


@given(samples())
def test_the_decomposition(sample):
    model, n = naive_bayes(sample), len(sample)
    joint, profiles = Counter(sample), Counter(x for x, _ in sample)
    total = {x: sum(p for (other, _), p in model.items() if other == x) for x in profiles}
    posterior = sum(
        c / n * math.log(c / profiles[x] * total[x] / model[x, y]) for (x, y), c in joint.items()
    )
    marginal = sum(c / n * math.log(c / n / total[x]) for x, c in profiles.items())
    assert on_sample(sample).decomposition() == pytest.approx((posterior, marginal), abs=1e-10)


@given(samples())
def test_the_bounds(sample):
    result = on_sample(sample)
    cells = result.cells()
    distance = (cells["observed"] - cells["expected"]).abs().sum() / result.n
    high = math.log1p((cells["residual"] ** 2).sum() / result.n)
    assert result.bounds() == pytest.approx((distance**2 / 2, high), abs=1e-10)
    assert distance**2 / 2 - 1e-12 <= result.cmi <= high + 1e-12


@given(samples())
def test_cells_and_strata_add_up(sample):
    result, model, joint = on_sample(sample), naive_bayes(sample), Counter(sample)
    cells, strata = result.cells(), result.strata()
    for _, cell in cells.iterrows():
        key = (tuple(cell[result.columns]), cell["z"])
        assert cell["observed"] == joint[key]
        assert key not in model or cell["expected"] == pytest.approx(model[key] * result.n)
    totals = cells[["observed", "expected", "contribution"]].sum().tolist()
    assert totals == pytest.approx([result.n, result.n, result.statistic], abs=1e-9)
    totals = strata[["n", "df", "statistic"]].sum().tolist()
    assert totals == pytest.approx([result.n, result.df, result.statistic], abs=1e-9)


@given(samples(min_variables=3))
def test_pairs_and_members(sample):
    result = on_sample(sample)
    for pair in result.pairs().itertuples():
        assert pair.pvalue == pytest.approx(on_sample(sample, [pair.x1, pair.x2]).pvalue)
    for j, statistic in enumerate(result.members()["statistic"]):
        split = [((x[j], x[:j] + x[j + 1 :]), y) for x, y in sample]
        assert statistic == pytest.approx(reference.statistic(split), abs=1e-9)


def test_a_huge_table_lists_its_occupied_cells():
    result = condep.independence_test(simulated(70, 2, 2, 300), given="z", method="chi2")
    assert result.cells()["observed"].tolist() == [1] * 300
    assert result.strata()["df"].sum() == result.df
    assert result.bounds().low <= result.cmi <= result.bounds().high
    assert result.confidence_interval().conservative


def test_a_column_named_like_a_measure_keeps_its_values():
    cells = condep.independence_test({"observed": T["x"], "y": T["y"]}).cells()
    assert cells["observed_"].tolist() == [0, 0, 1, 1]
    assert cells["observed"].tolist() == [3, 1, 1, 3]


def test_the_odds_ratio_of_one_table_is_woolfs():
    table = [[30, 12], [17, 41]]
    row = on_table(table).pairs().iloc[0]
    ratio, reach = (
        30 * 41 / (12 * 17),
        stats.norm.isf(0.025) * math.sqrt((1 / np.array(table)).sum()),
    )
    found = row[["odds_ratio", "odds_ratio_low", "odds_ratio_high"]].tolist()
    assert found == pytest.approx([ratio, ratio / math.exp(reach), ratio * math.exp(reach)])


def test_the_odds_ratios_pvalue_holds_in_the_far_tail():
    row = on_table([[99_000, 490], [990, 20]]).pairs().iloc[0]
    assert row["odds_ratio_pvalue"] == pytest.approx(stats.hypergeom.sf(19, 100_500, 510, 1010))
    result = on_table([[5000, 0], [0, 5000]])
    truth = math.log(2) - math.log(math.comb(10_000, 5000))
    assert result.to_dict()["odds_ratio_log_pvalue"] == pytest.approx(truth)
    assert f"Mantel-Haenszel p = {Decimal(2) / math.comb(10_000, 5000):.2e}" in str(result)


def test_on_a_dense_table_it_is_that_of_cochran_mantel_and_haenszel():
    table = [[3000, 2000], [2900, 2100]]
    pearson = stats.chi2_contingency(table, correction=False).statistic
    found = on_table(table).to_dict()["odds_ratio_pvalue"]
    assert found == pytest.approx(stats.chi2.sf(pearson * 9999 / 10_000, 1))


def test_the_odds_ratio_of_matched_pairs_is_mcnemars():
    table = [np.eye(2, dtype=int)] * 7 + [1 - np.eye(2, dtype=int)] * 2
    row = on_table(table, stratified=True).pairs().iloc[0]
    assert row["odds_ratio"] == pytest.approx(3.5)
    assert row["odds_ratio_pvalue"] == pytest.approx(stats.binomtest(7, 9).pvalue)


@pytest.mark.parametrize("link", [0, 0.05, 0.3, 0.7])
@pytest.mark.parametrize(("d", "k"), [(2, 2), (3, 3), (7, 2)])
def test_intervals_cover(d, k, link):
    step = link * np.eye(k)[0] + (1 - link) / k
    truth = (d - 1) * max(math.log(k) - stats.entropy(step), 0) if link else 0
    covered = 0
    for seed in range(100):
        result = condep.independence_test(
            simulated(d, k, 2, 600, link, seed), given="z", method="chi2"
        )
        low, high = result.confidence_interval()
        assert 0 <= low <= high
        covered += low <= truth <= high
    assert covered >= 90


def test_intervals_cover_where_all_but_a_few_rows_agree():
    population = (0.986 * np.eye(6) + 0.014 / 6) / 6
    truth = 2 * math.log(6) - stats.entropy(population.ravel())
    tables = np.random.default_rng(0).multinomial(500, population.ravel(), 1500).reshape(-1, 6, 6)
    covered = 0
    for table in tables:
        data = condep.Dataset.from_table(table)
        low, high = condep.independence_test(data, method="chi2").confidence_interval()
        covered += low <= truth <= high
    assert covered >= 0.93 * len(tables)


@pytest.mark.parametrize(("k", "n", "astray"), [(2, 14, 0.05), (3, 30, 0.03), (8, 500, 0.004)])
def test_sparse_intervals_cover_where_all_rows_may_agree(k, n, astray):
    population = np.where(np.eye(k), 1 - astray, astray / (k - 1)).ravel() / k
    truth = 2 * math.log(k) - stats.entropy(population)
    covered = 0
    for table in np.random.default_rng(0).multinomial(n, population, 300):
        data = condep.Dataset.from_table(table.reshape(k, k))
        interval = condep.independence_test(data, method="chi2", rng=0).confidence_interval()
        assert interval.conservative
        covered += interval.low <= truth <= interval.high
    assert covered >= 0.95 * 300


def test_a_dense_interval_is_near_the_normal_one():
    result = condep.independence_test(simulated(3, 2, 2, 5000, 0.3), given="z")
    cells, interval = result.cells(), result.confidence_interval()
    logs = np.log(cells["observed"] / cells["expected"])
    deviation = math.sqrt(np.average((logs - result.cmi) ** 2, weights=cells["observed"]) / 5000)
    assert 1 <= (interval.high - interval.low) / (2 * 1.96 * deviation) <= 1.5
    assert not interval.conservative
    assert result.confidence_interval(0.99).high > interval.high


def test_the_plot_shows_the_cells_and_keeps_labels_as_text():
    data = {"$x$": [r"$\frac$" if x else "<b>" for x in T["x"]], "y": T["y"]}
    figure = condep.independence_test(data).plot()
    figure.canvas.draw()
    widths = [bar.get_width() for bar in figure.axes[0].patches]
    assert sorted(widths) == pytest.approx([12.5, 12.5, 25, 25, 25, 25, 37.5, 37.5])
    assert {r"\$\frac\$", "<b>", r"\$x\$"} <= {text.get_text() for text in figure.axes[0].texts}


def test_the_plot_of_a_wide_table_stays_small():
    figure = condep.independence_test(load("house_votes_84.csv"), given="party").plot()
    assert len(figure.axes[0].texts) == 16 * 16 + 16 + 2 * 16  # The key, its names, the bars.


@pytest.mark.parametrize(
    "table",
    [
        [[2e14, 2e14 + 3e7], [2e14, 2e14]],
        [[9e14, 1e7], [1e7, 3]],
        [[1e12, 5, 2], [1e12, 0, 9], [3, 1, 0]],
        [[[4e11, 0], [4e11, 2]], [[3, 0], [0, 1]]],
    ],
)
def test_explanations_keep_their_digits_at_huge_counts(table):
    result = on_table(table, method="chi2")
    assert result.cells()["contribution"].sum() == pytest.approx(result.statistic, rel=1e-7)
    assert result.strata()["statistic"].sum() == pytest.approx(result.statistic, rel=1e-7)
    assert 0 < result.bounds().low <= result.cmi * (1 + 1e-6) <= result.bounds().high


def test_the_decomposition_is_the_same_in_any_chunks(monkeypatch):
    result = condep.independence_test(simulated(3, 4, 30, 300, 0.3), given="z", method="chi2")
    whole = result.decomposition()
    monkeypatch.setattr("condep._tests.independence.identities._CHUNK_ENTRIES", 450)
    assert result.decomposition() == pytest.approx(whole)


def test_endless_explanations_are_refused():
    wide = condep.independence_test(np.eye(2, dtype=int).repeat(750, axis=1), method="chi2")
    with pytest.raises(ValueError, match=r"1,124,250 pairs.*independence_scan"):
        wide.pairs()
    long = condep.independence_test(simulated(24, 2, 30_000, 10**5), given="z", method="chi2")
    with pytest.raises(ValueError, match="fewer strata"):
        long.decomposition()


def test_a_plot_spells_out_joint_labels():
    data = T | {"w": ["a", None] * 4}
    figure = condep.independence_test(data, [["x", "w"], "y"], missing="category").plot()
    assert {"0, a", "1, missing"} <= {text.get_text() for text in figure.axes[0].texts}
    matplotlib.pyplot.close(figure)


def test_a_notebook_shows_a_figure_once(monkeypatch):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    monkeypatch.setattr(pyplot, "get_backend", lambda: "inline")
    figure = condep.independence_test(T).plot()
    assert pyplot.fignum_exists(figure.number)
    assert figure._repr_html_() is None  # So the notebook goes on to the image.
    assert not pyplot.fignum_exists(figure.number)
