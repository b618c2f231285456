"""The level, power, intervals and screen of the regression test of interactions, by simulation.

python -m benchmarks.epistasis_study [level] [mice] [power] [screen] [--scans N]
"""

import argparse
import itertools

import numpy as np
import pandas as pd
from benchmarks.harness import SHARED, print_table
from scipy import stats
from scipy.special import expit

import condep

COVARIATES = ["age", "sex", "ancestry"]
KINDS = (
    "normal noise",
    "log-normal noise",
    "variance QTLs",
    "strong main effects",
    "admixture",
    "1 case in 3",
    "1 case in 50",
)


def cohort(kind, rng, n_markers, n=2000):
    """No pair interacts. Allele frequencies run from 0.01, and 2% of the calls are missing."""
    age, sex, ancestry = rng.uniform(20, 80, n), rng.integers(0, 2, n), rng.beta(0.8, 0.8, n)
    frequencies = rng.uniform(0.01, 0.5, (n_markers, 1))
    if kind == "admixture":  # Balding and Nichols's model, with an F of 0.15.
        first, second = (rng.beta(5.7 * frequencies, 5.7 * (1 - frequencies)) for _ in range(2))
        frequencies = first * ancestry + second * (1 - ancestry)
    alleles = rng.random((2, n_markers, n), np.float32) < frequencies
    for j in range(5, n_markers, 10):  # Linked to the marker before.
        alleles[:, j] = np.where(rng.random((2, n)) < 0.7, alleles[:, j - 1], alleles[:, j])
    calls = alleles.sum(axis=0, dtype=np.float32)
    mean, noise = np.sin(age / 15) + 0.4 * sex + ancestry**2, rng.normal(size=n)
    if kind == "log-normal noise":
        noise = np.exp(noise)
    elif kind == "variance QTLs":
        noise *= np.exp(0.3 * calls[:5].sum(axis=0))
    elif kind == "strong main effects":
        mean += calls[:5].sum(axis=0) + (calls[0] == 1)
    elif kind == "admixture":
        mean += calls[:4].sum(axis=0) * (ancestry - 0.5)
    y = mean + noise
    if kind.startswith("1 case"):
        mean += 0.4 * calls[:5].sum(axis=0)
        odds = 1 / (int(kind.split()[-1]) - 1)
        y = rng.random(n) < expit(mean + np.log(odds / np.exp(mean).mean()))
    calls[rng.random(calls.shape, np.float32) < 0.02] = np.nan
    return {f"m{j}": x for j, x in enumerate(calls)} | {
        "y": y,
        "age": age,
        "sex": sex,
        "ancestry": ancestry,
    }


def scan(data, **options):
    return condep.interaction_scan(
        data, **{"target": "y", "given": COVARIATES, "rng": 0, "workers": 1} | options
    )


def summary(results):
    tables, n_tests = [r.table for r in results], sum(r.n_tests for r in results)
    pvalues = np.concatenate([table.pvalue for table in tables])
    has_all = all(table.pvalue.iloc[-1] > 1e-5 for table in tables)
    return {
        "Scans": len(tables),
        "With a finding": sum(table.pvalue_adjusted[0] <= 0.05 for table in tables),
        "Over α at 1e-5": (pvalues <= 1e-5).sum() / (1e-5 * n_tests) if has_all else None,
        "Median λ": float(np.median([r.inflation for r in results])),
    }


def level(n_scans):
    rows = []
    for seed, kind in enumerate(KINDS):
        rng = np.random.default_rng(seed)
        rows.append(
            {"Design": kind}
            | summary([scan(cohort(kind, rng, 300), top=5) for _ in range(n_scans)])
        )
    print_table("Null scans of 300 markers in 2,000 people", rows)


