"""condep scan, interactions, mic and merge."""

import inspect
import os
import re
from pathlib import Path

import pandas as pd
import pytest

import condep
from command_line import output, refusal, run, values
from shared_data import shared_path

DISCRETE = ["smoking", "coffee", "cough", "exercise", "allergy", "gene_a", "gene_b", "gene_c"]
FUNCTIONS = {
    "test": "independence_test",
    "scan": "independence_scan",
    "interactions": "interaction_scan",
    "mic": "mic_scan",
}
SCANS = [
    "scan survey.csv --bins 3 --size 3 --top 15",
    "interactions survey.csv --target allergy --bins 3",
    "mic survey.csv --n-resamples 19",
]


@pytest.fixture(autouse=True)
def survey(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output("example --output survey.csv")
    return pd.read_csv("survey.csv")


@pytest.mark.parametrize("command", FUNCTIONS)
def test_every_option_has_a_flag(command):
    renamed = {"rng": "seed", "client": "scheduler", "header": "no-header", "design": "weights"}
    # Every function takes these options of the data, but not every one has a use for them.
    useless = {"interactions": {"design"}, "mic": {"design", "ordinal"}}.get(command, set())
    flags = set(re.findall(r"--([\w-]+)", output(f"{command} --help")))
    for function in (getattr(condep, FUNCTIONS[command]), condep.read):
        options = inspect.signature(function).parameters.keys() - {"data", "columns", "path"}
        assert {renamed.get(name, name).replace("_", "-") for name in options - useless} <= flags


@pytest.mark.parametrize("command", ["example", *FUNCTIONS, "merge"])
def test_the_examples_in_the_help_run(command):
    examples = re.findall(r"^  condep (.*)", output(f"{command} --help"), re.MULTILINE)
    assert examples
    for example in examples:
        assert ".bed" in example or output(example)


@pytest.mark.parametrize(
    ("line", "options"),
    [
        (
            "scan --exclude sleep pulse --given smoking --correction none --top all",
            {"exclude": ["sleep", "pulse"], "given": "smoking", "correction": None, "top": None},
        ),
        (
            "interactions gene_a gene_b gene_c --target cough --given smoking --method conditional",
            {
                "columns": DISCRETE[-3:],
                "target": "cough",
                "given": "smoking",
                "method": "conditional",
            },
        ),
        (
            "scan --size 3 --against cough --bins 2 --method chi2 --correction by --no-progress",
            {"size": 3, "against": "cough", "bins": 2, "method": "chi2", "correction": "by"},
        ),
        (
            "interactions gene_a gene_b gene_c --target ALLERGY --rank-by distance --seed 4",
            {"columns": DISCRETE[-3:], "target": "allergy", "rank_by": "distance", "rng": 4},
        ),
        (
            "mic --target pulse --alpha 0.5 --c 5 --estimator e --n-resamples 9 --min-rows 30",
            {"target": "pulse", "alpha": 0.5, "c": 5, "estimator": "e", "n_resamples": 9},
        ),
    ],
)
def test_flags_reach_the_function(survey, line, options):
    command, _, flags = line.partition(" ")
    expected = getattr(condep, FUNCTIONS[command])(survey, **{"rng": 0} | options)
    assert values(f"{command} survey.csv {flags}")["table"] == expected.to_dict()["table"]


def test_the_planted_effects_come_first():
    for line, pair in ((SCANS[1], ["gene_a", "gene_b"]), (SCANS[2], ["sleep", "pulse"])):
        first = values(line)["table"][0]
        assert [first["x1"], first["x2"]] == pair


def test_hypotheses_from_a_file(survey):
    Path("tests.txt").write_text("coffee cough\n\n'coffee' cough | smoking gene_a\n")
    pair = ["coffee", "cough"]
    expected = condep.independence_scan(
        survey, hypotheses=[(pair, []), (pair, ["smoking", "gene_a"])], rng=0
    )
    assert values("scan survey.csv --hypotheses tests.txt")["table"] == expected.to_dict()["table"]


def test_the_report_prints_the_rows_that_were_asked_for():
    assert "35 more rows" in output("scan survey.csv --bins 3")
    longer, shorter = (output(f"scan survey.csv --bins 3 --top {n}") for n in (30, 12))
    assert longer.count("\n") - shorter.count("\n") == 18


@pytest.mark.parametrize("line", SCANS)
def test_merged_shards_equal_the_whole_scan(line):
    for i in range(3):
        output(f"{line} --shard {i}/3 --output {i}.csv")
    output("merge 2.csv 0.csv 1.csv --output merged.csv")
    status, whole, _ = run(f"{line} --output -")
    assert (status, whole) == (0, Path("merged.csv").read_text())
    assert "issing" in refusal("merge 0.csv 1.csv")
    assert "overwrite an input" in refusal("merge 0.csv 1.csv 2.csv --output 0.csv")


def test_a_cluster_gives_the_same_table():
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 1, "host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(processes=False, **settings) as cluster:
        assert values(SCANS[0], "--scheduler", cluster.scheduler_address) == values(SCANS[0])


@pytest.mark.parametrize("kind", ["top", "forest", "heatmap", "network", "qq"])
def test_plots(kind):
    output(f"scan survey.csv --bins 3 --plot p.svg --plot-kind {kind}")
    assert "<svg" in Path("p.svg").read_text(encoding="utf-8")


def test_plot_flags_reach_the_picture():
    output("scan survey.csv --plot p.svg --plot-rows 3 --plot-by pvalue")
    picture = Path("p.svg").read_text(encoding="utf-8")
    assert "The first 3 of 45 tests" in picture
    assert "Odds ratio" not in picture


def test_plink_with_samples():
    bed, samples = shared_path("data/hapmap3_chr1.bed"), shared_path("data/hapmap3_samples.csv")
    flags = "--target sex --method chi2 --top 5 --output r.parquet --samples"
    output(f"interactions {flags}", samples, bed, "--on", "fid", "iid")
    table = pd.read_parquet("r.parquet")
    assert table["chromosome1"].tolist() == ["1"] * 5
    assert table["x1"].str.startswith("rs").all()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("interactions survey.csv", "required: --target"),
        ("scan survey.csv --shard 2/2 -o p", "from 0 to N-1"),
        ("scan survey.csv --bins 3 --shard 0/2", "needs --output"),
        ("scan survey.csv --bins 3 --shard 0/2 -o survey.csv", "overwrite an input"),
        ("scan survey.csv --top many", "neither a number"),
        ("scan survey.csv --bins 3 --size 1 -o r.csv", "--size must"),
        ("merge survey.csv -o r.csv", "survey.csv"),
    ],
)
def test_refusals_leave_no_file(line, words):
    assert words in refusal(line)
    assert os.listdir() == ["survey.csv"]
