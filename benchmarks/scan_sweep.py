"""Default scans of every real data set, beside the same scans by χ².

None may take over 10 times as long as χ², plus a second. Name data sets to run only those.
"""

import sys
import time
from functools import partial

import pandas as pd
from benchmarks.harness import SHARED, print_table

import condep

DATA = SHARED / "data"
MOST_PAIRED, MOST_IN_TRIPLES = 400, 60  # The columns that are scanned, spread evenly over the file.

# The file, the target, a confounder, the bins of any measurements, and the file of the samples.
DATA_SETS = [
    ("alarm.csv.gz", "BP", "HR", None, None),
    ("asia.csv", "D", "S", None, None),
    ("coronary.csv", "Pressure", "Smoking", None, None),
    ("emotions.csv", 0, 1, 3, None),
    ("gametes_2way.csv", "class", "N0", None, None),
    ("gametes_2way_continuous.csv", "class", "N0", 3, None),
    ("gametes_2way_missing.csv", "class", "N0", None, None),
    ("hapmap3_chr1.bed", "population", "sex", None, "hapmap3_samples.csv"),
    ("hapmap3_chr1.bed", "sex", "population", None, "hapmap3_samples.csv"),
    ("house_votes_84.csv", "party", 1, None, None),
    ("hyper.csv", "bp", "D4Mit41", 3, None),
    ("lizards.csv", 0, None, None, None),
    ("multitrait.csv", "X3.Hydroxypropyl", "GH.250C", 3, None),
    ("mushroom.csv", "class", "habitat", None, None),
    ("nhanes_2017_2018.csv", "diabetes", "race", 4, None),
    ("nhanes_2017_2018_design.csv", "general_health", "race", 4, None),
    ("spellman.csv", "time", None, 3, None),
    ("who.csv", 5, None, 3, None),
    ("yeast_brem.csv", "LEU1", "YCL009C_371", 3, None),
    ("genetics/hapmap3_x.bed", "sex", None, None, None),
    ("genetics/hs_mice.bed", "hdl", "sex", 3, "genetics/hs_mice_samples.csv"),
    ("genetics/LCT.bed", 0, 1, None, None),
    ("genetics/listeria.csv", 0, None, 3, None),
]


def evenly(names, most):
    return names[:: -(-len(names) // most)]


def scans(file, target, confounder, bins, samples):
    """Yield each scan's name and call. A number stands for the column at that place."""
    options = {"samples": DATA / samples} if samples else {}
    data = condep.read(DATA / file, **options)
    data = condep.Dataset(data, bins=bins) if bins else data
    if file.endswith(".bed"):
        names = pd.read_csv((DATA / file).with_suffix(".bim"), sep=r"\s+", header=None)[1].tolist()
    else:
        names = [name for name in data.columns if name.lower() not in ("seqn", "country", "id")]
    target, confounder = (names[j] if isinstance(j, int) else j for j in (target, confounder))
    for given in [None, confounder] if confounder else [None]:
        free, suffix = [name for name in names if name != given], f" given {given}" if given else ""
        scan = partial(condep.independence_scan, data, given=given)
        yield "pairs" + suffix, partial(scan, evenly(free, MOST_PAIRED))
        yield "triples" + suffix, partial(scan, evenly(free, MOST_IN_TRIPLES), size=3)
        pairs = evenly([name for name in free if name != target], MOST_PAIRED)
        scan = partial(condep.interaction_scan, data, pairs, target=target, given=given)
        yield f"interactions on {target}" + suffix, scan


def seconds(scan, **options):
    start = time.process_time()
    scan(rng=0, workers=1, **options)
    return time.process_time() - start


def timed(file, name, scan):
    seconds(scan, method="chi2", top=1)  # The columns are encoded on first use.
    plain, default = seconds(scan, method="chi2"), seconds(scan)
    row = {"Data": file, "Scan": name, "χ², s": plain, "Default, s": default}
    return row | {"Share of limit": default / (10 * plain + 1)}


def main(wanted=()):
    if not DATA.exists():
        print("Skipped the sweep: the real data are absent.")
        return
    chosen = [entry for entry in DATA_SETS if entry[0].startswith(tuple(wanted) or "")]
    rows = [timed(entry[0], *scan) for entry in chosen for scan in scans(*entry)]
    rows.sort(key=lambda row: -row["Share of limit"])
    print_table(f"The slowest of {len(rows)} default scans", rows[:15])


if __name__ == "__main__":
    main(sys.argv[1:])
