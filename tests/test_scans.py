"""Scans against the plain reference, single tests and brute-force rankings."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import condep
from condep import independence_scan, interaction_scan
from condep._reference import scan as reference
from scan_data import genotypes, members, mixed, plain_columns
from shared_data import load, oracle_cases, shared_path
from tables import plain_interaction_information

KEYS = {
    "pvalue": lambda table: table["log_pvalue"],
    "information": lambda table: -table["n"] * table["interaction_information"],
    "distance": lambda table: table["interaction_distance"],
}


def assert_same_top(top, whole):
    pd.testing.assert_frame_equal(
        top.table.drop(columns="pvalue_adjusted"),
        whole.table.drop(columns="pvalue_adjusted").head(len(top.table)),
        check_dtype=False,
        check_exact=True,
    )


@pytest.mark.parametrize(("size", "conditions"), [(2, []), (2, ["z", "y"]), (3, ["z"]), (5, [])])
def test_independence_rows_equal_the_reference(size, conditions):
    data = mixed(seed=size, n_rows=150, n_columns=7)
    names = list(data.columns[:7])
    expected = reference.independence_scan(plain_columns(data), names, size, conditions)
    result = independence_scan(data, names, size=size, given=conditions, method="chi2")
    assert result.n_tests == len(expected) == len(result.table)
    assert result.table["log_pvalue"].is_monotonic_increasing
    found = dict(zip(members(result), result.table.to_dict("records"), strict=True))
    for want in expected:
        row = found[want["members"]]
        assert (row["n"], row["df"]) == (want["n"], want["df"])
        assert row["statistic"] == pytest.approx(want["statistic"], abs=1e-9)
        assert row["pvalue"] == pytest.approx(want["pvalue"], rel=1e-8)
        assert row["cmi"] == pytest.approx(want["statistic"] / (2 * want["n"]), abs=1e-12)
        if size > 2:
            least = min(want["member_excess"].values())
            assert row["weakest_cmi"] == pytest.approx(least, abs=1e-4)
            assert want["member_excess"][row["weakest"]] == pytest.approx(least, abs=1e-4)


@pytest.mark.parametrize("conditions", [[], ["z"]])
def test_interaction_rows_equal_the_reference(conditions):
    data = mixed(seed=1, n_rows=200, n_columns=6)
    names = list(data.columns[:6])
    expected = reference.interaction_scan(plain_columns(data), names, "y", conditions)
    result = interaction_scan(data, names, target="y", given=conditions, method="chi2")
    found = dict(zip(members(result), result.table.to_dict("records"), strict=True))
    assert len(found) == len(expected)
    for want in expected:
        row = found[want["members"]]
        assert (row["n"], row["df"]) == (want["n"], want["df"])
        assert row["statistic"] == pytest.approx(want["statistic"], abs=1e-6)
        assert row["interaction_information"] == pytest.approx(want["information"], abs=1e-12)
        assert row["interaction_distance"] == pytest.approx(want["distance"], abs=1e-10)


@pytest.mark.parametrize(
    "method", ["auto", "chi2", "permutation", "exact", "weighted-chi2", "scaled-chi2"]
)
def test_independence_rows_equal_single_tests(method):
    data = condep.Dataset(mixed(seed=2, n_rows=30, n_columns=5))
    options = {"given": "z", "method": method, "n_resamples": 199}
    result = independence_scan(data, **options, top=8)
    singles = {
        pair: condep.independence_test(data, list(pair), **options, rng=result.seed)
        for pair in combinations([name for name in data.columns if name != "z"], 2)
    }
    best = sorted(single.log_pvalue for single in singles.values())[:8]
    assert result.table["log_pvalue"].tolist() == pytest.approx(best, rel=1e-9)
    for pair, row in zip(members(result), result.table.itertuples(), strict=True):
        assert row.pvalue == pytest.approx(singles[pair].pvalue, rel=1e-9)
        assert (row.n, row.df, row.method) == (
            singles[pair].n,
            singles[pair].df,
            singles[pair].method,
        )


@pytest.mark.parametrize("method", ["auto", "conditional", "chi2", "bootstrap"])
@pytest.mark.parametrize("rank_by", KEYS)
def test_interaction_rows_equal_single_tests(method, rank_by):
    data = condep.Dataset(genotypes(seed=3, n_rows=300, n_markers=5))
    options = {"target": "y", "method": method, "n_resamples": 99, "rng": 5}
    result = interaction_scan(data, **options, rank_by=rank_by, top=4)
    assert KEYS[rank_by](result.table).is_monotonic_increasing
    for pair, row in zip(members(result), result.table.to_dict("records"), strict=True):
        single = condep.interaction_test(data, list(pair), **options)
        assert row["method"] == single.method
        for name in row.keys() - {"x1", "x2", "pvalue_adjusted", "method"}:
            assert row[name] == pytest.approx(getattr(single, name), rel=1e-9), name


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    n_rows=st.sampled_from([1, 7, 33, 64, 300, 2500]),
    size=st.integers(2, 4),
    conditions=st.sampled_from([[], ["z"], ["z", "y"]]),
    top=st.sampled_from([1, 5, 40]),
)
def test_the_screen_loses_no_set(seed, n_rows, size, conditions, top):
    data = condep.Dataset(mixed(seed, n_rows, {2: 45, 3: 19, 4: 11}[size], wide=True))
    options = {"size": size, "given": conditions, "method": "chi2", "workers": 1}
    assert_same_top(
        independence_scan(data, **options, top=top), independence_scan(data, **options, top=None)
    )


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    n_rows=st.sampled_from([1, 9, 65, 400, 2500]),
    rank_by=st.sampled_from(list(KEYS)),
    roles=st.sampled_from([("y", []), ("y", ["z"]), ("z", []), (["y", "z"], [])]),
    top=st.sampled_from([1, 5, 40]),
)
def test_the_screen_loses_no_interaction(seed, n_rows, rank_by, roles, top):
    data = condep.Dataset(mixed(seed, n_rows, 35))
    options = {"target": roles[0], "given": roles[1], "method": "chi2", "rank_by": rank_by}
    assert_same_top(
        interaction_scan(data, **options, top=top), interaction_scan(data, **options, top=None)
    )


@pytest.mark.parametrize("n_rows", [100, 3000])
def test_the_screen_agrees_with_counting_row_by_row(isa, n_rows):
    # Frequencies turn the screen off.
    data = mixed(seed=4, n_rows=n_rows, n_columns=36).assign(one=1)
    scans = [
        (
            independence_scan,
            {"given": "z", "size": size, "exclude": ["one", *data.columns[18 * size - 18 : 36]]},
        )
        for size in (2, 3)
    ]
    scans += [(interaction_scan, {"target": "y", "rank_by": key, "exclude": "one"}) for key in KEYS]
    for scan, options in scans:
        screened = scan(data, **options, method="chi2", top=15)
        assert_same_top(screened, scan(data, **options, method="chi2", top=15, counts="one"))


@pytest.mark.parametrize("given", [[], ["z"]])
def test_a_wide_scan_of_markers_agrees_with_counting_row_by_row(isa, given):
    # So many columns are counted by panels.
    frame = genotypes(5, 900, 300, frequencies=(0.01, 0.99)).assign(one=1, z=np.arange(900) % 2)
    data = condep.Dataset(frame)
    options = {"columns": list(frame.columns[:300]), "given": given, "method": "chi2", "top": 60}
    for scan, own in ((independence_scan, {}), (interaction_scan, {"target": "y"})):
        screened = scan(data, **options, **own)
        assert_same_top(screened, scan(data, **options, **own, counts="one"))


def test_a_wide_scan_keeps_the_top_rows_through_several_rounds():
    data = np.random.default_rng(0).integers(0, 2, (40, 2100))
    ones = data.T @ data
    x, y = np.triu_indices(2100, 1)
    first, second, both = ones[x, x], ones[y, y], ones[x, y]
    terms = np.append(0, np.arange(1, 41) * np.log(np.arange(1, 41)))
    cells = (
        terms[both] + terms[first - both] + terms[second - both] + terms[40 - first - second + both]
    )
    margins = terms[first] + terms[40 - first] + terms[second] + terms[40 - second]
    best = np.sort(2 * (cells - margins + terms[40]))[::-1][:300]
    result = independence_scan(data, method="chi2", top=300)
    assert result.n_tests == len(x)
    assert result.table["statistic"].to_numpy() == pytest.approx(best)


@pytest.mark.parametrize("n_strata", [1, 6, 40])
def test_automatic_top_rows_equal_a_brute_force_ranking(n_strata):
    frame = genotypes(seed=n_strata, n_rows=240, n_markers=26, frequencies=(0.01, 0.3))
    data = condep.Dataset(frame.assign(z=np.arange(240) % n_strata))
    options = {"given": "z", "rng": 1}
    assert_same_top(
        independence_scan(data, **options, top=6), independence_scan(data, **options, top=None)
    )
    pairs = list(frame.columns[:12])
    whole = interaction_scan(data, pairs, target="y", **options, top=None)
    assert whole.table["log_pvalue"].is_monotonic_increasing
    assert_same_top(interaction_scan(data, pairs, target="y", **options, top=4), whole)


def test_flattered_tables_do_not_crowd_out_a_finding():
    rng = np.random.default_rng(0)
    data = {f"noise{j}": rng.integers(0, 3, 2000) for j in range(8)}
    data["z"] = rng.integers(0, 243, 2000)
    data["a"] = rng.random(2000) < 0.1
    data["b"] = np.where(rng.random(2000) < 0.15, data["a"], rng.random(2000) < 0.1)
    assert ("a", "b") not in members(independence_scan(data, given="z", method="chi2", top=5))
    result = independence_scan(data, given="z", top=1, rng=0)
    assert members(result) == [("a", "b")]
    assert result.table["pvalue_adjusted"][0] < 0.05


def test_a_finding_that_chi2_understates_is_kept():
    # Each stratum has one carrier of a and one of b, and in 6 of 60 they are the same row.
    rng = np.random.default_rng(0)
    z, row = np.divmod(np.arange(60 * 200), 200)
    data = {f"noise{j}": rng.integers(0, 2, len(z)) for j in range(30)}
    data |= {"z": z, "a": row == 0, "b": row == (z >= 6)}
    assert ("a", "b") not in members(independence_scan(data, given="z", method="chi2", top=10))
    result = independence_scan(data, given="z", top=1, rng=0)
    assert members(result) == [("a", "b")]
    assert result.table["pvalue"][0] < 1e-5


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("against", [["c3"], ["c0", "c17", "y"]])
def test_against_scans_the_sets_that_hold_a_candidate(size, against):
    data = mixed(seed=5, n_rows=200, n_columns=18)
    options = {"size": size, "method": "chi2", "correction": None}
    whole = independence_scan(data, **options, top=None)
    expected = whole.table[[not set(against).isdisjoint(row) for row in members(whole)]]
    result = independence_scan(data, against=against, **options, top=None)
    assert result.n_tests == len(expected)
    assert set(members(result)) == {row for row in members(whole) if set(against) & set(row)}
    top = independence_scan(data, against=against, **options, top=5)
    assert top.table["pvalue"].tolist() == expected["pvalue"].head(5).tolist()


def test_candidates_join_the_listed_columns():
    data = mixed(seed=5, n_rows=100, n_columns=5)
    result = interaction_scan(data, ["c0", "c1"], against=[["c2", "c3"]], target="y", method="chi2")
    assert set(members(result)) == {("c0", ("c2", "c3")), ("c1", ("c2", "c3"))}


def test_hypotheses_run_any_batch_of_tests():
    data = mixed(seed=6, n_rows=200, n_columns=5).assign(age=np.arange(200) % 25)
    hypotheses = [
        (["c0", "c1"], None),
        (("c2", "c1", "c3"), "z"),
        (["c0", "age"], ["y", "z"]),
        (["c3", "c4"], ["age"]),
    ]
    for batch in (hypotheses, [*hypotheses, ([["c0", "c1"], "c4"], [])]):
        result = independence_scan(data, hypotheses=iter(batch), bins=3, rng=1)
        assert result.n_tests == len(batch)
        table = result.table.sort_values("hypothesis")
        assert table["given"].tolist()[:4] == [(), ("z",), ("y", "z"), ("age",)]
        assert table["weakest"].notna().tolist()[:4] == [False, True, False, False]
        assert table.iloc[1, :3].tolist() == ["c2", "c1", "c3"]
        for (columns, conditions), row in zip(batch, table.itertuples(), strict=True):
            single = condep.independence_test(data, columns, given=conditions, bins=3, rng=1)
            assert (row.statistic, row.df, row.log_pvalue) == (
                single.statistic,
                single.df,
                single.log_pvalue,
            )


@pytest.mark.parametrize("method", ["auto", "chi2", "exact"])
def test_a_scan_carries_on_past_pairs_that_cannot_be_tested(method):
    data = {"a": [0, 1, None, None], "b": [None, None, 0, 1], "c": [1] * 4, "d": [None] * 4}
    table = independence_scan(data, method=method).table.set_index(["x1", "x2"])
    assert len(table) == 6
    assert table.loc[("a", "b"), "n"] == table.loc[("c", "d"), "n"] == 0
    assert set(table["pvalue"]) == {1}
    assert set(table["df"]) == set(table["cmi"]) == {0}
    assert set(interaction_scan(data, target="a").table["pvalue"]) == {1}


def test_counts_in_the_billions():
    cells = np.random.default_rng(0).integers(10**9, 2 * 10**9, (2, 3, 2, 2))
    data = condep.Dataset.from_table(cells)
    result = independence_scan(data, top=1)
    single = condep.independence_test(data, list(members(result)[0]))
    assert result.table["log_pvalue"][0] == single.log_pvalue < -1e6
    assert result.table["pvalue_adjusted"][0] > 0


@pytest.mark.parametrize(
    "case",
    oracle_cases(
        "interaction.json",
        lambda c: c["file"].startswith(("simulated", "gametes")) and "continuous" not in c["file"],
    ),
)
def test_oracle_interactions(case):
    result = interaction_scan(load(case["file"]), target=case["target"], method="chi2")
    row = result.table.iloc[[set(pair) for pair in members(result)].index({case["x1"], case["x2"]})]
    assert (row["n"], row["df"]) == (case["n"], case["df"])
    assert row["statistic"] == pytest.approx(case["G"], rel=1e-6)
    for name in ("log_pvalue", "interaction_information", "interaction_distance"):
        assert row[name] == pytest.approx(case[name], rel=1e-6)


@pytest.mark.parametrize("name", ["", "_missing", "_continuous"])
def test_the_planted_pair_is_first(name):
    data = condep.read(shared_path(f"data/gametes_2way{name}.csv"))
    result = interaction_scan(data, target="class", bins=2, rank_by="information", top=2)
    assert set(members(result)[0]) == {"P1", "P2"}
    first, second = result.table["interaction_information"]
    expected = plain_interaction_information(data.to_pandas(), ["P1", "P2"], "class", 2)
    assert first == pytest.approx(expected)
    assert second < 0.005
    assert set(members(interaction_scan(data, target="class", bins=2, top=1))[0]) == {"P1", "P2"}


@pytest.mark.parametrize("bins", [2, 3, 4])
def test_the_arabidopsis_pair_is_first_by_information(bins):
    data = condep.read(shared_path("data/multitrait.csv"))
    result = interaction_scan(
        data, data.columns[24:], target="X3.Hydroxypropyl", bins=bins, rank_by="information", top=1
    )
    assert members(result) == [("GH.250C", "GH.117C")]
    frame = data.to_pandas(["GH.250C", "GH.117C", "X3.Hydroxypropyl"])
    assert result.table["n"][0] == len(frame.dropna())
    expected = plain_interaction_information(frame, frame.columns[:2], "X3.Hydroxypropyl", bins)
    assert result.table["interaction_information"][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("file", "n_traits", "trait", "marker"),
    [
        ("yeast_brem.csv", 16, "LEU1", "YCL009C_371"),
        ("yeast_brem.csv", 16, "HMG1", "YLR253W_2053"),
        ("yeast_brem.csv", 16, "DSE1", "NBR034W_281"),
        ("hyper.csv", 1, "bp", "D4Mit41"),
    ],
)
def test_the_strongest_single_markers(file, n_traits, trait, marker):
    data = condep.read(shared_path(f"data/{file}"))
    result = independence_scan(
        data, data.columns[n_traits:], against=trait, bins=2, method="chi2", top=3
    )
    best = result.table[result.table["statistic"] > result.table["statistic"][0] - 1e-9]
    assert marker in best["x1"].tolist()
    frame = data.to_pandas([marker, trait])
    table = pd.crosstab(frame[marker], frame[trait].gt(frame[trait].median())[frame[trait].notna()])
    expected = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")
    assert best["statistic"][0] == pytest.approx(expected.statistic)


def test_plink_input_adds_chromosomes_and_positions(tmp_path):
    calls = np.random.default_rng(0).integers(0, 256, (6, 25), dtype=np.uint8)
    (tmp_path / "g.bed").write_bytes(b"\x6c\x1b\x01" + calls.tobytes())
    (tmp_path / "g.bim").write_text(
        "".join(f"{1 + j // 3} m{j} 0 {10 * j} A C\n" for j in range(6))
    )
    (tmp_path / "g.fam").write_text("".join(f"f {i} 0 0 1 {1 + i % 2}\n" for i in range(100)))
    data = condep.read(tmp_path / "g.bed")
    result = interaction_scan(data, target="phenotype", method="chi2")
    assert result.n_tests == 15
    row = result.table.set_index(["x1", "x2"]).loc[("m1", "m4")]
    assert row[["chromosome1", "position1", "chromosome2", "position2"]].tolist() == [
        "1",
        10,
        "2",
        40,
    ]
    single = independence_scan(data, against="phenotype")
    assert single.table["position2"].isna().all()
    assert (
        json.loads(json.dumps(single.to_dict(), allow_nan=False))["table"][0]["position2"] is None
    )
