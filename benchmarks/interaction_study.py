"""The level and the tail of interaction_test, on simulated tables. It takes several minutes.

Run `python -m benchmarks.interaction_study [level] [tail] [merged]`.
"""

import math
import sys

import numpy as np
from benchmarks.harness import print_table
from scipy.stats import chi2

import condep
from condep._core import interaction
from condep._core.montecarlo import Effort
from condep._core.tables import Codes, Weights

# The strata and the levels of the pair and the target, the rows, and the number of tables.
LEVEL_DESIGNS = [
    ((1, 3, 3, 2), 4000, 40_000),
    ((1, 3, 3, 2), 300, 40_000),
    ((1, 3, 3, 2), 60, 40_000),
    ((1, 2, 2, 2), 40, 40_000),
    ((1, 3, 3, 4), 120, 10_000),
    ((1, 5, 5, 2), 100, 10_000),
    ((4, 3, 3, 2), 400, 20_000),
    ((40, 3, 3, 2), 2000, 10_000),
]
# The saddlepoint's guard was chosen on the first three families, with seeds below 2,000.
TAIL_FAMILIES = ("genotypes", "Zipf", "balanced", "case-control")
FIRST_HELD_OUT, N_TAIL_TABLES = 2000, 150
# The levels of each of the pair, the power of Zipf's law, the strata, the rows and the tables.
MERGED_DESIGNS = [
    ((12, 3), 1, 1, 500, 2000),
    ((20, 20), 1.5, 1, 1000, 1000),
    ((300, 2), 1, 1, 1500, 1000),
    ((15, 4), 2, 4, 2000, 1000),
    ((100, 100), 1, 1, 5000, 400),
]
LEVELS = (0.05, 0.01, 0.001)
PARTS = ("level", "tail", "merged")


