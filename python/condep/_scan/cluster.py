"""Runs a scan on Dask distributed."""

import pickle
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from condep._options import import_extra
from condep._scan.job import Found, Job, Report, Strongest
from condep._scan.options import ScanOptions, Share
from condep._scan.rescans import rescan

# Enough pieces to even out the load, and each short enough to redo when a worker dies.
_PIECES_PER_THREAD = 4
_MOST_TESTS_IN_A_PIECE = 500_000_000


def _scan_piece(job: Job, share: Share, top: int, threshold: float, workers: int) -> Found:
    return job.run(share, top, threshold, workers, None)


def _rescan_piece(job: Job, rescans: range, seed: int, workers: int) -> list[float]:
    return list(rescan(job, rescans, seed, workers))


def run_on_cluster(
    job: Job, share: Share, top: int, rescans: range, options: ScanOptions, report: Report
) -> tuple[Found, list[float]]:
    """Return the share's top rows, and the best key of each rescan."""
    distributed, client = import_extra("distributed", "cluster"), options.client
    n_threads = max(sum(client.nthreads().values()), 1)
    n_mine = -(-job.n_tests // share.of)
    n_pieces = min(n_mine, max(_PIECES_PER_THREAD * n_threads, n_mine // _MOST_TESTS_IN_A_PIECE))
    best, best_keys, futures = Strongest(top), list[float](), list[Any]()

    def submit(*call: Any) -> Any:
        futures.append(client.submit(*call, pure=False))
        return futures[-1]

    # A task, unlike scattered data, can be run again if every worker that holds its result dies.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        remote = submit(pickle.loads, pickle.dumps(job))

    def pieces() -> Iterator[Any]:
        # Each is submitted when a thread is free, so that it starts from the latest threshold.
        for piece in range(n_pieces):
            part = share.split(piece, n_pieces)
            yield submit(_scan_piece, remote, part, top, best.threshold, options.workers)
        step = 1 + len(rescans) // (_PIECES_PER_THREAD * n_pieces)
        for start in range(0, len(rescans), step):
            some = rescans[start : start + step]
            yield submit(_rescan_piece, remote, some, options.seed, options.workers)

    try:
        waiting, n_scanned = pieces(), 0
        running = distributed.as_completed(list(islice(waiting, n_threads + 1)), loop=client.loop)
        for future in running:
            result = future.result()
            future.release()
            if isinstance(result, Found):
                best.add(result)
                n_scanned += 1
            else:
                best_keys += result
            report(n_mine * n_scanned // n_pieces + len(best_keys) * job.n_tests)
            # The cluster may have grown.
            room = sum(client.nthreads().values()) + 1 - running.count()
            running.update(islice(waiting, max(room, 1)))
    finally:
        client.cancel(futures)
    return best.result(), best_keys
