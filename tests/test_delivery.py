"""The command refuses what it could not deliver, and keeps a finished result whatever fails."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import condep
from command_line import PROGRAM, output, refusal, run
from condep._files import writing
from condep._scan import running

SCAN = "scan survey.csv --bins 3 --method chi2"


@pytest.fixture(autouse=True)
def survey(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output("example --output survey.csv")


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


def rescued(message):
    return re.search(r"The result is saved in '(.*)'", message)[1]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{SCAN} --size 3 -o r.csv --plot p.png --plot-kind heatmap", "shows pairs"),
        (f"{SCAN} --hypotheses list -o r.csv --plot p.png --plot-kind heatmap", "shows pairs"),
        ("mic survey.csv -o r.csv --plot p.png --plot-kind qq", "needs p-values"),
        ("mic survey.csv --n-resamples 9 --top 2 --plot p.png --plot-kind qq", "smallest p-v"),
        (f"{SCAN} --plot-kind qq", "needs --plot"),
        (f"{SCAN} --plot-rows 5", "--plot-rows needs --plot"),
        (f"{SCAN} -o r.csv --plot p.png --plot-rows 0", "rows"),
        ("mic survey.csv -o r.csv --plot p.png --plot-by pvalue", "needs p-values"),
        (f"{SCAN} --plot-kind qq --shard 0/2 -o p", "come from condep merge"),
        ("mic survey.csv --correction bh", "needs --n-resamples"),
        ("scan wide.csv --top all -o r.xlsx", "1,124,250 rows, and a worksheet holds"),
    ],
)
def test_what_cannot_be_delivered_is_refused_before_the_scan(monkeypatch, line, words):
    Path("list").write_text("coffee cough\ncoffee cough exercise\n")
    if "wide" in line:
        pd.DataFrame(np.eye(2, 1500, dtype=int)).add_prefix("c").to_csv("wide.csv", index=False)
    before = sorted(os.listdir())
    monkeypatch.setattr(running, "Progress", failing(AssertionError("The scan began.")))
    assert words in refusal(line)
    assert sorted(os.listdir()) == before


def test_a_large_top_is_no_reason_to_refuse_a_short_table():
    output("mic survey.csv --n-resamples 9 --top 2000000 -o r.xlsx --plot p.png --plot-kind qq")
    assert sorted(os.listdir()) == ["p.png", "r.xlsx", "survey.csv"]


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (OSError("full"), 2)])
def test_a_picture_that_fails_costs_neither_the_table_nor_the_old_picture(
    monkeypatch, error, status
):
    monkeypatch.setattr(condep.ScanResult, "plot", failing(error))
    Path("p.png").write_text("old")
    outcome = run(f"{SCAN} -o r.csv --plot p.png")
    assert (outcome.status, outcome.out[:17]) == (status, "Independence scan")
    assert Path("r.csv").read_text() == output(f"{SCAN} -o -")
    assert Path("p.png").read_text() == "old"
    assert sorted(os.listdir()) == ["p.png", "r.csv", "survey.csv"]


def test_a_table_that_went_nowhere_else_outlives_its_picture(monkeypatch):
    monkeypatch.setattr(condep.ScanResult, "plot", failing(ValueError("No.")))
    assert Path(rescued(run(f"{SCAN} --plot p.png").err)).read_text() == output(f"{SCAN} -o -")


@pytest.mark.parametrize("name", ["r.csv", "r.xlsx", "r.json"])
def test_a_table_that_cannot_be_written_is_saved_elsewhere(monkeypatch, name):
    Path(name).write_text("old")
    monkeypatch.setattr(os, "fsync", failing(OSError(28, "No space left on device")))
    status, _, err = run(f"{SCAN} -o {name} --plot p.svg")
    assert (status, err.count("\n"), Path(name).read_text()) == (2, 1, "old")
    assert Path(rescued(err)).read_text() == output(f"{SCAN} -o -")


def test_a_part_whose_folder_has_gone_is_saved_elsewhere(monkeypatch):
    os.mkdir("parts")
    bar = running.Progress
    monkeypatch.setattr(running, "Progress", lambda *call: os.rmdir("parts") or bar(*call))
    part = rescued(refusal(f"{SCAN} --shard 0/1 -o parts/0"))
    assert len(condep.merge_scans(part).table) == 45


def test_merged_rows_that_no_worksheet_holds_are_saved_elsewhere(monkeypatch):
    output(f"{SCAN} --shard 0/1 -o 0.part")
    monkeypatch.setattr(writing, "MAX_SHEET_ROWS", 10)
    assert len(pd.read_csv(rescued(run("merge 0.part -o r.xlsx").err))) == 45


def in_shell(line):
    command = f"{shlex.join(PROGRAM)} {line}"
    return subprocess.run(command, shell=True, capture_output=True, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="It needs /dev/full.")
class TestBrokenStreams:
    @pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
    def test_without_standard_error_the_csv_is_whole_and_alone(self, redirection):
        ended = in_shell(f"{SCAN} --progress -o - {redirection}")
        assert (ended.returncode, ended.stdout) == (0, output(f"{SCAN} -o -"))

    @pytest.mark.parametrize(
        ("line", "words"),
        [
            (f"{SCAN} >&-", "Standard output is closed"),
            ("example -o - >&-", "Standard output is closed"),
            ("scan - <&-", "Standard input is closed"),
            (f"{SCAN} --json >/dev/full", "No space left on device. The result is saved in"),
        ],
    )
    def test_one_plain_message(self, line, words):
        ended = in_shell(line)
        assert (ended.returncode, ended.stderr.count("\n")) == (2, 1)
        assert words in ended.stderr

    def test_a_file_needs_no_stream(self):
        assert in_shell(f"{SCAN} -o r.csv >&- 2>&- <&-").returncode == 0
        assert Path("r.csv").read_text() == output(f"{SCAN} -o -")
