"""between, min_distance, listed pairs, the markers' columns, clumps and λ, on simulated data."""

import json
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import condep
from condep._cli import main
from condep._data.sets import Sets, Spacing
from file_data import write_plink

N_MARKERS, BLOCK = 60, 5
NAMES = [f"m{j}" for j in range(N_MARKERS)]
CHROMOSOMES = np.repeat(["1", "2", "0"], [30, 25, 5])
POSITIONS = 1000 * (np.arange(N_MARKERS) % 30 + 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Markers are linked in blocks of five, and m7 and m42 interact."""
    rng, n = np.random.default_rng(0), 1203
    blocks = rng.binomial(2, 0.4, (n, N_MARKERS // BLOCK)).repeat(BLOCK, axis=1)
    calls = np.where(rng.random(blocks.shape) < 0.85, blocks, rng.binomial(2, 0.4, blocks.shape))
    is_ill = rng.random(n) < np.where((calls[:, 7] > 0) == (calls[:, 42] > 0), 0.8, 0.2)
    calls[:, 20] = np.minimum(calls[:, 20], 1)
    calls = np.where(rng.random(calls.shape) < 0.02, np.nan, calls)
    folder = tmp_path_factory.mktemp("markers")
    places = {"chromosome": CHROMOSOMES, "bp_position": POSITIONS}
    write_plink(folder, calls, pheno=is_ill + 1, sex=rng.integers(1, 3, n), **places)
    return folder


@pytest.fixture(scope="module")
def study(folder):
    age = pd.DataFrame({"iid": [f"p{i}" for i in range(1203)]})
    age["age"] = np.random.default_rng(1).normal(50, 10, len(age))
    return condep.read(folder / "study.bed", samples=age)


def are_apart(names, distance):
    return all(
        not CHROMOSOMES[a] == CHROMOSOMES[b] != "0" or abs(POSITIONS[a] - POSITIONS[b]) >= distance
        for a, b in combinations([NAMES.index(name) for name in names if name in NAMES], 2)
    )


def scores(table):
    column = "log_pvalue" if "log_pvalue" in table else "mic"
    return dict(zip(map(frozenset, table.filter(regex=r"^x\d").values), table[column], strict=True))


SCANS = {
    "independence": lambda data, **o: condep.independence_scan(data, method="chi2", **o),
    "interaction": lambda data, **o: condep.interaction_scan(
        data, target="phenotype", given="sex", method="chi2", **o
    ),
}


@pytest.mark.parametrize("scan", SCANS.values(), ids=SCANS)
@pytest.mark.parametrize("between", [None, (NAMES[3:25], NAMES[20:]), ("m7", NAMES[8:])])
@pytest.mark.parametrize("distance", [None, 3000, 10**30])
def test_narrowed_scans_match_the_filtered_whole(study, scan, between, distance):
    a, b = (set(np.atleast_1d(side)) for side in between or (NAMES, NAMES))
    expected = {
        pair: score
        for pair, score in scores(scan(study, top=None).table).items()
        if are_apart(pair, distance or 0) and any(x in a and pair - {x} <= b for x in pair)
    }
    options = {"between": between, "min_distance": distance, "rng": 0}
    assert scores(scan(study, top=None, **options).table) == pytest.approx(expected)
    result = scan(study, top=15, correction="bonferroni", **options)
    table = result.table
    assert result.n_tests == len(expected)
    np.testing.assert_allclose(table["log_pvalue"], sorted(expected.values())[:15])
    adjusted = np.minimum(table["pvalue"] * len(expected), 1)
    np.testing.assert_allclose(table["pvalue_adjusted"], adjusted, atol=1e-300)
    assert set(table["x1"]) <= a
    assert set(table["x2"]) <= b
    parts = [
        scan(study, top=15, correction="bonferroni", shard=(i, 3), **options) for i in range(3)
    ]
    assert condep.merge_scans(parts).to_dict() == result.to_dict()


@pytest.mark.parametrize(
    "scan",
    [
        condep.independence_scan,
        lambda data, **o: condep.independence_scan(data, method="permutation", n_resamples=19, **o),
        condep.mic_scan,
    ],
)
def test_every_kind_of_job_makes_only_the_tests_asked_for(study, scan):
    a, b = ["m0", "m1", "m30"], ["m2", "m3", "m31", "sex"]
    result = scan(study, between=(a, b), min_distance=3e3, rng=0)
    expected = {frozenset([x, y]) for x in a for y in b if are_apart([x, y], 3000)}
    assert result.n_tests == len(result.table) == len(expected) == 8
    assert set(scores(result.table)) == expected
    assert "under 3,000 bases apart: 4." in " ".join(result.notes)


def test_a_scan_of_markers_and_a_measurement_makes_only_the_tests_asked_for(study):
    a, b = ["m0", "m1", "age"], ["m2", "m3", "m31"]
    result = condep.independence_scan(study, between=(a, b), min_distance=3000, rng=0)
    expected = {frozenset([x, y]) for x in a for y in b if are_apart([x, y], 3000)}
    assert result.n_tests == len(result.table) == len(expected) == 6
    assert set(scores(result.table)) == expected


def test_larger_sets_keep_all_their_markers_apart(study):
    columns = NAMES[24:36]
    result = SCANS["independence"](study, columns=columns, size=3, against="m28", min_distance=2000)
    expected = {frozenset(s) for s in combinations(columns, 3) if "m28" in s and are_apart(s, 2000)}
    assert set(scores(result.table)) == expected
    assert result.n_tests == len(expected)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 30), st.booleans()), min_size=5, max_size=12), st.data())
def test_spaced_sets_are_counted_without_being_listed(columns, data):
    size, distance = data.draw(st.integers(2, 5)), data.draw(st.integers(1, 8))
    points = np.array([point for point, _ in columns])
    candidates = [0, *(j for j, (_, chosen) in enumerate(columns) if chosen)]
    sets = Sets(range(len(points)), size, candidates, None, Spacing(points, distance))
    expected = {
        s
        for s in combinations(range(len(points)), size)
        if set(s) & set(candidates) and np.diff(np.sort(points[list(s)])).min() >= distance
    }
    ids = sets.tested(np.arange(sets.n_ids, dtype=np.uint64))
    assert set(map(tuple, sets.roles(ids)["members"].tolist())) == expected
    assert sets.n_tests == len(expected)
    part = sets.subset(range(len(points) - 1))
    assert (part.n_tests if part else 0) == sum(len(points) - 1 not in s for s in expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"between": ["m0", "m1", "m2"]}, "must be a pair"),
        ({"between": (["m0"], [])}, "a list with no column"),
        ({"between": ("m0", "m1"), "columns": NAMES}, "omit columns"),
        ({"between": ("m0", "m1"), "against": "m2"}, "omit against"),
        ({"between": ("m0", NAMES[1:]), "size": 3}, "is for pairs"),
        ({"between": ("m0", "sex"), "given": "sex"}, "in both between and given"),
        ({"between": ("m0", "m0")}, "at least 2 columns"),
        ({"columns": NAMES[:5], "min_distance": 10**6}, "leaves nothing to test"),
        ({"columns": NAMES[55:], "min_distance": 10}, "needs markers with positions"),
        ({"min_distance": -1}, "at least 0"),
        ({"hypotheses": [(["m0", "m1"], [])], "min_distance": 10}, "min_distance cannot be set"),
    ],
)
def test_refusals(study, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        condep.independence_scan(study, **options)


def test_listed_pairs_replicate_a_scan(study):
    scan = SCANS["interaction"]
    found = scan(study, top=8).table
    pairs = list(zip(found["x1"], found["x2"], strict=True))
    same = found.columns.drop("pvalue_adjusted")
    for hypotheses in (pairs, found, [(list(pair), "sex") for pair in pairs]):
        result = scan(study, hypotheses=hypotheses, correction="bonferroni")
        pd.testing.assert_frame_equal(result.table[same], found[same])
        np.testing.assert_allclose(result.table["pvalue_adjusted"], 8 * found["pvalue"])
        assert result.table["hypothesis"].tolist() == list(range(8))
    parts = [scan(study, hypotheses=pairs, shard=(i, 11)) for i in range(11)]
    pd.testing.assert_frame_equal(condep.merge_scans(parts).table[same], found[same])


@pytest.mark.parametrize(
    ("hypotheses", "message"),
    [
        ([], "is empty"),
        (["m0", "m1"], "must be a pair of columns"),
        ([("m0", "m1"), ("m0", "absent")], "In hypothesis 1: There is no column"),
        ([("m0", "m0")], "named twice"),
        ([("m0", "phenotype")], "in both hypotheses and target"),
        ([(["m0", "m1", "m2"], [])], "exactly two columns"),
        ([("m0", "m1"), (["m0", "m1"], "m2")], "different given columns"),
    ],
)
def test_faulty_lists_of_pairs(study, hypotheses, message):
    with pytest.raises((TypeError, ValueError), match=message):
        SCANS["interaction"](study, hypotheses=hypotheses)


def test_the_markers_columns_match_pandas(study):
    columns = ["m0", "m3", "m20", "m30", "m55", "m56", "sex"]
    table = SCANS["independence"](study, columns=columns).table
    calls = study.to_pandas(columns[:-1]).astype(float)
    for row in table.itertuples():
        assert row.frequency1 == pytest.approx(calls[row.x1].mean() / 2)
        assert (row.allele1, row.other_allele1) == ("A1", "A2")
        is_same = row.x2 in ("m3", "m20")
        assert row.same_chromosome == is_same
        assert row.distance == row.position2 - row.position1 if is_same else row.distance is pd.NA
        if row.x2 == "sex":
            assert pd.isna([row.r2, row.frequency2, row.allele2]).all()
        else:
            assert row.r2 == pytest.approx(calls[row.x1].corr(calls[row.x2]) ** 2)


@pytest.mark.parametrize("n_people", [1, 3, 32, 33, 70])
@pytest.mark.parametrize("options", [{}, {"categorical": "m0"}, {"missing": "category"}])
def test_markers_are_encoded_as_their_columns_would_be(tmp_path, n_people, options):
    rng, values = np.random.default_rng(n_people), [0, 1, 2, np.nan]
    kinds = [kind for size in (4, 3, 2, 1) for kind in combinations(values, size)]
    table = condep.read(write_plink(tmp_path, np.array([rng.choice(k, n_people) for k in kinds]).T))
    quick, plain = (condep.Dataset(data, **options)._store for data in (table, table.to_pandas()))
    for name in table.loci.index:
        found, expected = quick.nominal(name), plain.nominal(name)
        assert found.labels.tolist() == expected.labels.tolist()
        assert found.codes.array.tolist() == expected.codes.array.tolist()
        for fact in ("has_missing", "has_order", "scores"):
            assert getattr(found, fact) == getattr(expected, fact)


def test_clumps_gather_the_shadows_of_one_signal(study, tmp_path):
    result = SCANS["interaction"](study, top=60)
    clumps, table = result.clumps(), result.table
    assert clumps.iloc[0][["x1", "x2", "n_rows"]].tolist() == ["m7", "m42", 25]
    spans = clumps.iloc[0][["start1", "end1", "start2", "end2"]]
    assert spans.tolist() == [6000, 10000, 11000, 15000]
    assert sorted(row for rows in clumps["rows"] for row in rows) == list(range(60))
    assert clumps.index.tolist() == [rows[0] for rows in clumps["rows"]]

    def blocks(row):
        numbers = (NAMES.index(table.loc[row, x]) for x in ("x1", "x2"))
        return tuple(j if j >= 55 else j // BLOCK for j in numbers)  # The last have no place.

    groups = [set(map(blocks, rows)) for rows in clumps["rows"]]
    assert {len(group) for group in groups} == {1}
    assert len(set.union(*groups)) == len(groups)
    assert len(result.clumps(distance=10**6)) < len(clumps)
    for i in range(2):
        SCANS["interaction"](study, top=60, shard=(i, 2)).save(tmp_path / f"{i}.part")
    pd.testing.assert_frame_equal(condep.merge_scans(tmp_path.glob("*.part")).clumps(), clumps)
    with pytest.raises(ValueError, match="need markers with positions"):
        SCANS["independence"](study.to_pandas(NAMES[:3])).clumps()


def test_passing_pairs_on_one_chromosome_are_pointed_out(tmp_path):
    calls = np.random.default_rng(0).integers(2, size=(400, 3))
    pheno = 1 + (calls[:, 0] ^ calls[:, 1] ^ (np.arange(400) % 5 == 0))
    for chromosomes, n_notes in (("112", 1), ("121", 0)):
        study = condep.read(write_plink(tmp_path, calls, pheno=pheno, chromosome=list(chromosomes)))
        notes = condep.interaction_scan(study, target="phenotype").notes
        assert sum("In 1 of the rows that pass" in note for note in notes) == n_notes


def test_a_rare_marker_reaches_its_copy_in_a_large_study(tmp_path):
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, [0.3, 0.001, 0.3, 0.3], (20_000, 4))[:, [0, 1, 2, 1, 3, 0]]
    study = condep.read(write_plink(tmp_path, calls, bp_position=range(1, 7)))
    reaches = study.genotypes.reaches(np.arange(6)).tolist()
    assert reaches == [[0, 5], [0, 2], [0, 0], [2, 0], [0, 0], [5, 0]]


def null_data(n_rows, n_columns, lowest_frequency):
    rng = np.random.default_rng(0)
    frequencies = rng.uniform(lowest_frequency, 0.5, n_columns)
    data = dict(enumerate(rng.binomial(2, frequencies, (n_rows, n_columns)).T))
    return data | {"y": rng.integers(2, size=n_rows)}


def factor_of(table):
    return stats.chi2.isf(table["pvalue"][table["df"] > 0].median(), 1) / stats.chi2.median(1)


def test_inflation_is_that_of_all_testable_pairs_in_a_small_scan():
    data = null_data(500, 20, 0.3) | {"constant": np.zeros(500)}
    result = condep.interaction_scan(data, target="y", top=None, method="chi2")
    assert result.inflation == pytest.approx(factor_of(result.table), rel=1e-3)
    assert f"λ = {result.inflation:.2f}" in str(result)
    assert condep.independence_scan(data).inflation is None


def test_inflation_does_not_depend_on_the_rows_kept_or_the_shards():
    data = null_data(300, 60, 0.1)
    factor = condep.interaction_scan(data, target="y", top=1, rng=0).inflation
    assert 0.75 < factor < 1.25
    parts = [
        condep.interaction_scan(data, target="y", top=3, rank_by="information", shard=(i, 3))
        for i in range(3)
    ]
    assert parts[0].inflation is None
    assert condep.merge_scans(parts).inflation == factor


def test_resampling_does_not_shift_inflation():
    data = null_data(300, 32, 0.03)  # All 496 tests are in the sample, and most are resampled.
    factors = [condep.interaction_scan(data, target="y", top=1, rng=i).inflation for i in range(6)]
    assert np.std(factors) < 0.08


def test_a_sample_that_waits_is_the_same_and_stays_out_of_pickles(monkeypatch):
    data, options = null_data(20_000, 40, 0.3), {"target": "y", "top": 3, "rng": 0}
    waiting, pickled = (condep.interaction_scan(data, **options) for _ in range(2))
    monkeypatch.setattr("condep._scan.running._MOST_VALUES_HELD", 0)
    expected = condep.interaction_scan(data, **options).to_dict()
    data["y"][:] = 0
    assert waiting.to_dict() == pickle.loads(content := pickle.dumps(pickled)).to_dict() == expected
    assert len(content) < 20_000


def test_inflation_shows_repeated_rows():
    data = {name: np.tile(column, 2) for name, column in null_data(1000, 200, 0.3).items()}
    result = condep.interaction_scan(data, target="y", top=5, rng=0)
    doubled = stats.chi2.isf(stats.chi2.sf(2 * stats.chi2.median(4), 4), 1) / stats.chi2.median(1)
    assert result.inflation == pytest.approx(doubled, rel=0.2)
    assert "λ is well above 1" in result.notes[-1]
    expected = np.concatenate([line.get_xdata() for line in result.plot("qq").axes[0].lines[:2]])
    assert expected.min() < 0.01
    assert expected.max() == pytest.approx(np.log10(result.n_tests + 1))


def test_the_command_line(folder, study, tmp_path, capsys):
    (tmp_path / "first").write_text("\n".join(NAMES[:30]))
    (tmp_path / "pairs").write_text("m7 m42\nm0 m1\n")
    command = ["interactions", str(folder / "study.bed"), "--target", "phenotype", "--given", "sex"]
    command += ["--method", "chi2", "--top", "40"]
    between = ["--between", f"@{tmp_path / 'first'}", "--between", *NAMES[25:]]
    assert main([*command, *between, "--min-distance", "2000", "--clumps", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    options = {"between": (NAMES[:30], NAMES[25:]), "min_distance": 2000, "top": 40, "rng": 0}
    result = SCANS["interaction"](study, **options)
    assert [clump["n_rows"] for clump in printed.pop("clumps")] == list(result.clumps()["n_rows"])
    assert printed == result.to_dict()
    assert main([*command, "--clumps", "-o", str(tmp_path / "clumps.csv")]) == 0
    assert pd.read_csv(tmp_path / "clumps.csv")["n_rows"][0] == 25
    assert main([*command, "--hypotheses", str(tmp_path / "pairs")]) == 0
    assert "2, of which the table holds 2" in capsys.readouterr().out
    assert main([*command, "--between", "m0", "m1"]) != 0
    assert "--between twice" in capsys.readouterr().err
