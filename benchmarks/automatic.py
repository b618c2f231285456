"""What the default method costs."""

from functools import partial

import numpy as np
from benchmarks.harness import best_time, print_table
from benchmarks.workloads import WORKLOADS, simulate

import condep

SAMPLES = 300


def mean_time(datasets, **options):
    def run():
        for seed, dataset in enumerate(datasets):
            test(dataset, rng=seed, **options)

    return best_time(run, repeats=2) / len(datasets)


test = partial(condep.independence_test, given="y", workers=1)


def main():
    rng, rows = np.random.default_rng(0), []
    for name, shape in WORKLOADS.items():
        datasets = [condep.Dataset(simulate(*shape, rng)) for _ in range(SAMPLES)]
        routes = [test(dataset, rng=0).method for dataset in datasets]
        auto, chi2 = mean_time(datasets), mean_time(datasets, method="chi2")
        permutation = mean_time(datasets[:20], method="permutation")
        rows.append(
            {
                "": name,
                "Commonest route": max(set(routes), key=routes.count),
                "Time, µs": 1e6 * auto,
                "Over χ²'s": auto / chi2,
                "9,999 permutations over it": permutation / auto,
            }
        )
    print_table(f"The default test, over {SAMPLES} null samples", rows)


if __name__ == "__main__":
    main()
