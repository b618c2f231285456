"""Permutation tests against their peers, on each instruction set, and on 1, 2, ... all cores."""

import os
from functools import partial
from statistics import geometric_mean

import numpy as np
from benchmarks import permutation_peers as peers
from benchmarks.harness import best_time, print_table
from benchmarks.workloads import WORKLOADS, as_sample, simulate

import condep
from condep._core import runtime
from condep._reference import independence as reference

RESAMPLES = 99_999


def permute(dataset, n_resamples=RESAMPLES, workers=1):
    condep.independence_test(
        dataset, given="y", method="permutation", n_resamples=n_resamples, rng=0, workers=workers
    )


def against_peers(frames):
    r_packages, shuffle = peers.installed_r_peers(), peers.compile_shuffle()
    active = runtime.active_isa()
    times, ratios = [], []
    for name, frame in frames.items():
        sample = as_sample(frame)
        slow = {
            "Reference": best_time(partial(reference.permuted_statistics, sample, 3, 0), 0.1) / 3
        }
        # Peers get fewer resamples where the full count would take minutes.
        others = {"NumPy chain": peers.numpy_chain(frame, 10_000)}
        if shuffle:
            others["Compiled shuffle"] = shuffle(frame, 50_000_000 // len(frame))
        if frame.shape[1] == 3:
            others |= {package: peers.r_peer(package, frame, RESAMPLES) for package in r_packages}
        ours = {}
        for isa in reversed(runtime.supported_isas()):
            runtime.select_isa(isa)
            ours[isa] = best_time(partial(permute, condep.Dataset(frame))) / RESAMPLES
        runtime.select_isa(active)
        row = {f"condep {isa}": seconds for isa, seconds in ours.items()} | others | slow
        times.append({"": name} | {key: 1e6 * seconds for key, seconds in row.items()})
        ratios.append({"": name} | {isa: min(others.values()) / t for isa, t in ours.items()})
    means = {isa: geometric_mean(row[isa] for row in ratios) for isa in ours}
    print_table("Permutations on one thread: µs a resample", times)
    print_table("The best peer's time over condep's", [*ratios, {"": "Geometric mean"} | means])


def on_each_core_count(frames):
    rows = []
    for name, frame in frames.items():
        dataset = condep.Dataset(frame)
        single = best_time(partial(permute, dataset))
        row = {"": name}
        long = int(RESAMPLES * 0.5 / single)
        for label, count in ((f"{RESAMPLES:,} resamples", RESAMPLES), ("a long run", long)):
            one = best_time(partial(permute, dataset, count))
            for workers in range(2, (os.cpu_count() or 1) + 1):
                many = best_time(partial(permute, dataset, count, workers))
                row[f"{workers} threads, {label}"] = one / many
        rows.append(row)
    print_table("Permutations: speed over that of one thread", rows)


def main():
    frames = {name: simulate(*shape, np.random.default_rng(1)) for name, shape in WORKLOADS.items()}
    against_peers(frames)
    on_each_core_count(frames)


if __name__ == "__main__":
    main()
