"""Scans with default options on real or realistic data, on one thread.

R1 to R5 have no calibrated peer. Their baseline is another build of condep, in the Python that
CONDEP_BASELINE names.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks import scan_peers
from benchmarks.harness import SHARED, best_time, print_table

import condep

DATA = SHARED / "data"
WORK = {
    "R1": "NHANES: 364 triples of conditions, given sex and age",
    "R2": "HapMap: all pairs, given population",
    "R3": "HapMap: interactions of 400 markers on sex, given population",
    "R4": "Arabidopsis: all interactions on a trait in 3 bins",
    "R5": "Pairs of 40 simulated 5-point items × 500 rows",
    "R6": "Interactions of 2,000 simulated markers, from a .bed file",
    "R7": "The same with 6,000",
}


def table_scans():
    yield "R5", partial(condep.independence_scan, questionnaire())
    if not DATA.exists():
        print("Skipped R1 to R4: the real data are absent.")
        return
    people = pd.read_csv(DATA / "nhanes_2017_2018.csv")
    conditions = list(people.columns[5:])
    yield "R1", partial(condep.independence_scan, people, conditions, size=3, given=["sex", "age"])

    hapmap = condep.read(DATA / "hapmap3_chr1.bed", samples=DATA / "hapmap3_samples.csv")
    yield "R2", partial(condep.independence_scan, hapmap, given="population")
    markers = pd.read_csv(DATA / "hapmap3_chr1.bim", sep=r"\s+", header=None)[1].tolist()[:400]
    yield "R3", partial(condep.interaction_scan, hapmap, markers, target="sex", given="population")

    plants = pd.read_csv(DATA / "multitrait.csv")
    yield "R4", partial(condep.interaction_scan, plants, target="X3.Hydroxypropyl", bins=3)


def questionnaire():
    rng = np.random.default_rng(0)
    traits = 0.6 * rng.normal(size=(500, 1)) + 0.8 * rng.normal(size=(500, 40))
    return pd.DataFrame(np.digitize(traits, [-1.3, -0.5, 0.5, 1.3]))


def genotype_scan(folder, n_markers):
    """Return a scan that reads a .bed file of simulated markers, and PLINK's time for that file."""
    rng = np.random.default_rng(n_markers)
    calls = rng.binomial(2, rng.uniform(0.01, 0.5, (n_markers, 1)), (n_markers, 4000))
    calls[rng.random(calls.shape) < 0.015] = -1
    plink = scan_peers.plink_seconds(folder, calls.astype(np.int8), rng.integers(0, 2, 4000))

    def scan(**options):
        data = condep.read(folder / "markers.bed")
        return condep.interaction_scan(data, target="phenotype", **options)

    return scan, plink


def baseline_seconds(name):
    if not (python := os.environ.get("CONDEP_BASELINE")):
        return None
    done = subprocess.run(
        [python, "-m", "benchmarks.default_scans", name],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"PYTHONPATH": ""},
        stdout=subprocess.PIPE,
        check=True,
    )
    return float(done.stdout)


def cpu_seconds(name):
    """Time one default scan, after a χ² scan has loaded the modules."""
    scan = partial(dict(table_scans())[name], rng=0, workers=1, progress=False)
    scan(method="chi2")
    start = time.process_time()
    scan()
    return time.process_time() - start


def timed(name, scan, rival, seconds):
    row = {"": name, "Work": WORK[name]}
    for column, options in {"Default": {}, "G": {"test": "g"}, "χ²": {"method": "chi2"}}.items():
        call = partial(scan, rng=0, workers=1, progress=False, **options)
        row[f"{column}, s"] = best_time(call, seconds=1.5, repeats=1)
    ratios = {f"Ratio, {key}": seconds and seconds / row[f"{key}, s"] for key in ("Default", "G")}
    return row | {"Peer": seconds and rival, "Its time, s": seconds} | ratios


def main():
    scans = dict(sorted(table_scans()))
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # The baseline takes minutes.
        before = dict(zip(scans, pool.map(baseline_seconds, scans), strict=True))
    rows = [timed(name, scan, "Baseline", before[name]) for name, scan in scans.items()]
    with tempfile.TemporaryDirectory() as folder:
        for name, n_markers in (("R6", 2000), ("R7", 6000)):
            scan, plink = genotype_scan(Path(folder), n_markers)
            rows.append(timed(name, scan, "PLINK", plink))
    print_table("Default scans", rows)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(cpu_seconds(sys.argv[1]))
    else:
        main()