class Mice:
    """Real genotypes of related mice, for simulated traits."""

    PATH = SHARED / "data/genetics/hs_mice.bed"

    def __init__(self):
        table = condep.read(self.PATH)
        frame, chromosomes = table.to_pandas(), table.loci.chromosome
        self.markers = table.loci.index[chromosomes.str.isdigit() & (chromosomes != "23")]
        self.calls, self.names = frame[self.markers].to_numpy(float), frame.iid

    def polygenic(self, rng):
        chosen = stats.zscore(self.calls[:, rng.choice(len(self.markers), 200, replace=False)])
        genetic, share = stats.zscore(chosen @ rng.normal(size=200)), rng.uniform(0.3, 0.7)
        return share**0.5 * genetic + (1 - share) ** 0.5 * rng.normal(size=len(genetic))

    def common(self, rng):
        """Return a marker with a minor allele frequency from 0.2, and its copies of that allele."""
        j = rng.choice(np.flatnonzero(np.abs(self.calls.mean(axis=0) - 1) < 0.6))
        copies = self.calls[:, j]
        return self.markers[j], copies if copies.mean() < 1 else 2 - copies

    def trait(self, kind, rng):
        """Return a trait with no interaction, and the major gene's marker if it has one."""
        if "gene" not in kind:
            y = self.polygenic(rng)
            return y > 0.5 if kind.startswith("Binary") else y, None
        marker, copies = self.common(rng)
        if "recessive" in kind:
            return (copies == 2) ^ (rng.random(len(copies)) < 0.002), marker
        if "dominant" in kind:
            return rng.random(len(copies)) < np.where(copies > 0, 0.7, 0.02), marker
        return stats.zscore(copies) + self.polygenic(rng), marker

    def read(self, y):
        return condep.read(self.PATH, samples=pd.DataFrame({"iid": self.names, "y": y}), on="iid")


MICE = (
    "Measured, polygenic",
    "Binary, polygenic",
    "Measured, half from one gene",
    "Binary, one recessive gene",
    "Binary, one dominant gene of 70% penetrance",
)


def mice(n_scans, kinds=MICE):
    if not Mice.PATH.exists():
        print("Skipped the mice: their file is absent.")
        return
    animals, rows = Mice(), []
    for kind, kinship, count in [(kind, "auto", n_scans) for kind in kinds] + [(MICE[0], False, 3)]:
        rng, results = np.random.default_rng(len(kind)), []
        for _ in range(count):
            y, cause = animals.trait(kind, rng)
            columns = animals.markers.drop(cause or [])
            results.append(
                scan(animals.read(y), columns=list(columns), given="sex", kinship=kinship, top=60)
            )
        passing = [r.table.query("pvalue_adjusted <= 0.05").same_chromosome for r in results]
        rows.append(
            {
                "Trait": kind,
                "kinship": str(kinship),
                "Scans": count,
                "With a finding": sum(len(linked) > 0 for linked in passing),
                "Across chromosomes": sum(not linked.all() for linked in passing),
                "Median λ": float(np.median([r.inflation for r in results])),
            }
        )
    print_table("Null scans of the mice, with simulated traits", rows)


def deviance(terms, y):
    if y.dtype != bool:
        return len(y) * np.log(np.sum((y - terms @ np.linalg.lstsq(terms, y)[0]) ** 2))
    fit = np.r_[np.log(y.mean() / (1 - y.mean())), np.zeros(terms.shape[1] - 1)]
    for _ in range(6):
        p = expit(terms @ fit)
        information = (terms.T * p * (1 - p)) @ terms + 1e-6 * np.eye(len(fit))
        fit += np.linalg.solve(information, terms.T @ (y - p)).clip(-3, 3)
    return 2 * np.sum(np.logaddexp(0, terms @ fit) - y * (terms @ fit))


