"""The regression test of one interaction, against other programs and in simulation."""

import json
import pickle
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import condep
from condep._reference import epistasis as reference
from epistasis_data import as_frame, genotypes, write_bed

PAIR = ["m0", "m1"]


def study(seed, n=3000, effect=0.2, is_binary=False):
    rng = np.random.default_rng(seed)
    calls = rng.binomial(2, 0.4, (2, n)).astype(float)
    age, site = rng.uniform(-1, 1, n), rng.integers(0, 3, n)
    mean = 0.5 * age + 0.3 * (site == 1) + 0.2 * calls[0] + effect * (calls[0] - 1) * (calls[1] - 1)
    y = rng.random(n) < expit(mean) if is_binary else 10 * (mean + rng.normal(size=n))
    calls[rng.random(calls.shape) < 0.03] = np.nan
    return as_frame(calls, y=y, age=age, site=site)


def fits(data, is_binary, covariates="age + C(site)"):
    formulas = pytest.importorskip("statsmodels.formula.api")
    data = data.dropna().astype({"y": float})
    models = [
        f"y ~ {covariates} + C(m0) + C(m1)" + more for more in ("", "+ m0:m1", "+ C(m0):C(m1)")
    ]
    return [
        formulas.logit(m, data).fit(disp=0) if is_binary else formulas.ols(m, data).fit()
        for m in models
    ]


@pytest.mark.parametrize("is_binary", [False, True])
def test_it_agrees_with_statsmodels(is_binary):
    data = study(2, effect=0.4 if is_binary else 0.15, is_binary=is_binary)
    null, product, omnibus = fits(data, is_binary)
    result = condep.interaction_test(data, PAIR, target="y", given=["age", "site"])
    assert (result.test, result.n) == ("regression", null.nobs)
    assert result._model.n_terms == 4  # By chance it could take a curve that the formulas lack.
    error = product.bse["m0:m1"]
    assert result.effect.estimate == pytest.approx(product.params["m0:m1"], abs=0.02 * error)
    limits = result.effect.low, result.effect.high
    assert limits == pytest.approx(tuple(product.conf_int().loc["m0:m1"]), abs=0.1 * error)
    assert result.components[["test", "df"]].values.tolist() == [["product", 1], ["omnibus", 4]]
    ratios = [2 * (fit.llf - null.llf) for fit in (product, omnibus)]
    assert min(ratios) > 10
    assert result.components.statistic.tolist() == pytest.approx(ratios, rel=0.05)


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_it_agrees_with_the_reference(seed, is_binary):
    data = study(10 + seed, effect=0.5 if is_binary else 0.25, is_binary=is_binary)
    result = condep.interaction_test(data, PAIR, target="y", given=["age", "site"])
    complete = data[PAIR].notna().all(axis=1).to_numpy()
    columns = data.loc[complete, [*PAIR, "y"]].to_numpy(float).T
    plain = reference.likelihood_ratios(
        *columns, result._model.terms.T[complete], is_binary=is_binary
    )
    found = result.components
    assert found.df.tolist() == [1, plain.df]
    assert result.effect.estimate == pytest.approx(plain.coefficient, rel=1e-3)
    tolerance = 0.015 if is_binary else 0.1
    assert found.statistic.tolist() == pytest.approx(plain[:2], rel=tolerance)
    combined = reference.combined_pvalue(found.pvalue.min(), plain.df)
    assert result.pvalue == pytest.approx(combined, rel=1e-3, abs=0)


def test_each_unordered_label_is_compared_with_the_commonest():
    data = study(5, effect=0.5, is_binary=True)
    third = np.random.default_rng(0).random(len(data)) < 0.15
    data["kind"] = np.where(third, "c", np.where(data.y, "b", "a"))
    data.loc[:3, "kind"] = "rare"
    reference_label = data.kind.mode()[0]
    result = condep.interaction_test(data, PAIR, target="kind", given="age")
    singles = {
        label: condep.interaction_test(
            data[data.kind.isin([label, reference_label])].assign(y=data.kind == label),
            PAIR,
            target="y",
            given="age",
        )
        for label in {"a", "b", "c"} - {reference_label}
    }
    label = min(singles, key=lambda label: singles[label].pvalue)
    assert result.pvalue == pytest.approx(2 * singles[label].pvalue, rel=1e-4, abs=0)
    assert result.effect.estimate == pytest.approx(singles[label].effect.estimate)
    assert result.cells().observed.tolist() == singles[label].cells().observed.tolist()
    assert result.to_dict()["contrast"] == f"{label} vs {reference_label}"
    assert f"kind = {label} vs {reference_label}" in str(result)
    assert result.n == len(data.dropna())


