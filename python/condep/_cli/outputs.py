"""Where results go: the terminal, a file and a picture."""

import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from condep._base.atomic import check_writable, replacing
from condep._base.checks import import_extra
from condep._base.figures import Figure
from condep._files import writing
from condep._scan.markers import check_clumpable
from condep._scan.part import Outline

_PICTURES = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg", ".tif", ".tiff")


def check_target(path: Path, inputs: Iterable[str]) -> None:
    check_writable(path)
    for source in map(os.path.expanduser, inputs):
        if path.exists() and os.path.exists(source) and path.samefile(source):
            raise ValueError(f"Writing {str(path)!r} would overwrite an input. Use another name.")


def inputs_of(arguments: Namespace) -> list[str]:
    options = vars(arguments)
    files = [options[key] for key in ("file", "hypotheses") if key in options]
    values = [*options.values(), *options.get("between", ())]
    words = (word for value in values if isinstance(value, list) for word in value)
    lists = [word[1:] for word in words if isinstance(word, str) and word.startswith("@")]
    return [*files, *lists, *options.get("parts", ())]


def plot_options(arguments: Namespace) -> dict[str, Any]:
    """Return the options of a scan's plot that were given as flags."""
    flags = vars(arguments).items()
    return {key.removeprefix("plot_"): value for key, value in flags if key.startswith("plot_")}


@contextmanager
def rescuing(write: Callable[[Path], None], suffix: str) -> Iterator[None]:
    """If the block fails, save a finished result under a new name, wherever there is room."""
    try:
        yield
    except BrokenPipeError:
        raise
    except Exception as error:
        for folder in (os.curdir, None):
            with suppress(OSError), ExitStack() as undo:
                handle, name = tempfile.mkstemp(suffix, "condep-result-", folder)
                os.close(handle)
                undo.callback(os.remove, name)
                write(Path(name))
                undo.pop_all()
                error.add_note(f"The result is saved in {name!r}.")
                break
        raise


class Outputs:
    """Checks every destination when it is made, which is before any long work."""

    def __init__(self, arguments: Namespace) -> None:
        path: Path | None = getattr(arguments, "output", None)
        self._json = "json" in arguments
        self._wants_clumps = "clumps" in arguments
        self._csv = path == Path("-")
        self._path = None if self._csv else path
        self._picture: Path | None = getattr(arguments, "plot", None)
        self._plot_options = plot_options(arguments)
        if self._plot_options and not self._picture:
            flag = f"--plot-{next(iter(self._plot_options))}"
            raise ValueError(f"{flag} needs --plot, to name the picture.")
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
        if self._plot_options:
            from condep._scan.plots import check_options

            check_options(**self._plot_options)

    @property
    def wants_table(self) -> bool:
        return self._csv or (self._path is not None and self._path.suffix.lower() != ".json")

    def check_outline(self, outline: Outline) -> None:
        """Refuse a scan whose result could not be delivered."""
        if self._wants_clumps:
            check_clumpable(outline)
        if self._path:
            writing.check_table_length(self._path, outline.n_rows)
        if self._picture:
            from condep._scan.plots import check_drawable

            check_drawable(outline, **self._plot_options)

    def deliver(
        self,
        report: str,
        table: pd.DataFrame,
        values: Callable[[], dict[str, Any]],
        draw: Callable[[], Figure],
    ) -> None:
        """Try every destination, whichever of them fails. The table goes first."""
        rescue = rescuing(partial(writing.write_table, table), ".csv")
        is_kept = self._path or self._json or self._csv
        with nullcontext() if is_kept else rescue, ExitStack() as later:
            if self._picture:
                later.callback(_save_picture, draw, self._picture)
            if not self._json:
                later.callback(print, report, file=sys.stderr if self._csv else None, flush=True)
            elif self._path:
                later.callback(lambda: writing.write_json(values(), sys.stdout))
            if is_kept:
                with rescue:
                    self._write(table, values)

    def _write(self, table: pd.DataFrame, values: Callable[[], dict[str, Any]]) -> None:
        if self._path:
            with replacing(self._path) as draft:
                if self.wants_table:
                    writing.write_table(table, draft)
                else:
                    with draft.open("w", encoding="utf-8") as file:
                        writing.write_json(values(), file)
            return
        if self._json:
            writing.write_json(values(), sys.stdout)
        else:
            writing.write_delimited(table, sys.stdout)
        sys.stdout.flush()


def _save_picture(draw: Callable[[], Figure], path: Path) -> None:
    with replacing(path) as draft:
        draw().savefig(draft, dpi=200)
