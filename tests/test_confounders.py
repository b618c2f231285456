"""The choice of a test, its parts and its effects, for single tests on any kinds of column."""

import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import condep
from condep import Design, independence_test
from mixed_data import DESIGN, STUDY
from shared_data import shared_path


@pytest.mark.parametrize(
    ("columns", "options", "test"),
    [
        ("a b", {}, "g"),
        ("a grade", {}, "g"),
        ("a grade", {"ordinal": "grade"}, "g+pooled"),
        ("a b", {"given": "sex"}, "g+pooled"),
        ("a b", {"given": ["sex", "age"]}, "g+pooled"),
        ("a b", {"given": "sex", "method": "permutation"}, "g"),
        ("a b", {"given": "sex", "test": "g"}, "g"),
        ("a b", {"given": "sex", "test": "pooled"}, "pooled"),
        ("a b", {"given": "sex", "test": "regression"}, "regression"),
        ("a b", {"given": ["sex", "bmi"]}, "regression"),
        ("a b", {"given": "income"}, "regression"),
        ("a b", {"design": Design(clusters="psu")}, "regression"),
        ("a bmi", {}, "regression"),
        ("a bmi", {"bins": 2}, "g"),
        ("a age", {}, "g+regression"),
        ("a age", {"given": "sex"}, "g+pooled+regression"),
        ("a age", {"categorical": "age"}, "g"),
        ("a pressure", {}, "regression"),
    ],
)
def test_the_choice_of_a_test(columns, options, test):
    result = independence_test(STUDY, columns.split(), rng=0, **options)
    assert result.test == test == "+".join(result.components["test"])
    assert list(result.components) == ["test", "statistic", "df", "pvalue", "method"]
    first = result.components.iloc[0]
    assert (result.statistic, result.df, result.method) == tuple(
        first[["statistic", "df", "method"]]
    )
    assert ("Taken as measurements" in str(result)) == (
        "regression" in test and not {"a", "b", "sex"} >= {*result.columns, *result.given}
    )
    copy = pickle.loads(pickle.dumps(result))
    assert json.loads(json.dumps(copy.to_dict(), allow_nan=False)) == result.to_dict()