def null_table(rng, shape, n):
    """Draw a table with main effects and linked markers, but no interaction.

    Three-level variables are genotypes, with minor allele frequencies from 0.05 to 0.5.
    """

    def log_shares(levels):
        if levels != 3:
            return np.log(rng.dirichlet(np.full(levels, 4)))
        minor = rng.uniform(0.05, 0.5)
        return np.log([(1 - minor) ** 2, 2 * minor * (1 - minor), minor**2])

    n_strata, a, b, y = shape
    logs = log_shares(a)[:, None, None] + log_shares(b)[:, None] + log_shares(y)
    logs += sum(rng.normal(0, 0.5, pair) for pair in ((a, b, 1), (a, 1, y), (1, b, y)))
    shares = np.exp(logs).ravel()
    return rng.multinomial(n // n_strata, shares / shares.sum(), n_strata).reshape(shape)


def describe(shape, n):
    return {"table": "×".join(map(str, shape[1:])), "strata": shape[0], "rows": n}


def fit_counts(counts):
    """Return the kernel's model of an array of counts: strata, the pair, and the target."""
    counts = np.asarray(counts, np.int64)
    strata, *tested = map(Codes, np.indices(counts.shape).reshape(4, -1), counts.shape, strict=True)
    return interaction.OccupiedTable(tested, [strata], Weights(counts.ravel())).fit()


def log_pvalue(model, method, effort, statistic=None):
    return interaction.pvalue(model, method, effort, statistic).log


def rejections(shape, n, n_tables):
    rng = np.random.default_rng([n, *shape])
    found = {"chi2": [], "bootstrap": [], "auto": []}
    for seed in range(n_tables):
        model = fit_counts(null_table(rng, shape, n))
        found["chi2"].append(log_pvalue(model, "chi2", Effort()))
        # Pilot estimates settle most tables.
        pilot = log_pvalue(model, "auto", Effort(seed, decision_budget=0, relative_error=0.3))
        found["auto"].append(
            pilot if pilot > math.log(0.15) else log_pvalue(model, "auto", Effort(seed))
        )
        if seed < 2000:
            found["bootstrap"].append(log_pvalue(model, "bootstrap", Effort(seed, 19)))

    def percent(method, level):
        return 100 * float(np.mean(np.array(found[method]) <= math.log(level) + 1e-12))

    row = {f"{method} 5%": percent(method, 0.05) for method in ("chi2", "bootstrap")}
    row |= {f"auto {100 * level:g}%": percent("auto", level) for level in LEVELS}
    return describe(shape, n) | {"tables": n_tables} | row


def awkward_table(family, rng):
    """Draw a table of a random shape, with 0.3 to 60 rows to a cell."""
    n_strata = int(rng.choice([1, 1, 1, 2, 3, 6, 15, 50]))
    sizes = ([2, 3, 3, 3, 4, 6, 10], [2, 3, 3, 4, 5], [2, 2, 2, 3, 3, 4])
    most = 3 if n_strata > 6 else 6 if n_strata > 1 else 20
    if family == "Zipf":
        sizes = ([3, 5, 7, 12, 20], [2, 3, 5, 8], [2, 2, 3, 5])
    shape = (n_strata, *(min(int(rng.choice(own)), most) for own in sizes))
    n = int(math.prod(shape) * np.exp(rng.uniform(math.log(0.3), math.log(60))))
    if family == "genotypes":
        return null_table(rng, shape, n)
    if family == "case-control":  # Few cases, and columns in strong linkage.
        _, i, j, k = np.indices(shape)
        shares = np.exp(-1.5 * abs(i - j) - 0.3 * i + (k > 0) * (0.4 * j - 2.5)).ravel()
        return rng.multinomial(4 * n, shares / shares.sum()).reshape(shape)
    if family == "balanced":  # An experiment with equal groups, whose strata are all alike.
        each = max(round(n / math.prod(shape[:3]) / 4), 1)
        table = rng.multinomial(each, np.full(shape[3], 1 / shape[3]), shape[1:3])
        return np.broadcast_to(table, shape)
    logs = -rng.uniform(0.5, 2) * np.log1p(np.indices(shape)).sum(axis=0)
    logs += sum(rng.normal(0, 1, np.where(np.arange(4) == axis, 1, shape)) for axis in (1, 2, 3))
    return rng.multinomial(n, np.exp(logs).ravel() / np.exp(logs).sum()).reshape(shape)


def saddlepoint_errors(family, seeds):
    """Yield the log p-value, and its error against a long run of the conditional test."""
    for seed in seeds:
        rng = np.random.default_rng(seed)
        model = fit_counts(awkward_table(family, rng))
        target = rng.choice([0.4, 0.03, 3e-3, 1e-4, 1e-7, 1e-11])
        # Where the saddlepoint is refused, a rough sample is enough to steer G to the target.
        rough = Effort(seed, decision_budget=0, relative_error=0.5)
        statistic = chi2.isf(target, model.df or 1)
        for _ in range(2):
            miss = np.clip(log_pvalue(model, "auto", rough, statistic) - math.log(target), -6, 6)
            statistic = max(statistic + miss * (2 + model.df**0.5 / 4), 0.1)
        found = interaction.pvalue(model, "auto", Effort(seed, decision_budget=0), statistic)
        if found.route == "saddlepoint" and found.log > math.log(1e-13):
            long = Effort(seed, decision_budget=0, relative_error=0.03)
            yield found.log, found.log - log_pvalue(model, "conditional", long, statistic)


def tail_ratios(family, n_tables=N_TAIL_TABLES):
    seeds = range(FIRST_HELD_OUT, FIRST_HELD_OUT + n_tables)
    logs, errors = np.transpose(list(saddlepoint_errors(family, seeds)))
    row = {"Tables": family, "Drawn": n_tables}
    for name, own in {"above": logs >= math.log(5e-4), "below": logs < math.log(5e-4)}.items():
        low, median, high = np.exp(np.quantile(errors[own], [0, 0.5, 1]))
        row[f"p {name} 0.0005"] = f"{median:.2f} ({low:.2f} to {high:.2f}) on {own.sum()}"
    return row


def merged_rejections(levels, power, n_strata, n, n_tables):
    """Every level has a strong effect of its own, and the two columns are linked."""
    rng, pvalues = np.random.default_rng([n, *levels]), []
    for seed in range(n_tables):
        a, b = (np.arange(1.0, k + 1) ** -power for k in levels)
        shares = np.outer(a, b) * np.exp(rng.normal(0, 1, levels))
        cells = rng.choice(shares.size, n, p=shares.ravel() / shares.sum())
        a, b = np.divmod(cells, levels[1])
        logits = rng.normal(0, 1.5, levels[0])[a] + rng.normal(0, 1.5, levels[1])[b]
        data = {"a": a, "b": b, "y": rng.logistic(size=n) < logits}
        data["z"] = rng.integers(n_strata, size=n)
        result = condep.interaction_test(data, target="y", given="z", test="g", rng=seed, workers=1)
        pvalues.append(result.pvalue)
    row = {f"auto {100 * level:g}%": 100 * np.mean(np.array(pvalues) <= level) for level in LEVELS}
    return describe((n_strata, *levels, 2), n) | {"tables": n_tables} | row


def main(parts=PARTS):
    if "merged" in parts:
        rows = [merged_rejections(*design) for design in MERGED_DESIGNS]
        print_table("Null tables with rare levels rejected, in percent", rows)
    if "level" in parts:
        rows = [rejections(*design) for design in LEVEL_DESIGNS]
        print_table("Null tables rejected, in percent (the bootstrap on 2,000 of them)", rows)
    if "tail" in parts:
        rows = [tail_ratios(family) for family in TAIL_FAMILIES]
        print_table("The saddlepoint over the conditional test: median (range)", rows)


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
