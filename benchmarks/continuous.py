"""MIC and distance correlation on simulated data, against fast-mine and dcor."""

from functools import partial
from itertools import combinations

import numpy as np
from benchmarks.harness import best_time, peer, print_table

import condep


def noisy_sine(n):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=n)
    return x, np.sin(10 * np.pi * x) + rng.normal(scale=0.5, size=n)


def peer_mic(fast_mine, x, y, estimator):
    options = fast_mine.MineParameter(est={"approx": 0, "e": 1}[estimator])
    problem = fast_mine.MineProblem(x, y, len(x))
    return fast_mine.mine_mic(fast_mine.mine_compute_score(problem, options))


def compare(label, ours, theirs=None):
    """Time two jobs that return the same statistic. Their first calls also compile the peer."""
    row = {"Work": label, "Time, ms": 1e3 * best_time(ours, 0.2)}
    if theirs:
        assert np.isclose(ours(), theirs(), rtol=0, atol=1e-9), label
        row["Ratio"] = 1e3 * best_time(theirs, 0.2, 1) / row["Time, ms"]
    return row


def mic_rows(fast_mine):
    def ours(x, y, estimator):
        return condep.mic(x, y, estimator=estimator, workers=1).mic

    for label, n, estimator in (
        ("M1: MIC of a noisy sine", 200, "approx"),
        ("M2", 1000, "approx"),
        ("M3", 10_000, "approx"),
        ('With `estimator="e"`', 1000, "e"),
    ):
        arguments = (*noisy_sine(n), estimator)
        theirs = fast_mine and partial(peer_mic, fast_mine, *arguments)
        yield compare(f"{label}, n = {n:,}", partial(ours, *arguments), theirs)


def scan_rows(fast_mine):
    """The peer scores a sample of the pairs, which all cost about the same."""
    table = np.random.default_rng(0).normal(size=(100, 200))
    scan = partial(condep.mic_scan, table, workers=1)
    row = {"Work": "M4: MIC of all pairs of 200 columns × 100 rows"}
    row["Time, ms"] = 1e3 * best_time(scan)
    if fast_mine:
        result = scan(top=None)
        kept = result.table.sample(100, random_state=0)
        pairs = [table.T[pair] for pair in kept[["x1", "x2"]].to_numpy(int)]

        def theirs():
            return [peer_mic(fast_mine, *pair, "approx") for pair in pairs]

        assert np.allclose(kept["mic"], theirs(), rtol=0, atol=1e-9)
        row["Ratio"] = 1e3 * best_time(theirs) * result.n_tests / len(pairs) / row["Time, ms"]
    yield row


def distance_rows(dcor):
    def ours(x, y, n_resamples=0):
        return condep.distance_correlation(x, y, n_resamples=n_resamples, workers=1).statistic

    def theirs(x, y, method, n_resamples=0):
        rng = np.random.default_rng(0)
        for _ in range(n_resamples):
            dcor.distance_correlation(x, rng.permutation(y), method=method)
        return dcor.distance_correlation(x, y, method=method)

    cases = [
        ("D1: distance correlation, n = 1,000", noisy_sine(1000), "avl", 0),
        ("D2, n = 100,000", noisy_sine(100_000), "mergesort", 0),
        ("D3: its test, n = 1,000, 999 resamples", noisy_sine(1000), "avl", 999),
        ("Vectors of 5, n = 2,000", np.random.default_rng(0).normal(size=(2, 2000, 5)), "naive", 0),
    ]
    for label, (x, y), method, n_resamples in cases:
        job = dcor and partial(theirs, x, y, method, n_resamples)
        yield compare(label, partial(ours, x, y, n_resamples), job)


def matrix_rows(dcor):
    def theirs(columns):
        return [
            dcor.rowwise(dcor.distance_correlation, columns[:j], np.tile(columns[j], (j, 1)))
            for j in range(1, len(columns))
        ]

    def looped(columns, method):
        return [dcor.distance_correlation(*p, method=method) for p in combinations(columns, 2)]

    for n_rows, n_columns in ((100, 100), (1000, 50), (20_000, 10)):
        columns = np.random.default_rng(0).normal(size=(n_columns, n_rows))
        ours = partial(condep.distance_correlation, columns.T, workers=1)
        row = {"Work": f"Distance correlations of {n_columns} columns × {n_rows:,} rows"}
        row["Time, ms"] = 1e3 * best_time(ours, 0.2)
        if dcor:
            below = ours().to_numpy()[np.tril_indices(n_columns, -1)]
            np.testing.assert_allclose(below, np.concatenate(theirs(columns)), atol=1e-9)
            ways = theirs, partial(looped, method="avl"), partial(looped, method="mergesort")
            quickest = min(best_time(partial(way, columns), 0, 2) for way in ways)
            row["Ratio"] = 1e3 * quickest / row["Time, ms"]
        yield row


def main():
    fast_mine, dcor = peer("fast_mine"), peer("dcor")
    rows = [*mic_rows(fast_mine), *scan_rows(fast_mine), *distance_rows(dcor), *matrix_rows(dcor)]
    print_table("Continuous variables", rows)


if __name__ == "__main__":
    main()
