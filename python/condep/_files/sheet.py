"""Turns the rows of a text file or a worksheet into a table."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._files.cells import interpret, is_number, tidy
from condep._files.options import Options, warn
from condep._files.table import FileTable

Row: TypeAlias = tuple[int, list[str]]
"""The number of the line on which a row ends, and its cells."""

_BLOCK_CELLS = 1 << 19
_EDGE_ROWS = 20
_TOTALS = ("total", "totals", "grand total", "sum")


class _Grid:
    """Cells as numbers into one long string, which takes far less room than a string for each."""

    def __init__(self, rows: Iterable[Row], width: int) -> None:
        codes, lines, words, lengths = [], [], [], [np.zeros(1, np.int64)]
        n_words = 0
        rows = iter(rows)
        while True:
            cells: list[str] = []
            numbers = []
            for line, row in islice(rows, _BLOCK_CELLS // width + 1):
                cells += row
                numbers.append(line)
            block, distinct = pd.factorize(np.fromiter(cells, object, len(cells)))
            codes.append((block + n_words).astype(np.min_scalar_type(n_words + len(distinct))))
            lines.append(np.array(numbers, np.uint32))
            words.append("".join(distinct))
            lengths.append(np.fromiter(map(len, distinct), np.int64, len(distinct)))
            n_words += len(distinct)
            if not cells:
                break
        self.codes = np.concatenate(codes).reshape(-1, width)
        self.lines = np.concatenate(lines)
        self._words = "".join(words)
        self._starts = np.cumsum(np.concatenate(lengths))

    def texts(self, codes: NDArray[Any]) -> list[str]:
        codes = codes.astype(np.intp)
        starts, ends = self._starts[codes].tolist(), self._starts[codes + 1].tolist()
        return [self._words[start:end] for start, end in zip(starts, ends, strict=True)]

    def column(self, index: int) -> tuple[list[str], NDArray[np.intp]]:
        positions, distinct = pd.factorize(np.ascontiguousarray(self.codes[:, index]))
        return self.texts(distinct), positions


class Sheet(FileTable):
    def __init__(self, rows: Iterable[Row], options: Options, origin: str) -> None:
        self._options, self._origin = options, origin
        self._n_empty = 0
        rows = self._without_empty_rows(rows)
        first = next(rows, None)
        if first is None:
            raise ValueError(f"There is no table in {origin}: it is empty.")
        self._header_line, header = first
        self._n_empty = 0  # Those above the header were never data.
        if not options.header:
            rows = chain([first], rows)
            header = [f"V{i + 1}" for i in range(len(header))]
        rows = _without_last(rows, options.skip_footer)
        self._grid = _Grid(self._of_one_width(rows, len(header)), len(header))
        if not len(self._grid.lines):
            raise ValueError(f"There are no rows of data in {origin}, only a header.")
        named = list(self._named_columns(header))
        super().__init__((name for name, _ in named), len(self._grid.lines))
        self._indexes: dict[Hashable, int] = dict(named)
        self._check_edge(np.s_[: _EDGE_ROWS + 1], "part of the header", "skip_rows")
        self._check_edge(np.s_[: -_EDGE_ROWS - 2 : -1], "a total or a footnote", "skip_footer")
        self._check_total()
        if self._n_empty:
            warn(f"Rows of {origin} in which every cell is empty were skipped: {self._n_empty:,}.")

    def values(self, name: Hashable) -> Any:
        texts, positions = self._grid.column(self._indexes[name])
        return interpret(str(name), texts, positions, self._options, self._place)

    def _identifiers(self, name: Hashable) -> list[str | None]:
        texts = map(tidy, self._grid.texts(self._grid.codes[:, self._indexes[name]]))
        return [None if text in self._options.na_values else text for text in texts]

    def _place(self, row: int) -> str:
        return f"line {self._grid.lines[row]:,}"

    def _without_empty_rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        for item in rows:
            row = item[1]
            if row and (row[0].strip() or "".join(row).strip()):
                yield item
            elif len(row) > 1:
                self._n_empty += 1

    def _of_one_width(self, rows: Iterable[Row], width: int) -> Iterator[Row]:
        for line, row in rows:
            if len(row) != width:
                if len(row) < width and self._options.pad_rows:
                    row += [""] * (width - len(row))
                elif len(row) > width and not "".join(row[width:]).strip():
                    del row[width:]
                else:
                    raise self._ragged(line, len(row), width)
            yield line, row

    def _ragged(self, line: int, found: int, width: int) -> ValueError:
        fix = (
            "If short rows only lack their last cells, set pad_rows."
            if found < width
            else "Otherwise quote the cells that hold the separator, or set sep."
        )
        if found == width + 1 and line == self._header_line + 1:
            fix += " If rows start with their names, as R's write.table saves them, add a name for "
            fix += "that column to the header."
        return ValueError(
            f"The rows of {self._origin} differ in length: line {line:,} has {found:,} cells, but "
            f"the header on line {self._header_line:,} has {width:,}, separated by "
            f"{self._options.sep!r}. Leave out a title above the header with skip_rows, and notes "
            f"below the table with skip_footer. {fix}"
        )

    def _named_columns(self, header: list[str]) -> Iterator[tuple[str, int]]:
        for index, name in enumerate(map(tidy, header)):
            if name:
                yield name, index
            elif not any(map(tidy, self._grid.column(index)[0])):
                continue
            elif index == 0 and any(map(tidy, header)):
                # Row names, as R and pandas write them.
                self.auxiliary = frozenset({"row_names"})
                yield "row_names", index
            else:
                raise ValueError(
                    f"Column {index + 1:,} of {self._origin} has values, but no name on line "
                    f"{self._header_line:,}. If that line is a title or names groups of columns, "
                    "leave it out with skip_rows. Otherwise name the column."
                )

    def _check_total(self) -> None:
        """Refuse a last row that alone is labelled as a total."""
        last = self._grid.texts(self._grid.codes[-1])
        for name, index in self._indexes.items():
            if last[index].strip(" :").casefold() in _TOTALS:
                texts, positions = self._grid.column(index)
                alone = texts.count(last[index]) == 1 and positions[-1] not in positions[:-1]
                if alone and name not in self._options.categorical:
                    raise ValueError(
                        f"The last row of {self._origin}, on line {self._grid.lines[-1]:,}, has "
                        f"{last[index]!r} in column {name!r}. If it is a total, set skip_footer "
                        "to 1. If it is data, declare the column categorical."
                    )

    def _check_edge(self, rows: slice, kind: str, option: str) -> None:
        """Refuse a first or last row that holds the only word in a column of numbers."""
        block = self._grid.codes[rows]
        if len(block) <= _EDGE_ROWS:
            return
        absent = self._options.na_values
        for (name, index), text in zip(
            self._indexes.items(),
            map(tidy, self._grid.texts(block[0, list(self._indexes.values())])),
            strict=True,
        ):
            if text in absent or is_number(text) or name in self._options.categorical:
                continue
            near = set(map(tidy, self._grid.texts(block[1:, index]))) - absent
            if not (near and all(map(is_number, near))):
                continue
            texts, positions = self._grid.column(index)
            words = [i for i, t in enumerate(map(tidy, texts)) if not (t in absent or is_number(t))]
            if np.count_nonzero(np.isin(positions, words)) == 1:
                raise ValueError(
                    f"Line {self._grid.lines[rows][0]:,} of {self._origin} has {text!r} in column "
                    f"{name!r}, which otherwise holds numbers. If the line is {kind}, remove it or "
                    f"see {option}. If it is data, list the text in na_values or declare the "
                    "column categorical."
                )


def _without_last(rows: Iterator[Row], count: int) -> Iterator[Row]:
    if not count:
        return rows

    def delayed() -> Iterator[Row]:
        waiting = deque(islice(rows, count))
        for row in rows:
            waiting.append(row)
            yield waiting.popleft()

    return delayed()