def test_a_target_must_be_named():
    data = study(0, n=50)
    with pytest.raises(TypeError, match="name of a column, not its values"):
        condep.interaction_test(data, PAIR, target=data.y)


def test_the_combination_has_the_exact_null_distribution():
    result = condep.interaction_test(study(2, effect=0.08), PAIR, target="y", given="age")
    smaller = result.components.pvalue.min()
    assert 1e-3 < smaller < 0.2
    squares = np.random.default_rng(0).chisquare([[1], [3]], (2, 2_000_000))
    passes = (squares[0] > stats.chi2.isf(smaller, 1)) | (
        squares.sum(0) > stats.chi2.isf(smaller, 4)
    )
    assert result.pvalue == pytest.approx(passes.mean(), abs=4 * stats.sem(passes))


def test_it_agrees_with_plink(tmp_path):
    if not (plink := shutil.which("plink1.9")):
        pytest.skip("plink1.9 is not installed")
    rng = np.random.default_rng(3)
    calls = rng.binomial(2, rng.uniform(0.25, 0.5, (12, 1)), (12, 3000))
    y = 0.2 * calls[0] * calls[1] + rng.normal(size=3000)
    path = write_bed(tmp_path, calls, y)
    command = [plink, "--bfile", path.with_suffix(""), "--epistasis", "--epi1", "1"]
    command += ["--allow-no-sex", "--memory", "256"]
    subprocess.run([*command, "--out", tmp_path / "out"], check=True, capture_output=True)
    theirs = pd.read_csv(tmp_path / "out.epi.qt", sep=r"\s+")
    ours = condep.interaction_scan(condep.read(path), target="phenotype").table
    both = ours.merge(theirs, left_on=["x1", "x2"], right_on=["SNP1", "SNP2"])
    assert len(both) == 66
    # PLINK's main effects are linear.
    assert (abs(both.effect - both.BETA_INT) < 0.1 * (both.effect_high - both.effect)).all()
    assert both.statistic[0] == pytest.approx(both.STAT[0], rel=0.05)


def test_many_groups_are_absorbed():
    data, rng = study(4, n=2000), np.random.default_rng(4)
    cages = rng.integers(0, 150, len(data))
    data = data.assign(cage=[f"c{k}" for k in cages], y=data.y + 8 * rng.normal(size=150)[cages])
    product = fits(data, False, "C(cage)")[1]
    effect = condep.interaction_test(data, PAIR, target="y", given="cage").effect
    assert effect.estimate == pytest.approx(product.params["m0:m1"], rel=1e-6)
    assert effect.high - effect.estimate == pytest.approx(1.96 * product.bse["m0:m1"], rel=0.05)


def test_units_order_and_counts_change_nothing():
    data = study(5, n=600)
    options = {"target": "y", "given": ["age", "site"]}
    result = condep.interaction_test(data, PAIR, **options)
    other = condep.interaction_test(data.assign(y=5 - 1e-9 * data.y), PAIR[::-1], **options)
    assert other.log_pvalue == pytest.approx(result.log_pvalue, rel=1e-3)
    assert other.effect.estimate == pytest.approx(-1e-9 * result.effect.estimate, rel=1e-4)
    flags = study(5, n=600, is_binary=True).drop(columns="age")
    counted = flags.value_counts().reset_index()
    options = {"target": "y", "given": "site", "test": "regression"}
    plain = condep.interaction_test(flags, PAIR, **options)
    repeated = condep.interaction_test(counted, PAIR, counts="count", **options)
    assert (repeated.n, repeated.log_pvalue) == (plain.n, pytest.approx(plain.log_pvalue, abs=0.01))


def null_trait(kind, rng, calls, ancestry):
    dosages, noise = np.nan_to_num(calls[:8]), rng.normal(size=calls.shape[1])
    return {
        "skewed": np.exp(noise),
        "variance": noise * np.exp(0.35 * dosages.sum(axis=0)),
        "main effects": noise + dosages.sum(axis=0) + (dosages[0] == 1),
        "admixture": noise + 3 * ancestry**2 + (dosages * (ancestry - 0.5)).sum(axis=0),
        "few cases": rng.random(len(noise)) < expit(ancestry - 3.7),
    }[kind]


