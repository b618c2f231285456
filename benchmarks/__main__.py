"""Times condep against the plain reference and its peers, and on 1, 2, ... all cores."""

import argparse
import os
from importlib import import_module

TOPICS = (
    "permutations",
    "single_tests",
    "automatic",
    "interactions",
    "scans",
    "epistasis",
    "default_scans",
    "continuous",
    "discovery",
    "selection",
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
    import_module(f"benchmarks.{topic}").main()
