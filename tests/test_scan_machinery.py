"""What all scans share: corrections, shards, clusters, progress, reports, plots and refusals."""

import _thread
import json
import os
import pickle
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot

import condep
from condep import independence_scan, interaction_scan, merge_scans
from condep._core import pooled
from condep._core import scan as kernels
from condep._core.montecarlo import Effort
from condep._core.tables import Codes
from condep._data.sets import Sets
from condep._reference import scan as reference
from condep._scan import cluster
from condep._tests import counting
from scan_data import genotypes, mixed

matplotlib.use("agg")

MARKERS = condep.Dataset(genotypes(seed=0, n_rows=500, n_markers=40).assign(z=np.arange(500) % 2))
FEW = MARKERS.columns[:8]
CALLS = {
    "pairs": (independence_scan, {"given": "z"}),
    "triples": (
        independence_scan,
        {"columns": MARKERS.columns[:20], "size": 3, "method": "chi2", "correction": "by"},
    ),
    "listed": (independence_scan, {"hypotheses": [(p, "z") for p in combinations(FEW, 2)]}),
    "weighted": (independence_scan, {"columns": FEW[:4], "method": "weighted-chi2"}),
    "rescans": (
        independence_scan,
        {"columns": FEW, "correction": "permutation", "n_resamples": 19},
    ),
    "interactions": (interaction_scan, {"target": "y"}),
    "information": (interaction_scan, {"target": "y", "rank_by": "information", "against": FEW}),
}


def run(name, **options):
    scan, own = CALLS[name]
    return scan(MARKERS, **{"top": 10, "rng": 3} | own | options)


def assert_same(first, second):
    assert (first.n_tests, first.notes) == (second.n_tests, second.notes)
    pd.testing.assert_frame_equal(first.table, second.table, check_exact=True)


@given(st.integers(2, 12), st.integers(2, 6), st.randoms())
def test_every_set_has_one_number(n_columns, size, random):
    size = min(size, n_columns)
    candidates = random.sample(range(n_columns), random.randint(1, n_columns))
    sets = Sets(range(n_columns), size, candidates)
    sets.put_alike_together([random.randrange(3) for _ in range(n_columns)])
    expected = [list(s) for s in combinations(range(n_columns), size) if set(s) & set(candidates)]
    assert sorted(sets.space.members(np.arange(sets.n_tests)).tolist()) == expected


@pytest.mark.parametrize("correction", ["holm", "bonferroni", "bh", "by"])
def test_corrections_count_all_tests_and_err_on_the_safe_side(correction):
    data = mixed(seed=3, n_rows=120, n_columns=12)
    options = {"method": "chi2", "correction": correction}
    whole = independence_scan(data, **options, top=None).table
    expected = reference.adjust(whole["pvalue"].tolist(), correction)
    assert whole["pvalue_adjusted"].tolist() == pytest.approx(expected)
    top = independence_scan(data, **options, top=12).table["pvalue_adjusted"]
    assert np.all(top >= whole["pvalue_adjusted"][:12] * (1 - 1e-12))
    if correction in ("holm", "bonferroni"):
        assert top.tolist() == pytest.approx(expected[:12])

    by_distance = {"target": "y", "rank_by": "distance", **options}
    whole = interaction_scan(data, **by_distance, top=None).table["pvalue_adjusted"]
    assert np.all(
        interaction_scan(data, **by_distance, top=40).table["pvalue_adjusted"]
        >= whole[:40] * (1 - 1e-12)
    )


def test_the_permutation_correction_of_independent_tests_is_sidak():
    rng = np.random.default_rng(1)
    z = rng.integers(0, 2, 1500)
    # Shuffling across the strata, or moving the gaps, would change the null distribution.
    data = {
        j: rng.binomial(2, 0.3 + 0.4 * z) + np.where(rng.random(1500) < 0.1, np.nan, 0)
        for j in range(6)
    }
    table = independence_scan(data | {"z": z}, given="z", correction="permutation", rng=0).table
    sidak = 1 - (1 - table["pvalue"]) ** 15
    assert table["pvalue_adjusted"].to_numpy() == pytest.approx(sidak, abs=0.05)