@pytest.mark.parametrize("kind", ["skewed", "variance", "main effects", "admixture", "few cases"])
def test_the_level_holds(kind):
    rng = np.random.default_rng(6)
    ancestry = rng.random(1000)
    calls = genotypes(rng, 90, 1000, ancestry=ancestry if kind == "admixture" else None)
    data = as_frame(calls, y=null_trait(kind, rng, calls, ancestry), ancestry=ancestry)
    table = condep.interaction_scan(data, target="y", given="ancestry", top=None).table
    assert 0.01 < (table.pvalue < 0.05).mean() < 0.065
    assert table.pvalue_adjusted[0] > 0.01


def test_measured_columns_interact_and_their_curves_do_not():
    rng = np.random.default_rng(7)
    pvalues = []
    for _ in range(60):
        a = rng.normal(size=600)
        b = 0.8 * a + 0.6 * rng.normal(size=600)
        data = {
            "a": a,
            "b": 100 * b,
            "y": a**2 + np.sin(2 * b) + rng.normal(size=600) * (1 + a**2) ** 0.5,
        }
        pvalues.append(condep.interaction_test(data, target="y").pvalue)
    assert min(pvalues) > 1e-4
    assert np.mean(np.array(pvalues) < 0.05) < 0.14
    result = condep.interaction_test(data | {"y": data["y"] + 2 * a * b}, target="y")
    assert result.pvalue < 1e-3
    assert result.effect.low < 0.02 < result.effect.high


def test_the_choice_of_test():
    data = study(8, n=400, is_binary=True).assign(
        many=np.arange(400) % 20, z=np.linspace(0, 1, 400)
    )

    def chosen(target="y", columns=PAIR, **options):
        return condep.interaction_test(data, columns, target=target, rng=0, **options).test

    assert chosen() == chosen(given="site", test="g") == chosen(given="site", method="chi2") == "g"
    assert chosen(given="site") == chosen(given="age") == chosen("age") == "regression"
    assert chosen(columns=["m0", "age"]) == chosen(test="regression") == "regression"
    assert chosen(given="many") == chosen("site") == chosen("age", bins=3) == "g"
    assert chosen("site", given="age") == "regression"


def test_bins_get_a_caution():
    result = condep.interaction_test(study(9, n=300), PAIR, target="y", bins=3, rng=0)
    assert any("Bins can make an additive trait interact (y)" in note for note in result.notes)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"test": "regression", "method": "chi2"}, "cannot go with"),
        ({"test": "g", "kinship": True}, "cannot go with"),
        ({"test": "pooled"}, "test must be"),
        ({"kinship": "yes"}, "kinship must be"),
        ({"kinship": True}, "genotype file"),
        ({"test": "g"}, "Only the regression test takes measurements"),
        ({"design": condep.Design(clusters="site")}, "design"),
    ],
)
def test_refusals(options, text):
    with pytest.raises(ValueError, match=text):
        condep.interaction_test(study(10, n=200), PAIR, **{"target": "y"} | options)


def test_labels_with_no_order_get_the_omnibus_test_alone():
    result = condep.interaction_test(study(11), PAIR, target="y", categorical="m0")
    assert (result.components.test.tolist(), result.effect) == (["omnibus"], None)
    assert result.log_pvalue == pytest.approx(stats.chi2.logsf(result.statistic, 4))


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d.assign(m1=d.m0),
        lambda d: d.assign(m1=1),
        lambda d: d.assign(y=2.5 * d.age),
        lambda d: d.assign(y=1.5),
        lambda d: d.head(4).assign(m0=[0, 0, 1, 1], m1=[0, 1, 0, 1]),
    ],
)
def test_data_that_can_show_nothing_say_so(change):
    data = change(study(12, n=200))
    result = condep.interaction_test(data, PAIR, target="y", given="age", test="regression")
    assert (result.pvalue, result.method, result.effect) == (1, "untestable", None)
    assert "cannot test the hypothesis" in " ".join(result.notes)


