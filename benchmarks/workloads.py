"""Simulated data in which the tested columns are independent given the stratum."""

from typing import NamedTuple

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


class Design(NamedTuple):
    """A population. Level k of each variable has a share in proportion to k ** -skew."""

    variables: int
    levels: int
    strata: int
    rows: int
    skew: float = 0
    balanced: bool = False
    """Whether the margins are fixed and equal, as after a split at quantiles."""

    def __str__(self):
        shares = self.shares()
        rarest = f", rarest {shares.min():.1%}" if self.skew else ", balanced" * self.balanced
        return f"{self.levels}^{self.variables} × {self.strata:,}, n = {self.rows:,}{rarest}"

    def shares(self):
        weights = np.arange(1.0, self.levels + 1) ** -self.skew
        return weights / weights.sum()

    def draw(self, rng, dependence=0.0):
        """Return an array whose last column is the stratum.

        In a share `dependence` of the rows, the second variable copies the first.
        """
        shape = (self.variables, self.rows)
        if self.balanced:
            y = np.arange(self.rows) * self.strata // self.rows
            x = np.argsort(rng.random(shape) + y, axis=1) % self.levels
        else:
            y = rng.integers(self.strata, size=self.rows)
            # Levels rotate with the stratum, so that it is a real confounder.
            x = (np.searchsorted(self.shares().cumsum()[:-1], rng.random(shape)) + y) % self.levels
        if dependence:
            x[1] = np.where(rng.random(self.rows) < dependence, x[0], x[1])
        return np.vstack([x, y]).astype(np.int16).T
