"""The peak memory and the time of scans of simulated diagnoses: 5,000 codes in a million patients.

Name one of the scans, since a process has one peak: python -m benchmarks.sparse_memory outcome
"""

import resource
import sys
import time

import numpy as np
import pandas as pd

import condep

N_PEOPLE, N_CODES, N_EVENTS = 1_000_000, 5_000, 10_000_000
SCANS = {
    "pairs": {"given": ["sex", "age"]},
    "outcome": {"given": ["sex", "age"], "against": "ill"},
    # Pieces have one size, so the peak of these 500 codes is that of all.
    "regression": {"columns": range(0, N_CODES, 10), "given": ["sex", "bmi"], "against": "ill"},
}


def simulate():
    """The old and the frail get more codes, whose frequencies follow Zipf's law."""
    rng = np.random.default_rng(0)
    age = rng.integers(20, 90, N_PEOPLE)
    people = {"id": np.arange(N_PEOPLE), "age": age, "sex": rng.integers(2, size=N_PEOPLE)}
    people |= {"bmi": rng.normal(27, 4, N_PEOPLE), "ill": rng.random(N_PEOPLE) < age / 500}
    risk = age * rng.gamma(2, size=N_PEOPLE)
    shares = 1 / np.arange(10, N_CODES + 10)
    events = {
        "id": rng.choice(N_PEOPLE, N_EVENTS, p=risk / risk.sum()),
        "code": rng.choice(N_CODES, N_EVENTS, p=shares / shares.sum()),
    }
    return pd.DataFrame(events), pd.DataFrame(people)


def report(step, started):
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / 1e9 * (1 if sys.platform == "darwin" else 1024)
    print(f"{step}: {time.process_time() - started:.1f} s, peak {gigabytes:.2f} GB", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in SCANS:
        sys.exit(f"Name one of these scans: {', '.join(SCANS)}.")
    events, people = simulate()
    started = time.process_time()
    data = condep.Dataset.from_long(events, id="id", code="code", samples=people)
    report("from_long", started)
    started = time.process_time()
    scan = condep.independence_scan(data, rng=0, workers=1, **SCANS[sys.argv[1]])
    report(f"{scan.n_tests:,} tests", started)