def test_the_permutation_correction_takes_counts_and_hypotheses():
    data = condep.Dataset.from_table([[[30, 28], [9, 11]], [[10, 12], [31, 30]]], ["x", "y", "z"])
    options = {"correction": "permutation", "n_resamples": 99, "rng": 0}
    assert independence_scan(data, **options).table["pvalue_adjusted"].tolist()[0] == 0.01
    listed = independence_scan(data, hypotheses=[(["x", "y"], "z")], **options)
    assert listed.table["pvalue_adjusted"].tolist() == [0.01]
    with pytest.raises(ValueError, match="same given columns"):
        independence_scan(data, hypotheses=[(["x", "y"], "z"), (["x", "y"], [])], **options)


def test_shuffles_keep_strata_and_gaps():
    values, strata = np.arange(40) % 5, np.arange(40) // 20 * (np.arange(40) % 2)
    (shuffled,) = kernels.shuffle_columns([Codes(values, 4)], [Codes(strata, 2)], 1, 1)
    assert np.any(shuffled.array != values)
    assert np.array_equal(shuffled.array == 4, values == 4)
    assert sorted(shuffled.array[strata == 1]) == sorted(values[strata == 1])


def test_the_family_wise_error_holds_on_sparse_null_data():
    n_runs, n_rejected = 100, {"auto": 0, "chi2": 0}
    for seed in range(n_runs):
        frame = genotypes(seed, n_rows=400, n_markers=10, frequencies=(0.02, 0.4), missing=0.05)
        data = condep.Dataset(frame.assign(z=np.arange(400) % 25))
        for method in n_rejected:
            table = independence_scan(data, given="z", method=method, top=1, rng=seed).table
            n_rejected[method] += table["pvalue_adjusted"][0] <= 0.1
    assert 2 <= n_rejected["auto"] <= 18  # Binomial(100, 0.1) stays within these.
    assert n_rejected["chi2"] > 18


def test_interaction_scans_keep_their_level_with_linked_main_effects():
    n_rejected = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        haplotypes = rng.random((2, 600, 6)) < rng.uniform(0.05, 0.4, 6)
        for j in (1, 3, 5):
            haplotypes[..., j] = np.where(
                rng.random((2, 600)) < 0.6, haplotypes[..., j - 1], haplotypes[..., j]
            )
        calls = haplotypes.sum(axis=0)
        y = rng.random(600) < 1 / (1 + np.exp(0.7 - 0.8 * calls[:, 0] - 0.8 * calls[:, 1]))
        table = interaction_scan(np.column_stack([calls, y]), target=6, top=1, rng=seed).table
        n_rejected += table["pvalue_adjusted"][0] <= 0.1
    assert 2 <= n_rejected <= 18


@pytest.mark.parametrize("name", CALLS)
def test_threads_and_shards_give_one_table(name, tmp_path):
    whole = run(name, workers=1)
    assert_same(run(name, workers=64), whole)
    for n_shards in (1, 3, 11):
        parts = [run(name, shard=(i, n_shards)) for i in reversed(range(n_shards))]
        assert_same(merge_scans(parts), whole)
    for i, part in enumerate(parts):
        part.save(tmp_path / f"{i}.csv")
    assert_same(merge_scans(tmp_path.iterdir()), whole)


def test_instruction_sets_give_one_table(isa):
    found = run("interactions"), run("pairs")
    condep._core.runtime.select_isa("portable")
    assert_same(found[0], run("interactions"))
    assert_same(found[1], run("pairs"))


def test_python_threads_share_a_dataset():
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(run, ["triples"] * 4):
            assert_same(result, run("triples"))


def test_shards_without_a_seed_agree_and_keep_their_names(tmp_path):
    data = mixed(seed=0, n_rows=50, n_columns=4).rename(columns={"c0": 7, "c1": "ü\n"})
    columns = [7, "ü\n", ["c2", "c3"]]
    for i in range(2):
        independence_scan(data, columns, shard=(i, 2)).save(tmp_path / str(i))
    assert_same(merge_scans(tmp_path.iterdir()), independence_scan(data, columns, rng=0))


