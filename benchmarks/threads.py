"""How much faster each kind of job runs on 2, 4, ... all cores."""

import os
from functools import partial

import numpy as np
from benchmarks import scans
from benchmarks.continuous import noisy_sine
from benchmarks.harness import best_time, print_table
from benchmarks.workloads import WORKLOADS, simulate

import condep


def jobs():
    rng = np.random.default_rng(1)
    for name, shape in WORKLOADS.items():
        data = condep.Dataset(simulate(*shape, rng))
        test = partial(condep.independence_test, data, given="y", method="permutation", rng=0)
        yield f"{name}, 999,999 permutations", partial(test, n_resamples=999_999)
    data = condep.Dataset(simulate(4, 3, 10, 10_000_000, rng))
    yield "One test of ten million rows", partial(condep.independence_test, data, given="y", rng=0)
    for name, _, scan, _ in scans.workloads():
        yield name, scan
    yield "M4", partial(condep.mic_scan, rng.normal(size=(100, 200)))
    yield "MIC, n = 30,000", partial(condep.mic, *noisy_sine(30_000))
    yield "D3", partial(condep.distance_correlation, *noisy_sine(1000), n_resamples=999)


def main():
    cores, rows = os.cpu_count() or 1, []
    counts = sorted({min(2**power, cores) for power in range(cores.bit_length() + 1)})
    for name, job in jobs():
        times = {n: best_time(partial(job, workers=n), 0.2, 2) for n in counts}
        ratios = {f"Speed on {n} threads": times[1] / times[n] for n in counts[1:]}
        rows.append({"Job": name, "One thread, ms": 1e3 * times[1]} | ratios)
    print_table("More cores", rows)
