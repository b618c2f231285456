"""condep scan, interactions, mic and merge."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import condep
from condep._base.checks import import_extra
from condep._cli.inputs import call
from condep._cli.outputs import Outputs, check_target, inputs_of, plot_options, rescuing
from condep._scan import ScanResult
from condep._scan.result import plain_rows
from condep._scan.running import checking_outlines

_ROWS_PRINTED = 10


def independence(arguments: Namespace) -> None:
    _scan(condep.independence_scan, arguments)


def interactions(arguments: Namespace) -> None:
    _scan(condep.interaction_scan, arguments)


def mic(arguments: Namespace) -> None:
    _scan(condep.mic_scan, arguments)


def merge(arguments: Namespace) -> None:
    outputs = Outputs(arguments)
    _deliver(condep.merge_scans(arguments.parts), outputs, arguments)


def _scan(function: Callable[..., ScanResult], arguments: Namespace) -> None:
    if "shard" in arguments:
        path = _part_path(arguments)
        part = _run(function, arguments)
        with rescuing(part.save, ".part"):
            part.save(path)
        print(*part.notes, sep="\n")
    else:
        outputs = Outputs(arguments)
        with checking_outlines(outputs.check_outline):
            result = _run(function, arguments)
        _deliver(result, outputs, arguments)


def _part_path(arguments: Namespace) -> Path:
    path: Path = getattr(arguments, "output", Path("-"))
    wants_picture = "plot" in arguments or plot_options(arguments)
    if path == Path("-") or "json" in arguments or "clumps" in arguments or wants_picture:
        raise ValueError(
            "--shard needs --output, to name the part that it writes. "
            "Tables, --clumps, --json and --plot come from condep merge."
        )
    check_target(path, inputs_of(arguments))
    return path


def _run(function: Callable[..., ScanResult], arguments: Namespace) -> ScanResult:
    options: dict[str, Any] = {}
    if getattr(arguments, "correction", None) == "none":
        options["correction"] = None
    with ExitStack() as stack:
        if "scheduler" in arguments:
            client = import_extra("distributed", "cluster").Client(arguments.scheduler)
            options["client"] = stack.enter_context(client)
        return call(function, arguments, **options)


def _deliver(result: ScanResult, outputs: Outputs, arguments: Namespace) -> None:
    clumps = result.clumps() if "clumps" in arguments else None
    table, saved = result.table if clumps is None else clumps, "output" in arguments
    n_printed = len(table) if "top" in arguments and not saved else _ROWS_PRINTED
    report = result._describe(n_printed, clumps)
    if n_printed < len(table) and not saved:
        report += f"\n... and {len(table) - n_printed:,} more rows, which --output writes."

    def values() -> dict[str, Any]:
        return result.to_dict() | ({} if clumps is None else {"clumps": plain_rows(clumps)})

    outputs.deliver(report, table, values, lambda: result.plot(**plot_options(arguments)))
