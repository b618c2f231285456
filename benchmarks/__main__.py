"""Times condep beside its peers, and prints the tables of docs/benchmarks.md."""

import argparse
import os
import sys
import time
from importlib import import_module

TOPICS = (
    "default_scans",
    "scans",
    "epistasis",
    "regression_speed",
    "permutations",
    "automatic",
    "single_tests",
    "interactions",
    "scan_sweep",
    "scan_shares",
    "continuous",
    "discovery",
    "selection",
    "shapes",
    "other_shapes",
    "threads",
    "reference",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("topics", nargs="*", help=f"some of: {', '.join(TOPICS)}; by default, all")
topics = parser.parse_args().topics or TOPICS
if unknown := set(topics) - set(TOPICS):
    parser.error(f"there is no topic {unknown.pop()!r}")

# Peers get one thread too. The libraries read these when they are first imported.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"

print(import_module("benchmarks.harness").describe_machine())
for topic in topics:
    start = time.perf_counter()
    import_module(f"benchmarks.{topic}").main()
    print(f"{topic} took {time.perf_counter() - start:.0f} s.", file=sys.stderr)
