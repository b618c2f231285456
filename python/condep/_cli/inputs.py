"""Turns parsed flags into a call of the library."""

import inspect
from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from condep._data.binning import Bins
from condep._files import read
from condep._files.cells import tidy
from condep._files.text import decode

Result = TypeVar("Result")

_LISTS_OF_NAMES = ("columns", "given", "exclude", "against", "categorical", "on")


def lines_of(path: str) -> list[str]:
    lines = decode(Path(path).expanduser().read_bytes(), None, repr(path))
    if found := list(filter(None, map(tidy, lines))):
        return found
    raise ValueError(f"The list {path!r} is empty.")


def _names(items: Iterable[str]) -> list[str]:
    return [n for item in items for n in (lines_of(item[1:]) if item[:1] == "@" else [tidy(item)])]


def _bins(rules: list[tuple[str, Any]]) -> Bins:
    by_name = {tidy(name): rule for name, rule in rules}
    if len(by_name) < len(rules) or ("" in by_name and len(rules) > 1):
        raise ValueError("--bins takes either one K, or one COLUMN=K for each column to cut.")
    bins: Bins = by_name.get("", by_name)
    return bins


def _options(arguments: Namespace) -> dict[str, Any]:
    options = vars(arguments).copy()
    for key in options.keys() & _LISTS_OF_NAMES:
        options[key] = _names(options[key])
    for key in options.keys() & ("target", "counts"):
        options[key] = tidy(options[key])
    options["columns"] = [*options["columns"], *map(_names, options.get("joint", ()))] or None
    if "bins" in options:
        options["bins"] = _bins(options["bins"])
    return options


def _taken_by(function: Callable[..., Any], options: dict[str, Any]) -> dict[str, Any]:
    return {key: options[key] for key in inspect.signature(function).parameters if key in options}


def call(function: Callable[..., Result], arguments: Namespace) -> Result:
    """Read the file, and pass it to a function with every flag that bears an option's name."""
    options = _options(arguments)
    data = read(arguments.file, **_taken_by(read, options))
    return function(data, **_taken_by(function, options))
