"""Times PyBNesian's χ² test in a process of its own, since its wheels are for older Pythons.

CONDEP_PYBNESIAN names a Python that has it. That one runs this file, which needs only pandas.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pandas as pd

PYTHON = os.environ.get("CONDEP_PYBNESIAN", sys.executable)


@cache
def is_installed():
    found = not subprocess.run([PYTHON, "-c", "import pybnesian"], capture_output=True).returncode
    if not found:
        print("Skipped pybnesian: it is not installed.")
    return found


def seconds(frame, hypotheses):
    """Return the times to encode a complete frame, and then to test each (pair, given)."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.feather")
        frame.reset_index(drop=True).to_feather(path)
        done = subprocess.run(
            [PYTHON, __file__, path],
            input=json.dumps(hypotheses),
            capture_output=True,
            check=True,
            text=True,
        )
    return json.loads(done.stdout)


def _time_here(path):
    import pybnesian

    from harness import best_time

    frame = pd.read_feather(path).astype(str).astype(object)

    def encode():
        labels = frame.astype("category")
        # It refuses the large strings that pandas would hand to Arrow.
        as_objects = labels.apply(lambda c: c.cat.set_categories(c.cat.categories.astype(object)))
        return pybnesian.ChiSquare(as_objects)

    test = encode()
    calls = [(*pair, given) if given else pair for pair, given in json.load(sys.stdin)]
    encoding = best_time(lambda: frame.astype("category"), 0.05, 2)
    print([encoding, best_time(lambda: [test.pvalue(*call) for call in calls], 0.1)])


if __name__ == "__main__":
    _time_here(sys.argv[1])