@pytest.mark.parametrize(
    "names",
    [
        pd.date_range("2020", periods=4, freq="1001ns"),
        pd.date_range("2020", periods=4, freq="90D", tz="Europe/Paris"),
        pd.date_range("2020", periods=4).date,
        pd.to_timedelta(range(4), "h"),
        pd.period_range("2020", periods=4, freq="Q"),
        pd.MultiIndex.from_product([pd.date_range("2020", periods=2), ["a", "b"]]),
        np.arange(4),
        [0.5, 1.0, np.inf, -np.inf],
        [b"a", b"b", b"\xff", b""],
    ],
)
def test_names_keep_their_types_in_a_part_file(names, tmp_path):
    data = dict(zip(names, np.random.default_rng(0).integers(0, 2, (4, 40)), strict=True))
    options = {"target": names[3], "method": "chi2", "rng": 0}
    for i in range(2):
        interaction_scan(data, **options, shard=(i, 2)).save(tmp_path / str(i))
    merged, whole = merge_scans(tmp_path.iterdir()), interaction_scan(data, **options)
    assert_same(merged, whole)
    assert str(merged) == str(whole)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shard": (0, 2)}, "repeated: 0"),
        ({"shard": (1, 3)}, "number of shards: 2 and 3"),
        ({"shard": None}, "whole scan"),
        ({"rng": 4}, "seed: 3 and 4"),
        ({"top": 11}, "top: 10 and 11"),
        ({"method": "chi2"}, "method: 'auto' and 'chi2'"),
        ({"correction": "bh"}, "correction"),
        ({"given": "y"}, "given"),
        ({"missing": "category"}, "different data"),
        ({"exclude": "m3"}, "different data"),
        ({"against": FEW}, "different data"),
    ],
)
def test_merging_refuses_parts_that_do_not_belong(change, message):
    with pytest.raises(ValueError, match=message):
        merge_scans([run("pairs", shard=(0, 2)), run("pairs", **{"shard": (1, 2)} | change)])


def test_merging_refuses_missing_damaged_and_newer_parts(tmp_path):
    part, path = run("pairs", shard=(1, 3)), tmp_path / "part"
    with pytest.raises(ValueError, match="missing: 0, 2"):
        merge_scans([part])
    with pytest.raises(ValueError, match="no parts"):
        merge_scans([])
    with pytest.raises(ValueError, match="Only the result of a shard"):
        run("pairs").save(path)
    part.save(path)
    content, arrays = path.read_bytes(), dict(np.load(path))
    with zipfile.ZipFile(path) as archive:
        inside = archive.getinfo("rows.key.npy").header_offset + 100
    flipped = content[:inside] + bytes([content[inside] ^ 1]) + content[inside + 1 :]
    for damaged in (b"", b"x1,x2\na,b\n", content[:-40], flipped, pickle.dumps(part)):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="not a part of a scan, or it is damaged"):
            merge_scans([path])
    header = json.dumps(json.loads(arrays["header"].tobytes()) | {"version": 3})
    np.savez(
        tmp_path / "newer.npz", **arrays | {"header": np.frombuffer(header.encode(), np.uint8)}
    )
    with pytest.raises(ValueError, match="format version 3"):
        merge_scans([tmp_path / "newer.npz"])


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        distributed.LocalCluster(**options, silence_logs=50) as local,
        distributed.Client(local) as client,
    ):
        yield client


@pytest.mark.parametrize("name", CALLS)
def test_a_cluster_gives_the_same_table(client, name):
    assert_same(run(name, client=client), run(name))


def test_a_cluster_runs_a_shard(client):
    assert_same(run("pairs", client=client, shard=(1, 2)), run("pairs", shard=(1, 2)))


def test_a_cluster_survives_the_death_of_a_worker(client, tmp_path, monkeypatch):
    mark = tmp_path / "died"

    def die_once(job, share, top, threshold, workers):
        if share.first == 4 and not mark.exists():
            mark.touch()
            os._exit(1)
        return job.run(share, top, threshold, workers, None)

    monkeypatch.setattr(cluster, "_scan_piece", die_once)
    assert_same(run("interactions", client=client), run("interactions"))
    assert mark.exists()


def test_progress_goes_to_stderr_only_when_asked(capsys):
    run("rescans")
    assert capsys.readouterr() == ("", "")
    run("rescans", progress=True)
    shown = capsys.readouterr()
    assert shown.out == ""
    assert "100%" in shown.err
    assert "560/560" in shown.err


@pytest.mark.parametrize("rank_by", ["pvalue", "information"])
def test_progress_rises_and_is_full_only_at_the_end(monkeypatch, rank_by):
    reports, search = [], counting.CountingJob.search

    def report(n_done):
        reports.append(n_done)
        time.sleep(0.11 if len(reports) < 12 else 0)  # The kernel reports ten times a second.

    monkeypatch.setattr(counting.CountingJob, "search", lambda *call: search(*call[:-1], report))
    interaction_scan(MARKERS, FEW[:3], target="y", rank_by=rank_by, workers=1)
    assert reports == sorted(reports)
    assert reports[0] < reports[-1] == 3
    assert 3 not in reports[:-2]


