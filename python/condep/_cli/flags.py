"""The flags that several commands share.

A flag that is not given stays out of the namespace, so the library's own default applies.
"""

import csv
from argparse import (
    SUPPRESS,
    Action,
    ArgumentError,
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    Namespace,
)
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from condep._base.choices import Missing, PlotKind, PlotMeasure

NAMES: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}


class Once(Action):
    """Refuses a second value, which would replace the first in silence."""

    def __call__(self, parser: ArgumentParser, found: Namespace, value: Any, *_: Any) -> None:
        if getattr(found, self.dest, value) != value:
            raise ArgumentError(self, "it takes one value, but is given twice")
        setattr(found, self.dest, value)


class _SamplesOption(Action):
    """Adds an option of layout to the file of the last --samples."""

    def __call__(self, parser: ArgumentParser, found: Namespace, text: Any, *_: Any) -> None:
        if "sample_files" not in found:
            raise ArgumentError(self, "it must follow the --samples that it describes")
        name, has_value, value = text.lstrip("-").partition("=")
        flag = "--" + name.replace("_", "-")
        layout = ArgumentParser(
            argument_default=SUPPRESS, allow_abbrev=False, add_help=False, exit_on_error=False
        )
        _add_layout(layout.add_argument)
        options, unknown = layout.parse_known_args([f"{flag}={value}" if has_value else flag])
        if unknown:
            raise ArgumentError(self, f"{text!r} is no option of layout, such as skip-rows=1")
        found.sample_files[-1][1].update(vars(options))


def _samples_file(path: str) -> tuple[str, dict[str, Any]]:
    return path, {}


def _level_order(text: str) -> tuple[str, list[str]]:
    name, _, labels = text.partition("=")
    if not (name and labels):
        raise ArgumentTypeError(
            f"{text!r} is not COLUMN=FIRST,SECOND,... (the columns to test go before --levels)"
        )
    return name, next(csv.reader([labels], skipinitialspace=True))


def _bin_rule(text: str) -> tuple[str, int | list[float]]:
    name, _, rule = text.rpartition("=")
    try:
        if name and "," in rule:
            return name, [float(edge) for edge in rule.removesuffix(",").split(",")]
        return name, int(rule)
    except ValueError:
        raise ArgumentTypeError(
            f"{text!r} is not K, COLUMN=K or COLUMN=EDGE,EDGE,... "
            "(the columns to test go before --bins)"
        ) from None


def _separator(text: str) -> str:
    return {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)


def _top(text: str) -> int | None:
    if text != "all" and not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is neither a number of rows nor 'all'")
    return None if text == "all" else int(text)


def _shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and int(index) < int(count)):
        raise ArgumentTypeError(f"{text!r} is not I/N with I from 0 to N-1, such as 0/4")
    return int(index), int(count)


def output_path(text: str) -> Path:
    return Path(text).expanduser()


def add_columns(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="CSV, TSV, .xlsx, .parquet, SAS, Stata, SPSS, PLINK, VCF or BCF; - for stdin",
    )
    parser.add_argument(
        "columns",
        nargs="*",
        default=[],
        metavar="COLUMN",
        help="by default, all not named elsewhere; @LIST reads names from a file, one a line",
    )
    parser.add_argument("--exclude", **NAMES, help="columns to leave out")


def add_discrete(parser: ArgumentParser) -> None:
    parser.add_argument("--given", **NAMES, help="the confounders")
    parser.add_argument(
        "--joint",
        nargs="+",
        action="append",
        metavar="COLUMN",
        help="take these as one variable; repeatable",
    )
    parser.add_argument("--ordinal", **NAMES, help="columns whose order counts")
    add_preparation(parser, *get_args(Missing))


