"""Runs a job: here or on a cluster, whole or as a shard."""

import hashlib
import json
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from condep._data.dataset import Dataset
from condep._scan.bar import ScanBar
from condep._scan.job import Job
from condep._scan.options import ScanOptions, Share
from condep._scan.part import Description, Part, to_json
from condep._scan.rescans import rescan
from condep._scan.result import ScanResult


def loci_of(dataset: Dataset, names: Sequence[Hashable]) -> dict[str, list[Any]] | None:
    """Return where each marker lies, if the data say so."""
    loci: pd.DataFrame | None = getattr(dataset._source, "loci", None)
    if loci is None:
        return None
    rows = loci.index.get_indexer(pd.Index(names, dtype=object, tupleize_cols=False))
    return {
        str(column): np.append(loci[column].to_numpy(object), np.array(None))[rows].tolist()
        for column in loci
    }


def _fingerprint(job: Job, description: Description) -> str:
    digest = hashlib.sha256(json.dumps(to_json(list(description.names))).encode())
    for array in job.arrays():
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def run_scan(job: Job, description: Description, options: ScanOptions) -> ScanResult:
    top, share = options.n_kept(job.n_tests), options.shard or Share()
    n_mine = -(-job.n_tests // share.of)
    # A shard takes whole rescans, since only the best test of each is needed.
    rescans = range(share.first, options.n_rescans, share.of)
    with ScanBar(n_mine + len(rescans) * job.n_tests, options.progress) as bar:
        if options.client is not None:
            from condep._scan.cluster import run_on_cluster

            found, best_keys = run_on_cluster(job, share, top, rescans, options, bar.reach)
        else:
            found = job.run(
                share, top, np.inf, options.workers, lambda n: bar.reach(min(n, n_mine))
            )
            best_keys = []
            for key in rescan(job, rescans, options.seed, options.workers):
                best_keys.append(key)
                bar.reach(n_mine + len(best_keys) * job.n_tests)
    return ScanResult(
        Part(
            description,
            found,
            np.array(best_keys, dtype=np.float64),
            options.n_rescans,
            job.n_tests,
            options.correction,
            top,
            options.seed,
            options.shard,
            _fingerprint(job, description) if options.shard else "",
        )
    )
