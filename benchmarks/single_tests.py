"""Single tests against the peers' χ² tests."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from benchmarks import pybnesian_peer
from benchmarks.harness import SHARED, best_time, peer, print_table
from benchmarks.workloads import WORKLOADS, simulate

import condep

test = partial(condep.independence_test, workers=1, rng=0)


def alarm_hypotheses(count):
    """Return the ALARM sample, and pairs of its columns given 0 to 3 others, or None."""
    path = SHARED / "data" / "alarm.csv.gz"
    if not path.exists():
        return print(f"Skipped A1 and A2: {path.name} is absent.")
    frame = pd.read_csv(path, dtype=str, keep_default_na=False).astype("category")
    rng = np.random.default_rng(0)
    chosen = (rng.choice(frame.columns, 2 + i % 4, replace=False).tolist() for i in range(count))
    return frame, [(columns[:2], columns[2:]) for columns in chosen]


def row(name, work, call, n_tests, rival, seconds):
    default, chi2 = best_time(call, 0.3), best_time(partial(call, method="chi2"), 0.3)
    return {
        "": name,
        "Work": work,
        "Default, µs": 1e6 * default / n_tests,
        "χ², µs": 1e6 * chi2 / n_tests,
        "Peer": rival,
        "Ratio, default": seconds and seconds / default,
        "Ratio, χ²": seconds and seconds / chi2,
    }


def on_alarm(frame, hypotheses):
    dataset = condep.Dataset(frame)
    theirs = pybnesian_peer.seconds(frame, hypotheses)[1] if pybnesian_peer.is_installed() else None

    def one_by_one(**options):
        for pair, given in hypotheses:
            test(dataset, pair, given=given, **options)

    listed = partial(
        condep.independence_scan, dataset, hypotheses=hypotheses, top=None, workers=1, rng=0
    )
    for name, work, call in (
        ("A1", "Pairs of the ALARM sample given 0 to 3 columns, one call each", one_by_one),
        ("A2", "The same through `hypotheses=`", listed),
    ):
        yield row(name, work, call, len(hypotheses), "PyBNesian", theirs)


def from_frames():
    pgmpy = peer("pgmpy.ci_tests")
    for name in ("W1", "W2", "W3", "W4"):
        frame = simulate(*WORKLOADS[name], np.random.default_rng(1))
        with warnings.catch_warnings(action="ignore"):
            theirs = pgmpy and best_time(lambda f=frame: pgmpy.GSq(f)("x0", "x1", ["y"]), 0.3)
        yield row(
            "A3", f"{name}, from a frame", partial(test, frame, given="y"), 1, "pgmpy", theirs
        )


def main():
    alarm = alarm_hypotheses(1000)
    print_table("Single tests", [*(on_alarm(*alarm) if alarm else ()), *from_frames()])


if __name__ == "__main__":
    main()