def classical(a, b, y, age):
    """Return the p-values of the F or likelihood-ratio tests, given the one covariate that acts."""
    null = np.c_[np.ones(len(y)), age, a == 1, a == 2, b == 1, b == 2]
    cells = [(a == i) & (b == j) for i in (1, 2) for j in (1, 2)]
    before = deviance(null, y)
    for extra in ([a * b], cells):
        ratio, df = before - deviance(np.c_[null, *extra], y), len(extra)
        rest = len(y) - null.shape[1] - df
        yield (
            stats.chi2.sf(ratio, df)
            if y.dtype == bool
            else stats.f.sf(np.expm1(ratio / len(y)) * rest / df, df, rest)
        )


SHAPES = {
    "product": (lambda x: x, 5.1),
    "heterozygotes": (lambda x: x == 1, 5.7),
    "recessive": (lambda x: x == 2, 5.7),
}
POWER = (  # The share of cases, people, allele frequency, shape, sign and irrelevant covariates.
    (None, 2000, 0.3, "product", 1, 0),
    (None, 2000, 0.3, "product", 1, 20),
    (None, 500, 0.3, "product", 1, 0),
    (None, 2000, 0.1, "product", 1, 0),
    (None, 2000, 0.4, "heterozygotes", 1, 0),
    (None, 2000, 0.3, "recessive", 1, 0),
    (0.5, 2000, 0.3, "product", 1, 10),
    (0.5, 2000, 0.4, "heterozygotes", 1, 0),
    (0.1, 3000, 0.3, "product", 1, 0),
    (0.1, 3000, 0.3, "product", -1, 0),
)


def power(n_scans):
    rng, rows = np.random.default_rng(0), []
    for share, n, frequency, shape, sign, n_idle in POWER:
        found = []
        for _ in range(4 * n_scans):
            (a, b), covariates = (
                rng.binomial(2, frequency, (2, n)),
                rng.normal(size=(1 + n_idle, n)),
            )
            code, z = SHAPES[shape]
            product = (code(a) - code(a).mean()) * (code(b) - code(b).mean())
            slope = sign * z / product.std() / (n * (share * (1 - share) if share else 1)) ** 0.5
            y = 0.3 * covariates[0] + slope * product
            y = (
                rng.random(n) < expit(y + np.log(share / (1 - share)))
                if share
                else y + rng.normal(size=n)
            )
            given = {f"z{k}": values for k, values in enumerate(covariates)}
            result = condep.interaction_test(
                {"a": a, "b": b, "y": y} | given, target="y", given=list(given)
            )
            pvalues = np.array([result.pvalue, *classical(a, b, y, covariates[0])])
            found.append([*(pvalues < 1e-6), result.effect.low <= slope <= result.effect.high])
        ours, one, four, covered = np.round(100 * np.mean(found, axis=0)).astype(int)
        trait = f"{share:.0%} cases" if share else "measured"
        design = {
            "Trait": trait,
            "n": n,
            "Frequency": frequency,
            "Shape": "− " * (sign < 0) + shape,
            "Idle covariates": n_idle,
        }
        rows.append(
            design
            | {
                "condep": ours,
                "1 df": one,
                "4 df": four,
                "Covered": covered if shape == "product" else None,
            }
        )
    print_table(
        f"Power at 1e-6 and the interval's coverage, in %, over {4 * n_scans} samples", rows
    )


def screen(_):
    rows = []
    for seed, kind in enumerate(KINDS):
        data = condep.Dataset(cohort(kind, np.random.default_rng(100 + seed), 200))
        pairs = list(itertools.combinations(data.columns[:200], 2))
        every, kept = (scan(data, top=100, hypotheses=listed).table for listed in (pairs, None))
        lost = np.flatnonzero(~(every.x1 + every.x2).isin(kept.x1 + kept.x2))
        rows.append(
            {
                "Design": kind,
                "Lost": len(lost),
                "Best rank lost": lost[0] + 1 if len(lost) else None,
            }
        )
    print_table("The top 100 of 19,900 pairs, against a refit of every pair", rows)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (level, mice, power, screen)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", choices=studies)
    parser.add_argument("--scans", type=int, default=100)
    arguments = parser.parse_args()
    for name in arguments.studies or studies:
        studies[name](arguments.scans)
