"""Time and peak memory of a scan of 50,000 simulated markers by 4,000 people, from a .bed file."""

import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from benchmarks.harness import describe_machine, print_table
from benchmarks.scan_peers import write_bed

import condep

N_MARKERS, N_PEOPLE = 50_000, 4000


def markers(rng):
    for frequency in rng.uniform(0.05, 0.5, N_MARKERS):
        draws = rng.random((3, N_PEOPLE), np.float32)
        yield np.where(draws[2] < 0.02, -1, (draws[:2] < frequency).sum(axis=0))


def measure(path, options):
    start = time.perf_counter()
    result = condep.interaction_scan(condep.read(path), target="phenotype", rng=0, **options)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "Options": ", ".join(f"{name}={value}" for name, value in options.items()) or "default",
        "Pairs": f"{result.n_tests:,}",
        "Seconds": seconds,
        "Peak MB": peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
    }


def main():
    print(describe_machine())
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "genome.bed")
        write_bed(path, markers(rng), rng.random(N_PEOPLE) < 0.5)
        # A fresh process, so that the peak is the scan's own.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            row = pool.apply(measure, (path, {}))
    print_table("Allele frequencies from 0.05 to 0.5, 2% missing, all cores", [row])


if __name__ == "__main__":
    main()