@pytest.mark.parametrize("workers", [1, 3])
def test_ctrl_c_stops_a_scan(workers):
    data = np.random.default_rng(0).integers(0, 2, (2000, 1500), np.int8)
    timer = threading.Timer(0.4, _thread.interrupt_main)
    timer.start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        independence_scan(data, size=4, workers=workers)
    assert time.monotonic() - start < 10  # The scan would take hours.
    assert independence_scan(data[:, :5]).n_tests == 10


def test_labels_stay_text_in_reports_and_plots():
    names = {"c0": "<b>", "c1": r"$\bad{$", "c2": "\x1b[2J"}
    result = independence_scan(mixed(seed=1, n_rows=80, n_columns=4).rename(columns=names))
    assert "&lt;b&gt;" in result._repr_html_()
    assert "\x1b" not in str(result)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["n_tests"] == 15
    assert_same(pickle.loads(pickle.dumps(result)), result)


def test_plots_show_the_table():
    result = run("pairs")
    evidence = -np.log10(result.table["pvalue"]).to_numpy()
    bars = result.plot("top", rows=4, by="pvalue").axes[0].patches
    assert sorted((bar.get_width() for bar in bars), reverse=True) == pytest.approx(evidence[:4])
    grid = result.plot("heatmap", by="pvalue").axes[0].images[0].get_array()
    assert grid.max() == pytest.approx(evidence[0])
    values, bounds = result.plot("qq").axes[0].lines[:2]
    is_bound = (result.table["method"] == "upper-bound").to_numpy()
    expected, observed = values.get_data()
    assert observed == pytest.approx(evidence[~is_bound])
    assert bounds.get_ydata() == pytest.approx(evidence[is_bound])
    assert expected[0] == pytest.approx(np.log10(result.n_tests + 1))
    assert run("listed").plot("heatmap").axes[0].images
    with pytest.raises(ValueError, match="shows pairs"):
        run("triples").plot("heatmap")
    assert "sample" in run("information").plot("qq").axes[0].lines[0].get_label()
    with pytest.raises(ValueError, match="smallest p-values"):
        condep.mic_scan(np.random.default_rng(0).random((30, 4)), n_resamples=9, top=2).plot("qq")
    pyplot.close("all")


def test_the_report_says_when_resamples_are_too_few():
    assert "too few" in run("listed", method="permutation", n_resamples=99).notes[-1]
    assert "too few" not in run("listed", method="permutation", n_resamples=999).notes[-1]


@pytest.mark.parametrize("correction", ["holm", "bonferroni", "bh", None])
def test_as_many_resamples_as_the_report_asks_for_are_enough(correction):
    x = np.arange(40) % 2
    n_resamples = 59 if correction else 19
    options = {"method": "permutation", "n_resamples": n_resamples, "correction": correction}
    result = independence_scan({"a": x, "b": x, "c": 0 * x}, **options, rng=0)
    assert "too few" not in " ".join(result.notes)
    assert result.table["pvalue_adjusted"][0] == 0.05
    assert "1 of these rows passes" in str(result)


