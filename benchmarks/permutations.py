"""Permutation tests against their peers, on each instruction set."""

from functools import partial
from statistics import geometric_mean

import numpy as np
from benchmarks import permutation_peers as peers
from benchmarks.harness import best_time, print_table
from benchmarks.workloads import WORKLOADS, simulate

import condep
from condep._core import runtime

RESAMPLES = 99_999


def permute(dataset):
    condep.independence_test(
        dataset, given="y", method="permutation", n_resamples=RESAMPLES, rng=0, workers=1
    )


def main():
    r_packages, shuffle = peers.installed_r_peers(), peers.compile_shuffle()
    active, isas, rows = runtime.active_isa(), runtime.supported_isas()[::-1], []
    for name, shape in WORKLOADS.items():
        frame = simulate(*shape, np.random.default_rng(1))
        # Peers get fewer resamples where the full count would take minutes.
        others = {"NumPy": peers.numpy_chain(frame, 3000)}
        if shuffle:
            others["numba"] = shuffle(frame, 50_000_000 // frame.size)
        if frame.shape[1] == 3:
            count = int(np.clip(0.1 / min(others.values()), 100, RESAMPLES))
            others |= {package: peers.r_peer(package, frame, count) for package in r_packages}
        best, ours = min(others, key=others.get), {}
        for isa in isas:
            runtime.select_isa(isa)
            ours[isa] = best_time(partial(permute, condep.Dataset(frame)), 0.3) / RESAMPLES
        runtime.select_isa(active)
        rows.append(
            {"": name}
            | dict(zip(("Variables", "Levels", "Strata", "Rows"), shape, strict=True))
            | {"µs a resample": 1e6 * ours[active], "Best peer": best}
            | {f"Ratio, {isa}": others[best] / ours[isa] for isa in isas}
        )
    means = {key: geometric_mean(row[key] for row in rows) for key in rows[0] if "Ratio" in key}
    print_table("Permutation tests", [*rows, {"": "Geometric mean"} | means])


if __name__ == "__main__":
    main()
