import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from scipy.stats import false_discovery_control

from condep import Dataset, merge_scans, mic, mic_scan, read
from condep._core import runtime
from condep._reference import mic as reference
from continuous_data import tied_columns
from shared_data import shared_path


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 7)), columns=list("abcdefg"))
    table["b"] = table["a"] ** 2
    table["c"] = (table["a"] + table["c"]).round()
    table["d"] = table["d"].mask(rng.random(60) < 0.3)
    return table


def pairs_of(result):
    return list(zip(result.table["x1"], result.table["x2"], strict=True))


@given(tied_columns(3, fewest=12), st.sampled_from(["approx", "e"]), st.randoms())
def test_agrees_with_the_reference(columns, estimator, random):
    for column in columns:
        column[random.sample(range(len(column)), random.randrange(5))] = np.nan
    result = mic_scan(np.column_stack(columns), estimator=estimator, alpha=0.7, min_rows=4)
    assert sorted(pairs_of(result)) == [(0, 1), (0, 2), (1, 2)]
    for row in result.table.itertuples():
        complete = ~np.isnan(columns[row.x1] + columns[row.x2])
        x, y = (columns[j][complete].tolist() for j in (row.x1, row.x2))
        matrix = reference.characteristic_matrix(x, y, 0.7, estimator=estimator)
        expected = (len(x), max(matrix.values()), sum(matrix.values()))
        assert (row.n, row.mic, row.tic) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("estimator", ["approx", "e"])
def test_each_row_is_the_single_test(frame, estimator):
    options = {"estimator": estimator, "n_resamples": 99, "rng": 5}
    result = mic_scan(frame, **options)
    assert sorted(pairs_of(result)) == list(combinations("abcdefg", 2))
    for row in result.table.itertuples():
        single = mic(frame[row.x1], frame[row.x2], **options)
        assert (row.n, row.mic, row.tic) == (single.n, single.mic, single.tic)
        assert row.spearman == pytest.approx(frame[row.x1].corr(frame[row.x2], "spearman"))
        assert row.pvalue == pytest.approx(single.pvalue, rel=1e-12)
    expected = false_discovery_control(result.table["pvalue"])
    np.testing.assert_allclose(result.table["pvalue_adjusted"], expected)


def test_ranks_by_mic_and_has_pvalues_only_with_resamples(frame):
    frame = frame.fillna(0)
    result = mic_scan(frame, top=5)
    assert list(result.table) == ["x1", "x2", "n", "mic", "tic", "spearman"]
    assert (result.n_tests, pairs_of(result)[0]) == (21, ("a", "b"))
    assert result.table["mic"].is_monotonic_decreasing
    pd.testing.assert_frame_equal(result.table, mic_scan(frame, top=None).table.head(5))


def test_pairs_with_equal_grids_are_ranked_by_their_correlation():
    x = np.arange(24)
    table = {"x": x, "blocks": x // 4 * 4 - x % 4, "falling": -x}
    first, second = mic_scan(table, target="x").table.itertuples()
    assert (first.mic, first.tic) == (second.mic, second.tic)
    assert (first.x1, first.spearman) == ("falling", -1)


def test_the_correction_counts_the_pairs_that_are_not_kept(frame):
    few = mic_scan(frame, top=1, n_resamples=99, rng=0)
    assert few.table["pvalue_adjusted"][0] == pytest.approx(few.n_tests / (99 + 1))
    assert "too few" in few.notes[-1]
    assert "A larger top" in few.notes[0]
    assert not mic_scan(frame, n_resamples=999).notes


def test_null_pvalues_are_uniform_with_ties_and_missing_values():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(50, 45))
    table[:, :15] = table[:, :15].round()
    table[:, 10:25][rng.random((50, 15)) < 0.2] = np.nan
    pvalues = mic_scan(table, n_resamples=199, top=None, rng=0).table["pvalue"]
    assert np.mean(pvalues <= 0.05) == pytest.approx(0.05, abs=0.025)
    assert np.mean(pvalues <= 0.5) == pytest.approx(0.5, abs=0.07)


