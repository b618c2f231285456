"""Scans by the regression test: the screen against brute force, shards, and relatives."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import condep
from command_line import values
from condep._core import runtime
from condep._tests.epistasis import markers
from epistasis_data import additive_trait, as_frame, genotypes, sibships, write_bed
from shared_data import shared_path

OPTIONS = {"target": "y", "given": "ancestry", "rng": 0}


def cohort(kind, n_markers=70, n=700):
    rng = np.random.default_rng(len(kind))
    ancestry = rng.random(n)
    calls = genotypes(
        rng,
        n_markers,
        n,
        0.3 if kind == "sparse" else 0.02,
        ancestry if kind == "admixed" else None,
    )
    calls[5] = np.where(rng.random(n) < 0.9, calls[4], calls[5])
    calls[6], calls[7], calls[8] = np.minimum(calls[6], 1), 1, rng.integers(0, 5, n)
    x = np.nan_to_num(calls)
    mean = ancestry + 0.6 * x[0] + 0.5 * x[4] * x[9] - 0.8 * (x[2] == 1) * (x[3] == 1)
    if kind in ("binary", "few cases"):
        y = rng.random(n) < expit(mean - (4 if kind == "few cases" else 1))
    else:
        y = mean + (rng.lognormal(size=n) if kind == "skewed" else rng.normal(size=n))
    return as_frame(calls, y=y, ancestry=np.where(rng.random(n) < 0.03, np.nan, ancestry))


@pytest.mark.parametrize("kind", ["normal", "skewed", "admixed", "sparse", "binary", "few cases"])
def test_the_screen_keeps_what_refitting_every_pair_ranks_first(kind):
    data = cohort(kind)
    pairs = list(itertools.combinations(data.columns[:-2], 2))
    every = condep.interaction_scan(data, hypotheses=pairs, top=10, **OPTIONS).table
    screened = condep.interaction_scan(data, top=10, **OPTIONS).table
    pd.testing.assert_frame_equal(screened, every[screened.columns])


@pytest.mark.parametrize(("kind", "n"), [("admixed", 301), ("binary", 1500), ("few cases", 2500)])
def test_a_wide_scan_finds_what_narrow_ones_do(kind, n):
    # From 256 columns on, the screen visits only a marker's carriers.
    data = cohort(kind, 360, n)
    parts = [list(data.columns[k:360:3]) for k in range(3)]
    narrow = pd.concat(
        condep.interaction_scan(
            data, sorted(a + b, key=data.columns.get_loc), top=20, **OPTIONS
        ).table
        for a, b in itertools.combinations(parts, 2)
    )
    best = narrow.drop_duplicates(["x1", "x2"]).nsmallest(20, "log_pvalue")
    shown, active = ["x1", "x2", "log_pvalue"], runtime.active_isa()
    try:
        for workers, isa in enumerate(runtime.supported_isas(), 1):
            runtime.select_isa(isa)
            wide = condep.interaction_scan(data, top=20, workers=workers, **OPTIONS).table
            assert wide[shown].to_numpy().tolist() == best[shown].to_numpy().tolist()
    finally:
        runtime.select_isa(active)


@pytest.mark.parametrize("kind", ["normal", "binary"])
def test_no_row_depends_on_threads_shards_or_instructions(kind, tmp_path):
    data = cohort(kind).assign(dose=np.random.default_rng(0).gamma(2, size=700))
    whole = condep.interaction_scan(data, top=8, workers=1, **OPTIONS)
    for i in range(3):
        part = condep.interaction_scan(data, top=8, shard=(i, 3), workers=2, **OPTIONS)
        part.save(tmp_path / f"{i}.part")
    merged = condep.merge_scans(sorted(tmp_path.glob("*.part")))
    pd.testing.assert_frame_equal(merged.table, whole.table, check_exact=True)
    assert str(merged) == str(whole)
    active = runtime.active_isa()
    try:
        for isa in runtime.supported_isas():
            runtime.select_isa(isa)
            table = condep.interaction_scan(data, top=8, **OPTIONS).table
            pd.testing.assert_frame_equal(table, whole.table, check_exact=True)
    finally:
        runtime.select_isa(active)
    for row in whole.table.head(3).itertuples():
        single = condep.interaction_test(data, [row.x1, row.x2], **OPTIONS)
        assert (single.log_pvalue, single.effect.low) == (row.log_pvalue, row.effect_low)
        assert single.interaction_information == row.interaction_information


def test_a_cluster_gives_the_same_table():
    distributed = pytest.importorskip("distributed")
    data = cohort("normal", 30)
    local = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(host="127.0.0.1", **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        remote = condep.interaction_scan(data, top=8, client=client, **OPTIONS)
    pd.testing.assert_frame_equal(
        remote.table, condep.interaction_scan(data, top=8, **OPTIONS).table
    )


def is_mixed(result):
    return any("mixed model" in note for note in result.notes)


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    rng = np.random.default_rng(0)
    calls = sibships(rng, 600, 30, 25)
    y = additive_trait(rng, calls, 0.6) + 0.5 * (calls[0] - calls[0].mean()) * (
        calls[400] - calls[400].mean()
    )
    return write_bed(tmp_path_factory.mktemp("families"), calls, y), calls, y


def test_a_mixed_model_removes_the_inflation_of_families(families):
    data = condep.read(families[0])
    options = {"columns": data.columns[:600:5], "target": "phenotype", "top": None, "rng": 0}
    naive, sound = (condep.interaction_scan(data, kinship=k, **options) for k in (False, "auto"))
    assert (is_mixed(naive), is_mixed(sound)) == (False, True)
    assert (naive.table.pvalue < 0.01).mean() > 0.03
    assert 0.003 < (sound.table.pvalue < 0.01).mean() < 0.014
    assert sound.table.query("pvalue_adjusted < 0.05")[["x1", "x2"]].values.tolist() == [
        ["m0", "m400"]
    ]


def test_a_scan_of_single_markers_warns_of_relatives(families, tmp_path):
    def warns(path, **options):
        data = condep.read(path)
        notes = condep.independence_scan(data, data.columns[:5], **options).notes
        return any("no mixed model" in note for note in notes)

    path, calls, y = families
    unrelated = write_bed(tmp_path, np.random.default_rng(0).permuted(calls, axis=1), y)
    assert warns(path, against="phenotype")
    assert not warns(path)
    assert not warns(unrelated, against="phenotype")


def test_the_mixed_model_agrees_with_a_dense_one(families):
    path, calls, y = families
    scaled = (calls - calls.mean(axis=1, keepdims=True)) / calls.std(axis=1, keepdims=True)
    sizes, axes = np.linalg.eigh(scaled.T @ scaled / len(calls))
    a, b = calls[0], calls[400]
    terms, rotated = (
        axes.T @ np.c_[np.ones(len(y)), a == 1, a == 2, b == 1, b == 2, a * b],
        axes.T @ y,
    )

    def fit(share, n_terms):
        weights, x = 1 / (share * sizes + 1 - share), terms[:, :n_terms]
        information, df = (x.T * weights) @ x, len(y) - n_terms
        coefficients = np.linalg.solve(information, (x.T * weights) @ rotated)
        noise = weights @ (rotated - x @ coefficients) ** 2 / df
        deviance = df * np.log(noise) - np.log(weights).sum() + np.linalg.slogdet(information)[1]
        return deviance, coefficients[-1], np.sqrt(noise * np.linalg.inv(information)[-1, -1])

    share = min(np.arange(0.05, 0.9, 0.01), key=lambda share: fit(share, 1)[0])
    _, estimate, error = fit(share, 6)
    result = condep.interaction_test(condep.read(path), ["m0", "m400"], target="phenotype")
    assert result._model.heritability == pytest.approx(share, abs=0.06)
    assert result.effect.estimate == pytest.approx(estimate, abs=error)
    assert result.effect.high - result.effect.estimate == pytest.approx(1.96 * error, rel=0.15)


def test_markers_that_are_expanded_in_chunks_give_the_same_model(families, monkeypatch):
    def pvalue():
        data = condep.read(families[0])
        return condep.interaction_test(data, ["m0", "m400"], target="phenotype").log_pvalue

    whole = pvalue()
    monkeypatch.setattr(markers, "_MOST_KEPT", 0)
    monkeypatch.setattr(markers, "_CHUNK", 50_000)
    assert pvalue() == pytest.approx(whole, rel=0.01)


def test_relatives_send_a_binary_target_to_regression(families, tmp_path):
    _, calls, y = families
    data = condep.read(write_bed(tmp_path, calls, 1 + (y > 0)))
    result = condep.interaction_test(data, ["m1", "m401"], target="phenotype")
    assert (result.test, is_mixed(result)) == ("regression", True)
    assert (
        condep.interaction_test(data, ["m1", "m401"], target="phenotype", kinship=False).test == "g"
    )


@pytest.mark.parametrize("n_cases", [6, 12])
def test_a_few_related_cases_keep_the_level(families, tmp_path, n_cases):
    _, calls, _ = families
    y = additive_trait(np.random.default_rng(n_cases), calls, 0.9)
    data = condep.read(write_bed(tmp_path, calls, 1 + (y >= np.sort(y)[-n_cases])))
    scan = condep.interaction_scan(data, data.columns[:600:15], target="phenotype", top=None, rng=0)
    assert is_mixed(scan)
    assert scan.table.pvalue_adjusted.min() > 0.05
    assert 0.005 < (scan.table.pvalue < 0.05).mean() < 0.08


@pytest.mark.parametrize("is_binary", [False, True])
def test_a_marker_whose_phase_varies_by_family_interacts_with_nothing(
    families, tmp_path, is_binary
):
    rng, calls = np.random.default_rng(2), families[1].copy()
    gene = calls[0].copy()
    calls[0] = np.where(np.repeat(rng.random(30) < 0.3, 25), 2 - gene, gene)
    y = 1 + (gene > 0) if is_binary else gene + 0.3 * rng.normal(size=len(gene))
    data = condep.read(write_bed(tmp_path, calls, y))
    pairs = [("m0", name) for name in data.columns[1:600]]
    scan = condep.interaction_scan(data, hypotheses=pairs, target="phenotype", top=None, rng=0)
    assert is_mixed(scan)
    assert scan.table.pvalue_adjusted.min() > 0.05
    assert 0.01 < (scan.table.pvalue < 0.05).mean() < 0.08


def test_unordered_labels_of_relatives_get_mixed_models(families, tmp_path):
    rng, calls = np.random.default_rng(3), families[1]
    liabilities = [additive_trait(rng, calls, 0.7) for _ in range(3)]
    liabilities[2] += 1.5 * (calls[0] - calls[0].mean()) * (calls[400] - calls[400].mean())
    people = condep.read(families[0]).to_pandas()[["iid"]]
    samples = people.assign(kind=np.array([*"abc"])[np.argmax(liabilities, 0)])
    data = condep.read(families[0], samples=samples)
    options = {"columns": data.columns[:600:10], "target": "kind", "rng": 0}
    every = condep.interaction_scan(data, top=None, **options)
    assert is_mixed(every)
    assert 0.002 < (every.table.pvalue < 0.01).mean() < 0.016
    passing = every.table.query("pvalue_adjusted < 0.05")
    assert passing[["x1", "x2"]].values.tolist() == [["m0", "m400"]]
    assert "c" in passing.contrast[0]
    for i in range(2):
        condep.interaction_scan(data, top=6, shard=(i, 2), **options).save(tmp_path / f"{i}.part")
    merged = condep.merge_scans(sorted(tmp_path.glob("*.part"))).table
    pd.testing.assert_frame_equal(merged, every.table.head(6))
    listed = condep.interaction_scan(data, hypotheses=merged, target="kind").table
    shown = ["x1", "x2", "n", "pvalue", "effect", "contrast"]
    pd.testing.assert_frame_equal(listed[shown], merged[shown])


def test_a_pair_that_is_listed_twice_counts_once():
    pairs = [("m0", "m1"), ("m1", "m0"), ("m2", "m3"), ("m2", "m3")]
    scan = condep.interaction_scan(cohort("normal"), hypotheses=pairs, **OPTIONS)
    assert (scan.n_tests, sorted(scan.table.hypothesis)) == (2, [0, 2])


def test_albino_coats_come_from_one_gene():
    folder = shared_path("data/genetics")
    samples = pd.read_csv(folder / "hs_mice_samples.csv").eval("albino = coat == 'albino'")
    mice = condep.read(folder / "hs_mice.bed", samples=samples)
    names = [name for name in mice.loci.index if name.startswith("rs")][::10]
    options = {"target": "albino", "given": "sex", "rng": 0}
    table = condep.interaction_scan(mice, names, top=5, **options).table
    assert table.pvalue_adjusted.min() > 0.05
    single = condep.interaction_test(mice, [table.x1[0], table.x2[0]], **options)
    assert single.log_pvalue == table.log_pvalue[0]


def test_unrelated_people_get_no_mixed_model_unless_it_is_asked_for(tmp_path):
    rng = np.random.default_rng(1)
    calls = rng.binomial(2, 0.3, (300, 601))
    path = write_bed(tmp_path, calls, additive_trait(rng, calls, 0.6))
    line = f"interactions {path} m0 m1 m2 --target phenotype"
    for flag, expected in (("", False), ("--no-kinship", False), ("--kinship", True)):
        found = values(f"{line} {flag}")
        assert (found["test"], "mixed model" in " ".join(found["notes"])) == (
            "regression",
            expected,
        )


def test_the_mice_have_no_interaction_once_kinship_is_allowed_for():
    folder = shared_path("data/genetics")
    line = f"interactions {folder / 'hs_mice.bed'} --samples {folder / 'hs_mice_samples.csv'}"
    line += " --target hdl --given sex age weight --top 5"
    assert values(line)["table"][0]["pvalue_adjusted"] > 0.05
    assert values(line + " --no-kinship")["table"][-1]["pvalue_adjusted"] < 1e-6


@pytest.mark.parametrize(
    "name", ["hits.csv", "hits.tsv", "hits.csv.gz", "hits.xlsx", "hits.parquet"]
)
def test_the_table_of_a_scan_lists_the_pairs_of_a_replication(tmp_path, name):
    rng = np.random.default_rng(0)
    data = as_frame(rng.binomial(2, 0.3, (4, 200)), y=rng.normal(size=200))
    data.rename(columns={"m0": "007", "m1": "1:2:A:G"}).to_csv(tmp_path / "study.csv", index=False)
    line = f"interactions {tmp_path / 'study.csv'} --target y"
    first = values(f"{line} --top 4 -o {tmp_path / name}")["table"]
    again = values(f"{line} --hypotheses {tmp_path / name}")["table"]
    assert [(row["x1"], row["x2"], row["pvalue"]) for row in again] == [
        (row["x1"], row["x2"], row["pvalue"]) for row in first
    ]
