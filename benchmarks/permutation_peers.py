"""Other ways to permute G within strata. Each returns the seconds that one resample takes."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from benchmarks.harness import best_time, peer
from scipy.special import xlogy

R_CALLS = {
    "Rfast": "Rfast::g2Test_perm(codes, 1, 2, 3, apply(codes, 2, max) + 1, count)",
    "bnlearn": "do.call(bnlearn::ci.test, c(as.list(names(factors)), "
    "list(data = factors, test = 'mc-mi', B = count)))",
}


def installed_r_peers():
    found = []
    for package in R_CALLS:
        command = ["Rscript", "-e", f"library({package})"]
        if shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode:
            found.append(package)
        else:
            print(f"Skipped R's {package}: it is not installed.")
    return found


def r_peer(package, frame, count):
    """Time the call alone, inside R, after a first call has loaded the package."""
    script = (
        "frame <- read.csv(commandArgs(TRUE)[1]); codes <- as.matrix(frame); "
        "factors <- Filter(function(f) nlevels(f) > 1, as.data.frame(lapply(frame, factor))); "
        f"run <- function(count) {{ start <- Sys.time(); {R_CALLS[package]}; "
        "as.numeric(Sys.time() - start, units = 'secs') }; "
        f"warm <- run(10); cat(min(run({count}), run({count})))"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        frame.to_csv(path, index=False)
        done = subprocess.run(["Rscript", "-e", script, path], capture_output=True, check=True)
    return float(done.stdout) / count


def numpy_chain(frame, count):
    """Patefield's chain through Generator.hypergeometric, vectorised over the resamples."""
    strata = [
        [np.unique(group[name], return_counts=True)[1] for name in frame.columns[:-1]]
        for _, group in frame.groupby("y")
    ]
    terms = xlogy(np.arange(len(frame) + 1), np.arange(len(frame) + 1))
    generator = np.random.default_rng(0)

    def run():
        sums = np.zeros(count)
        for margins in strata:
            cells = list(margins[0])
            for margin in margins[1:]:
                urn, children = list(margin), []
                for size in cells[:-1]:
                    others = sum(urn)
                    for level in range(len(urn) - 1):
                        others = others - urn[level]
                        drawn = generator.hypergeometric(urn[level], others, size, count)
                        urn[level], size = urn[level] - drawn, size - drawn
                        children.append(drawn)
                    urn[-1] = urn[-1] - size
                    children.append(size)
                cells = children + urn
            for cell in cells:
                sums += terms[cell]
        return sums

    return best_time(run, repeats=2) / count


def compile_shuffle():
    """Return Fisher–Yates within strata in numba, with an inline generator, or None."""
    numba = peer("numba")
    if numba is None:
        return None

    @numba.njit
    def shuffle(columns, starts, levels, terms, count):
        state = np.uint64(88172645463325252)
        counters = np.zeros(levels ** len(columns), np.int32)
        keys = np.empty(columns.shape[1], np.int64)
        sums = np.zeros(count)
        for resample in range(count):
            total = 0.0
            for stratum in range(len(starts) - 1):
                first, size = starts[stratum], starts[stratum + 1] - starts[stratum]
                for i in range(size):
                    keys[i] = columns[0, first + i]
                for j in range(1, len(columns)):
                    column = columns[j, first : first + size]
                    for i in range(size - 1, -1, -1):
                        state = state * np.uint64(6364136223846793005) + np.uint64(1)
                        k = (state >> np.uint64(32)) * np.uint64(i + 1) >> np.uint64(32)
                        column[i], column[k] = column[k], column[i]
                        keys[i] = keys[i] * levels + column[i]
                for i in range(size):
                    counters[keys[i]] += 1
                for i in range(size):
                    total += terms[counters[keys[i]]]
                    counters[keys[i]] = 0
            sums[resample] = total
        return sums

    def timed(frame, count):
        ordered = frame.sort_values("y")
        columns = np.ascontiguousarray(ordered.iloc[:, :-1].to_numpy().T, dtype=np.uint8)
        starts = np.append(0, np.bincount(ordered["y"]).cumsum())
        terms = xlogy(np.arange(len(frame) + 1), np.arange(len(frame) + 1))
        arguments = (columns, starts, int(columns.max()) + 1, terms)
        shuffle(*arguments, 1)
        return best_time(lambda: shuffle(*arguments, count), repeats=2) / count

    return timed
