"""Turns a list of (person, code) into a table with a flag for each code."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._base.messages import message
from condep._base.reports import format_names
from condep._data.encoding import factorize, sorted_order
from condep._data.levels import spelling
from condep._data.sources import ColumnsSource, MatrixSource, Source, as_source


def flags_of(events: Source, id: Hashable, code: Hashable, samples: Any) -> Source:
    """``samples`` is a table of the people, a list of their identifiers, or None."""
    from scipy.sparse import coo_array

    if id == code:
        raise ValueError(f"Column {id!r} cannot hold both the identifiers and the codes.")
    people, known = _identifiers(events, id, "events")
    events.require(code)
    codes, names = _unpadded(*factorize(events.as_written(code), code))
    if samples is None:
        samples = ColumnsSource([(id, known)])
        notes = [
            "Only people with an event are counted. If the study has others, leaving them out "
            "makes codes seem to exclude each other, so list everyone in samples."
        ]
    else:
        samples = _as_table(samples, id)
        people, notes = _find(known, samples, id)[people], [*samples.notes]
        if n_others := np.count_nonzero(people < 0):
            notes.append(
                f"Left out {n_others:,} of {len(people):,} events, whose {id} is not in samples."
            )
    is_kept = (people >= 0) & (codes >= 0)
    cells = people[is_kept].astype(np.min_scalar_type(-samples.n_rows)), codes[is_kept]
    shape = samples.n_rows, len(names)
    flags = coo_array((np.ones(len(cells[0]), np.bool_), cells), shape).tocsc()
    used = np.flatnonzero(np.diff(flags.indptr))
    used = used[sorted_order(names[used])]
    if not len(used):
        raise ValueError(f"No event has a code in column {code!r}.")
    listed = pd.Index(names[used], tupleize_cols=False).tolist()
    if both := [name for name in listed if name in samples.positions]:
        raise ValueError(f"{both[0]!r} is both a code and the name of a column. Rename the column.")
    source = MatrixSource(flags[:, used].astype(np.uint8), listed, samples)
    source.notes = (*events.notes, *notes)
    return source


def _unpadded(positions: NDArray[Any], distinct: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Merge values that are spelled alike but for spaces, as databases pad text of fixed width."""
    if distinct.dtype.kind not in "OUT":
        return positions, distinct
    texts = np.array([spelling(value).strip() for value in distinct.tolist()], object)
    places, merged = pd.factorize(texts)
    if len(merged) == len(distinct):
        return positions, distinct
    return np.append(places, -1)[positions], merged


def _as_table(samples: Any, id: Hashable) -> Source:
    is_list = isinstance(samples, list | tuple | range) or len(getattr(samples, "shape", ())) == 1
    return as_source({id: samples} if is_list else samples).snapshot()


def _identifiers(table: Source, id: Hashable, role: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return each row's position among the distinct identifiers, and those."""
    if id not in table.positions:
        found = format_names(map(repr, table.positions), 20)
        raise ValueError(f"There is no column {id!r} in {role}. Its columns are: {found}.")
    positions, distinct = _unpadded(*factorize(table.as_written(id), id))
    if n_missing := np.count_nonzero(positions < 0):
        raise ValueError(f"Column {id!r} of {role} is missing in {n_missing:,} rows.")
    if not len(positions):
        raise ValueError(f"There are no rows in {role}.")
    # Categories that no row holds are nobody.
    is_used = np.bincount(positions, minlength=len(distinct)) > 0
    if is_used.all():
        return positions, distinct
    return (np.cumsum(is_used) - 1)[positions], distinct[is_used]


def _find(wanted: NDArray[Any], samples: Source, id: Hashable) -> NDArray[np.intp]:
    """Return the row of each identifier in samples, or −1. They are compared as text."""
    positions, distinct = _identifiers(samples, id, "samples")
    listed: Any = distinct[positions]
    sought: Any = wanted
    if not listed.dtype.kind == sought.dtype.kind == "i":
        listed, sought = ([spelling(x).strip() for x in ids.tolist()] for ids in (listed, sought))
    index = pd.Index(listed)
    if not index.is_unique:
        repeated = format_names(index[index.duplicated()].unique())
        raise ValueError(f"samples needs one row for each person, but repeats {id}: {repeated}.")
    rows: NDArray[np.intp] = index.get_indexer(pd.Index(sought))
    if (rows < 0).all():
        raise ValueError(
            f"No {id} of the events ({format_names(sought, 3)}) is among those of "
            + message("`samples`")
            + f" ({format_names(listed, 3)})."
        )
    return rows