def test_the_permutation_correction_holds_the_family_wise_level(frame):
    def least_adjusted(table, seed):
        result = mic_scan(table, correction="permutation", n_resamples=19, rng=seed, top=1)
        return round(result.table["pvalue_adjusted"][0], 9)

    tables = np.random.default_rng(0).normal(size=(200, 40, 5))
    assert 2 <= sum(least_adjusted(table, seed) <= 0.05 for seed, table in enumerate(tables)) <= 18
    assert least_adjusted(frame, 0) == 0.05


def test_target_candidates_and_exclusions(frame):
    assert sorted(pairs_of(mic_scan(frame, target="a", exclude="g"))) == [(x, "a") for x in "bcdef"]
    assert pairs_of(mic_scan(frame, "b", target="a")) == [("b", "a")]
    chosen = pairs_of(mic_scan(frame, against=["a", "g"]))
    assert sorted(chosen) == [p for p in combinations("abcdefg", 2) if {"a", "g"} & set(p)]


def test_text_and_short_pairs_are_skipped_and_reported(frame):
    short = frame["e"].where(frame.index < 19)
    result = mic_scan(frame.assign(name="text", short=short, empty=np.nan, constant=1), top=None)
    assert result.n_tests == len(result.table) == 28
    assert "do not hold numbers: name." in result.notes[0]
    assert result.notes[1] == "Skipped the pairs with under 20 complete rows: 17."
    assert (result.table.query("x2 == 'constant'")["mic"] == 0).all()


def test_a_scan_that_skips_every_pair_has_an_empty_table(frame):
    result = mic_scan(frame, min_rows=100, n_resamples=9)
    assert (result.n_tests, len(result.table)) == (0, 0)
    assert "complete rows: 21." in str(result)


def test_every_kind_of_table_gives_one_result(frame, tmp_path):
    pl = pytest.importorskip("polars")
    frame.to_csv(tmp_path / "table.csv", index=False)
    expected = mic_scan(frame).table
    tables = pl.from_pandas(frame), frame.to_dict("list"), frame.convert_dtypes(), Dataset(frame)
    for table in (*tables, read(tmp_path / "table.csv")):
        pd.testing.assert_frame_equal(mic_scan(table).table, expected)


def test_counts_repeat_rows_and_bins_tie_them(frame):
    times = (np.arange(60) % 4 == 0) * (1 + np.arange(60) % 3)
    pd.testing.assert_frame_equal(
        mic_scan(frame.assign(times=times), counts="times").table,
        mic_scan(frame.loc[frame.index.repeat(times)]).table,
    )
    binned = mic_scan(frame, bins={"a": 2})
    expected = mic_scan(frame.assign(a=frame["a"] > frame["a"].median()))
    pd.testing.assert_frame_equal(binned.table, expected.table)
    assert binned.notes == ("Binned: a (2 bins).",)


def test_threads_and_instruction_sets_change_nothing(frame, isa):
    table = pd.concat([frame] * 5).add(np.random.default_rng(0).normal(size=(300, 7)).round())
    result = mic_scan(table, n_resamples=9, rng=0, workers=64)
    few = mic_scan(table, n_resamples=9, rng=0, workers=3)
    runtime.select_isa("portable")
    assert (
        result.to_dict()
        == few.to_dict()
        == mic_scan(table, n_resamples=9, rng=0, workers=1).to_dict()
    )


@pytest.mark.parametrize("correction", ["bh", "permutation"])
def test_shards_merge_into_the_whole(frame, correction):
    options = {"n_resamples": 19, "rng": 1, "top": 6, "correction": correction, "min_rows": 50}
    parts = [pickle.dumps(mic_scan(frame, shard=(i, 25), **options)) for i in range(25)]
    merged = merge_scans([pickle.loads(part) for part in parts])
    assert merged.to_dict() == mic_scan(frame, **options).to_dict()


