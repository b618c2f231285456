"""The scans of shuffled columns behind the permutation correction."""

import math

from condep._core.scan import child_seed
from condep._scan.job import Job
from condep._scan.options import Share

_STREAM = 2**64 - 3  # Apart from the streams of the tests themselves.


def best_key(job: Job, rescan: int, seed: int, workers: int) -> float:
    shuffled = job.permuted(child_seed(child_seed(seed, _STREAM), rescan))
    return shuffled.run(Share(), 1, math.inf, workers, None).threshold(1)
