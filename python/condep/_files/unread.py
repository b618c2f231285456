"""Names the format of a file that would otherwise be taken for delimited text."""

_EXPORT = "which condep does not read. Export it as CSV or Parquet."
_TO_PLINK = "which condep does not read. Convert it with plink2 --make-pgen."
_UNPACK = "which condep does not open. Unpack it first."


def _misnamed(ending: str) -> str:
    return f"which is read only from a file whose name ends in {ending}."


_BY_START = {
    (b"RDX2\n", b"RDX3\n", b"X\n\0\0\0"): f"R data, {_EXPORT}",
    (b"ARROW1\0", b"FEA1\0"): f"an Arrow or Feather file, {_EXPORT}",
    (b"\x89HDF\r\n",): f"an HDF5 file, {_EXPORT}",
    (b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"): f"a MATLAB file, {_EXPORT}",
    (b"\x93NUMPY",): f"a NumPy file, {_EXPORT}",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04\x95", b"\x80\x05\x95"): f"a Python pickle, {_EXPORT}",
    (b"SQLite format 3\0",): f"an SQLite database, {_EXPORT}",
    (b"\0\1\0\0Standard ",): f"an Access database, {_EXPORT}",
    (b"**COMPRESSED** ",): f"a SAS CPORT file, {_EXPORT}",
    (b"\x89PNG", b"\xff\xd8\xff"): "a picture, which holds no table.",
    (b"%PDF-",): f"a PDF, {_EXPORT}",
    (b"COREARRAYx0A",): "a GDS file, which condep does not read. Export it as VCF.",
    (b"7z\xbc\xaf", b"Rar!\x1a"): f"a 7z or RAR archive, {_UNPACK}",
    (b"\x1f\x8b\x08",): f"compressed with gzip, {_misnamed('.gz')}",
    (b"BZh91AY&SY",): f"compressed with bzip2, {_misnamed('.bz2')}",
    (b"\xfd7zXZ\0",): f"compressed with xz, {_misnamed('.xz')}",
    (b"\x28\xb5\x2f\xfd",): f"compressed with Zstandard, {_misnamed('.zst')}",
    (b"PK\3\4",): f"a workbook or a zip archive, {_misnamed('.xlsx or .zip')}",
    (b"\xd0\xcf\x11\xe0",): f"an old Office file, {_misnamed('.xls')}",
    (b"PAR1\x15",): f"Parquet, {_misnamed('.parquet')}",
    (b"<stata_dta>",): f"a Stata file, {_misnamed('.dta')}",
    (b"$FL2@(#)", b"$FL3@(#)"): f"an SPSS file, {_misnamed('.sav')}",
    (b"HEADER RECORD*******LIB",): f"a SAS transport file, {_misnamed('.xpt')}",
}
# Such a line may also stand above a table, which skip_rows then reaches.
_TEXT_BY_START = {
    (b'[{"', b'{"', b"[\n {", b"[\n  {", b"[\n    {", b"{\n "): f"JSON, {_EXPORT}",
    (b"<?xml ", b"<!DOCTYPE ", b"<!doctype ", b"<html", b"<table"): f"HTML or XML, {_EXPORT}",
    (
        b"%%MatrixMarket",
    ): "a Matrix Market file. Read it with scipy.io.mmread, and pass that as data.",
    (b"##fileformat=VCF",): f"VCF, {_misnamed('.vcf or .vcf.gz')}",
}
_BY_ENDING = {
    (".rds", ".rda", ".rdata", ".fst", ".qs"): f"R data, {_EXPORT}",
    (".json", ".jsonl", ".ndjson"): f"JSON, {_EXPORT}",
    (".pkl", ".pickle", ".joblib"): f"a Python pickle, {_EXPORT}",
    (".orc", ".avro"): f"ORC or Avro, {_EXPORT}",
    (".duckdb",): f"a DuckDB database, {_EXPORT}",
    (".arff",): f"Weka's ARFF, {_EXPORT}",
    (".npz",): f"a NumPy file, {_EXPORT}",
    (".ods",): "an OpenDocument spreadsheet, which condep does not read. Save it as .xlsx.",
    (".docx", ".doc"): f"a Word document, {_EXPORT}",
    (".por",): "a portable SPSS file, which condep does not read. Save it as .sav.",
    (".sas7bcat",): "a SAS catalogue, which holds no data. Read the .sas7bdat.",
    (".bgen",): f"BGEN, {_TO_PLINK}",
    (".tar", ".tgz"): f"a tar archive, {_UNPACK}",
}


def refuse_other_format(content: bytes, ending: str, origin: str, *, skips_rows: bool) -> None:
    found = [what for endings, what in _BY_ENDING.items() if ending in endings]
    by_start = _BY_START if skips_rows else _BY_START | _TEXT_BY_START
    found += [what for starts, what in by_start.items() if content.startswith(starts)]
    if found:
        raise ValueError(f"The content of {origin} is {found[0]}")
