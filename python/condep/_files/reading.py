"""Chooses the reader for a file, and joins ``samples``."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TypeAlias

from condep._data.dataset import Data
from condep._data.sources import Source, as_source
from condep._files.options import NA_VALUES, Options, SimilarLabels
from condep._files.parquet import ParquetTable
from condep._files.plink import PlinkTable
from condep._files.samples import JoinedTable
from condep._files.table import FileTable, cell_text
from condep._files.text import read_text
from condep._files.workbook import read_workbook
from condep._options import check_choice, check_integer

File: TypeAlias = str | os.PathLike[str] | IO[Any]

_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
}
_READERS: dict[str, Callable[[bytes, Options, str], FileTable]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls"), read_workbook),
    **dict.fromkeys((".parquet", ".pq"), ParquetTable),
}
_LAYOUT_ADVICE = re.compile(r"skip_rows|skip_footer|[Ss]et encoding")


def read(
    path: File,
    *,
    samples: File | Data | None = None,
    on: str | Iterable[str] | None = None,
    categorical: str | Iterable[str] = (),
    na_values: str | float | Iterable[str | float] = NA_VALUES,
    similar_labels: SimilarLabels = "raise",
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool = True,
    skip_rows: int = 0,
    skip_footer: int = 0,
    pad_rows: bool = False,
) -> FileTable:
    """Read a table from a file, for use as ``data``.

    Parameters
    ----------
    path : path, "-" or open file
        The ending gives the format: .xlsx, .parquet, PLINK's .bed, or else delimited text,
        which may be compressed (.gz, .bz2, .xz). "-" is text on standard input.
    samples : path or table, optional
        Phenotypes and covariates. Its columns stay out of ``columns=None``.
    on : name or list of names, optional
        The identifier that joins ``samples`` to the data. For PLINK, "iid" by default.
    categorical : name or list of names
        Columns that hold labels, however much they look like measurements or identifiers.
    na_values : list of str
        The texts that mean missing, besides an empty cell.
    similar_labels : {"raise", "merge", "keep"}
        What to do with labels in one column such as ``Yes`` and ``yes``.
    sep, decimal, encoding : str, optional
        The separator, the decimal mark and the encoding. Detected by default.
    sheet : str, optional
        The name of a worksheet. By default, the first.
    header : bool
        If false, the first row holds data and the columns are named V1, V2, and so on.
    skip_rows, skip_footer : int
        The numbers of lines to leave out above the header, and of rows below the data.
    pad_rows : bool
        Fill short rows with missing values, instead of refusing them.

    The options from ``sep`` on, bar ``decimal``, describe ``path`` alone. For a ``samples`` file
    that needs them, pass the result of another call of ``read``.

    Examples
    --------
    >>> import io
    >>> table = read(io.StringIO("dose;pain\\n0,5;None\\n1,0;Mild\\n1;NA\\n"))
    >>> table
    Table of 3 rows and 2 columns: dose, pain
    >>> table["dose"].tolist()
    [0.5, 1.0, 1.0]
    """
    check_choice("similar_labels", similar_labels, ("raise", "merge", "keep"))
    check_choice("decimal", decimal, (".", ",", None))
    if sep is not None and not (isinstance(sep, str) and len(sep) == 1 and sep not in "\r\n\"'"):
        raise ValueError(f"sep must be one character, such as ',' or ';', not {sep!r}.")
    if encoding is not None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError(
                f"encoding {encoding!r} is unknown. Try 'utf-8' or 'cp1252'."
            ) from None
    if samples is None and on is not None:
        raise ValueError("on names the identifier that joins samples, but there is no samples.")
    declared = frozenset(_texts(categorical))
    shared = Options(declared, frozenset({"", *_texts(na_values)}), similar_labels, decimal=decimal)
    options = replace(
        shared,
        sep=sep,
        encoding=encoding,
        sheet=sheet,
        header=header,
        skip_rows=check_integer("skip_rows", skip_rows, 0, sys.maxsize),
        skip_footer=check_integer("skip_footer", skip_footer, 0, sys.maxsize),
        pad_rows=pad_rows,
    )
    table = _read_one(path, options)
    if samples is not None:
        if on is None and table.loci is None:
            raise ValueError("To join samples, set on to the identifier that both tables have.")
        table = JoinedTable(table, _read_samples(samples, shared), _texts(on or "iid"), declared)
    for name in sorted(declared):
        table.require(name)
    return table


def _texts(items: Any) -> list[str]:
    several = isinstance(items, Iterable) and not isinstance(items, str)
    return [cell_text(item) for item in (items if several else [items])]


def _read_samples(samples: Any, options: Options) -> Source:
    if not isinstance(samples, str | os.PathLike | io.IOBase):
        return as_source(samples).snapshot()
    try:
        return _read_one(samples, options)
    except ValueError as error:
        if not _LAYOUT_ADVICE.search(str(error)):
            raise
        # Followed as it stands, the advice would cut rows from the other file.
        raise ValueError(
            f"{error} But options of layout apply to the main file only, and this is the samples "
            "file: edit it, or in Python pass samples=condep.read(path, ...)."
        ) from None


def _read_one(file: Any, options: Options) -> FileTable:
    if isinstance(file, str) and file == "-":
        return read_text(sys.stdin.buffer.read(), options, "standard input")
    if hasattr(file, "read") and callable(file.read):
        content = file.read()
        if isinstance(content, str):
            content, options = content.encode(), replace(options, encoding="utf-8-sig")
        return read_text(content, options, "the file")
    if not isinstance(file, str | os.PathLike):
        raise TypeError(f"read needs a path or an open file, not {type(file).__name__}.")

    path, origin = Path(file).expanduser(), repr(os.fspath(file))
    suffix = path.suffix.lower()
    if suffix in (".bed", ".bim", ".fam"):
        return PlinkTable(path, options.categorical)
    if not path.exists() and Path(f"{path}.bed").exists():  # As PLINK's --bfile names it.
        return PlinkTable(Path(f"{path}.bed"), options.categorical)
    content = path.read_bytes()
    if suffix in _DECOMPRESSORS:
        try:
            content = _DECOMPRESSORS[suffix](content)
        except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
            raise ValueError(f"Cannot decompress {origin}: {error}") from None
    return _READERS.get(suffix, read_text)(content, options, origin)
