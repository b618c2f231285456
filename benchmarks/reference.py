"""The kernels against the plain reference, which is written from the formulas."""

from functools import partial

import numpy as np
from benchmarks.continuous import noisy_sine
from benchmarks.harness import best_time, print_table
from benchmarks.workloads import WORKLOADS, as_sample, simulate

import condep
from condep._reference import distance, independence, mic


def jobs():
    frame = simulate(*WORKLOADS["W2"], np.random.default_rng(1))
    data, sample = condep.Dataset(frame), as_sample(frame)
    test = partial(condep.independence_test, data, given="y", workers=1)
    yield "G of W2", partial(test, method="chi2"), partial(independence.statistic, sample)
    yield (
        "Its M matrix",
        partial(condep.m_matrix, data, given="y"),
        partial(independence.m_matrix, sample),
    )
    yield (
        "Its 99 permutations",
        partial(test, method="permutation", n_resamples=99),
        partial(independence.permuted_statistics, sample, 99, 0),
    )
    x, y = noisy_sine(200)
    yield (
        "MIC, n = 200",
        partial(condep.mic, x, y, workers=1),
        partial(mic.characteristic_matrix, x.tolist(), y.tolist()),
    )
    yield (
        "Distance correlation, n = 200",
        partial(condep.distance_correlation, x, y, workers=1),
        partial(distance.distance_correlation, x, y),
    )


def main():
    rows = []
    for name, *calls in jobs():
        ours, plain = (1e3 * best_time(call, 0.1, 2) for call in calls)
        rows.append(
            {"Work": name, "condep, ms": ours, "Reference, ms": plain, "Ratio": plain / ours}
        )
    print_table("Against the plain reference", rows)