@pytest.mark.parametrize("is_binary", [False, True])
def test_the_report_and_its_cells(is_binary):
    data = study(13, n=800, is_binary=is_binary)
    result = pickle.loads(
        pickle.dumps(condep.interaction_test(data, PAIR, target="y", test="regression"))
    )
    assert "coefficient" in str(result)
    assert json.loads(json.dumps(result.to_dict()))["effect"]["estimate"] == result.effect.estimate
    cells, complete = result.cells(), data.dropna()
    expected = complete.assign(fit=fits(data, is_binary, "1")[0].predict()).groupby(PAIR)[
        ["y", "fit"]
    ]
    assert cells[["observed", "expected"]].values == pytest.approx(expected.mean().values, abs=1e-3)
    target = (
        complete.y
        if is_binary
        else pd.cut(complete.y, [-np.inf, *data.y.quantile([0.25, 0.5, 0.75]), np.inf])
    )
    information = condep.interaction_information(complete.assign(y=target), [*PAIR, "y"])
    assert result.interaction_information == pytest.approx(information)
    pytest.importorskip("matplotlib")
    assert result.plot().axes[0].get_xlabel() == "m0"


def test_a_count_with_few_values_is_a_measurement_unless_it_is_declared_labels():
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, 0.35, (2, 1500))
    data = as_frame(calls, litter=calls.sum(axis=0) + rng.binomial(3, 0.3, 1500))
    result = condep.interaction_test(data, target="litter")
    assert (result.test, result.pvalue > 0.05) == ("regression", True)
    assert "declare it categorical" in " ".join(result.notes)
    assert condep.interaction_scan(data, target="litter").table.pvalue[0] == result.pvalue
    for options in ({"categorical": "litter"}, {"bins": {"litter": 5}}):
        assert condep.interaction_test(data[:60], target="litter", rng=0, **options).test == "g"


def test_a_scan_says_what_its_coefficient_refers_to():
    data = study(0, n=300)
    data["grade"] = pd.Categorical.from_codes(data.site, ["low", "mid", "high"], ordered=True)
    data["smokes"] = np.where(data.index % 2, "yes", "no")
    expected = {"m1": "per unit", "age": "per unit", "grade": "per level", "smokes": "yes vs no"}
    table = condep.interaction_scan(
        data, hypotheses=[("m0", x) for x in expected], target="y"
    ).table
    found = dict(zip(table.x2, table.effect_levels, strict=True))
    assert found == {name: f"per unit; {step}" for name, step in expected.items()}


def test_three_numbered_classes_are_no_scale_beside_measured_columns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 600))
    # Simulated with no interaction in log odds, though the mean of the codes has one.
    classes = (np.array([0 * x[0], 2 * x[0], 2 * x[1]]) + rng.gumbel(size=(3, 600))).argmax(axis=0)

    def pvalue(target, **options):
        data = {"a": x[0], "b": x[1], "y": target}
        return condep.interaction_test(data, target="y", **options).pvalue

    assert pvalue(classes) == pytest.approx(pvalue(np.array(list("pqr"))[classes]))
    assert pvalue(classes, test="regression") < 1e-4 < 0.01 < pvalue(classes)


def test_labels_that_a_covariate_keeps_from_the_commonest_are_compared_with_each_other():
    rng = np.random.default_rng(0)
    a, b = rng.binomial(2, 0.3, (2, 2000))
    site, age = rng.integers(2, size=2000), rng.normal(size=2000)
    elsewhere = np.where(rng.random(2000) < expit(1.5 * (a - 0.6) * (b - 0.6)), "r", "s")
    y = np.where(site, rng.choice(["p", "q"], 2000, p=[0.7, 0.3]), elsewhere)
    data = {"a": a, "b": b, "y": y, "site": site, "age": age}
    assert condep.interaction_test(data, target="y", given=["site", "age"]).pvalue < 1e-10


def test_whole_numbers_that_act_as_codes_do_not_seem_to_interact():
    rng, results = np.random.default_rng(0), []
    for _ in range(60):
        code = rng.zipf(1.3, 1500) % 150
        flag = rng.logistic(size=1500) < rng.normal(size=150)[code]
        y = rng.logistic(size=1500) < rng.normal(0, 1.5, 150)[code] + 2 * flag - 1
        results.append(condep.interaction_test({"code": code, "flag": flag, "y": y}, target="y"))
    assert sum(result.pvalue < 0.05 for result in results) <= 7
    assert "as codes do" in " ".join(str(results[0]).split())


def test_a_steep_curve_is_not_taken_for_codes():
    rng = np.random.default_rng(0)
    age, flag = rng.integers(20, 80, 600), rng.integers(2, size=600)
    data = {"age": age, "flag": flag, "y": age**2 / 50 + flag + rng.normal(size=600)}
    assert "as codes do" not in " ".join(str(condep.interaction_test(data, target="y")).split())