def add_design(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the study's design").add_argument
    column: dict[str, Any] = {"action": Once, "metavar": "COLUMN"}
    add("--weights", **column, help="sampling weights")
    add("--clusters", **column, help="primary sampling units, or the patient of repeated rows")
    add("--design-strata", **column, help="the strata in which the clusters were drawn")


def add_preparation(parser: ArgumentParser, *missing: str) -> None:
    parser.add_argument(
        "--bins",
        nargs="+",
        action="extend",
        type=_bin_rule,
        metavar="RULE",
        help="cut numbers into equal-frequency bins: K for every continuous tested column, "
        "COLUMN=K for one, or COLUMN=EDGE,EDGE,... for your own edges",
    )
    parser.add_argument("--counts", action=Once, metavar="COLUMN", help="a column of frequencies")
    parser.add_argument(
        "--missing", choices=missing, help="by default, each test drops its own incomplete rows"
    )
    parser.add_argument(
        "--levels",
        nargs="+",
        action="extend",
        type=_level_order,
        metavar="ORDER",
        help="COLUMN=FIRST,SECOND,...; the odds ratio compares the second with the first",
    )


def add_method(parser: ArgumentParser, kind: Any) -> None:
    choices = get_args(kind)
    listed = f"auto (the default, accurate on any table), {', '.join(choices[1:])}"
    parser.add_argument("--method", choices=choices, metavar="M", help=listed)


def add_sampling(parser: ArgumentParser, resamples: str) -> None:
    parser.add_argument("--n-resamples", type=int, metavar="N", help=resamples)
    parser.add_argument("--seed", dest="rng", type=int, default=0, metavar="N", help="default: 0")
    parser.add_argument("--workers", type=int, metavar="N", help="threads (default: all)")


def add_scanning(parser: ArgumentParser, *corrections: str) -> None:
    add = parser.add_argument_group("scanning").add_argument
    add("--against", **NAMES, help="scan only the sets that hold one of these")
    add(
        "--between",
        nargs="+",
        action="append",
        metavar="COLUMN",
        help="give it twice, to scan only the pairs with a member from each list",
    )
    add("--min-distance", type=float, metavar="BASES", help="leave out markers that lie nearer")
    add("--top", type=_top, metavar="N", help="the rows to keep, or all (default: 1000)")
    add(
        "--correction",
        choices=(*corrections, "none"),
        metavar="C",
        help=f"{corrections[0]} (the default), {', '.join(corrections[1:])}, none",
    )
    add("--shard", type=_shard, metavar="I/N", help="run part I of N, from 0, for condep merge")
    add("--scheduler", metavar="ADDRESS", help="run on your Dask cluster")
    add("--progress", action=BooleanOptionalAction, help="default: for long scans in a terminal")


def add_results(parser: ArgumentParser, *, of_scan: bool) -> None:
    add = parser.add_argument_group("results").add_argument
    add("--json", action="store_true", help="print JSON instead of the report")
    add(
        "-o",
        "--output",
        action=Once,
        type=output_path,
        metavar="OUT",
        help="write .csv, .tsv, .csv.gz, .xlsx, .parquet or .json; - prints CSV",
    )
    add("--plot", action=Once, type=output_path, metavar="OUT", help="draw to .png, .pdf or .svg")
    if of_scan:
        add("--clumps", action="store_true", help="give one row for each signal among markers")
        add("--plot-kind", choices=get_args(PlotKind), help="default: top")
        add("--plot-rows", type=int, metavar="N", help="the rows of the table to draw")
        add("--plot-by", choices=get_args(PlotMeasure), help="default: effect")


def add_reading(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file").add_argument
    add(
        "--long",
        nargs=2,
        metavar=("ID", "CODE"),
        help="FILE lists events: make a flag for each CODE, and a row for each ID in --samples",
    )
    add(
        "--samples",
        dest="sample_files",
        action="append",
        type=_samples_file,
        metavar="FILE",
        help="a table of phenotypes and covariates to join; repeatable",
    )
    add(
        "--samples-option",
        action=_SamplesOption,
        metavar="OPTION=VALUE",
        help="a flag from --sep on, for the last --samples alone, as in skip-rows=1; repeatable",
    )
    add(
        "--on", **NAMES, help="the identifier that joins it (for genotypes, fid and iid by default)"
    )
    add("--sex-chromosomes", action="store_true", help="scan X, Y and MT too, given sex")
    add("--categorical", **NAMES, help="columns that are labels, whatever they look like")
    add(
        "--na-values",
        nargs="*",
        action="extend",
        metavar="TEXT",
        help="what means missing: COLUMN=TEXT adds to the usual markers (NA, ?, NULL and others) "
        "in one column, and bare texts replace them",
    )
    add(
        "--similar-labels",
        choices=("raise", "merge", "keep"),
        help="what to do with labels such as Yes and yes in one column (default: raise)",
    )
    _add_layout(add)


def _add_layout(add: Callable[..., Action]) -> None:
    add("--sep", type=_separator, metavar="CHAR", help="the separator, or tab or space")
    add("--decimal", choices=(".", ","), metavar="CHAR", help="the decimal mark")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    add("--sheet", action=Once, metavar="NAME", help="the worksheet (default: the first)")
    add("--header", action=BooleanOptionalAction, help="without one, columns are V1, V2, ...")
    add("--header-rows", type=int, metavar="N", help="rows in the header; the first has the names")
    add("--skip-rows", type=int, metavar="N", help="lines to leave out above the header")
    add("--skip-footer", type=int, metavar="N", help="rows to leave out below the data")
    add("--pad-rows", action="store_true", help="fill short rows with missing values")
