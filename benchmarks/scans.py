"""Scans against their best peers, on simulated columns and on the ALARM sample."""

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks import scan_peers
from benchmarks.harness import SHARED, best_time, describe_machine, print_table

import condep

CHI2 = {"method": "chi2", "top": 100}


def as_dataset(columns, **others):
    return condep.Dataset({f"m{j}": column for j, column in enumerate(columns)} | others)


def pair_workloads(folder):
    rng = np.random.default_rng(0)
    for name, n_columns, n_rows, levels, n_states, target in (
        ("S1", 225, 375, 2, 4, 3),
        ("S2", 1200, 1000, 2, 4, 8),
        ("S3", 5000, 4000, 3, 2, 10),
    ):
        calls = rng.integers(0, levels, (n_columns, n_rows), np.int8)
        outcome = rng.integers(0, n_states, n_rows)
        scan = partial(condep.interaction_scan, as_dataset(calls, y=outcome), target="y", rng=0)
        plink = scan_peers.plink_seconds(folder, calls * (2 // (levels - 1)), outcome % 2)
        yield name, partial(scan, **CHI2), "PLINK", plink, target
    yield "S3, auto", partial(scan, top=100), "PLINK", plink, 2

    calls = rng.binomial(2, rng.uniform(0.05, 0.5, (5000, 1)), calls.shape).astype(np.int8)
    calls[rng.random(calls.shape) < 0.02] = -1
    data = as_dataset([pd.Categorical.from_codes(c, [0, 1, 2]) for c in calls], y=outcome)
    scan = partial(condep.interaction_scan, data, target="y", top=100, rng=0)
    yield (
        "S3, auto, rare and missing",
        scan,
        "PLINK",
        scan_peers.plink_seconds(folder, calls, outcome),
        2,
    )


def triple_workloads():
    rng = np.random.default_rng(1)
    columns, strata = rng.integers(0, 2, (200, 10_000), np.int8), rng.integers(0, 2, 10_000)
    scan = partial(
        condep.independence_scan, as_dataset(columns, z=strata), size=3, given="z", **CHI2
    )
    seconds = scan_peers.matrix_seconds(columns, strata, scan().table["statistic"][0])
    yield "S4", scan, "Matrices", seconds, 10


def listed_workloads():
    path = SHARED / "data" / "alarm.csv.gz"
    if not path.exists():
        print("Skipped A2: the ALARM sample is absent.")
        return
    frame = pd.read_csv(path, dtype=str).astype(object).astype("category")
    rng, hypotheses = np.random.default_rng(2), []
    for _ in range(2000):
        names = rng.choice(frame.columns, 2 + rng.integers(4), replace=False).tolist()
        hypotheses.append((names[:2], names[2:]))
    scan = partial(
        condep.independence_scan,
        condep.Dataset(frame),
        hypotheses=hypotheses,
        method="chi2",
        top=None,
    )
    yield "A2", scan, "PyBNesian", scan_peers.pybnesian_seconds(frame, hypotheses), 5


def main():
    print(describe_machine())
    cores = os.cpu_count()
    counts = sorted({min(2**power, cores) for power in range(cores.bit_length() + 1)})
    speeds, scaling = [], []
    with tempfile.TemporaryDirectory() as folder:
        for group in (pair_workloads(Path(folder)), triple_workloads(), listed_workloads()):
            for name, scan, rival, seconds, target in group:
                n_tests = scan(progress=False).n_tests
                times = {n: best_time(partial(scan, workers=n, progress=False)) for n in counts}
                speeds.append(
                    {
                        "Work": name,
                        "Tests": f"{n_tests:,}",
                        "condep": 1e9 * times[1] / n_tests,
                        "Peer": rival,
                        "Peer's time": seconds and 1e9 * seconds / n_tests,
                        "Ratio": seconds and seconds / times[1],
                        "Target": target,
                    }
                )
                scaling.append(
                    {"Work": name, "1 core, ms": 1e3 * times[1]}
                    | {f"{n} cores": times[1] / times[n] for n in counts[1:]}
                )
    print_table("Scans on one thread, in ns a test", speeds)
    print_table("Speed-up of scans with more cores", scaling)


if __name__ == "__main__":
    main()
