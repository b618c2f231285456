"""Delimited text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import chardet
import clevercsv

from condep._files.options import Options
from condep._files.sheet import Row, Sheet

_SEPARATORS = ",;\t|"
_SAMPLE_LINES = 50
_SAMPLE_CHARACTERS = 20_000


def decode(content: bytes, encoding: str | None, origin: str) -> Iterator[str]:
    """Yield the lines of a text, whatever its encoding and line ends."""
    encoding = encoding or chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
    if encoding is None:
        raise ValueError(
            f"The content of {origin} is not text. Other formats are known by their endings: "
            ".gz, .xlsx, .parquet and .bed. If it is text, set encoding."
        )
    try:
        yield from io.TextIOWrapper(io.BytesIO(content), encoding)
    except UnicodeError:
        raise ValueError(f"The text of {origin} is not in {encoding}. Set encoding.") from None


def read_text(content: bytes, options: Options, origin: str) -> Sheet:
    lines = islice(decode(content, options.encoding, origin), options.skip_rows, None)
    head = [line.removeprefix("\ufeff") for line in islice(lines, _SAMPLE_LINES)]
    sep, quote = _dialect("".join(head).lstrip("\n")[:_SAMPLE_CHARACTERS], options.sep)
    rows = _rows(chain(head, lines), sep, quote, options.skip_rows, origin)
    return Sheet(rows, replace(options, sep=sep), origin)


def _dialect(sample: str, sep: str | None) -> tuple[str, str]:
    """Return the separator and the quotation mark."""
    # Only marks in the header count: cells such as 0|1 or it's would mislead the detector.
    header = sample.partition("\n")[0]
    candidates = [sep] if sep else [mark for mark in _SEPARATORS if mark in header] or [" "]
    dialect = clevercsv.Detector().detect(sample, delimiters=candidates)
    quote = "'" if dialect and dialect.quotechar == "'" and header.startswith("'") else '"'
    return (dialect and dialect.delimiter) or candidates[0], quote


def _rows(lines: Iterable[str], sep: str, quote: str, n_skipped: int, origin: str) -> Iterator[Row]:
    # Strict parsing keeps an open quote from swallowing rows, but allows no space after a cell.
    padded = re.compile(f"((?:{quote}[^{quote}]*{quote})++)(?: +(?={re.escape(sep)}|$))?")
    hint = f"{quote} "
    lines = (padded.sub(r"\1", line) if hint in line else line for line in lines)
    reader = csv.reader(lines, delimiter=sep, quotechar=quote, skipinitialspace=True, strict=True)
    line = n_skipped
    try:
        for row in reader:
            line = reader.line_num + n_skipped
            yield line, row
    except csv.Error as error:
        raise ValueError(
            f"The row on line {line + 1:,} of {origin} cannot be read ({error}). Look for a "
            "quotation mark that is not closed, or not doubled inside a cell."
        ) from None
