"""Real data sets and oracle values, which live outside the project. Tests skip without them."""

import functools
import json
import os
from pathlib import Path

import pandas as pd
import pytest

SHARED = Path(os.environ.get("CONDEP_SHARED", Path(__file__).resolve().parents[2] / "shared"))


def shared_path(relative):
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"the shared folder with {relative} is absent")
    return path


@functools.cache
def load(name):
    """Return a data set as text, in which only an empty cell is missing. Do not change it."""
    return pd.read_csv(shared_path(f"data/{name}"), dtype=str, keep_default_na=False, na_values="")


def oracle_cases(name, keep=lambda case: True):
    """Return an oracle's cases as parameters, or one that skips visibly."""
    path = SHARED / "oracles" / name
    if not path.exists():
        reason = f"the shared folder with oracles/{name} is absent"
        return [pytest.param(None, marks=pytest.mark.skip(reason=reason))]
    cases = enumerate(json.loads(path.read_text(encoding="utf-8")))
    return [pytest.param(c, id=f"{i}-{c.get('file', 'inline')}") for i, c in cases if keep(c)]
