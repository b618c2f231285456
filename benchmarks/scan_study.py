"""On simulated markers: the family-wise error of scans, and whether the screen loses findings."""

import argparse

import numpy as np
from benchmarks.harness import print_table

import condep

DESIGNS = {
    "2,000 rows": (2000, 1),
    "200 rows": (200, 1),
    "1,000 rows in 5 strata": (1000, 5),
    "600 rows in 60 strata": (600, 60),
}


def simulate(rng, n_rows, n_strata, n_markers, linkage=0.0):
    """Return markers with allele frequencies from 0.02 to 0.5 and 5% missing, strata and a target.

    Each odd marker copies the one before it on a share `linkage` of the chromosomes. The first two
    affect the target, additively in log odds.
    """
    alleles = rng.random((2, n_rows, n_markers)) < np.exp(
        rng.uniform(np.log(0.02), np.log(0.5), n_markers)
    )
    copies = rng.random(alleles[..., 1::2].shape) < linkage
    alleles[..., 1::2] = np.where(copies, alleles[..., ::2], alleles[..., 1::2])
    calls = alleles.sum(axis=0)
    target = rng.random(n_rows) < 1 / (1 + np.exp(0.5 - 0.8 * calls[:, 0] - 0.8 * calls[:, 1]))
    markers = np.where(rng.random(calls.shape) < 0.05, np.nan, calls)
    return condep.Dataset(
        dict(enumerate(markers.T)) | {"y": target, "z": rng.integers(0, n_strata, n_rows)}
    )


def scans(rng, design, n_markers, linkage):
    """Yield each kind of scan on fresh data, as a function of its options."""
    unlinked = simulate(rng, *design, n_markers, linkage)
    linked = simulate(rng, *design, n_markers, 0.6)
    shared = {"given": "z", "rng": int(rng.integers(2**32)), "workers": 1}
    yield "independence", lambda **o: condep.independence_scan(unlinked, exclude="y", **shared, **o)
    yield "interaction", lambda **o: condep.interaction_scan(linked, target="y", **shared, **o)


def family_wise_errors(n_runs):
    rows = []
    for name, design in DESIGNS.items():
        rng, row = np.random.default_rng(0), {}
        for _ in range(n_runs):
            for kind, scan in scans(rng, design, 12, linkage=0):
                for method in ("auto", "chi2"):
                    rejects = scan(method=method, top=1).table["pvalue_adjusted"][0] <= 0.05
                    row[f"{kind}, {method}"] = (
                        row.get(f"{kind}, {method}", 0) + 100 * rejects / n_runs
                    )
        rows.append({"Data": name} | row)
    print_table(f"Null scans of 66 pairs with a finding at 5% (Holm), in % of {n_runs:,}", rows)


def screen_losses(n_runs):
    rows = []
    for name, design in DESIGNS.items():
        rng, row = np.random.default_rng(1), {}
        for _ in range(n_runs):
            for kind, scan in scans(rng, design, 30, linkage=0.15):
                whole, top = (scan(top=top).table["log_pvalue"].to_numpy() for top in (None, 20))
                lost = len(set(whole[:20]) - set(top))
                row[f"{kind}: lost"] = row.get(f"{kind}: lost", 0) + lost
                worst = float(np.exp(np.max(top - whole[:20])))
                row[f"{kind}: worst ratio"] = max(row.get(f"{kind}: worst ratio", 1.0), worst)
        rows.append({"Data": name} | row)
    print_table(
        f"Of {20 * n_runs:,} top rows by brute force, those that a screened scan lacks", rows
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500, help="null scans of each design")
    n_runs = parser.parse_args().runs
    family_wise_errors(n_runs)
    screen_losses(max(n_runs // 50, 1))


if __name__ == "__main__":
    main()
