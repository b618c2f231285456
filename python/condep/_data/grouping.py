"""Finds the rows of a column that are stored alike, so that only one of each is compared."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from condep._core.tables import Codes, group_array, group_text, rank_integers

_NO_NULLS = np.empty(0, dtype=bool)


class Groups(NamedTuple):
    of_row: Codes
    values: Any
    """One value for each group. Values that are stored differently may still be equal."""


def group_rows(values: Any) -> Groups | None:
    """Return None for a column that has many values, or is stored in another way."""
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        return _group_arrow(values.__arrow_array__())
    if isinstance(values, pd.arrays.StringArray):
        values = np.asarray(values)
    stored = values.codes if isinstance(values, pd.Categorical) else values
    if not isinstance(stored, np.ndarray):
        return None
    found = rank_integers(stored) or group_array(stored)
    return found and Groups(found[0], values[found[1]])


def _group_arrow(chunked: Any) -> Groups | None:
    kind = str(chunked.type)
    if kind not in ("string", "large_string") or not len(chunked):
        return None
    if kind == "string":
        chunked = chunked.cast("large_string")
    array = chunked.chunk(0) if chunked.num_chunks == 1 else chunked.combine_chunks()
    validity, offsets, text = array.buffers()
    is_null = _NO_NULLS
    if array.null_count:
        bits = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
        is_null = bits[array.offset : array.offset + len(array)] == 0
    starts = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    characters = np.frombuffer(text or b"", np.uint8)
    if not (found := group_text(starts, characters, is_null)):
        return None
    # Arrow's own scalars take several times as long.
    view, bounds, has_nulls = characters.data, starts.data, len(is_null) > 0
    values = [
        None if has_nulls and is_null[row] else str(view[bounds[row] : bounds[row + 1]], "utf-8")
        for row in found[1].tolist()
    ]
    return Groups(found[0], np.array(values, dtype=object))
