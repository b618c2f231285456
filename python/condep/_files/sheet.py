"""Turns the cells of a text file or a worksheet into a table."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from condep._base.messages import message
from condep._base.reports import format_names
from condep._files.blocks import Row
from condep._files.cells import TextColumn, tidy
from condep._files.footers import check_footer
from condep._files.grid import Grid
from condep._files.header_rows import check_header_rows, starts_with_dashes
from condep._files.headerless import could_be_data, is_series, occur_below
from condep._files.options import LayoutError, Options
from condep._files.repeats import find_repeated_headers
from condep._files.table import FileTable, key_spelling


class Sheet(FileTable):
    def __init__(self, first: Row, grid: Grid, options: Options, origin: str) -> None:
        self._grid, self._origin, self._header_line = grid, origin, first[0]
        header = list(map(tidy, first[1]))
        self._has_header = self._is_header(header, options)
        has_dashes = self._has_header and options.header_rows is None and starts_with_dashes(grid)
        if self._has_header:
            if has_dashes:
                self.notes += (f"Skipped the dashes on {self._place(0)} of {origin}.",)
                grid.drop(np.s_[:1])
            starts = self._drop_headers(first[1], options.header_rows or 1)
        else:
            grid.prepend(first)
            header, starts = [f"V{i + 1}" for i in range(len(header))], []
        if not len(grid):
            raise ValueError(f"There are no rows of data in {origin}, only a header.")
        names = self._column_names(header)
        super().__init__(names.values(), len(grid), options)
        self._indexes: dict[Hashable, int] = {name: index for index, name in names.items()}
        if self.repeated and len(self.positions) - len(self.repeated) < 2:
            raise LayoutError(
                f"Line {first[0]:,} of {origin} has duplicate column names: "
                f"{format_names(sorted(map(repr, self.repeated)))}. If it is data, set "
                + message(
                    "`header=False`. If it names groups of columns, leave it out with `skip_rows`."
                )
            )
        if starts and len(names) > 1 and options.header_rows is None:
            check_header_rows(grid, names, starts, options, origin, n_above=1 + has_dashes)
        check_footer(grid, names, options, origin)

    def _values(self, name: Hashable) -> Any:
        texts, positions = self._grid.column(self._indexes[name])
        column = TextColumn(str(name), texts, positions, self._options, self._place)
        values = column.values()
        self._markers_read[name] = column.markers_read()
        return values

    def _identifiers(self, name: Hashable) -> list[str | None]:
        return list(self.as_written(name))

    def as_written(self, name: Hashable) -> Any:
        self.refuse_repeated(name)
        texts, positions = self._grid.column(self._indexes[name])
        absent = self._options.missing.texts(name)
        return np.array([None if t in absent else t for t in map(tidy, texts)], object)[positions]

    def _place(self, row: int) -> str:
        return f"line {self._grid.lines[row]:,}"

    def _is_header(self, cells: list[str], options: Options) -> bool:
        if options.header is not None or options.header_rows is not None:
            return options.header is not False
        if options.people:  # PLINK's phenotype files often have none.
            if "iid" in map(key_spelling, cells):
                return True
            n_ids = min(2, len(cells) - 1)
            is_data = could_be_data([""] * n_ids + cells[n_ids:], self._grid, options)
            return options.people.isdisjoint(cells[:2]) and not is_data
        is_data = len(self._grid) > 0 and could_be_data(cells, self._grid, options)
        are_values = occur_below(cells, self._grid)
        if not (is_data or are_values):
            return True
        shown = format_names(map(repr, cells), 4)
        # A column named case may hold the label case.
        if not is_data or is_series(cells, are_values=are_values):
            self.notes += (
                f"The first row of {self._origin} was taken as the names of the columns: {shown}. "
                "If it is data, set header=False.",
            )
            return True
        repeats = ", and has duplicates" if len(set(cells)) < len(cells) else ""
        raise LayoutError(
            f"Line {self._header_line:,} of {self._origin} looks like data and not like names"
            f"{repeats}: {shown}. If the file has no header, "
            + message("set `header=False`. If these are the names, set `header=True`.")
        )

    def _drop_headers(self, header: list[str], n_header_rows: int) -> list[int]:
        """Drop the header's later rows and its copies. Return the first row under each."""
        repeats = find_repeated_headers(self._grid, header, self._origin)
        if n_header_rows == 1 and not len(repeats):
            return [0]
        is_header = np.zeros(len(self._grid), dtype=bool)
        is_header[: n_header_rows - 1] = True
        lines = []
        for row in repeats.tolist():
            if not is_header[row]:
                is_header[row : row + n_header_rows] = True
                lines.append(f"{self._grid.lines[row]:,}")
        if lines:
            listed = format_names(lines, 4)
            self.notes += (
                f"Skipped the lines of {self._origin} that repeat its header: {listed}.",
            )
        is_start = np.append(True, is_header[:-1])[~is_header]
        self._grid.drop(is_header)
        return np.flatnonzero(is_start).tolist()

    def _column_names(self, header: list[str]) -> dict[int, str]:
        """Return the name of each column that has a name or a value."""
        names = {index: name for index, name in enumerate(header) if name}
        unnamed = [
            index
            for index, name in enumerate(header)
            if not name and any(map(tidy, self._grid.column(index)[0]))
        ]
        made = {index: f"V{index + 1}" if index else "row_names" for index in unnamed}
        made = {index: f"{name}_" if name in header else name for index, name in made.items()}
        # An unnamed first column holds row names, as R and pandas write them.
        if others := [index for index in unnamed if index]:
            below = self._grid.row(0)
            if len(names) < 2 or sum(bool(tidy(below[index])) for index in others) >= len(names):
                raise LayoutError(
                    f"Column {others[0] + 1:,} of {self._origin} has values, but no name on line "
                    f"{self._header_line:,}. If that line is a title or names groups of columns, "
                    + message("leave it out with `skip_rows`. If it is data, set `header=False`. ")
                    + "Otherwise name the column."
                )
            self.notes += (
                f"Columns with no name on line {self._header_line:,} are tested only if you name "
                f"them: {format_names(made[index] for index in others)}.",
            )
        self.auxiliary = frozenset(made.values())
        return dict(sorted((names | made).items()))