def test_a_cluster_gives_the_same_table(frame):
    distributed = pytest.importorskip("distributed")
    options = {"n_resamples": 19, "rng": 1, "top": 6}
    local = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(processes=False, n_workers=2, **local) as client:
        result = mic_scan(frame, client=client, **options)
    assert result.to_dict() == mic_scan(frame, **options).to_dict()


@pytest.mark.parametrize("kind", ["top", "heatmap"])
def test_plots_show_the_mic(frame, kind):
    pyplot.switch_backend("agg")
    figure = mic_scan(frame).plot(kind)
    panels = [*figure.axes, *figure.axes[0].child_axes]
    assert any("MIC" in axes.get_xlabel() + axes.get_ylabel() for axes in panels)
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"target": "name"}, TypeError, "target 'name' must hold real numbers"),
        ({"target": ["a", "b"]}, ValueError, "target takes one column"),
        ({"target": "a", "against": "b"}, ValueError, "target takes one column"),
        ({"columns": ["a", "name"]}, ValueError, "two columns of numbers, but got: 'a'"),
        ({"columns": ["a", ["b", "c"]]}, ValueError, "single columns"),
        ({"columns": ["a", "b"], "target": "a"}, ValueError, "in both"),
        ({"columns": ["a", "Bb"]}, ValueError, "Did you mean 'b'"),
        ({"columns": ["a", "infinite"]}, ValueError, "'infinite' holds infinity"),
        ({"missing": "raise"}, ValueError, "'d' has missing values"),
        ({"min_rows": 3}, ValueError, "min_rows must be at least 4"),
        ({"correction": "permutation"}, ValueError, "needs n_resamples"),
        ({"counts": "many"}, ValueError, "would expand the counts"),
    ],
)
def test_bad_input_is_refused(frame, options, error, message):
    table = frame.assign(name="text", infinite=np.inf, many=10**9)
    with pytest.raises(error, match=message):
        mic_scan(table, **{"columns": list("cdef")} | options)


def test_the_top_of_the_who_indicators_is_sensible():
    result = mic_scan(read(shared_path("data/who.csv")), top=10)
    assert result.table["mic"].min() > 0.97
    assert result.table["n"].min() > 100
    assert result.table["spearman"].abs().min() > 0.97
    assert "Country" in result.notes[0]


def test_the_cell_cycle_genes_that_follow_time_do_so_by_their_own_mic():
    genes = pd.read_csv(shared_path("data/spellman.csv"))
    result = mic_scan(genes, target="time", top=10, n_resamples=999, rng=0)
    assert result.n_tests == 4381
    assert result.table["pvalue"].max() < 0.003
    for row in result.table.itertuples():
        matrix = reference.characteristic_matrix(genes[row.x1].tolist(), genes["time"].tolist())
        assert row.mic == pytest.approx(max(matrix.values()))


def test_a_shard_with_no_pairs_has_the_same_columns(frame):
    options = {"columns": ["a", "b"], "n_resamples": 9, "rng": 0}
    parts = [mic_scan(frame, **options, shard=(i, 2)) for i in range(2)]
    whole = mic_scan(frame, **options).table
    assert list(parts[1].table) == list(whole)
    assert merge_scans(parts[::-1]).table.equals(whole)


def test_counts_with_zeros_and_missing_values_are_repeated_rows(frame):
    counts = np.arange(60) % 3
    repeated = frame.loc[frame.index.repeat(counts)]
    assert mic_scan(frame.assign(w=counts), counts="w").table.equals(mic_scan(repeated).table)


def test_only_the_values_that_are_present_count_towards_the_limit():
    data = {"x": [0, 1, np.nan], "y": [0, 1, np.nan], "w": [20, 20, 10**7]}
    assert mic_scan(data, counts="w").table["n"].tolist() == [40]
