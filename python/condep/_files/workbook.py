"""Spreadsheets."""

import io
from dataclasses import replace

from condep._files.options import Options, warn
from condep._files.sheet import Sheet
from condep._files.table import cell_text
from condep._options import import_extra
from condep._reports import format_names


def read_workbook(content: bytes, options: Options, origin: str) -> Sheet:
    calamine = import_extra("python_calamine", "io")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        name = options.sheet
        if name is None:
            shown = calamine.SheetVisibleEnum.Visible
            name, *others = [s.name for s in book.sheets_metadata if s.visible == shown]
            if others:
                warn(f"Read {name!r}, the first sheet of {origin}. Set sheet to choose another.")
        elif name not in book.sheet_names:
            listed = format_names(map(repr, book.sheet_names), 20)
            raise ValueError(f"There is no sheet {name!r} in {origin}, only {listed}.")
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        cells = sheet.to_python(skip_empty_area=False)
    except calamine.CalamineError as error:
        raise ValueError(f"Cannot read {origin} as a workbook: {error}") from None
    # A cell merged down a column shows its value in each of those rows, but stores it in the first.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        for row in cells[top + 1 : bottom + 1]:
            row[column : column + 1] = cells[top][column : column + 1]
    rows = ((i + 1, list(map(cell_text, cells[i]))) for i in range(options.skip_rows, len(cells)))
    return Sheet(rows, replace(options, sep=None), origin)
