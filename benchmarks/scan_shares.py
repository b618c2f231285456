"""What a shard of a scan costs, and how well the progress bar knows the time that is left."""

import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
from benchmarks.default_scans import genotype_scan, table_scans
from benchmarks.harness import print_table

from condep._base.progress import Progress


def seconds(scan, **options):
    start = time.process_time()
    scan(rng=0, workers=1, test="g", **options)
    return time.process_time() - start


def measured(name, scan):
    reports = []

    def reach(bar, done):
        reports.append((time.monotonic(), done / bar._total))

    with mock.patch.object(Progress, "reach", reach):
        row = {"Work": name, "Whole, s": seconds(scan)}
    times, shares = np.transpose(reports)
    for n_shards in (10, 100):
        row[f"1/{n_shards}, s"] = seconds(scan, shard=(1, n_shards))
    for share in (0.25, 0.5, 0.75):
        moment = times[0] + share * (times[-1] - times[0])
        row[f"Bar at {share:.0%} of the time"] = float(np.interp(moment, times, shares))
    return row


def main():
    rows = [measured(name, scan) for name, scan in table_scans() if name == "R3"]
    with tempfile.TemporaryDirectory() as folder:
        rows.append(measured("R7", genotype_scan(Path(folder), 6000)[0]))
    print_table("Shards and progress", rows)


if __name__ == "__main__":
    main()
