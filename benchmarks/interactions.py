"""Times the interaction test's fit and routes on simulated tables, against plain ways to do so."""

from functools import partial

import numpy as np
from benchmarks.harness import best_time, peer, print_table
from benchmarks.interaction_study import describe, fit_counts, null_table
from scipy.linalg import orth
from scipy.stats import chi2

from condep import Dataset, interaction_test
from condep._core.interaction import pvalue
from condep._core.montecarlo import Effort
from condep._reference import interaction as reference

DESIGNS = [
    ((1, 3, 3, 2), 100_000),
    ((1, 3, 3, 2), 300),
    ((1, 3, 3, 11), 1000),
    ((40, 3, 3, 2), 2000),
]


def milliseconds(job):
    return 1e3 * best_time(job, seconds=0.2, repeats=2)


def poisson_regressions(statsmodels, table):
    design = orth(reference.margins_matrix(table.shape[1:]).T)
    family = statsmodels.families.Poisson()
    return sum(statsmodels.GLM(part.ravel(), design, family).fit().deviance for part in table)


def main():
    statsmodels = peer("statsmodels.api")
    fits, routes = [], []
    for shape, n in DESIGNS:
        rng = np.random.default_rng([n, *shape])
        table = null_table(rng, shape, n)
        test = partial(
            interaction_test, Dataset.from_table(table), target=3, given=0, rng=0, workers=1
        )
        row = {"chi2": milliseconds(partial(test, method="chi2"))}
        if statsmodels and shape[0] == 1:
            row["statsmodels GLM"] = milliseconds(partial(poisson_regressions, statsmodels, table))
        row["999 resamples"] = milliseconds(partial(test, method="bootstrap", n_resamples=999))
        row["in NumPy"] = milliseconds(partial(reference.bootstrap_pvalue, table, 999, rng))
        fits.append(describe(shape, n) | row)

        model = fit_counts(table)
        for label, statistic in ("null", model.statistic), ("tail", chi2.isf(1e-8, model.df)):
            find = partial(pvalue, model, "auto", Effort(), statistic)
            found = find()
            row = {"G": label, "route": found.route, "p-value": found.value}
            routes.append(describe(shape, n) | row | {"ms": milliseconds(find)})
    print_table("One test of interaction, in ms", fits)
    print_table("Its default p-value", routes)
