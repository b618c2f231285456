"""Delimited text."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, dropwhile, islice

import chardet

from condep._files.options import Options
from condep._files.sheet import Row, Sheet

_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 20
_SAMPLE_CHARACTERS = 50_000

_detect = partial(chardet.detect, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)


def decode(content: bytes, encoding: str | None, origin: str) -> Iterator[str]:
    """Yield the lines of a text, whatever its encoding and line ends."""
    encoding = encoding or _detect(content, max_bytes=len(content) + 1)["encoding"]
    if encoding is None:
        raise ValueError(
            f"The content of {origin} is not text. Other formats are known by their endings: "
            ".gz, .xlsx, .parquet and .bed. If it is text, set encoding."
        )
    # Plain UTF-8 would leave a byte-order mark in the first name.
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    try:
        yield from io.TextIOWrapper(io.BytesIO(content), codec)
    except UnicodeError:
        raise ValueError(f"The text of {origin} is not in {encoding}. Set encoding.") from None


def read_text(content: bytes, options: Options, origin: str) -> Sheet:
    lines = islice(decode(content, options.encoding, origin), options.skip_rows, None)
    head = list(islice(lines, _SAMPLE_LINES))
    sep = options.sep or _separator("".join(dropwhile(str.isspace, head))[:_SAMPLE_CHARACTERS])
    rows = _rows(chain(head, lines), sep, options.skip_rows, origin)
    return Sheet(rows, replace(options, sep=sep), origin)


def _separator(sample: str) -> str:
    def splits_header(mark: str) -> bool:
        return len(next(csv.reader(io.StringIO(sample), delimiter=mark), [])) > 1

    # Only marks in the header are offered: genotypes such as 0|1 would mislead the sniffer.
    sniffer = csv.Sniffer()
    marks = "".join(filter(splits_header, _SEPARATORS)) or " "
    sniffer.preferred = list(marks)
    if len(marks) > 1:
        # It gives up on ragged rows, which the reader then refuses by their line.
        with suppress(csv.Error):
            return sniffer.sniff(sample.rpartition("\n")[0] or sample, marks).delimiter
    return marks[0]


def _rows(lines: Iterable[str], sep: str, n_skipped: int, origin: str) -> Iterator[Row]:
    # Strict parsing keeps an open quote from swallowing rows, but allows no space after a cell.
    padded = re.compile(f'((?:"[^"]*")++)(?: +(?={re.escape(sep)}|$))?')
    lines = (padded.sub(r"\1", line) if '" ' in line else line for line in lines)
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=True)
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
