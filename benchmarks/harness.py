"""Timing and printing that all benchmarks share."""

import importlib
import os
import platform
import sys
import time
from pathlib import Path

SHARED = Path(os.environ.get("CONDEP_SHARED", Path(__file__).resolve().parents[2] / "shared"))


def best_time(job, seconds=0.5, repeats=3):
    """Return the least time of one call, over `repeats` calls or `seconds`, whichever is longer."""
    times = []
    while len(times) < repeats or sum(times) < seconds:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def peer(module):
    """Import a peer, or say that it is skipped and return None."""
    try:
        return importlib.import_module(module)
    except ImportError:
        print(f"Skipped {module}: it is not installed.")
        return None


def _cell(value):
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return str(value)


def print_table(title, rows):
    """Print a list of dicts as a Markdown table."""
    header = list(dict.fromkeys(key for row in rows for key in row))
    lines = [header, *([_cell(row.get(key)) for key in header] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n### {title}\n")
    for line in lines:
        print("| " + " | ".join(map(str.ljust, line, widths, strict=True)) + " |", flush=True)


def run_studies(*studies):
    """Run the studies that the command line names, or all of them."""
    by_name = {study.__name__: study for study in studies}
    if set(sys.argv[1:]) - by_name.keys():
        sys.exit(f"Name some of these studies: {', '.join(by_name)}.")
    for name in sys.argv[1:] or by_name:
        by_name[name]()


def describe_machine():
    import numpy as np

    from condep._core import runtime

    return (
        f"Measured on {platform.system()}, {platform.machine()}, with {os.cpu_count()} cores, the "
        f"{runtime.active_isa()} path, Python {platform.python_version()} and NumPy "
        f"{np.__version__}."
    )
