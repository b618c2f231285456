"""SAS, Stata, SPSS and Parquet, and formats that are only named. All files are simulated."""

import gzip
import io
import pickle
import sqlite3
from compression import zstd
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pyarrow import parquet
from scipy.io import mmwrite, savemat

import condep
from condep._files import parquet as parquet_reader
from file_data import cells

FRAME = pd.DataFrame(
    {
        "id": [11.0, 12, 13, 14, 15],
        "dose": [0, 0.5, np.nan, 2, 2],
        "town": ["Ulm", "", "Bonn", "Ulm", "Bonn"],
    }
)
WRITERS = {"xpt": pyreadstat.write_xport, "dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav}
HEALTH = {1: "poor", 2: "fair", 3: "good", 4: "excellent", 9: "Refused"}


def spss(folder, codes, labels=HEALTH, measure="unknown", declared=(), **options):
    pyreadstat.write_sav(
        pd.DataFrame({"x": codes}),
        folder / "t.sav",
        variable_value_labels={"x": labels},
        variable_measure={"x": measure},
        missing_ranges={"x": list(declared)} if declared else None,
    )
    return condep.read(folder / "t.sav", **options)


@pytest.mark.parametrize("ending", WRITERS)
def test_values_come_back_and_join(tmp_path, ending):
    WRITERS[ending](FRAME, path := tmp_path / f"t.{ending.upper()}")
    (packed := tmp_path / f"t.{ending}.gz").write_bytes(gzip.compress(path.read_bytes()))
    for file in (path, packed):
        table = pickle.loads(pickle.dumps(condep.read(file)))
        assert cells(table, "dose") == [0, 0.5, None, 2, 2]
        assert condep.independence_test(table, ["dose", "town"], method="chi2").n == 3
    joined = condep.read(io.StringIO("id,y\n14,a\n11,b\n"), samples=path, on="id")
    assert cells(joined, "dose") == [2, 0]


@pytest.mark.parametrize("ending", WRITERS)
def test_a_cut_file_is_refused(tmp_path, ending):
    WRITERS[ending](pd.concat([FRAME.assign(town="Bremen")] * 40), path := tmp_path / f"t.{ending}")
    whole = path.read_bytes()
    for size in (0, 50, len(whole) - 160, len(whole) - 9):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="cut short"):
            condep.read(path)


def test_an_ordered_scale_keeps_its_order_and_gaps(tmp_path):
    column = spss(tmp_path, [4, 1, 9, 2], measure="ordinal", declared=[9])["x"]
    assert column.cat.ordered
    assert column.cat.categories.tolist() == ["poor", "fair", "good", "excellent"]
    assert column.cat.codes.tolist() == [3, 0, -1, 1]
    assert not spss(tmp_path, [4, 1, 9], measure="ordinal", categorical="x")["x"].cat.ordered


@pytest.mark.parametrize(
    ("codes", "labels", "measure", "expected"),
    [
        ([4, 9, 1], HEALTH, "scale", ["excellent", "Refused", "poor"]),
        ([1, 3, 5], {1: "poor", 5: "excellent"}, "scale", [1, 3, 5]),
        ([1, 3, 5], {1: "poor", 5: "excellent"}, "ordinal", ["poor", "3", "excellent"]),
        ([1, 2, 3], {1: "other", 2: "other", 3: " "}, "nominal", ["other (1)", "other (2)", "3"]),
        (["f", "", "m"], {"f": "female", "m": "male"}, "nominal", ["female", None, "male"]),
        ([np.nan, np.nan], HEALTH, "ordinal", [None, None]),
    ],
)
def test_labels(tmp_path, codes, labels, measure, expected):
    assert cells(spss(tmp_path, codes, labels, measure), "x") == expected


@pytest.mark.parametrize(("codes", "measure"), [([1, 9, 2], "ordinal"), ([30, 9, 41], "scale")])
def test_an_undeclared_refusal_is_no_value(tmp_path, codes, measure):
    with pytest.raises(ValueError, match=r"9 for 'Refused'.* na_values=\{'x': \['Refused'\]\}"):
        spss(tmp_path, codes, measure=measure)["x"]
    for markers, is_missing in ((["Refused"], True), ([9], True), ([], False)):
        table = spss(tmp_path, codes, measure=measure, na_values={"x": markers})
        assert table["x"].isna().tolist() == [False, is_missing, False]


def test_stata_labels_and_extended_missing_values(tmp_path):
    frame = pd.DataFrame({"x": np.array([2, 1, "a", np.nan], object)})
    labels = {"x": {1: "poor", 2: "fair", "a": "Refused"}}
    path = tmp_path / "t.dta"
    pyreadstat.write_dta(
        frame, path, variable_value_labels=labels, missing_user_values={"x": ["a"]}
    )
    assert cells(condep.read(path), "x") == ["fair", "poor", None, None]
    column = pd.Categorical(["low", None, "high"], ["low", "high"])
    pd.DataFrame({"x": column, "n": pd.array([1, None, 3], "Int16")}).to_stata(path)
    table = condep.read(path)
    assert table["x"].cat.categories.tolist() == ["low", "high"]
    assert table["n"].dtype == float


