"""Single χ² tests against their peers, and the counting and M kernels against the reference."""

import os
import warnings
from functools import partial

import numpy as np
import pandas as pd
from benchmarks.harness import SHARED, best_time, peer, print_table
from benchmarks.workloads import WORKLOADS, as_sample, simulate

import condep
from condep._reference import independence as reference

chi2_test = partial(condep.independence_test, method="chi2", workers=1)


def random_hypotheses(names, count=400):
    """Return pairs of columns, each given 0 to 3 others."""
    rng = np.random.default_rng(0)
    chosen = (rng.choice(names, 2 + i % 4, replace=False).tolist() for i in range(count))
    return [(columns[:2], columns[2:]) for columns in chosen]


def one_call_each():
    path = SHARED / "data" / "alarm.csv.gz"
    if not path.exists():
        return print(f"Skipped A1: {path.name} is absent.")
    frame = pd.read_csv(path, dtype=str, keep_default_na=False).astype(object).astype("category")
    hypotheses, dataset = random_hypotheses(frame.columns), condep.Dataset(frame)

    def ours():
        for pair, given in hypotheses:
            condep.independence_test(dataset, pair, given=given, method="chi2", workers=1)

    row = {"": "A1", "condep": 1e6 * best_time(ours) / len(hypotheses)}
    if pybnesian := peer("pybnesian"):
        import pyarrow as pa

        kind = pa.dictionary(pa.int8(), pa.string())
        batch = pa.record_batch({name: pa.array(frame[name]).cast(kind) for name in frame})
        test = pybnesian.ChiSquare(batch)
        seconds = best_time(lambda: [test.pvalue(*pair, given) for pair, given in hypotheses])
        row["PyBNesian"] = 1e6 * seconds / len(hypotheses)
        row["Ratio"] = row["PyBNesian"] / row["condep"]
    print_table("Random pairs of the ALARM sample given 0 to 3 columns: µs a call", [row])


def from_a_frame(frames):
    pgmpy, rows = peer("pgmpy.ci_tests"), []
    for name in ("W1", "W2", "W3", "W4"):
        frame = frames[name]
        row = {"": f"A3 {name}", "condep": 1e6 * best_time(partial(chi2_test, frame, given="y"))}
        if pgmpy:
            with warnings.catch_warnings(action="ignore"):
                row["pgmpy"] = 1e6 * best_time(lambda f=frame: pgmpy.GSq(f)("x0", "x1", ["y"]))
            row["Ratio"] = row["pgmpy"] / row["condep"]
        rows.append(row)
    print_table("A χ² test from a DataFrame: µs a call", rows)


def against_the_reference(frames):
    rows = []
    for name, frame in frames.items():
        dataset, sample = condep.Dataset(frame), as_sample(frame)
        row = {
            "": name,
            "Counting": best_time(partial(chi2_test, dataset, given="y"), 0.1),
            "Reference counting": best_time(partial(reference.statistic, sample), 0.1),
            "M": best_time(partial(condep.m_matrix, dataset, given="y"), 0.1),
        }
        if condep.m_matrix(dataset, given="y").shape[0] <= 300:
            row["Reference M"] = best_time(partial(reference.m_matrix, sample), 0.1)
        rows.append({key: 1e6 * value if key else value for key, value in row.items()})
    print_table("Counting and building M: µs a call", rows)


def on_each_core_count():
    dataset = condep.Dataset(simulate(4, 3, 10, 10_000_000, np.random.default_rng(0)))
    times = {
        f"{workers} threads": 1e3
        * best_time(partial(chi2_test, dataset, given="y", workers=workers))
        for workers in range(1, (os.cpu_count() or 1) + 1)
    }
    print_table("Counting ten million rows of 5 columns: ms", [times])


def main():
    frames = {name: simulate(*shape, np.random.default_rng(1)) for name, shape in WORKLOADS.items()}
    one_call_each()
    from_a_frame(frames)
    against_the_reference(frames)
    on_each_core_count()


if __name__ == "__main__":
    main()
