"""Times scans by the regression test, from simulated .bed files, against PLINK's."""

import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.harness import print_table
from benchmarks.scan_peers import write_bed

import condep

N_MARKERS, N_PEOPLE, N_COVARIATES = 6000, 4000, 12
N_FOR_LINEAR = 1500  # PLINK's linear scan of all takes over a minute, at the same cost for a pair.
SCANS = (
    ("Q1", "measured", "--epistasis", N_FOR_LINEAR),
    ("Q2", "binary", "--fast-epistasis boost", N_MARKERS),
)


def n_pairs(n_markers):
    return n_markers * (n_markers - 1) // 2


def write_study(folder):
    rng = np.random.default_rng(0)
    calls = rng.binomial(2, rng.uniform(0.01, 0.5, (N_MARKERS, 1)), (N_MARKERS, N_PEOPLE))
    calls[rng.random(calls.shape, np.float32) < 0.015] = -1
    covariates = rng.normal(size=(N_COVARIATES, N_PEOPLE))
    trait = 0.2 * covariates.sum(axis=0) + rng.normal(size=N_PEOPLE)
    for n_markers in (N_MARKERS, N_FOR_LINEAR):
        write_bed(folder / str(n_markers), calls[:n_markers], trait > 0)
    people = {
        key: [f"{key[0].replace('i', 'p')}{i}" for i in range(N_PEOPLE)] for key in ("fid", "iid")
    }
    samples = pd.DataFrame(people | {"measured": trait, "binary": 1 + (trait > 0)})
    samples.to_csv(
        folder / "traits.txt", sep=" ", index=False, header=["FID", "IID", *samples.columns[2:]]
    )
    given = {f"z{k}": values for k, values in enumerate(covariates)}
    samples.assign(**given).to_csv(folder / "samples.csv", index=False)
    return list(given)


def our_seconds(folder, target, given):
    start = time.process_time()
    data = condep.read(folder / f"{N_MARKERS}.bed", samples=folder / "samples.csv")
    condep.interaction_scan(data, target=target, given=given, workers=1, progress=False)
    return time.process_time() - start


def plink_seconds(folder, target, flags, n_markers):
    command = ["plink1.9", "--bfile", folder / str(n_markers), *flags.split(), "--threads", "1"]
    command += ["--pheno", folder / "traits.txt", "--pheno-name", target]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        [*command, "--memory", "1000", "--out", folder / "out"], check=True, capture_output=True
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        given = write_study(folder)
        for label, target, flags, n_markers in SCANS:
            seconds = min(our_seconds(folder, target, given) for _ in range(2))
            row = {"": label, "Trait": target, "Seconds": seconds}
            row["ns a pair"] = ours = 1e9 * seconds / n_pairs(N_MARKERS)
            if shutil.which("plink1.9"):
                theirs = 1e9 * plink_seconds(folder, target, flags, n_markers) / n_pairs(n_markers)
                row |= {"PLINK": flags, "Its ns a pair": theirs, "Ratio": theirs / ours}
            rows.append(row)
    print_table("Interactions with covariates", rows)


if __name__ == "__main__":
    main()
