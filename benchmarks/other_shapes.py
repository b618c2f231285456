"""The other public functions on shapes drawn at random, through each interface, against a peer."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks import pybnesian_peer, scan_peers
from benchmarks.continuous import peer_mic
from benchmarks.harness import best_time, peer, print_table
from benchmarks.interactions import poisson_regressions
from benchmarks.shapes import as_each_kind, summarise
from benchmarks.workloads import Design
from threadpoolctl import threadpool_limits

import condep

timed = partial(best_time, seconds=0.05, repeats=2)


def log_uniform(rng, low, high):
    return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))


def discrete(rng, variables, levels, strata, rows):
    design = Design(variables, levels, strata, rows, skew=int(rng.integers(3)))
    missing = rng.choice([0, 0, 0.03])
    codes = design.draw(rng)
    array, text, _ = as_each_kind(codes, missing, rng)
    return f"{design}{', gaps' if missing else ''}", array, text


def interfaces(function, array, text, role, **options):
    """Time `function` with the last column in `role`."""
    call = partial(function, **options)
    return {
        "frame": timed(partial(call, text, **{role: "y"})),
        "array": timed(partial(call, array, **{role: array.shape[1] - 1})),
        "Dataset": timed(partial(call, condep.Dataset(text), **{role: "y"})),
    }


def command(*words):
    line = [sys.executable, "-m", "condep", *words, "--workers", "1"]
    return timed(partial(subprocess.run, line, check=True, capture_output=True), repeats=1)


def measures(rng, metrics):
    shape, array, text = discrete(rng, 1, log_uniform(rng, 2, 30), 5, log_uniform(rng, 100, 1e6))

    def theirs(table):
        metrics.mutual_info_score(*pd.DataFrame(table).dropna().to_numpy().T)

    ours = partial(condep.mutual_information, missing="drop")
    from_array = timed(partial(theirs, array))
    return shape, {
        "frame": timed(partial(theirs, text)) / timed(partial(ours, text)),
        "array": from_array / timed(partial(ours, array)),
        "Dataset": from_array / timed(partial(ours, condep.Dataset(text))),
    }


def interaction_test(rng, statsmodels):
    levels, states = log_uniform(rng, 2, 6), log_uniform(rng, 2, 4)
    shape, array, text = discrete(rng, 2, levels, states, log_uniform(rng, 300, 1e6))

    def theirs():
        counts = text.value_counts()
        table = np.zeros((1, *counts.index.levshape))
        table[0][tuple(counts.index.codes)] = counts
        poisson_regressions(statsmodels, table)

    ours = interfaces(condep.interaction_test, array, text, "target", method="chi2", workers=1)
    seconds = timed(theirs)
    return shape, {kind: seconds / t for kind, t in ours.items()}


def independence_scan(rng, _):
    """The peer gets no gaps, and its time is scaled up from a sample of the pairs."""
    columns, rows = log_uniform(rng, 20, 300), log_uniform(rng, 200, 20_000)
    shape, array, text = discrete(
        rng, columns, log_uniform(rng, 2, 12), log_uniform(rng, 1, 30), rows
    )
    pairs = list(itertools.combinations(text.columns[:-1], 2))
    sample = [(pair, ["y"]) for pair in pairs[:190]]
    encoding, testing = pybnesian_peer.seconds(text.bfill().ffill(), sample)
    testing *= len(pairs) / len(sample)
    ours = interfaces(condep.independence_scan, array, text, "given", method="chi2", workers=1)
    return shape, {k: (testing + encoding * (k != "Dataset")) / t for k, t in ours.items()}


def interaction_scan(rng, _):
    """PLINK always starts from a .bed file, and so does the command."""
    markers, rows = log_uniform(rng, 300, 4000), log_uniform(rng, 300, 3000)
    shape, array, text = discrete(rng, markers, 3, 2, rows)
    text["y"] = text["y"].bfill().ffill()
    array[:, -1] = pd.factorize(text["y"])[0]
    ours = interfaces(condep.interaction_scan, array, text, "target", method="chi2", workers=1)
    with tempfile.TemporaryDirectory() as folder:
        calls = np.nan_to_num(array[:, :-1], nan=-1).astype(np.int8).T
        seconds = scan_peers.plink_seconds(Path(folder), calls, array[:, -1])
        path = Path(folder, "markers.bed")
        ours["command"] = command("interactions", path, "--target", "phenotype", "--method", "chi2")
    return shape, {kind: seconds / t for kind, t in ours.items() if seconds}


def continuous(rng, rows, columns=2):
    table = np.sin(rng.uniform(0, 20, columns) * rng.random((rows, 1)))
    table += rng.uniform(0, 2) * rng.normal(size=table.shape)
    is_tied = rng.random() < 0.4
    shape = f"{columns} columns, n = {rows:,}{', ties' * is_tied}"
    return shape, table.round(1) if is_tied else table


def pair_ratios(function, table, theirs):
    x, y = table.T.copy()
    theirs(x, y)  # The first call compiles the peer.
    seconds = timed(partial(theirs, x, y))
    return {
        "frame": seconds / timed(partial(function, pd.Series(x), pd.Series(y), workers=1)),
        "array": seconds / timed(partial(function, x, y, workers=1)),
    }


def mic(rng, fast_mine):
    shape, table = continuous(rng, log_uniform(rng, 30, 5000))
    return shape, pair_ratios(condep.mic, table, partial(peer_mic, fast_mine, estimator="approx"))


def mic_scan(rng, fast_mine):
    shape, table = continuous(rng, log_uniform(rng, 25, 500), log_uniform(rng, 10, 150))
    pairs = list(itertools.combinations(table.T.copy(), 2))
    seconds = timed(lambda: [peer_mic(fast_mine, *pair, "approx") for pair in pairs[:45]])
    scan = partial(condep.mic_scan, workers=1)
    inputs = {"frame": pd.DataFrame(table), "array": table, "Dataset": condep.Dataset(table)}
    return shape, {
        kind: seconds * len(pairs) / 45 / timed(partial(scan, data))
        for kind, data in inputs.items()
    }


def distance_correlation(rng, dcor):
    shape, table = continuous(rng, log_uniform(rng, 30, 200_000))
    method = "avl" if len(table) < 30_000 else "mergesort"
    theirs = partial(dcor.distance_correlation, method=method)
    return shape, pair_ratios(condep.distance_correlation, table, theirs)


TRIALS = {
    "mutual_information": (measures, "sklearn.metrics"),
    "interaction_test": (interaction_test, "statsmodels.api"),
    "independence_scan": (independence_scan, None),
    "interaction_scan": (interaction_scan, None),
    "mic": (mic, "fast_mine"),
    "mic_scan": (mic_scan, "fast_mine"),
    "distance_correlation": (distance_correlation, "dcor"),
}


def main(functions=(), count=10, seed=0):
    summary = []
    for name in functions or TRIALS:
        trial, module = TRIALS[name]
        rival = module and peer(module)
        if (module and not rival) or (
            trial is independence_scan and not pybnesian_peer.is_installed()
        ):
            continue
        rng = np.random.default_rng(seed)
        with threadpool_limits(1):
            found = [trial(rng, rival) for _ in range(count)]
        for shape, ratios in found:
            print(name, shape, ratios, file=sys.stderr)
        ratios = pd.DataFrame(ratios for _, ratios in found)
        summary.append({"Function": f"`{name}`"} | {k: summarise(c) for k, c in ratios.items()})
    print_table("Other functions on random shapes", summary)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", help=f"some of: {', '.join(TRIALS)}")
    parser.add_argument("--count", type=int, default=10, help="shapes for each function")
    parser.add_argument("--seed", type=int, default=0)
    os.environ["NUMBA_NUM_THREADS"] = "1"
    main(**vars(parser.parse_args()))
