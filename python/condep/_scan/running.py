"""Runs a job: here or on a cluster, whole or as a shard."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from condep._base.messages import message
from condep._base.progress import Progress
from condep._base.reports import format_count, plain
from condep._core.montecarlo import Effort
from condep._core.scan import MAX_SETS
from condep._data import Family, Listed
from condep._scan.job import Job, Scannable
from condep._scan.markers import measure
from condep._scan.part import Description, Outline, Part
from condep._scan.pieces import job_of
from condep._scan.plan import Plan, Share
from condep._scan.release import release
from condep._scan.rescans import rescan
from condep._scan.result import ScanResult

_MOST_VALUES_HELD = 30_000_000

_outline_check = ContextVar[Callable[[Outline], None] | None]("outline_check", default=None)


@contextmanager
def checking_outlines(check: Callable[[Outline], None]) -> Iterator[None]:
    """Let ``check`` refuse each scan in this block, once it is planned and before it runs."""
    token = _outline_check.set(check)
    try:
        yield
    finally:
        _outline_check.reset(token)


def _fingerprint(job: Job, description: Description) -> str:
    digest = hashlib.sha256(json.dumps(plain(list(description.names))).encode())
    for array in job.arrays():
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def run_scan(
    test: Scannable, family: Family[Any], effort: Effort, plan: Plan, settings: dict[str, Any]
) -> ScanResult:
    """``settings`` has the options that change the rows, for reports and for comparing parts."""
    names = [variable.name for variable in family.pool.tested]
    job = job_of(test, family, effort, plan)
    if plan.n_rescans:
        job.family.check_shuffling()
    description = Description(
        test.scan_title,
        names,
        settings,
        job.ranked_by,
        family.notes,
        job.skipped,
        job.fixed_resamples,
        family.genotypes.places(names) if family.genotypes else None,
    )
    has_sample = family.pool.target is not None
    # The sample can outlast a short scan, so there it waits until it is wanted. The result must
    # hold the job meanwhile.
    is_small = len(names) * family.pool.n_total <= _MOST_VALUES_HELD
    waits = has_sample and is_small and plan.shard is None and plan.client is None
    job.is_sampled = has_sample and not waits
    part = _run(job, description, plan, has_sample=has_sample)
    part = replace(part, found=part.found._replace(rows=test.label(part.found.rows, family)))
    if isinstance(listed := family.hypotheses, Listed) and listed.positions is not None:
        part.found.rows["hypothesis"] = listed.positions[part.found.rows["hypothesis"]]
    if family.genotypes:
        part.found.rows.update(measure(family.genotypes, names, part.found.rows["members"]))
    return ScanResult(part, test, partial(job.sample, Share(), effort.workers) if waits else None)


def _run(job: Job, description: Description, plan: Plan, *, has_sample: bool) -> Part:
    seed, workers = job.effort.seed, job.effort.workers
    top, share = plan.n_kept(job.n_tests), plan.shard or Share()
    n_mine = -(-job.n_tests // share.of)
    # A shard takes whole rescans, since only the best test of each is needed.
    rescans = range(share.first, plan.n_rescans, share.of)
    n_run = n_mine + len(rescans) * job.n_tests
    if n_run > MAX_SETS:
        raise ValueError(
            f"With its rescans this is {format_count(n_run)} tests, and the limit is "
            f"{MAX_SETS:.0e}. " + message("Lower `n_resamples`, or set `correction` to 'holm'.")
        )
    if check := _outline_check.get():
        size = job.family.hypotheses.size
        has = job.has_pvalues, has_sample, bool(description.loci)
        check(Outline(top, job.n_tests, size, job.ranked_by, *has))
    with Progress(n_run, plan.progress) as bar:
        if plan.client is not None:
            from condep._scan.cluster import run_on_cluster

            found, best_keys = run_on_cluster(job, share, top, rescans, plan.client, bar.reach)
        else:
            found = job.run(share, top, np.inf, workers, lambda n: bar.reach(min(n, n_mine)))
            best_keys = []
            for key in rescan(job, rescans, seed, workers):
                best_keys.append(key)
                bar.reach(n_mine + len(best_keys) * job.n_tests)
    return Part(
        description,
        found,
        np.array(best_keys, dtype=np.float64),
        plan.n_rescans,
        job.n_tests,
        plan.correction,
        top,
        seed,
        plan.shard,
        _fingerprint(job, description) if plan.shard else "",
        release() if plan.shard else "",
    )
