"""Feature selection on simulated data: its speed against R's praznik, and what it finds.

Set RSCRIPT if Rscript is not on the path. The studies run by name, as in
python -m benchmarks.selection noise
"""

import os
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.harness import best_time, peer, print_table, run_studies

N_CHOSEN = 50
PRAZNIK = """
arguments <- commandArgs(TRUE)
codes <- matrix(readBin(arguments[1], "integer", 1e8, size = 1), as.integer(arguments[2]))
features <- as.data.frame(lapply(2:ncol(codes), function(j) factor(codes[, j])))
target <- factor(codes[, 1])
run <- function() found <<- praznik::JMI(features, target, as.integer(arguments[3]), threads = 1)
cat(min(replicate(3, system.time(run())[["elapsed"]])), found$selection - 1)
"""


def selector(*arguments, **options):
    from condep.adapters.sklearn import Selector

    return Selector(*arguments, workers=1, **options)


def praznik(X, y):
    """Return its time, from a frame of factors, and its choice. Both are None without it."""
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    if rscript:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "codes")
            np.vstack([y, X.T]).astype(np.int8).tofile(path)
            command = [rscript, "-e", PRAZNIK, path, str(len(y)), str(N_CHOSEN)]
            done = subprocess.run(command, capture_output=True, text=True)
        if not done.returncode:
            seconds, *chosen = done.stdout.split()
            return float(seconds), list(map(int, chosen))
    print("Skipped praznik: it is not installed.")
    return None, None


def speed():
    rows = []
    for label, shape in (("F1", (2000, 10_000)), ("F2", (100_000, 200))):
        rng = np.random.default_rng(0)
        X = rng.integers(4, size=shape)
        y = (X[:, :10].sum(axis=1) + rng.normal(0, 3, len(X)) > 15).astype(int)
        ours, (seconds, chosen) = selector("jmi", k=N_CHOSEN), praznik(X, y)
        for kind, table in (("array", X), ("frame", pd.DataFrame(X))):
            own = best_time(partial(ours.fit, table, y))
            row = {"": label, "table": f"{shape[0]:,} x {shape[1]:,} {kind}", "condep, s": own}
            if seconds:
                is_same = ours.table_["feature"].tolist() == chosen
                row |= {"praznik, s": seconds, "ratio": seconds / own, "same order": is_same}
            rows.append(row)
    print_table(f"The best {N_CHOSEN} features by JMI, one thread", rows)


def madelon():
    """20 of 500 features matter: 5 that place 32 clusters, and 15 linear combinations of those."""
    from sklearn.datasets import make_classification
    from sklearn.feature_selection import SelectKBest, f_classif, mutual_info_classif

    methods = {
        "relevant": selector(),
        "jmi, k=20": selector("jmi", k=20),
        "scikit-learn's F test, k=20": SelectKBest(f_classif, k=20),
        "scikit-learn's mutual information, k=20": SelectKBest(
            partial(mutual_info_classif, random_state=0), k=20
        ),
    }
    rows = []
    for seed in range(5):
        X, y = make_classification(
            2600, 500, n_informative=5, n_redundant=15, n_clusters_per_class=16, class_sep=2,
            shuffle=False, random_state=seed,
        )  # fmt: skip
        for name, method in methods.items():
            started = time.process_time()
            kept = method.fit(X, y).get_support()
            row = {"method": name, "right": kept[:20].sum(), "wrong": kept[20:].sum()}
            rows.append(row | {"seconds": time.process_time() - started})
    means = pd.DataFrame(rows).groupby("method", sort=False).mean().reset_index()
    print_table("Data like Madelon, mean of 5 samples", means.to_dict("records"))


def noise(n_samples=200):
    """How often any feature of noise is kept, where the first matters or none does."""
    rng, shape = np.random.default_rng(0), (500, 12)
    designs = {
        "4 levels": lambda: rng.integers(4, size=shape),
        "rare flags": lambda: rng.random(shape) < 0.03,
        "skewed measurements": lambda: rng.lognormal(size=shape),
    }
    rows = []
    for name, draw in designs.items():
        for has_classes in (True, False):
            n_wrong = 0
            for sample in range(n_samples):
                X = draw()
                y = sample % 2 * X[:, 0] + rng.normal(size=len(X))
                kept = selector().fit(X, y > np.median(y) if has_classes else y).get_support()
                n_wrong += kept[sample % 2 :].any()
            target = "classes" if has_classes else "measured"
            rows.append({"features": name, "target": target, "error": n_wrong / n_samples})
    print_table(f"Family-wise error at 0.05, of {n_samples} samples each", rows)


def main():
    if peer("sklearn"):
        speed()


if __name__ == "__main__":
    run_studies(speed, madelon, noise)
