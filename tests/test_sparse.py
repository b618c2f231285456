"""Sparse matrices, sparse pandas columns and lists of events give what their dense tables do."""

import io
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import condep
from command_line import refusal, values
from condep._data.dataset import store_of
from condep._scan import pieces


def simulated(n_rows=600, n_codes=12):
    rng = np.random.default_rng(0)
    risk = rng.normal(size=n_rows)
    chances = np.exp(risk[:, None] / 2) * rng.uniform(0.05, 0.2, n_codes)
    flags = (rng.random((n_rows, n_codes)) < chances).astype(np.uint8)
    flags[:, 1] |= flags[:, 0] & (rng.random(n_rows) < 0.5)
    frame = pd.DataFrame(flags, columns=[f"C{j:02}" for j in range(n_codes)])
    people = pd.DataFrame({"id": 7 * np.arange(n_rows), "sex": rng.choice(["f", "m"], n_rows)})
    people = people.assign(risk=risk, ill=flags[:, 2] ^ flags[:, 3])
    rows, columns = np.nonzero(flags)
    events = pd.DataFrame({"id": 7 * rows, "code": frame.columns[columns]})
    return frame, people, pd.concat([events, events[::3]]).sample(frac=1, random_state=0)


FLAGS, PEOPLE, EVENTS = simulated()
DENSE, CODES = FLAGS.join(PEOPLE), list(FLAGS)
LONG = condep.Dataset.from_long(EVENTS, id="id", code="code", samples=PEOPLE)


def same_rows(found, expected):
    def table(scan):
        names = ["hypothesis"] if "hypothesis" in scan.table else ["x1", "x2"]
        return scan.table.sort_values(names, ignore_index=True)

    pd.testing.assert_frame_equal(table(found), table(expected))
    assert found.n_tests == expected.n_tests


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_matrix, sparse.dok_array])
def test_a_matrix_is_scanned_as_its_array(kind):
    array = FLAGS.to_numpy()
    same_rows(condep.independence_scan(kind(array), rng=0), condep.independence_scan(array, rng=0))


def test_stored_zeros_and_repeated_entries():
    matrix = sparse.csc_array(([1, 1, 0, 2, 5], [0, 0, 1, 2, 1], [0, 4, 5]), (30, 2))
    assert condep.entropy(matrix, 0) == condep.entropy(matrix.toarray(), 0)
    assert matrix.nnz == 5


def test_a_dataset_keeps_its_own_matrix_and_pickles():
    matrix = sparse.csc_array(FLAGS.to_numpy())
    data, expected = condep.Dataset(matrix), condep.mutual_information(FLAGS, CODES[:2])
    matrix.data[:] = 0
    assert condep.mutual_information(data, [0, 1]) == expected
    assert condep.mutual_information(pickle.loads(pickle.dumps(data)), [0, 1]) == expected


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.integers(0, 99),
    st.sampled_from([0, 0.1, 0.7, 1]),
    st.sampled_from([1, 3, 30, 1000]),
    st.sampled_from([1, 0.3]),
    st.sampled_from([0.0, np.nan, 2.0]),
    st.sampled_from(
        [
            *({}, {"bins": 3}, {"bins": {"x": 4}}, {"ordinal": "x"}, {"categorical": "x"}),
            *({"missing": "category"}, {"missing": "raise"}, {"counts": "n"}),
            {"counts": "n", "bins": 3},
        ]
    ),
)
def test_a_sparse_column_is_encoded_as_a_dense_one(seed, density, most, step, usual, options):
    rng = np.random.default_rng(seed)
    x = np.where(rng.random(120) < density, step * rng.integers(1, most + 1, 120), usual)
    x[: seed % 2] = np.nan
    counts = rng.integers(0, 4, 120)

    def encoded(column):
        try:
            variable = store_of({"x": column, "n": counts}, options).modelled.variable("x")
        except ValueError as error:
            return str(error)
        more = [getattr(variable, name, None) for name in ("labels", "scores")]
        return [variable.exact, variable.has_missing, variable.is_whole, variable.n_bins, *more]

    np.testing.assert_equal(encoded(pd.arrays.SparseArray(x, fill_value=usual)), encoded(x))


def test_sparse_labels_and_measurements_in_a_frame():
    frame = DENSE.assign(dose=DENSE["C00"] * DENSE["risk"])
    kinds = {"dose": pd.SparseDtype(float, 0), "sex": pd.SparseDtype(object, "f")}
    for columns in (["dose", "C01"], ["sex", "C01"]):
        found, expected = (
            condep.independence_test(data, columns, rng=0) for data in (frame.astype(kinds), frame)
        )
        assert str(found) == str(expected)


SCANS = [
    {},
    {"given": "sex", "top": 7},
    {"given": ["sex", "risk"]},
    {"given": "risk", "against": "ill"},
    {"between": (CODES[:7], CODES[4:]), "test": "g"},
    {"columns": [*CODES, "risk", "sex"]},
    {"given": "sex", "design": condep.Design(clusters="id")},
    {"columns": None, "hypotheses": [([c, "ill"], "sex") for c in CODES] + [(CODES[:3], "risk")]},
]


@pytest.fixture(params=[2e9, 6000], ids=["whole", "in pieces"])
def budget(request, monkeypatch):
    monkeypatch.setattr(pieces, "MOST_BYTES", request.param)


@pytest.mark.usefixtures("budget")
@pytest.mark.parametrize("options", SCANS)
def test_events_are_scanned_as_their_table(options):
    options = {"columns": None if "between" in options else CODES, "rng": 0} | options
    found, expected = (condep.independence_scan(data, **options) for data in (LONG, DENSE))
    same_rows(found, expected)
    assert found.notes == expected.notes


