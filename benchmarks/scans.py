"""Scans of a Dataset against their best peers, on simulated columns."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks import scan_peers
from benchmarks.harness import best_time, print_table

import condep

CHI2 = {"method": "chi2", "top": 100}


def as_dataset(columns, **others):
    return condep.Dataset({f"m{j}": column for j, column in enumerate(columns)} | others)


def plink(calls, is_case):
    with tempfile.TemporaryDirectory() as folder:
        return "PLINK", scan_peers.plink_seconds(Path(folder), calls, is_case)


def workloads():
    """Yield each one's name, its description, the scan, and a call that times its peer."""
    rng = np.random.default_rng(0)
    for name, n_columns, n_rows, levels, n_states in (
        ("S1", 225, 375, 2, 4),
        ("S2", 1200, 1000, 2, 4),
        ("S3", 5000, 4000, 3, 2),
    ):
        calls = rng.integers(0, levels, (n_columns, n_rows), np.int8)
        outcome = rng.integers(0, n_states, n_rows)
        work = (
            f"Pairs of {n_columns:,} {levels}-state columns × {n_rows:,}, {n_states}-state target"
        )
        scan = partial(condep.interaction_scan, as_dataset(calls, y=outcome), target="y", rng=0)
        yield name, work, scan, partial(plink, calls * (2 // (levels - 1)), outcome % 2)

    calls = rng.binomial(2, rng.uniform(0.05, 0.5, (5000, 1)), calls.shape).astype(np.int8)
    calls[rng.random(calls.shape) < 0.02] = -1
    data = as_dataset([pd.Categorical.from_codes(c, [0, 1, 2]) for c in calls], y=outcome)
    scan = partial(condep.interaction_scan, data, target="y", rng=0)
    work = "The same with 2% missing, and allele frequencies from 0.05"
    yield "S3, rare", work, scan, partial(plink, calls, outcome)

    columns, strata = rng.integers(0, 2, (200, 10_000), np.int8), rng.integers(0, 2, 10_000)
    scan = partial(
        condep.independence_scan, as_dataset(columns, z=strata), size=3, given="z", rng=0
    )

    def by_matrices():
        largest = scan(**CHI2).table["statistic"][0]
        return "Matrices", scan_peers.matrix_seconds(columns, strata, largest)

    yield "S4", "Triples of 200 binary columns × 10,000, given one", scan, by_matrices


def main():
    rows = []
    for name, work, scan, time_peer in workloads():
        n_tests, (rival, seconds) = scan(**CHI2).n_tests, time_peer()
        default, chi2 = (
            best_time(partial(scan, workers=1, **own), repeats=2) for own in ({}, CHI2)
        )
        rows.append(
            {
                "": name,
                "Work": work,
                "Default, ns a test": 1e9 * default / n_tests,
                "χ², top 100": 1e9 * chi2 / n_tests,
                "Peer": rival,
                "Ratio, default": seconds and seconds / default,
                "Ratio, χ²": seconds and seconds / chi2,
            }
        )
    print_table("Scans of a Dataset", rows)


if __name__ == "__main__":
    main()
