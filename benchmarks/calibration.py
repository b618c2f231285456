"""How often each method rejects a true null hypothesis, and the power of "auto".

Each method gets the same samples, as many as it can test in its share of `--seconds`.
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from benchmarks.harness import peer, print_table
from benchmarks.workloads import Design
from scipy.stats import binom

import condep

ALPHAS = (0.05, 0.01, 0.001)
MAX_SAMPLES = 40_000

DESIGNS = [
    Design(2, 2, 1, 30),
    Design(2, 2, 1, 100, balanced=True),
    Design(2, 2, 1, 2_000, balanced=True),
    Design(2, 2, 1, 500),
    Design(2, 2, 1, 5_000, skew=5),
    Design(2, 2, 2, 500, skew=1),
    Design(2, 2, 2, 400, balanced=True),
    Design(2, 2, 6, 5_000, skew=4),
    Design(2, 2, 10, 100),
    Design(2, 2, 50, 200, balanced=True),
    Design(2, 2, 100, 1_000, skew=2),
    Design(2, 2, 1_000, 5_000, skew=3),
    Design(2, 2, 1_000, 100_000),
    Design(2, 3, 1, 30),
    Design(2, 3, 1, 180, balanced=True),
    Design(2, 3, 1, 4_000, skew=4),
    Design(2, 3, 4, 200, skew=1),
    Design(2, 3, 9, 5_000),
    Design(2, 3, 27, 1_000, skew=1),
    Design(2, 3, 243, 2_000),
    Design(2, 3, 1_000, 10_000, skew=1),
    Design(2, 4, 4, 100_000),
    Design(2, 5, 1, 50),
    Design(2, 5, 10, 3_000),
    Design(2, 6, 3, 600, skew=2),
    Design(2, 12, 1, 100),
    Design(2, 12, 1, 1_500),
    Design(2, 12, 2, 10_000, skew=2),
    Design(2, 12, 50, 2_000),
    Design(3, 2, 1, 30),
    Design(3, 2, 2, 500),
    Design(3, 2, 2, 20_000),
    Design(3, 2, 6, 5_000, skew=3),
    Design(3, 2, 200, 2_000, skew=2),
    Design(3, 4, 4, 1_000, skew=1),
    Design(3, 12, 1, 500),
    Design(4, 3, 10, 2_000, skew=2),
    Design(5, 2, 2, 500),
    Design(5, 2, 2, 20_000),
    Design(7, 2, 2, 500),
    Design(7, 3, 2, 500),
    Design(10, 2, 1, 100, skew=2),
    Design(16, 2, 1, 232),
    Design(16, 2, 2, 1_000, skew=3),
]


def condep_pvalue(method, n_resamples, data, seed):
    options = {"method": method, "n_resamples": n_resamples, "rng": seed, "workers": 1}
    return condep.independence_test(data, given=data.shape[1] - 1, **options).pvalue


def peer_methods():
    """Return the other packages' G² tests, which take two variables only."""
    found = {}
    if pgmpy := peer("pgmpy.ci_tests"):

        def by_pgmpy(data, seed):
            test = pgmpy.GSq(pd.DataFrame(data, columns=["a", "b", "y"]))
            test("a", "b", ["y"], significance_level=0.05)
            return test.p_value_

        found["pgmpy"] = by_pgmpy
    if cit := peer("causallearn.utils.cit"):
        found["causal-learn"] = lambda data, seed: cit.CIT(data, "gsq")(0, 1, [2])
    return found


def pvalues(test, design, seconds, dependence=0.0, most=MAX_SAMPLES):
    """Return the p-values of as many samples as fit the time, or none if the method refuses."""
    rng, found = np.random.default_rng([*design[:4]]), []
    deadline = time.process_time() + seconds
    while len(found) < most and time.process_time() < deadline:
        try:
            found.append(test(design.draw(rng, dependence), len(found)))
        except ValueError:
            return np.empty(0)
    return np.array(found)


def has_many_values(design):
    """Whether no value of G near its 5% point holds more than 0.2% of the permutations."""
    data = design.draw(np.random.default_rng(0))
    result = condep.independence_test(data, given=design.variables, method="permutation", rng=0)
    upper = np.sort(result.null_distribution)[-1000:].round(7)
    return np.unique(upper, return_counts=True)[1].max() <= 20


def verdict(found, alpha, many_values):
    """Mark a rate that lies beyond simulation error, which is judged at 0.1% on each side."""
    rejections = np.count_nonzero(found <= alpha)
    if binom.sf(rejections - 1, len(found), alpha) < 0.001:
        return "↑"
    return "↓" if many_values and binom.cdf(rejections, len(found), 0.8 * alpha) < 0.001 else ""


def level_study(seconds):
    methods = {"auto": partial(condep_pvalue, "auto", 9999)}
    for name in ("permutation", "exact", "chi2", "weighted-chi2", "scaled-chi2"):
        methods[name] = partial(condep_pvalue, name, 999)
    peers = peer_methods()
    rows, tally = [], {}
    for design in DESIGNS:
        many_values = has_many_values(design)
        row = {"Design": str(design), "G": "smooth" if many_values else "discrete"}
        for name, test in (methods | (peers if design.variables == 2 else {})).items():
            found = pvalues(test, design, seconds if name == "auto" else seconds / 10)
            if len(found) < 30:
                continue
            marks = [verdict(found, alpha, many_values) for alpha in ALPHAS]
            rates = [
                f"{100 * np.mean(found <= a):.3g}{m}" for a, m in zip(ALPHAS, marks, strict=True)
            ]
            row[name] = f"{' / '.join(rates)} ({len(found):,})"
            counts = tally.setdefault(
                name, {"Method": name, "Designs": 0, "Too often": 0, "Too rarely": 0}
            )
            counts["Designs"] += 1
            counts["Too often"] += "↑" in marks
            counts["Too rarely"] += "↓" in marks
            counts["Worst rate at 5%"] = max(
                counts.get("Worst rate at 5%", 0.0), 100 * float(np.mean(found <= 0.05))
            )
        rows.append(row)
    print_table("Rejections in percent at α = 5 / 1 / 0.1% (samples)", rows)
    print_table("Designs on which a method errs beyond simulation error", list(tally.values()))


def power_study(seconds):
    auto, full = (partial(condep_pvalue, name, 9999) for name in ("auto", "permutation"))
    rows = []
    for design in (d for d in DESIGNS[::3] if d.rows <= 5_000):
        low, high = 0.0, 1.0
        for _ in range(8):  # Find the dependence at which the median p-value is 0.01.
            middle = (low + high) / 2
            median = np.median(
                pvalues(partial(condep_pvalue, "permutation", 499), design, 9, middle, 41)
            )
            low, high = (middle, high) if median > 0.01 else (low, middle)
        ours = pvalues(auto, design, seconds, high, 4000)
        theirs = pvalues(full, design, seconds, high, len(ours))
        ours = ours[: len(theirs)]
        powers = {
            f"α = {a}": f"{100 * np.mean(ours <= a):.1f} / {100 * np.mean(theirs <= a):.1f}"
            for a in ALPHAS
        }
        rows.append({"Design": str(design), "Samples": len(ours)} | powers)
    print_table("Power in percent on the same samples: auto / 9,999 permutations", rows)


def main(seconds=10):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The peers warn on sparse tables.
        level_study(seconds)
    power_study(seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help='for "auto" on each design')
    main(parser.parse_args().seconds)
