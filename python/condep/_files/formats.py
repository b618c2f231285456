"""Opens a file, and finds the reader that its name calls for."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable
from compression import zstd
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from condep._base.reports import format_names
from condep._files.labelled import catalogue_beside, read_labelled
from condep._files.options import Options
from condep._files.parquet import read_parquet
from condep._files.pgen import read_pgen
from condep._files.plink import read_bed
from condep._files.table import FileTable
from condep._files.text import read_text
from condep._files.unread import refuse_other_format
from condep._files.vcf import read_vcf
from condep._files.workbook import read_workbook


class Opened(NamedTuple):
    origin: str
    kind: str
    takes: frozenset[str]
    """The options of ``read`` that apply, besides those that apply to every table."""
    read: Callable[[Options], FileTable]


class _Format(NamedTuple):
    kind: str
    takes: frozenset[str]
    read: Callable[[bytes, Options, str], FileTable]

    def of(self, content: bytes, origin: str) -> Opened:
        return Opened(origin, self.kind, self.takes, lambda o: self.read(content, o, origin))


_OF_CELLS = frozenset(
    {"similar_labels", "decimal", "header", "header_rows", "skip_rows", "skip_footer", "pad_rows"}
)


def _text(ending: str = "") -> _Format:
    def read(content: bytes, options: Options, origin: str) -> FileTable:
        refuse_other_format(content, ending, origin, skips_rows=options.skip_rows > 0)
        return read_text(content, options, origin)

    return _Format("delimited text", _OF_CELLS | {"sep", "encoding"}, read)


def _labelled(function: str, kind: str, catalogue: Path | None = None) -> _Format:
    read = partial(read_labelled, function, kind, catalogue=catalogue)
    return _Format(kind, frozenset({"encoding"}), read)


_TEXT = _text()
_PARQUET = _Format("Parquet", frozenset(), read_parquet)
_FORMATS = {
    **dict.fromkeys(
        (".xlsx", ".xlsm", ".xlsb", ".xls"),
        _Format("a workbook", _OF_CELLS | {"sheet"}, read_workbook),
    ),
    **dict.fromkeys((".parquet", ".pq"), _PARQUET),
    **dict.fromkeys((".sav", ".zsav"), _labelled("read_sav", "an SPSS file")),
    ".dta": _labelled("read_dta", "a Stata file"),
    ".xpt": _labelled("read_xport", "a SAS transport file"),
}
_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": zstd.decompress,
}
_GENOTYPES: dict[tuple[str, ...], tuple[str, Callable[[Path, Options], FileTable]]] = {
    (".bed", ".bim", ".fam"): ("PLINK data", read_bed),
    (".pgen", ".pvar", ".psam"): ("PLINK data", read_pgen),
    (".vcf", ".vcf.gz", ".vcf.bgz"): ("VCF", read_vcf),
    (".bcf",): ("BCF", read_vcf),
}


def open_file(file: Any) -> Opened:
    if isinstance(file, str) and file == "-":
        return _TEXT.of(sys.stdin.buffer.read(), "standard input")
    if hasattr(file, "read") and callable(file.read):
        content = file.read()
        if not isinstance(content, str):
            return _TEXT.of(content, "the file")
        return Opened(
            "the file",
            "open as text",
            _TEXT.takes - {"encoding"},
            lambda o: read_text(content.encode(), replace(o, encoding="utf-8-sig"), "the file"),
        )
    if not isinstance(file, str | os.PathLike):
        raise TypeError(f"read needs a path or an open file, not {type(file).__name__}.")

    path, origin = Path(file).expanduser(), repr(os.fspath(file))
    if not path.exists():  # As PLINK's --bfile and --pfile name them.
        path = next(filter(Path.exists, (Path(f"{path}.bed"), Path(f"{path}.pgen"))), path)
    for endings, (kind, read) in _GENOTYPES.items():
        if path.name.lower().endswith(endings):
            return Opened(origin, kind, frozenset({"sex_chromosomes"}), partial(read, path))
    suffix = path.suffix.lower()
    if _FORMATS.get(suffix) is _PARQUET:
        return Opened(
            origin, _PARQUET.kind, _PARQUET.takes, lambda o: read_parquet(path, o, origin)
        )
    content = path.read_bytes()
    try:
        if suffix == ".zip":
            content, suffix = _unzip(content)
        elif suffix in _DECOMPRESSORS:
            content, suffix = _DECOMPRESSORS[suffix](content), Path(path.stem).suffix.lower()
    except (
        *(OSError, EOFError, ValueError, RuntimeError),
        *(zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile),
    ) as error:
        raise ValueError(f"Cannot decompress {origin}: {error}") from None
    if suffix == ".sas7bdat":
        return _labelled("read_sas7bdat", "a SAS file", catalogue_beside(path)).of(content, origin)
    return (_FORMATS.get(suffix) or _text(suffix)).of(content, origin)


def _unzip(content: bytes) -> tuple[bytes, str]:
    """Return the one file in an archive, and its ending."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        # macOS adds hidden files.
        files = [
            entry.filename
            for entry in archive.infolist()
            if not (entry.is_dir() or PurePosixPath(entry.filename).name.startswith("."))
        ]
        if len(files) != 1:
            found = format_names(map(repr, files)) or "none"
            raise ValueError(f"it must hold one file, but has: {found}. Unzip the one to read.")
        return archive.read(files[0]), PurePosixPath(files[0]).suffix.lower()