def test_the_default_combines_the_two_tests_of_a_table():
    g, pooled, both = (
        independence_test(STUDY, ["a", "c"], given="age", test=test, rng=0)
        for test in ("g", "pooled", "auto")
    )
    assert both.components["pvalue"].tolist() == [g.pvalue, pooled.pvalue]
    least = min(g.pvalue, pooled.pvalue)
    assert least < both.pvalue <= 1 - (1 - least) ** 2 + 1e-12
    for name in ("statistic", "df", "cmi", "cmi_excess", "method", "pvalue_error", "n_resamples"):
        assert getattr(both, name) == getattr(g, name)
    assert both.critical_value() == g.critical_value()
    assert pooled.cmi == g.cmi
    assert pooled.cells().equals(g.cells())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"test": "pooled", "method": "chi2"}, "cannot go with test 'pooled'"),
        ({"test": "regression", "method": "exact"}, "cannot go with test 'regression'"),
        ({"test": "logistic"}, "test must be one of"),
        ({"test": "pooled", "design": DESIGN}, "Only the regression test"),
        ({"test": "g", "given": "bmi"}, "Only the regression test"),
        ({"method": "chi2", "given": "bmi"}, "Only the regression test"),
        ({"given": "bmi", "missing": "category"}, "no category can hold"),
    ],
)
def test_refusals_never_advise_bins_for_a_confounder(options, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        independence_test(STUDY, ["a", "b"], **options)
    assert "bin" not in str(refusal.value)


def test_a_measured_confounder_is_allowed_for_where_bins_fail():
    random, binned, modelled = np.random.default_rng(1), [], []
    for z in random.normal(size=(5, 40_000)):
        x, y = random.logistic(size=(2, len(z))) < 2 * z
        data = {"x": x, "y": y, "z": z}
        binned.append(independence_test(data, given="z", bins={"z": 4}, rng=0).pvalue)
        modelled.append(independence_test(data, given="z"))
    assert np.median(binned) < 1e-6
    assert min(result.pvalue for result in modelled) > 0.01 / 5
    # The mean's standard error is 0.013.
    assert np.mean([result.effect.estimate for result in modelled]) == pytest.approx(1, abs=0.04)


def test_repeated_rows_count_once_in_clusters():
    once = STUDY[["a", "b"]].dropna().reset_index(names="patient")
    repeated = independence_test(pd.concat([once] * 6), design=Design(clusters="patient"))
    single = independence_test(once, ["a", "b"])
    assert repeated.effect.estimate == pytest.approx(single.effect.estimate, rel=0.01)
    assert repeated.effect.low == pytest.approx(single.effect.low, rel=0.03)


def test_whole_numbers_are_tested_as_codes_and_as_a_measurement():
    random = np.random.default_rng(2)
    x = random.integers(40, size=1500)
    as_codes = random.random(1500) < 0.35 + 0.3 * (random.permutation(40) % 2)[x]
    as_number = random.random(1500) < 0.38 + 0.006 * x
    assert independence_test({"x": x, "y": as_codes}, rng=0).pvalue < 1e-8
    both = independence_test({"x": x, "y": as_number}, rng=0)
    assert both.pvalue < 1e-5 < both.components["pvalue"][0]


def test_most_rows_in_idle_strata_point_to_regression():
    result = independence_test(STUDY, ["a", "b"], given=["age", "grade", "site", "sex"], rng=0)
    assert "'regression'" in " ".join(result.notes)


@pytest.mark.parametrize(
    "member",
    ["cells", "strata", "critical_value", "confidence_interval", "decomposition", "bounds"],
)
def test_members_that_need_a_table_say_so(member):
    result = independence_test(STUDY, ["a", "b"], given="bmi")
    assert (result.cmi, result.cmi_excess, result.n_strata, result.seed) == (None,) * 4
    with pytest.raises(ValueError, match="table"):
        getattr(result, member)()


@pytest.mark.parametrize("options", [{}, {"test": "regression"}, {"design": Design("weight")}])
def test_effects_follow_the_levels(options):
    data = STUDY.assign(b=STUDY["b"].map({0: "control", 1: "case"}))
    effect = independence_test(data, ["a", "b"], **options).effect
    assert (effect.name, effect.levels) == ("odds ratio", {"a": (0, 1), "b": ("control", "case")})
    assert 1 < effect.low < effect.estimate < effect.high
    turned = independence_test(data, ["a", "b"], levels={"b": ["case", "control"]}, **options)
    assert turned.effect.estimate == pytest.approx(1 / effect.estimate, rel=1e-3)
    three = independence_test(data, ["a", "b", "c"], **options).effect
    assert (three.name, three.levels["b"]) == ("observed over expected", ("control", "case"))
    assert independence_test(data, ["a", "site"], **options).effect is None


@pytest.mark.parametrize("test", ["auto", "regression"])
def test_effects_without_confounders_are_the_plain_ones(test):
    data = STUDY.dropna()
    effect = independence_test(data, ["a", "b", "c"], test=test).effect
    flags = data[["a", "b", "c"]]
    assert effect.estimate == pytest.approx(flags.prod(axis=1).mean() / flags.mean().prod(), 0.01)
    for other in ("bmi", "a"):
        effect = independence_test(data, ["grade", other], ordinal="grade", test=test).effect
        assert effect.name == "partial rank correlation"
        assert effect.estimate == pytest.approx(
            stats.spearmanr(data["grade"], data[other])[0], 1e-3
        )


def test_the_excess_is_centred_on_zero_where_the_cmi_is_all_bias():
    result = independence_test(STUDY, ["site", "grade"], given="age", method="permutation", rng=0)
    by_chance = result.null_distribution.mean() / (2 * result.n)
    assert result.cmi - result.cmi_excess == pytest.approx(by_chance, rel=0.01)


@pytest.mark.parametrize("options", [{}, {"given": "z"}, {"columns": ["x", "y", "wide"]}])
def test_beyond_its_pairs_tells_a_parity_from_a_chain(options):
    random = np.random.default_rng(3)
    x, y, extra = random.random((3, 2000)) < 0.5
    slips = random.random((2, 2000)) < 0.25

    def beyond(y, last):
        data = {"x": x, "y": y, "last": last, "wide": last * (1 + extra), "z": random.random(2000)}
        result = independence_test(data, **{"columns": ["x", "y", "last"]} | options, rng=0)
        assert result.pvalue < 1e-20
        assert "beyond pairs" in str(result)
        return result.beyond_pairs_pvalue

    assert beyond(y, x ^ y ^ slips[0]) < 1e-20
    assert beyond(x ^ slips[0], x ^ slips[0] ^ slips[1]) > 0.01


@pytest.mark.parametrize(
    "options",
    [{"given": "sex"}, {"given": "sex", "test": "pooled"}, {"given": "bmi", "design": DESIGN}],
)
def test_follow_ups_use_the_same_test_and_rows(options):
    result = independence_test(STUDY, ["a", "b", "c"], rng=0, **options)
    data = STUDY.assign(**{x: STUDY[x].where(STUDY["b"].notna()) for x in "ac"})
    for row in result.pairs().itertuples():
        single = independence_test(data, [row.x1, row.x2], rng=0, **options)
        assert (row.n, row.test) == (result.n, result.test)
        assert row.pvalue == pytest.approx(single.pvalue, rel=1e-4)
        assert row.odds_ratio == row.effect == pytest.approx(single.effect.estimate, rel=1e-4)
    last = independence_test(data, ["c", ["a", "b"]], rng=0, **options)
    for table in (result.members(), result.chain()):
        assert table["pvalue"].iloc[-1] == pytest.approx(last.pvalue, rel=1e-3)


def test_members_among_measurements():
    random = np.random.default_rng(4)
    x, noise, idle = random.normal(size=(3, 500))
    members = independence_test({"x": x, "y": x + noise, "idle": idle}).members()
    assert (members["pvalue"] < 1e-20).tolist() == [True, True, False]
    assert members["pvalue"][2] > 0.01


def test_a_result_is_not_reached_by_later_changes_to_the_data():
    data = {name: STUDY[name].to_numpy(copy=True) for name in ("a", "bmi", "weight")}
    results = [independence_test(data, design=Design("weight")) for _ in range(2)]
    before = results[0].to_dict()
    for column in data.values():
        column[:] = column[::-1] + 1
    assert pickle.loads(pickle.dumps(results[1])).to_dict() == before


def test_what_the_data_cannot_test_is_said():
    derived = STUDY.assign(copy=STUDY["sex"])
    for column, given in (("copy", ["sex", "bmi"]), ("copy", "sex")):
        result = independence_test(derived, ["a", column], given=given)
        assert (result.pvalue, result.method, result.effect) == (1, "untestable", None)
        assert "no evidence of independence" in " ".join(result.notes)
    with pytest.raises(ValueError, match="no complete rows"):
        independence_test(STUDY.assign(a=STUDY["a"].where(STUDY["bmi"].isna())), ["a", "bmi"])


def test_zero_weights_and_lone_clusters_are_reported():
    data = STUDY.assign(weight=STUDY["weight"].mask(STUDY.index < 10, 0))
    data.loc[data["region"] == 0, "psu"] = 0
    result = independence_test(data, ["a", "c"], design=DESIGN)
    assert result.n == len(data) - 10
    assert [note[:32] for note in result.notes] == [
        "Left out the rows whose weight i",
        "Some design strata have only one",
    ]


@pytest.fixture(scope="module")
def nhanes():
    oracle = json.loads(shared_path("oracles/adjusted.json").read_text(encoding="utf-8"))
    return condep.read(shared_path("data/nhanes_2017_2018_design.csv")), oracle


@pytest.mark.parametrize(
    ("model", "given", "weights"),
    [
        ("logistic", "sex race education smoking insured age bmi income_ratio", None),
        ("survey_given_sex_age_group", "sex age_group", "WTINT2YR"),
        ("survey_adjusted", "sex race income_ratio age bmi", "WTMEC2YR"),
    ],
)
def test_odds_ratios_agree_with_r(nhanes, model, given, weights):
    survey, oracle = nhanes
    design = weights and Design(weights, "SDMVPSU", "SDMVSTRA")
    scan = condep.independence_scan(
        survey, survey.columns[-14:], given=given.split(), design=design
    )
    table = scan.table.set_index(["x1", "x2"])
    rows = [(case, table.loc[tuple(case["columns"])]) for case in oracle[model]]
    assert [row["n"] for _, row in rows] == [case["n"] for case, _ in rows]
    errors = [abs(math.log(row["effect"]) - case["log_or"]) / case["se"] for case, row in rows]
    assert np.mean(np.array(errors) < 0.5) >= 0.9


def test_pooled_statistics_agree_with_r(nhanes):
    survey, oracle = nhanes
    options = {"given": ["sex", "age_group", "race"], "test": "pooled", "rng": 0}
    for case in oracle["trend"]:
        result = independence_test(survey, case["columns"], ordinal=case["columns"], **options)
        assert (result.statistic, result.df) == (pytest.approx(case["z"] ** 2, rel=1e-6), 1)
        assert (result.effect.estimate > 0) == (case["z"] > 0)
    for case in oracle["general_association"]:
        result = independence_test(survey, case["columns"], **options)
        assert result.statistic == pytest.approx(case["statistic"], rel=1e-6)
        assert result.df == case["df"]
