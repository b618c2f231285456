"""Turns parsed flags into a call of the library."""

import inspect
import re
import shlex
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from condep._cli.outputs import check_target
from condep._data.binning import Bins
from condep._data.design import Design
from condep._data.events import flags_of
from condep._data.levels import Levels
from condep._data.sources import Source
from condep._files import read
from condep._files.cells import tidy
from condep._files.reading import SamplesFile
from condep._files.text import decode, guess_encoding, without_end_mark

_NAMING = ("columns", "given", "exclude", "against", "between", "target", "counts", "hypotheses")
_KINDS = ("ordinal", "categorical")
_DESIGN = ("weights", "clusters", "design_strata")


def _lines_of(path: str) -> list[str]:
    content = without_end_mark(Path(path).expanduser().read_bytes())
    lines = decode(content, guess_encoding(content, repr(path)), repr(path))
    if found := list(filter(None, map(tidy, lines))):
        return found
    raise ValueError(f"The list {path!r} is empty.")


def _names(items: Iterable[str]) -> list[str]:
    return [n for item in items for n in (_lines_of(item[1:]) if item[:1] == "@" else [tidy(item)])]


def _hypothesis(line: str) -> list[list[str]]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise ValueError(f"Cannot read the hypothesis {line!r}: {error}.") from None
    bar = [*words, "|"].index("|")
    return [words[:bar], words[bar + 1 :]]


def _hypotheses(path: str, takes_table: bool) -> Iterable[list[list[str]]]:
    """Read a list of tests, or the pairs in the table that a scan for interactions wrote."""
    if not (takes_table and path.lower().endswith((".gz", ".xlsx", ".parquet"))):
        lines = _lines_of(path)
        if not (takes_table and re.match(r"x1(,x2\b|\sx2\sn\s)", lines[0])):
            return map(_hypothesis, lines)
    table = read(path, categorical=["x1", "x2"])
    return ([[str(a), str(b)], []] for a, b in zip(table["x1"], table["x2"], strict=True))


def _bins(rules: list[tuple[str, Any]], spell: Callable[[str], str]) -> Bins:
    by_name = {spell(name): rule for name, rule in rules}
    if len(by_name) < len(rules) or ("" in by_name and len(rules) > 1):
        raise ValueError("--bins takes either one K, or one COLUMN=K for each column to cut.")
    bins: Bins = by_name.get("", by_name)
    return bins


def _levels(orders: list[tuple[str, list[str]]], spell: Callable[[str], str]) -> Levels:
    by_name = {spell(name): list(map(tidy, labels)) for name, labels in orders}
    if len(by_name) < len(orders):
        raise ValueError("--levels takes one COLUMN=FIRST,SECOND,... for each column.")
    return by_name


def _markers(items: list[str]) -> list[str] | dict[str, list[str]]:
    pairs = [item.partition("=") for item in items]
    n_named = sum(bool(name.strip("<>") and sign) for name, sign, _ in pairs)
    if not n_named:
        return items
    if n_named < len(items):
        raise ValueError(
            "--na-values takes either texts, which replace the usual markers, or COLUMN=TEXT, "
            "which adds to them."
        )
    by_column: dict[str, list[str]] = {}
    for name, _, text in pairs:
        by_column.setdefault(tidy(name), []).extend(filter(None, [text]))
    return by_column


def _check_typing(unknown: str, names: list[str]) -> None:
    """Refuse a name that was mistyped for the shell, where the nearest name would mislead."""
    parts = [part.strip() for part in unknown.split(",") if part.strip()]
    if parts and set(parts) <= set(names):
        raise ValueError(
            f"There is no column {unknown!r}. Separate names with spaces: {shlex.join(parts)}"
        )
    for name in names:
        if name.startswith(f"{unknown} "):
            raise ValueError(
                f'There is no column {unknown!r}. Quote a name that holds spaces, as in "{name}".'
            )


def _speller(table: Source) -> Callable[[Any], Any]:
    """Return a function that gives names the file's letter case, where only one column fits."""
    spellings = defaultdict(list)
    for known in map(str, table.positions):
        spellings[known.casefold()].append(known)

    def spell(item: Any) -> Any:
        if not isinstance(item, str):
            return [spell(part) for part in item]
        fitting = spellings[tidy(item).casefold()]
        if item and not fitting:
            _check_typing(item, list(map(str, table.positions)))
        return fitting[0] if len(fitting) == 1 else item

    return spell


def _taken_by(function: Callable[..., Any], options: dict[str, Any]) -> dict[str, Any]:
    return {key: options[key] for key in inspect.signature(function).parameters if key in options}


def _read(file: str, options: dict[str, Any], long: list[str] | None) -> Source:
    if not long:
        return read(file, **options)
    if "on" in options:
        raise ValueError("--long names the identifier that joins --samples, so omit --on.")
    first, *others = options.pop("samples", [None])
    # These name columns, and those of the events are taken as they are written.
    of_samples = {key: options.pop(key) for key in options.keys() & {"categorical", "na_values"}}
    events = read(file, **options)
    person, code = _speller(events)(long)
    if others:
        of_samples |= {"samples": others, "on": person}
    shared = {key: options[key] for key in options.keys() & {"similar_labels", "decimal"}}
    samples = first and read(first.path, **shared | of_samples | first.layout)
    return flags_of(events, person, code, samples)


def call[Result](function: Callable[..., Result], arguments: Namespace, **more: Any) -> Result:
    """Read the file, and pass it to a function with every flag that bears an option's name."""
    options = vars(arguments) | more
    for key in options.keys() & {"columns", "given", "exclude", "against", "on", *_KINDS}:
        options[key] = _names(options[key])
    options["columns"] += map(_names, options.get("joint", ()))
    if not options["columns"]:
        del options["columns"]
    if "between" in options:
        if len(options["between"]) != 2:
            raise ValueError("Give --between twice, with one list of columns each time.")
        options["between"] = list(map(_names, options["between"]))
    if "hypotheses" in options:
        options["hypotheses"] = _hypotheses(options["hypotheses"], takes_table="target" in options)
    if "na_values" in options:
        options["na_values"] = _markers(options["na_values"])
    if files := options.get("sample_files"):
        options["samples"] = [SamplesFile(*file) for file in files]
        for key in options.keys() & {"output", "plot"}:
            if options[key] != Path("-"):
                check_target(options[key], [path for path, _ in files])

    table = _read(arguments.file, _taken_by(read, options), options.get("long"))
    if len(table.positions) == 1:
        raise ValueError(
            f"The file has only one column, {next(iter(table.positions))!r}, and at least two are "
            "needed. If that is a title, leave it out with --skip-rows. If it is several names, "
            "set --sep. If the data are on another worksheet, set --sheet."
        )
    spell = _speller(table)
    for key in options.keys() & {*_NAMING, *_KINDS, *_DESIGN}:
        options[key] = spell(options[key])
    if options.keys() & _DESIGN:
        options["design"] = Design(*map(options.get, _DESIGN))
    if "bins" in options:
        options["bins"] = _bins(options["bins"], spell)
    if "levels" in options:
        options["levels"] = _levels(options["levels"], spell)
    return function(table, **_taken_by(function, options))
