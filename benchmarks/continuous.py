"""MIC and distance correlation on simulated data, against fast-mine and dcor."""

from functools import partial

import numpy as np
from benchmarks.harness import best_time, describe_machine, peer, print_table

import condep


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
        ("noise", noise, 10_000),
    ]
    for estimator in ("approx", "e"):
        for label, simulate, n in cases:
            arguments = (*simulate(n), estimator)
            theirs = fast_mine and partial(peer_mic, fast_mine, *arguments)
            yield compare(f"{label}, n = {n:,}, {estimator}", partial(ours, *arguments), theirs)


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


def main():
    print(describe_machine())
    fast_mine, dcor = peer("fast_mine"), peer("dcor")
    print_table("MIC against fast-mine, one thread", list(mic_rows(fast_mine)))
    print_table("Distance correlation against dcor, one thread", list(distance_rows(dcor)))


if __name__ == "__main__":
    main()