def test_a_column_in_two_roles_is_reported_once():
    data = dict(zip("abc", np.random.default_rng(0).normal(size=(3, 60)), strict=True))
    hypotheses = [(["a", "b"], []), (["a", "c"], "b")]
    result = independence_scan(data, hypotheses=hypotheses, bins=dict.fromkeys("abc", 3))
    assert result.notes[0] == "Binned: a (3 bins), b (3 bins), c (3 bins)."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["m1", "m0x"]}, "Did you mean 'm0'"),
        ({"columns": ["m1"]}, "at least 2 columns"),
        ({"columns": ["m1", "m1", "m2"]}, "twice"),
        ({"against": "z", "given": "z"}, "both against and given"),
        ({"against": "z", "exclude": "z"}, "both against and exclude"),
        ({"against": []}, "names no column"),
        ({"size": 1}, "size must be at least 2"),
        ({"size": 10, "top": None}, "smaller top"),
        ({"top": 0}, "top must be at least 1"),
        ({"correction": "fdr"}, "correction must be one of"),
        ({"method": "bootstrap"}, "method must be one of"),
        ({"shard": (2, 2)}, "counts from 0"),
        ({"shard": "1/2"}, "must be a pair"),
        ({"client": "localhost"}, "dask.distributed.Client"),
        ({"hypotheses": []}, "empty"),
        ({"hypotheses": [["m1", "m2", "z"]]}, "must be a pair"),
        ({"hypotheses": [("m1", "m2")]}, "hypothesis 0: .* at least two"),
        ({"hypotheses": [(FEW, []), (FEW, "m1")]}, "hypothesis 1: .*'m1' is named in both"),
        ({"hypotheses": [(FEW, [])], "given": "z"}, "given cannot be set"),
        ({"target": "y", "correction": "permutation"}, "main effects"),
        ({"target": "y", "given": "y"}, "both target and given"),
        ({"target": "y", "rank_by": "mic"}, "rank_by must be one of"),
        ({"target": []}, "target is empty"),
    ],
)
def test_refusals(options, message):
    scan = interaction_scan if "target" in options else independence_scan
    with pytest.raises((ValueError, TypeError), match=message):
        scan(MARKERS, **options)


def test_refusals_of_data():
    with pytest.raises(ValueError, match="sets of 6, and the limit"):
        independence_scan(np.zeros((2, 1000)), size=6)
    with pytest.raises(ValueError, match="no rows"):
        independence_scan(np.zeros((0, 3)))
    with pytest.raises(ValueError, match="no rows"):
        independence_scan(np.zeros((0, 3)), hypotheses=[([0, 1], 2)])
    with pytest.raises(ValueError, match="no complete rows"):
        interaction_scan({"a": [0, 1], "b": [0, 1], "y": [None, None]}, target="y")
    many = np.random.default_rng(0).integers(0, [2, 60, 60, 30], (3000, 4))
    with pytest.raises(ValueError, match=r"Columns 1 and 2: .* parameters"):
        interaction_scan(many, target=3, test="g")
    with pytest.raises(ValueError, match="Columns 1, 2: The exact test is too large"):
        independence_scan(many, [1, 2], method="exact")


def test_the_bindings_refuse_what_would_crash():
    columns = tuple(Codes(np.arange(9) % 2, 2) for _ in range(3))
    short = Codes(np.arange(4), 4)
    space = kernels.SetSpace(np.arange(3), 2, 3)
    tester = pooled.tester("g", "chi2", Effort())
    scan = kernels.Scan.of_sets(space, columns, (), None, None, tester, 0)
    assert len(scan.run(0, 1, 2**64 - 1, np.inf, 0, None)["id"]) == 3
    assert len(scan.run(2**63, 2**64 - 1, 1, np.inf, 1, None)["id"]) == 0
    for call in (
        lambda: kernels.SetSpace(np.arange(0), 2, 0),
        lambda: kernels.SetSpace(np.array([0, 5]), 2, 2),
        lambda: kernels.SetSpace(np.arange(3), 2, 4),
        lambda: kernels.SetSpace(np.arange(3000), 30, 3000),
        lambda: space.members(np.array([3])),
        lambda: kernels.Scan.of_sets(space, columns[:2], (), None, None, tester, 1),
        lambda: kernels.Scan.of_sets(space, columns, (short,), None, None, tester, 1),
        lambda: kernels.Scan.of_sets(space, columns, (), columns[0], None, tester, 1),
        lambda: kernels.Scan.of_sets(space, (None, None, None), (), None, None, tester, 1),
        lambda: kernels.Scan.of_list(columns, np.array([0, 3]), np.array([0, 0, 2]), None, tester),
        lambda: kernels.Scan.of_list(columns, np.array([0, 1]), np.array([0, 2, 2]), None, tester),
        lambda: kernels.Scan.of_list(columns, np.array([0, 1]), np.array([0, 0, 3]), None, tester),
        lambda: scan.run(0, 0, 1, 0, 1, None),
        lambda: scan.run(0, 1, 0, 0, 1, None),
        lambda: kernels.shuffle_columns(columns, [short], 0, 1),
    ):
        with pytest.raises(ValueError, match=r"range|sets|set with|length|belong|None"):
            call()


def test_an_adjusted_pvalue_that_underflows_prints_as_a_bound():
    column = [0, 1] * 1000
    report = str(independence_scan({"a": column, "b": column}, method="chi2"))
    assert "<1e-307" in report
    assert "2.225e-308" not in report
