"""Simulated data in which the tested columns are independent given the stratum."""

import numpy as np
import pandas as pd

# Variables, levels, strata, rows.
WORKLOADS = {
    "W1": (2, 2, 2, 500),
    "W2": (2, 3, 9, 5_000),
    "W3": (2, 4, 4, 100_000),
    "W4": (2, 3, 243, 2_000),
    "W5": (3, 2, 2, 20_000),
    "W6": (7, 2, 2, 500),
    "W7": (7, 3, 2, 500),
}


def simulate(variables, levels, strata, rows, rng):
    """Return columns x0, x1, ... and y. Y is uniform, and each P(X_j | y) is Dirichlet(5)."""
    y = rng.integers(strata, size=rows)
    columns = {}
    for j in range(variables):
        cumulative = rng.dirichlet(np.full(levels, 5.0), size=strata).cumsum(axis=1)
        columns[f"x{j}"] = (rng.random(rows)[:, None] > cumulative[y, :-1]).sum(axis=1)
    return pd.DataFrame(columns | {"y": y})


def as_sample(frame):
    """Return the form that the plain reference takes."""
    return [(row[:-1], row[-1]) for row in frame.itertuples(index=False, name=None)]