@pytest.mark.usefixtures("budget")
@pytest.mark.parametrize("options", [{"target": "ill"}, {"target": "risk", "given": "sex"}])
def test_interactions_of_events(options):
    found, expected = (condep.interaction_scan(d, CODES, rng=0, **options) for d in (LONG, DENSE))
    same_rows(found, expected)
    assert found.inflation == expected.inflation


@pytest.mark.usefixtures("budget")
@pytest.mark.parametrize("n_shards", [2, 9])
def test_shards_merge(n_shards):
    parts = [condep.independence_scan(LONG, shard=(i, n_shards)) for i in range(n_shards)]
    same_rows(condep.merge_scans(parts), condep.independence_scan(FLAGS, rng=0))


@pytest.mark.parametrize(("n_codes", "most_bytes"), [(260, 2e9), (12, 6000)])
def test_shards_that_share_out_the_pairs_differently_do_not_merge(n_codes, most_bytes, monkeypatch):
    monkeypatch.setattr(pieces, "MOST_BYTES", most_bytes)
    dense = (np.random.default_rng(0).random((600, n_codes)) < 0.2).astype(np.uint8)
    parts = [
        condep.independence_scan(data, method="chi2", shard=(i, 2))
        for i, data in enumerate([dense, sparse.csc_array(dense)])
    ]
    with pytest.raises(ValueError, match="different data"):
        condep.merge_scans(parts)


def test_a_job_in_pieces_can_be_sent_to_a_cluster(monkeypatch):
    monkeypatch.setattr(pieces, "MOST_BYTES", 6000)
    expected, job_of = condep.independence_scan(LONG, given="sex", rng=0), pieces.job_of

    def sent(*arguments):
        content = pickle.dumps(job_of(*arguments))
        assert b"JobInPieces" in content
        return pickle.loads(content)

    monkeypatch.setattr("condep._scan.running.job_of", sent)
    same_rows(condep.independence_scan(LONG, given="sex", rng=0), expected)


def test_the_permutation_correction_is_refused_in_pieces(monkeypatch):
    options = {"correction": "permutation", "n_resamples": 9, "rng": 0, "method": "chi2"}
    same_rows(*(condep.independence_scan(data, **options) for data in (LONG, FLAGS)))
    monkeypatch.setattr(pieces, "MOST_BYTES", 6000)
    with pytest.raises(ValueError, match="every column in full"):
        condep.independence_scan(LONG, **options)


def test_no_column_stays_in_full():
    data = condep.Dataset(sparse.random_array((100_000, 50), density=0.002, rng=0))
    tracemalloc.start()
    variables = [data._store.modelled.variable(name) for name in data.columns]
    assert all(len(variable.exact) == 100_000 for variable in variables)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 800_000  # One column.


def from_long(events=EVENTS, samples=PEOPLE):
    return condep.Dataset.from_long(events, id="id", code="code", samples=samples)


def test_who_counts():
    def result(samples):
        return condep.independence_test(from_long(samples=samples), CODES[:2])

    assert result(PEOPLE["id"].tolist()).n == result(PEOPLE["id"].astype(str)).n == 600
    assert result(None).n == FLAGS.any(axis=1).sum()
    assert "Only people with an event" in result(None).notes[0]
    n_others = (EVENTS["id"] >= 700).sum()
    assert f"Left out {n_others:,} of {len(EVENTS):,} events" in result(PEOPLE[:100]).notes[0]
    with_blank = from_long({"id": [1, 2], "code": ["a", None]}, None)
    assert condep.entropy(with_blank, "a", base=2) == pytest.approx(1)


def test_a_file_keeps_its_codes_and_identifiers_as_written():
    events = condep.read(io.StringIO("id,code\n007,250.1\n7,250.10\n7,038.9\n"))
    assert from_long(events, ["7", "007"]).columns == ["038.9", "250.1", "250.10", "id"]


@pytest.mark.parametrize(
    ("events", "samples", "cause"),
    [
        (EVENTS, pd.concat([PEOPLE, PEOPLE[3:4]]), "repeats id: 21"),
        (EVENTS, PEOPLE.drop(columns="id"), "no column 'id' in samples"),
        (EVENTS, ["a", "b"], "No id of the events"),
        (EVENTS, PEOPLE.assign(C01=1), "'C01' is both a code and"),
        (EVENTS[:0], PEOPLE, "no rows in events"),
        ({"id": [0, None], "code": ["a", "b"]}, PEOPLE, "missing in 1 rows"),
        ({"id": [0], "code": [None]}, PEOPLE, "No event has a code"),
    ],
)
def test_refusals(events, samples, cause):
    with pytest.raises(ValueError, match=cause):
        from_long(events, samples)


def test_the_command_line(tmp_path):
    events, people, risks = (tmp_path / f"{name}.csv" for name in ("events", "people", "risks"))
    EVENTS.to_csv(events, index=False)
    PEOPLE[["id", "sex"]].to_csv(people, index=False)
    PEOPLE[["id", "risk"]].to_csv(risks, index=False)
    line = "test --long id code --given sex risk --samples"
    found = values(line, people, "--samples", risks, events, "C00", "C01")
    expected = condep.independence_test(DENSE, CODES[:2], given=["sex", "risk"])
    assert found["pvalue"] == pytest.approx(expected.pvalue)
    assert "omit --on" in refusal("scan", events, "--long", "id", "code", "--on", "id")


def test_padded_codes_and_identifiers_are_merged():
    events = {"id": ["a", "a ", "b", 1, "1"], "icd": ["I10", "E11", "I10 ", "E11", "I10"]}
    data = condep.Dataset.from_long(events, id="id", code="icd")
    assert "3 rows and 3 columns: E11, I10, id" in repr(data)
