"""Independence tests on shapes drawn at random, through each interface, against the best peer."""

import argparse
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from benchmarks import permutation_peers, pybnesian_peer
from benchmarks.harness import best_time, peer, print_table
from benchmarks.workloads import Design

import condep

RESAMPLES = 9999
WORDS = np.array([f"{word} {i}" for i in range(500) for word in ("low", "unknown")], dtype=object)
PEER_PROGRAM = """
import sys, pandas, pybnesian
frame = pandas.read_csv(sys.argv[1], dtype="category").dropna()
frame = frame.apply(lambda c: c.cat.set_categories(c.cat.categories.astype(object)))
print(pybnesian.ChiSquare(frame).pvalue("x0", "x1", ["y"]))
"""

timed = partial(best_time, seconds=0.05)


def random_design(rng):
    variables = int(rng.choice([2, 2, 2, 2, 3, 3, 4, 6, 10]))
    levels = min(int(np.exp(rng.uniform(0.7, 3))), int(1e6 ** (1 / variables)))
    rows = int(10 ** rng.uniform(2, 6))
    strata = int(min(10 ** rng.uniform(0, 3), rows / 5))
    return Design(variables, levels, strata, rows, skew=int(rng.integers(3)))


def as_each_kind(codes, missing, rng):
    """Return the same data as an array, a frame of strings, and complete rows of codes."""
    names = [*(f"x{j}" for j in range(codes.shape[1] - 1)), "y"]
    gaps = rng.random(codes.shape) < missing
    text = pd.DataFrame(np.where(gaps, None, WORDS[codes]), columns=names).infer_objects()
    array = np.where(gaps, np.nan, codes) if missing else codes.astype(np.int64)
    return array, text, pd.DataFrame(codes[~gaps.any(axis=1)], columns=names)


def our_times(array, text, **options):
    test = partial(condep.independence_test, workers=1, rng=0, **options)
    return {
        "frame": timed(partial(test, text, given="y")),
        "array": timed(partial(test, array, given=array.shape[1] - 1)),
        "Dataset": timed(partial(test, condep.Dataset(text), given="y")),
    }


def permutation_ratios(array, text, complete, peers):
    """The peers start from complete, encoded rows, and so are spared part of the job."""
    design_cells = complete.nunique().astype(float).prod()
    times = [peers["shuffle"](complete, 3 + 3_000_000 // complete.size)] if peers["shuffle"] else []
    if design_cells < min(len(complete), 5000) or not times:
        times.append(permutation_peers.numpy_chain(complete, 1000))
    if complete.shape[1] == 3:
        count = int(np.clip(0.1 / min(times), 100, RESAMPLES))
        times += [permutation_peers.r_peer(name, complete, count) for name in peers["R"]]
    ours = our_times(array, text, method="permutation", n_resamples=RESAMPLES)
    return {f"Permutation, {kind}": RESAMPLES * min(times) / t for kind, t in ours.items()}


def chi2_ratios(array, text, complete, peers):
    """Each interface meets the peer that is quickest from the same kind of input."""

    def by_causal_learn():
        rows = array[~np.isnan(array).any(axis=1)] if array.dtype.kind == "f" else array
        peers["causal-learn"].CIT(rows, "gsq")(0, 1, [2])

    def by_pgmpy(frame):
        peers["pgmpy"].GSq(frame.dropna() if len(complete) < len(frame) else frame)(
            "x0", "x1", ["y"]
        )

    theirs = {
        "frame": timed(partial(by_pgmpy, text)),
        "array": min(
            timed(by_causal_learn),
            timed(lambda: by_pgmpy(pd.DataFrame(array, columns=text.columns))),
        ),
        "Dataset": pybnesian_peer.seconds(complete, [(("x0", "x1"), ["y"])])[1],
    }
    return {f"χ², {k}": theirs[k] / t for k, t in our_times(array, text, method="chi2").items()}


def command_line_ratio(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        text.to_csv(path, index=False)
        ours, theirs = (
            best_time(partial(subprocess.run, words, check=True, capture_output=True), 0, 1)
            for words in (
                [sys.executable, "-m", "condep", "test", path, "--given", "y", "--method", "chi2"],
                [pybnesian_peer.PYTHON, "-c", PEER_PROGRAM, path],
            )
        )
    return {"χ², command": theirs / ours}


def summarise(ratios):
    return f"{ratios.min():.3g} / {geometric_mean(ratios.dropna()):.3g}"


def main(count=30, seed=0, commands=True):
    peers = {
        "shuffle": permutation_peers.compile_shuffle(),
        "R": permutation_peers.installed_r_peers(),
        "pgmpy": peer("pgmpy.ci_tests"),
        "causal-learn": peer("causallearn.utils.cit"),
        "pybnesian": pybnesian_peer.is_installed(),
    }
    rng, rows = np.random.default_rng(seed), []
    for _ in range(count):
        design, missing = random_design(rng), rng.choice([0, 0, 0.03])
        kinds = as_each_kind(design.draw(rng), missing, rng)
        row = {"Shape": f"{design}{', gaps' if missing else ''}"} | permutation_ratios(
            *kinds, peers
        )
        if design.variables == 2 and all(peers[p] for p in ("pgmpy", "causal-learn", "pybnesian")):
            with warnings.catch_warnings(action="ignore"):
                row |= chi2_ratios(*kinds, peers) | (
                    command_line_ratio(kinds[1]) if commands else {}
                )
        rows.append(row)
        print(row, file=sys.stderr, flush=True)
    ratios = pd.DataFrame(rows).set_index("Shape")
    by_method = {}
    for key, column in ratios.items():
        method, kind = key.split(", ")
        row = by_method.setdefault(method, {"Method": method, "Shapes": column.count()})
        row[kind] = summarise(column)
    print_table("Tests of independence on random shapes", list(by_method.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-commands", dest="commands", action="store_false")
    main(**vars(parser.parse_args()))
