"""Simulated data for the tests of scans."""

import numpy as np
import pandas as pd


def mixed(seed, n_rows, n_columns, wide=False):
    """Return linked columns of 1 to 5 skewed levels, some with gaps, a target y and strata z."""
    rng = np.random.default_rng(seed)
    data, last = {}, rng.integers(0, 60, n_rows)
    for j in range(n_columns):
        levels = 40 if wide and j == 3 else rng.choice([1, 2, 2, 2, 3, 3, 3, 5])
        own = rng.choice(levels, n_rows, p=rng.dirichlet(np.ones(levels)))
        last = np.where(rng.random(n_rows) < rng.choice([0, 0.2, 0.9]), last % levels, own)
        gaps = rng.random(n_rows) < rng.choice([0, 0, 0.1])
        data[f"c{j}"] = pd.Categorical.from_codes(np.where(gaps, -1, last), range(levels))
    data["y"] = (rng.random(n_rows) < 0.3 + 0.4 * (last % 2)).astype(float)
    data["y"][5::17] = np.nan
    data["z"] = rng.integers(0, 3, n_rows)
    return pd.DataFrame(data)


def genotypes(seed, n_rows, n_markers, frequencies=(0.05, 0.5), missing=0.02):
    """Return unlinked markers and a binary target y that depends on none of them."""
    rng = np.random.default_rng(seed)
    calls = rng.binomial(2, rng.uniform(*frequencies, n_markers), (n_rows, n_markers))
    frame = pd.DataFrame(np.where(rng.random(calls.shape) < missing, np.nan, calls))
    return frame.add_prefix("m").assign(y=rng.integers(0, 2, n_rows))


def plain_columns(frame):
    return {name: [None if pd.isna(v) else v for v in frame[name]] for name in frame}


def members(result):
    return list(result.table.filter(regex=r"^x\d+$").itertuples(index=False, name=None))