@pytest.fixture(params=["held", "on disk"])
def parquet_path(request, tmp_path, monkeypatch):
    if request.param == "on disk":
        monkeypatch.setattr(parquet_reader, "MOST_BYTES_HELD", 0)
    nested = FRAME.assign(pair=[{"a": 1, "b": 2}] * 5)[["pair", *FRAME]]
    nested.to_parquet(tmp_path / "t.parquet", row_group_size=2)
    return tmp_path / "t.parquet"


def test_parquet_reads_only_the_columns_in_use(parquet_path):
    start = parquet.read_metadata(parquet_path).row_group(0).column(2).data_page_offset
    with parquet_path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 12)
    table = condep.read(parquet_path)
    assert cells(table, "dose") == [0, 0.5, None, 2, 2]
    assert cells(pickle.loads(pickle.dumps(table)), "town") == FRAME["town"].tolist()
    with pytest.raises(ValueError, match=r"Cannot read .* as Parquet"):
        table["id"]


def test_a_parquet_file_that_changes_never_gives_the_new_values(parquet_path):
    table = condep.read(parquet_path)
    FRAME[::-1].to_parquet(parquet_path)
    if parquet_reader.MOST_BYTES_HELD:
        assert cells(table, "id") == [11, 12, 13, 14, 15]
    else:
        with pytest.raises(ValueError, match="has changed since it was read"):
            table["id"]


@pytest.mark.parametrize("catalogue", ["survey.sas7bcat", "formats.sas7bcat"])
def test_a_sas_catalogue_labels_the_data_beside_it(tmp_path, catalogue):
    """ReadStat's writer made the two files, from four invented rows."""
    folder, path = Path(__file__).parent / "sas", tmp_path / "survey.sas7bdat.gz"
    path.write_bytes((folder / path.name).read_bytes())
    assert cells(condep.read(path), "smoke") == [3, 1, 2, 1]

    content = gzip.decompress((folder / "survey.sas7bcat.gz").read_bytes())
    (tmp_path / catalogue).write_bytes(content)
    table = condep.read(path)
    assert cells(table, "smoke") == ["Current", "Never", "Former", "Never"]
    assert cells(table, "sex") == ["Female", "Male", "Male", "Female"]
    assert table.notes == (f"Value labels are from {catalogue!r}.",)
    with pytest.raises(ValueError, match="99 for 'Refused'"):
        table["age"]
    assert cells(condep.read(path, na_values={"age": ["Refused"]}), "age") == [40, None, 61, 35]

    (tmp_path / catalogue).write_bytes(content[:100])
    table = condep.read(path)
    assert cells(table, "smoke") == [3, 1, 2, 1]
    assert "cannot be read" in table.notes[0]


def write_database(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("create table t (x)")


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("t.feather", FRAME.to_feather, "Feather"),
        ("t.pkl", FRAME.to_pickle, "pickle"),
        ("t.json", FRAME.to_json, "JSON"),
        ("t.json.gz", FRAME.to_json, "JSON"),
        ("t.npy", lambda path: np.save(path, np.eye(2)), "NumPy"),
        ("t.mat", lambda path: savemat(path, {"x": np.eye(2)}), "MATLAB"),
        ("t.txt", lambda path: FRAME.to_json(path, orient="records", indent=2), "JSON"),
        ("t.txt", lambda path: FRAME.to_json(path, orient="records", lines=True), "JSON"),
        ("t.dat", lambda path: FRAME.to_pickle(path, protocol=2), "pickle"),
        ("t.html", FRAME.to_html, "HTML"),
        ("t.mtx", lambda path: mmwrite(path, np.eye(2)), "mmread"),
        *(
            ("t.csv", partial(FRAME.to_csv, compression=kind), f"ends in .{kind}")
            for kind in ("bz2", "xz")
        ),
        ("t.db", write_database, "SQLite"),
        ("t.csv.tar.gz", FRAME.to_csv, "tar archive"),
        ("t.csv", FRAME.to_parquet, "Parquet, .* ends in .parquet"),
        ("t.csv", lambda path: pyreadstat.write_sav(FRAME, path), "SPSS .* ends in .sav"),
        ("t.csv", lambda path: pyreadstat.write_dta(FRAME, path), "Stata .* ends in .dta"),
        ("t.txt", lambda path: path.write_text("##fileformat=VCFv4.2\n"), "VCF, .* ends in .vcf"),
    ],
)
def test_another_format_is_named(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(ValueError, match=message):
        condep.read(tmp_path / name)


def test_text_is_read_under_any_other_ending(tmp_path):
    (tmp_path / "t.mat").write_text("PAR1,X\na,b\n")
    (tmp_path / "t.csv.zst").write_bytes(zstd.compress(b"PAR1,X\na,b\n"))
    for name in ("t.mat", "t.csv.zst"):
        assert cells(condep.read(tmp_path / name), "X") == ["b"]


def test_a_line_of_json_above_a_table_can_be_skipped():
    content = io.BytesIO(b'{"version": 2}\nx,y\na,b\n')
    assert cells(condep.read(content, skip_rows=1), "y") == ["b"]
