"""Inputs that the tests of the continuous measures share."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import strategies as st

from shared_data import load


def oracle_pair(case):
    if "file" not in case:
        return case["x"], case["y"]
    table = load(case["file"].removeprefix("data/"))
    return table[case["x"]].astype(float), table[case["y"]].astype(float)


@st.composite
def tied_columns(draw, n_columns, fewest=1, most=45):
    """Related columns of whole numbers, with anything from one value each to no ties."""
    n = draw(st.integers(fewest, most))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shared = rng.uniform(size=n)
    columns = []
    for _ in range(n_columns):
        weight = draw(st.sampled_from([0, 0.7, 1]))
        levels = draw(st.sampled_from([10**6, 20, 6, 3, 2, 1]))
        columns.append(np.floor(levels * (weight * shared + (1 - weight) * rng.uniform(size=n))))
    return columns


def count_rejections(pvalue, n_runs, level=0.05):
    """Return how many of `n_runs` seeded simulations give a p-value of at most `level`."""
    return sum(pvalue(np.random.default_rng(seed)) <= level for seed in range(n_runs))


def peak_memory_growth(code):
    """Return the bytes by which some code raises the peak memory of a new interpreter."""
    if sys.platform != "linux" or "san.so" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("peak memory is measured only on Linux, without a sanitizer")
    script = (
        "import re, numpy, condep; condep.mic; rng = numpy.random.default_rng(0);"
        r"peak = lambda: int(re.search(r'VmHWM:\s*(\d+)', open('/proc/self/status').read())[1]);"
        f"before = peak(); {code}; print(peak() - before)"
    )
    return 1024 * int(subprocess.check_output([sys.executable, "-c", script]))
