"""Where results go: the terminal, a file and a picture."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from condep._files import writing
from condep._options import import_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTURES = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg", ".tif", ".tiff")


def check_target(path: Path, inputs: Iterable[str]) -> None:
    writing.check_writable(path)
    for source in map(os.path.expanduser, inputs):
        if path.exists() and os.path.exists(source) and path.samefile(source):
            raise ValueError(f"Writing {str(path)!r} would overwrite an input. Use another name.")


def inputs_of(arguments: Namespace) -> list[str]:
    options = vars(arguments)
    files = [options[key] for key in ("file", "samples", "hypotheses") if key in options]
    words = (word for value in options.values() if isinstance(value, list) for word in value)
    lists = [word[1:] for word in words if isinstance(word, str) and word.startswith("@")]
    return [*files, *lists, *options.get("parts", ())]


class Outputs:
    """Checks every destination when it is made, which is before any long work."""

    def __init__(self, arguments: Namespace) -> None:
        path: Path | None = getattr(arguments, "output", None)
        self._json = "json" in arguments
        self._csv = path == Path("-")
        self._path = None if self._csv else path
        self._picture: Path | None = getattr(arguments, "plot", None)
        if self._json and self._csv:
            raise ValueError("--json and --output - both print the result. Choose one.")
        if self._path:
            writing.check_table_format(self._path, ".json")
            check_target(self._path, inputs_of(arguments))
        if self._picture:
            if self._picture.suffix.lower() not in _PICTURES:
                raise ValueError(f"--plot needs a name that ends in one of {', '.join(_PICTURES)}.")
            check_target(self._picture, inputs_of(arguments))
            import_extra("matplotlib", "plot").use("agg")

    @property
    def wants_table(self) -> bool:
        return self._csv or (self._path is not None and self._path.suffix.lower() != ".json")

    def deliver(
        self,
        report: str,
        table: pd.DataFrame,
        values: Callable[[], dict[str, Any]],
        draw: Callable[[], "Figure"],
    ) -> None:
        # No file takes its place until all of them are written.
        with ExitStack() as drafts:
            if self._path:
                draft = drafts.enter_context(writing.replacing(self._path))
                if self.wants_table:
                    writing.write_table(table, draft)
                else:
                    with draft.open("w", encoding="utf-8") as file:
                        writing.write_json(values(), file)
            if self._picture:
                draw().savefig(drafts.enter_context(writing.replacing(self._picture)), dpi=200)
        if self._json:
            writing.write_json(values(), sys.stdout)
        elif self._csv:
            print(report, file=sys.stderr)
            writing.write_delimited(table, sys.stdout)
        else:
            print(report)
