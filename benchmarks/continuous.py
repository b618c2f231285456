"""MIC and distance correlation on simulated data, against fast-mine and dcor."""

import os
from functools import partial

import numpy as np
from benchmarks.harness import best_time, describe_machine, peer, print_table

import condep
from condep._reference import distance as plain_distance
from condep._reference import mic as plain_mic


def noisy_sine(n):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=n)
    return x, np.sin(10 * np.pi * x) + rng.normal(scale=0.5, size=n)


def noise(n):
    return tuple(np.random.default_rng(0).normal(size=(2, n)))


def peer_mic(fast_mine, x, y, estimator):
    options = fast_mine.MineParameter(est={"approx": 0, "e": 1}[estimator])
    problem = fast_mine.MineProblem(x, y, len(x))
    return fast_mine.mine_mic(fast_mine.mine_compute_score(problem, options))


def compare(label, ours, theirs=None):
    """Time two jobs that return the same statistic. Their first calls also compile the peer."""
    value = ours()
    row = {"work": label, "condep ms": 1e3 * best_time(ours)}
    if theirs:
        row["difference"] = float(np.max(np.abs(value - theirs())))
        row["peer ms"] = 1e3 * best_time(theirs, repeats=2)
        row["ratio"] = row["peer ms"] / row["condep ms"]
    return row


def mic_rows(fast_mine):
    def ours(x, y, estimator):
        return condep.mic(x, y, estimator=estimator, workers=1).mic

    cases = [
        ("M1: noisy sine", noisy_sine, 200),
        ("M2: noisy sine", noisy_sine, 1000),
        ("M3: noisy sine", noisy_sine, 10_000),
        ("noise", noise, 1000),
    ]
    for estimator in ("approx", "e"):
        for label, simulate, n in cases:
            arguments = (*simulate(n), estimator)
            theirs = fast_mine and partial(peer_mic, fast_mine, *arguments)
            yield compare(f"{label}, n = {n:,}, {estimator}", partial(ours, *arguments), theirs)


def scan_rows(fast_mine):
    """The peer scores a sample of the pairs, which all cost about the same."""
    for label, n_rows, n_columns in (("M4: ", 100, 200), ("", 23, 600), ("", 1000, 20)):
        table = np.random.default_rng(0).normal(size=(n_rows, n_columns))
        for estimator in ("approx", "e"):
            scan = partial(condep.mic_scan, table, estimator=estimator, workers=1)
            result = scan(top=None)
            row = {"work": f"{label}{n_columns} columns × {n_rows:,} rows, {estimator}"}
            row["condep µs"] = 1e6 * best_time(scan) / result.n_tests
            if fast_mine:
                kept = result.table.sample(10_000 // n_rows, random_state=0)
                pairs = [
                    (table[:, i].copy(), table[:, j].copy())
                    for i, j in kept[["x1", "x2"]].to_numpy()
                ]

                def theirs(pairs=pairs, estimator=estimator):
                    return [peer_mic(fast_mine, *pair, estimator) for pair in pairs]

                row["difference"] = float(np.abs(kept["mic"] - theirs()).max())
                row["peer µs"] = 1e6 * best_time(theirs, repeats=2) / len(pairs)
                row["ratio"] = row["peer µs"] / row["condep µs"]
            yield row


def thread_rows():
    rng = np.random.default_rng(0)
    table, short, triple = (
        rng.normal(size=(100, 200)),
        rng.normal(size=(23, 1000)),
        rng.normal(size=(3, 500)),
    )
    jobs = {
        "M4": partial(condep.mic_scan, table),
        "mic_scan, 1,000 columns × 23 rows": partial(condep.mic_scan, short),
        "mic, n = 30,000": partial(condep.mic, *noisy_sine(30_000)),
        "interaction_mic, n = 500": partial(condep.interaction_mic, *triple),
        "distance_correlation, n = 1,000, 9,999 resamples": partial(
            condep.distance_correlation, *noisy_sine(1000), n_resamples=9999
        ),
    }
    for label, job in jobs.items():
        times = {k: best_time(partial(job, workers=k)) for k in range(1, (os.cpu_count() or 1) + 1)}
        speedups = {f"{k} threads": f"{times[1] / t:.2f}×" for k, t in times.items() if k > 1}
        yield {"work": label, "1 thread, ms": 1e3 * times[1]} | speedups


def reference_rows():
    x, y = noisy_sine(200)
    yield compare(
        "mic, n = 200",
        lambda: condep.mic(x, y, workers=1).mic,
        lambda: max(plain_mic.characteristic_matrix(x.tolist(), y.tolist()).values()),
    )
    yield compare(
        "distance_correlation, n = 200",
        lambda: condep.distance_correlation(x, y, workers=1).statistic,
        partial(plain_distance.distance_correlation, x, y),
    )


def distance_rows(dcor):
    def ours(x, y, n_resamples=0):
        return condep.distance_correlation(x, y, n_resamples=n_resamples, workers=1).statistic

    def theirs(x, y, method, n_resamples=0):
        rng = np.random.default_rng(0)
        for _ in range(n_resamples):
            dcor.distance_correlation(x, rng.permutation(y), method=method)
        return dcor.distance_correlation(x, y, method=method)

    cases = [
        ("n = 50", noisy_sine(50), "avl", 0),
        ("D1: n = 1,000", noisy_sine(1000), "avl", 0),
        ("D2: n = 100,000", noisy_sine(100_000), "mergesort", 0),
        ("D3: n = 1,000, 999 resamples", noisy_sine(1000), "avl", 999),
        ("vectors of 5, n = 2,000", np.random.default_rng(0).normal(size=(2, 2000, 5)), "naive", 0),
    ]
    for label, (x, y), method, n_resamples in cases:
        job = dcor and partial(theirs, x, y, method, n_resamples)
        yield compare(label, partial(ours, x, y, n_resamples), job)


def matrix_rows(dcor):
    def theirs(columns):
        """Its rowwise function is the quickest way that it has to many pairs."""
        return [
            dcor.rowwise(dcor.distance_correlation, columns[:j], np.tile(columns[j], (j, 1)))
            for j in range(1, len(columns))
        ]

    for n_rows, n_columns in ((100, 100), (1000, 50), (20_000, 10)):
        columns = np.random.default_rng(0).normal(size=(n_columns, n_rows))
        ours = partial(condep.distance_correlation, columns.T, workers=1)
        row = {"table": f"{n_rows:,} rows x {n_columns}", "condep, ms": 1e3 * best_time(ours)}
        if dcor:
            below = ours().to_numpy()[np.tril_indices(n_columns, -1)]
            np.testing.assert_allclose(below, np.concatenate(theirs(columns)), atol=1e-9)
            row["dcor, ms"] = 1e3 * best_time(partial(theirs, columns))
            row["ratio"] = row["dcor, ms"] / row["condep, ms"]
        yield row


def main():
    fast_mine, dcor = peer("fast_mine"), peer("dcor")
    print_table("MIC against fast-mine, one thread", list(mic_rows(fast_mine)))
    print_table("MIC scans against fast-mine, one thread, per pair", list(scan_rows(fast_mine)))
    print_table("Distance correlation against dcor, one thread", list(distance_rows(dcor)))
    print_table("All pairs of a table against dcor, one thread", list(matrix_rows(dcor)))
    print_table("Against the plain reference", list(reference_rows()))
    print_table("Speed-up from threads", list(thread_rows()))


if __name__ == "__main__":
    print(describe_machine())
    main()
