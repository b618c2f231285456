"""The rows of a scan, and how the strongest are kept."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Rows = dict[str, NDArray[Any]]
"""Columns of equal length. "key", "tie" and "id" order the rows, the smallest first.

"members" and "given" hold positions among the scan's names. The other entries are columns of the
table, or `Facts` for its cautions.
"""


class Found(NamedTuple):
    rows: Rows
    n_skipped: int = 0
    sample: NDArray[np.float64] = np.empty(0)
    """The log p-values of a random sample of the tests, if the scan takes one."""

    def in_order_of(self, name: str) -> Found:
        """Sort by a column from which the key can stray, by the error of the screen."""
        column = self.rows[name]
        if (column[:-1] <= column[1:]).all():
            return self
        order = np.argsort(column, kind="stable")
        return self._replace(rows={key: values[order] for key, values in self.rows.items()})

    def threshold(self, top: int) -> float:
        """Return the largest key that can still enter the table."""
        keys = self.rows["key"]
        return float(keys[top - 1]) if len(keys) >= top else np.inf


def strongest(parts: Sequence[Found], top: int) -> Found:
    """Return the first ``top`` rows of all parts together, in order."""
    n_skipped = sum(part.n_skipped for part in parts)
    rows = {name: np.concatenate([part.rows[name] for part in parts]) for name in parts[0].rows}
    order = np.lexsort((rows["id"], rows["tie"], rows["key"]))[:top]
    sample = np.sort(np.concatenate([part.sample for part in parts]))
    return Found({name: column[order] for name, column in rows.items()}, n_skipped, sample)


class Strongest:
    """Keeps the top rows of the parts that it is given, sorting them only now and then."""

    def __init__(self, top: int) -> None:
        self._top, self._parts, self._n_unsorted = top, list[Found](), 0
        self.threshold = np.inf

    def add(self, part: Found) -> None:
        self._parts.append(part)
        self._n_unsorted += len(part.rows["id"])
        if self._n_unsorted >= self._top:
            self.threshold = self.result().threshold(self._top)

    def result(self) -> Found:
        if self._n_unsorted or len(self._parts) > 1:
            self._parts, self._n_unsorted = [strongest(self._parts, self._top)], 0
        return self._parts[0]
