"""Finds the rows of a long column that are stored alike, so that only one of each is compared."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._core.encoding import group_array, group_text, rank_integers
from condep._core.tables import Codes

Groups: TypeAlias = tuple[Codes, NDArray[np.int64]]
"""Each row's group, and the first row of each group."""

_FEWEST_ROWS = 1000


def group_rows(values: Any) -> Groups | None:
    """Return None for a column that is short, has many values, or is stored in another way."""
    if len(values) < _FEWEST_ROWS:
        return None
    if isinstance(values, pd.Categorical):
        values = values.codes
    elif isinstance(values, pd.arrays.ArrowExtensionArray):
        return _group_arrow(values)
    elif isinstance(values, pd.arrays.StringArray):
        values = np.asarray(values)
    if not isinstance(values, np.ndarray):
        return None
    return rank_integers(values) or group_array(values)


def _group_arrow(values: Any) -> Groups | None:
    chunked = values.__arrow_array__()
    if str(chunked.type) == "string":
        chunked = chunked.cast("large_string")
    elif str(chunked.type) != "large_string":
        return None
    array = chunked.chunk(0) if chunked.num_chunks == 1 else chunked.combine_chunks()
    _, offsets, text = array.buffers()
    return group_text(
        np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset),
        np.frombuffer(text or b"", np.uint8),
        np.asarray(array.is_null()) if array.null_count else np.empty(0, dtype=bool),
    )
