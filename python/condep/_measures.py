"""Plug-in measures of information. Each uses the rows that are complete in its own columns."""

import math
from collections.abc import Hashable
from numbers import Real

from condep._data.binning import Bins
from condep._data.dataset import Data, Missing, as_dataset
from condep._data.selection import Columns, select
from condep._interaction.counting import count, require_pair, select_with_target

MAX_SUBSET_WORK = 4 * 10**9
"""The most that the subsets of the columns times the occupied cells may come to."""


def _nats_in_unit(base: object) -> float:
    if base is None:
        return 1.0
    if not isinstance(base, Real):
        raise TypeError(f"base must be a number, such as 2 for bits, not {base!r}.")
    if not 1 < float(base) < math.inf:
        raise ValueError(f"base must be finite and above 1, such as 2 for bits, not {base!r}.")
    return math.log(base)


def entropy(
    data: Data,
    columns: Columns | None = None,
    *,
    given: Columns | None = None,
    base: float | None = None,
    exclude: Columns | None = None,
    missing: Missing | None = None,
    bins: Bins = None,
    counts: Hashable | None = None,
) -> float:
    """Return the entropy of ``columns`` taken together, in nats unless ``base`` is given.

    Parameters
    ----------
    data : DataFrame, pyarrow Table, dict of columns, 2-D array or Dataset
        One row per observation. Only equality between labels matters.
    columns : name or list of names, optional
        A nested list is one joint variable. By default, every column that is not named in
        ``given``, ``exclude`` or ``counts``.
    given : name or list of names, optional
        The columns to condition on.
    base : float, optional
        The base of the logarithm: 2 gives bits.
    exclude : name or list of names, optional
        Columns to leave out of ``columns``.
    missing, bins, counts
        As for `Dataset`. By default, rows with a missing value in these columns are dropped.

    Examples
    --------
    >>> round(entropy({"coin": ["H", "H", "T", "T"]}, "coin"), 4)
    0.6931
    """
    unit = _nats_in_unit(base)
    selection = select(as_dataset(data, missing, bins, counts), columns, given, exclude, at_least=1)
    table = count(selection)
    return table.joint_entropy() / table.n / unit


def mutual_information(
    data: Data,
    columns: Columns | None = None,
    *,
    given: Columns | None = None,
    base: float | None = None,
    exclude: Columns | None = None,
    missing: Missing | None = None,
    bins: Bins = None,
    counts: Hashable | None = None,
) -> float:
    """Return I(X1; X2 | given) for two columns, in nats unless ``base`` is given.

    The arguments are those of `entropy`.

    Examples
    --------
    >>> xor = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]}
    >>> round(mutual_information(xor, ["a", "b"], given="y", base=2), 4)
    1.0
    """
    unit = _nats_in_unit(base)
    selection = select(as_dataset(data, missing, bins, counts), columns, given, exclude)
    require_pair([v.name for v in selection.tested], " For more, use multiinformation.")
    table = selection.table()
    return table.statistic / (2 * table.n) / unit


def multiinformation(
    data: Data,
    columns: Columns | None = None,
    *,
    given: Columns | None = None,
    base: float | None = None,
    exclude: Columns | None = None,
    missing: Missing | None = None,
    bins: Bins = None,
    counts: Hashable | None = None,
) -> float:
    """Return Σ H(Xj | given) − H(X1, …, Xd | given), in nats unless ``base`` is given.

    It is 0 only if the columns are mutually independent in every stratum of the sample.
    The arguments are those of `entropy`.

    Examples
    --------
    >>> xor = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]}
    >>> round(multiinformation(xor, ["a", "b", "y"], base=2), 4)
    1.0
    """
    unit = _nats_in_unit(base)
    table = select(as_dataset(data, missing, bins, counts), columns, given, exclude).table()
    return table.statistic / (2 * table.n) / unit


def interaction_information(
    data: Data,
    columns: Columns | None = None,
    *,
    given: Columns | None = None,
    base: float | None = None,
    exclude: Columns | None = None,
    missing: Missing | None = None,
    bins: Bins = None,
    counts: Hashable | None = None,
) -> float:
    """Return the interaction information of three or more columns. Positive is synergy.

    For three it is I(X1; X2 | X3) − I(X1; X2). Each further column subtracts the value without it
    from the value given it. The order does not matter. It is in nats unless ``base`` is given.
    The arguments are those of `entropy`.

    Examples
    --------
    >>> xor = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]}
    >>> round(interaction_information(xor, ["a", "b", "y"], base=2), 4)
    1.0
    """
    unit = _nats_in_unit(base)
    dataset = as_dataset(data, missing, bins, counts)
    selection = select(dataset, columns, given, exclude, at_least=3)
    table, size = count(selection), len(selection.tested)
    if size > 3 and 2**size * (table.n_cells + 20) > MAX_SUBSET_WORK:
        raise ValueError(
            f"The interaction information of {size:,} columns sums over 2^{size} subsets of "
            f"{table.n_cells:,} occupied cells, and the limit is {MAX_SUBSET_WORK:,} terms. "
            "Name fewer columns, or use multiinformation."
        )
    return table.interaction_information() / table.n / unit


def information_distance(
    data: Data,
    columns: Columns | None = None,
    *,
    given: Columns | None = None,
    exclude: Columns | None = None,
    missing: Missing | None = None,
    bins: Bins = None,
    counts: Hashable | None = None,
) -> float:
    """Return d = 1 − I(X1; X2) / max(H(X1), H(X2)), with every term conditioned on ``given``.

    It runs from 0, where each column determines the other, to 1, where they are independent.
    Where both entropies are 0 it is 0.
    The arguments are those of `entropy`.

    Examples
    --------
    >>> information_distance({"a": [0, 0, 1, 1], "b": ["u", "u", "v", "v"]}, ["a", "b"])
    0.0
    """
    selection = select(as_dataset(data, missing, bins, counts), columns, given, exclude)
    require_pair([v.name for v in selection.tested])
    return count(selection).distance()


def interaction_distance(
    data: Data,
    columns: Columns | None = None,
    *,
    target: Columns,
    given: Columns | None = None,
    exclude: Columns | None = None,
    missing: Missing | None = None,
    bins: Bins = None,
    counts: Hashable | None = None,
) -> float:
    """Return d(X1; X2 | target) − d(X1; X2), between −1 and 1. Negative is synergy.

    ``d`` is `information_distance`, and ``given`` conditions both terms.
    The other arguments are those of `entropy`.

    Examples
    --------
    >>> xor = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]}
    >>> interaction_distance(xor, ["a", "b"], target="y")
    -1.0
    """
    dataset = as_dataset(data, missing, bins, counts)
    return count(select_with_target(dataset, columns, target, given, exclude)).measures().distance
