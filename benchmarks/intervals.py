"""The coverage and width of the 95% confidence interval, on simulated populations."""

import itertools
import math

import numpy as np
from benchmarks.harness import print_table
from scipy.special import rel_entr

import condep

SHAPES = [
    (1, 2, 2),
    (2, 2, 2, 2),
    (4, 3, 3),
    (1, 6, 6),
    (30, 2, 2),
    (2, *[2] * 7),
    (243, 3, 3),
    (1, *[2] * 12),
]
ROWS = (500, 5_000)
DEPENDENCES = (0, 0.03, 0.15, 0.6, 0.99)


def population(shape, dependence, concentration, rng):
    """Return P(y, x): independent columns, mixed with a share in which all hold one level."""
    table = np.empty(shape)
    for stratum in table:
        shares = rng.dirichlet(np.full(shape[1], concentration), size=len(shape) - 1)
        stratum[...] = (1 - dependence) * math.prod(np.ix_(*shares))
        stratum[np.diag_indices(shape[1], stratum.ndim)] += dependence * shares[0]
    return table / table.sum()


def moments(table):
    """Return the CMI, and the variance of Theorem 2(i)."""
    axes = range(1, table.ndim)
    sizes = table.sum(axis=tuple(axes), keepdims=True)
    margins = (table.sum(axis=tuple(k for k in axes if k != j), keepdims=True) for j in axes)
    expected = sizes * math.prod(margin / sizes for margin in margins)
    cmi = max(rel_entr(table, expected).sum(), 0)
    return cmi, (table * np.log(table / expected) ** 2).sum() - cmi**2


def study(table, n, rng, samples):
    cmi, variance = moments(table)
    intervals = []
    for seed in range(samples):
        data = condep.Dataset.from_table(rng.multinomial(n, table.ravel()).reshape(table.shape))
        intervals.append(
            condep.independence_test(data, given=0, method="chi2", rng=seed).confidence_interval()
        )
    covered = np.mean([i.low - 1e-12 <= cmi <= i.high for i in intervals])
    width = np.mean([i.high - i.low for i in intervals])
    # Clear dependence: the CMI is at least four standard errors, and G is twice its df.
    is_clear = cmi > 4 * math.sqrt(max(variance, 0) / n) and 2 * n * cmi > table.size
    judged = is_clear and n >= 10 * table.size
    return covered, width / (2 * 1.96 * math.sqrt(variance / n)) if judged else None


def main(samples=300):
    rng, rows = np.random.default_rng(0), []
    for shape, n, concentration in itertools.product(SHAPES, ROWS, (10, 1)):
        row = {"Table": f"{shape[1]}^{len(shape) - 1} × {shape[0]}", "n": n}
        row["Levels"] = "even" if concentration > 1 else "uneven"
        for dependence in DEPENDENCES:
            covered, ratio = study(
                population(shape, dependence, concentration, rng), n, rng, samples
            )
            row[f"Mixed {dependence}"] = f"{covered:.1%}" + (f" ({ratio:.2f})" if ratio else "")
        rows.append(row)
    print_table(f"Coverage in {samples} samples (width over Theorem 2(i)'s)", rows)


if __name__ == "__main__":
    main()
