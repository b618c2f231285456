"""A table's variables under the options of a call, each encoded on first use."""

import copy
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, get_args

import numpy as np

from condep._base.checks import about, check_choice, check_integer
from condep._base.choices import Missing
from condep._base.messages import message
from condep._core.tables import Weights
from condep._data import kinds
from condep._data.binning import (
    MAX_BINS,
    Rule,
    are_few_integers,
    check_rule,
    cut,
    in_precision_of,
    needs_bins,
)
from condep._data.crosstabs import CROSSTAB_ADVICE, MAX_CROSSTAB_ROWS, hold_counts
from condep._data.design import Design, read_design, weight_notes
from condep._data.encoding import (
    MAX_PLAIN_LEVELS,
    NotLabelsError,
    as_numbers,
    encode,
    encode_counts,
    has_fractions,
    is_declared_categorical,
)
from condep._data.levels import check_levels, in_order
from condep._data.numbers import measure
from condep._data.question import Question
from condep._data.sources import Source
from condep._data.sparse import SparseColumn
from condep._data.variables import Nominal, Numeric, Variable

MISSING = get_args(Missing)
_KINDS = ("ordinal", "categorical")

_NEEDS_LABELS = {
    False: message(
        "Only the regression test takes measurements. For any other, cut it with `bins`, leave it "
        "out, or `declare it categorical`."
    ),
    True: message(
        "Only the regression test, which is the default for such data, allows for a measured "
        "confounder. If its values are labels, `declare it categorical`."
    ),
}
"""The advice on a measurement, by whether it is given."""


def refuse_missing(name: Hashable, n_missing: int, n_rows: int, why: str, instead: str) -> None:
    if n_missing:
        raise ValueError(
            f"Column {name!r} has missing values in {n_missing:,} of {n_rows:,} rows{why}. "
            + message(f"Set `missing` to {instead} to go on.")
        )


def check_droppable(variable: Variable, missing: Missing) -> None:
    """Refuse missing values beside measurements, unless their rows are to be dropped."""
    if variable.has_missing and missing != "drop":
        why = ", which no category can hold among numbers" if missing == "category" else ""
        refuse_missing(variable.name, variable.n_missing(), len(variable.exact), why, "'drop'")


class Store:
    """What a `Dataset` holds, or one call makes. The arguments after source are `DataOptions`."""

    is_modelled = False
    """Whether its questions may have measurements and a design. See `modelled`."""

    def __init__(
        self,
        source: Source,
        missing: Missing = "drop",
        bins: Any = None,
        counts: Hashable | None = None,
        levels: Any = None,
        ordinal: Any = None,
        categorical: Any = None,
        design: Design | None = None,
    ) -> None:
        check_choice("missing", missing, MISSING)
        self.source, self._missing, self._counts_name = source, missing, counts
        self._bins: int | dict[Hashable, Rule] = {}
        if isinstance(bins, Mapping):
            for name in bins:
                source.require(name)
            self._bins = {name: check_rule(name, rule) for name, rule in bins.items()}
        elif isinstance(bins, list | tuple | range | np.ndarray):
            hint = "Give edges by column, as in {'age': [40, 60]}."
            raise TypeError(about("bins", f"must be an integer or a dict. {hint}"))
        elif bins is not None:
            self._bins = check_integer("bins", bins, 2, MAX_BINS)
        self._levels: dict[Hashable, Any] = {} if levels is None else check_levels(levels)
        for name in self._levels:
            source.require(name)
        self._ordinal, self._categorical = self._named(ordinal), self._named(categorical)
        kinds.check_kinds(self._ordinal, self._categorical)
        self._design, self.design = design, read_design(source, design)
        self.counts: Weights | None = None
        self.n_total, self.notes = source.n_rows, source.notes
        if counts is not None:
            if self.design:
                raise ValueError(
                    message("`counts` cannot go with a design, whose rows must be individuals.")
                )
            source.require(counts)
            self.counts = encode_counts(source.values(counts), counts)
            self.n_total = int(self.counts.array.sum())
            self.notes += weight_notes(counts, self.counts.array)
        # A column's role matters where an int `bins` spares given columns, or the source checks it.
        self.tested: dict[Hashable, Any] = {}
        self.given = {} if isinstance(self._bins, int) or source.checks_roles else self.tested
        self._nominals: tuple[dict[Hashable, Nominal], ...] = self.tested, self.given

    def _named(self, names: Any) -> set[Hashable]:
        if names is None:
            return set()
        is_one = isinstance(names, str | bytes) or not isinstance(names, Iterable)
        if is_one or (isinstance(names, tuple) and names in self.source.positions):
            names = [names]
        listed = list(names)
        for name in listed:
            self.source.require(name)
        return set(listed)

    def with_options(self, levels: Any = None, **options: Any) -> Store:
        """Return a new store, in which these options replace this one's, and add to its levels."""
        named: dict[str, Any] = {
            kind: self._named(options[kind]) for kind in options.keys() & _KINDS
        }
        own: dict[str, Any] = {
            "missing": self._missing,
            "bins": self._bins,
            "counts": self._counts_name,
            "ordinal": self._ordinal - named.get("categorical", set()),
            "categorical": self._categorical - named.get("ordinal", set()),
            "design": self._design,
        }
        levels = self._levels | ({} if levels is None else check_levels(levels))
        return Store(self.source, levels=levels, **own | options | named)

    @cached_property
    def modelled(self) -> Store:
        """These data for a test that can take measurements and a design. Others refuse both."""
        view = copy.copy(self)
        view.is_modelled, view.tested = True, {}
        view.given = view.tested if self.given is self.tested else {}
        return view

    @property
    def names(self) -> list[Hashable]:
        """Those of the columns, without those of the counts and the design."""
        names = list(self.source.positions)
        if self._counts_name is not None:
            names.remove(self._counts_name)
        for name in self.design.names.values() if self.design else ():
            names.remove(name)
        return names

    def question[Kind: Variable](
        self, tested: Sequence[Kind], given: Sequence[Kind] = ()
    ) -> Question[Kind]:
        if self.design and not self.is_modelled:
            raise ValueError(
                "Only the regression test of independence allows for a design. This would take the "
                + message("rows as independent, so it cannot go with `design`.")
            )
        question = Question(
            tested, given, self.counts, self.n_total, self.notes, None, (), self.design
        )
        if self.n_total <= MAX_CROSSTAB_ROWS and self.source.layout() != "records":
            self.refuse_crosstab(question)
        return question

    def refuse_crosstab(self, question: Question[Any]) -> None:
        """Refuse the columns of a table of counts. Only tests ask this of records."""
        if self.n_total > MAX_CROSSTAB_ROWS or question.given:
            return
        is_declared = self._bins or self.counts or self._categorical or self._ordinal
        has_named_axes = self.source.layout() == "crosstab"
        if not is_declared and hold_counts(question.tested, has_named_axes=has_named_axes):
            raise ValueError(message(CROSSTAB_ADVICE))

    def variable(self, name: Hashable, *, given: bool = False) -> Any:
        """Return a column as a `Nominal`, or where the store is modelled maybe as a `Numeric`."""
        if not self.is_modelled:
            return self.nominal(name, given=given)
        cache = self.given if given else self.tested
        return cache.get(name) or cache.setdefault(name, self._of_its_kind(name, given))

    def nominal(self, name: Hashable, *, given: bool = False) -> Nominal:
        """Return a column as labels, or refuse one that looks continuous."""
        try:
            return self._nominal(name, given)
        except NotLabelsError as error:
            if not error.has_numbers:
                raise ValueError(*error.args) from None
            raise ValueError(error.fact + _NEEDS_LABELS[given]) from None

    def _nominal(self, name: Hashable, given: bool) -> Nominal:
        cache = self._nominals[given]
        # No lock: racing threads encode equal copies and the first is kept.
        return cache.get(name) or cache.setdefault(name, self._encode(name, given))

    def _of_its_kind(self, name: Hashable, given: bool) -> Variable:
        try:
            variable = self._nominal(name, given)
        except NotLabelsError as error:
            values, sparse = self._stored(name)
            if not error.has_numbers:
                values = kinds.as_times(values, name) if name in self._ordinal else None
                if values is None:
                    raise ValueError(*error.args) from None
            if name in self._levels:
                raise ValueError(
                    error.fact + message("A measurement has no labels to list in `levels`.")
                ) from None
            return self._measurement(values, name, sparse)
        is_short = self.n_total <= 2 * MAX_PLAIN_LEVELS and not self.counts
        if is_short and kinds.is_short_measurement(variable) and not self.is_declared(name):
            return variable.as_measurement()
        return variable

    def is_declared(self, name: Hashable) -> bool:
        """Say whether the user made a column labels."""
        is_named = name in self._categorical or name in self._levels
        return is_named or is_declared_categorical(self._stored(name)[0])

    def _stored(self, name: Hashable) -> tuple[Any, SparseColumn | None]:
        """Return a column's values, or a sparse column's short form and that column."""
        column = self.source.stored(name)
        return (column.short, column) if type(column) is SparseColumn else (column, None)

    def _measurement(self, values: Any, name: Hashable, sparse: SparseColumn | None) -> Numeric:
        variable = measure(values, name)
        assert variable
        variable = self._with_markers(variable.copy())
        variable.is_whole = name not in self._ordinal and not has_fractions(variable.values)
        full: Numeric = sparse.variable(variable) if sparse else variable
        check_droppable(full, self._missing)
        if full.is_whole:
            kinds.refuse_identifiers(full)
        return full

    def numeric(self, name: Hashable) -> Numeric | None:
        """Return a column as measurements, or None if it does not hold numbers."""
        self._refuse_counts(name, "scanned")
        if name in self._categorical:
            return None
        values = self.source.values(name)
        binned = self._bin(values, name, self.counts, given=False)
        variable = binned.as_numeric() if binned else measure(values, name)
        if variable is None:
            return None
        check_droppable(variable, self._missing)
        return self._with_markers(variable)

    def _with_markers[Kind: (Nominal, Numeric)](self, variable: Kind) -> Kind:
        markers = self.source._markers_in(variable.name)
        return replace(variable, markers_read=tuple(markers.items())) if markers else variable

    def _refuse_counts(self, name: Hashable, use: str) -> None:
        if self._counts_name is not None and name == self._counts_name:
            raise ValueError(f"Column {name!r} holds the counts, so it cannot also be {use}.")

    def _encode(self, name: Hashable, given: bool) -> Nominal:
        source = self.source
        source.require(name)
        self._refuse_counts(name, "a variable")
        if not given and source.checks_roles:
            source.check_tested(name)
        are_labels = name in self._categorical
        has_bins = isinstance(self._bins, dict) and name in self._bins
        variable = None if has_bins else source.ready_made(name, are_labels=are_labels)
        counts, sparse = self.counts, None
        if variable is None:
            values, sparse = self._stored(name)
            counts = sparse.short_counts(counts) if sparse else counts
            variable = self._bin(values, name, counts, given=given) or encode(
                values, name, counts, are_labels=are_labels
            )
        if name in self._levels:
            variable = in_order(variable, self._levels[name])
        if name in self._ordinal:
            variable = kinds.as_ordinal(variable)
        variable = self._with_markers(kinds.with_baseline(variable))
        if self._missing == "raise" and variable.has_missing:
            n_missing = variable.n_missing(counts)
            refuse_missing(name, n_missing, self.n_total, "", "'drop' or 'category'")
        if self._missing == "category":
            variable = variable.with_missing_as_level()
        return sparse.variable(variable) if sparse else variable

    def _bin(
        self, values: Any, name: Hashable, counts: Weights | None, *, given: bool
    ) -> Nominal | None:
        if isinstance(self._bins, int):
            is_spared = given or name in self._categorical or is_declared_categorical(values)
            numbers = None if is_spared or are_few_integers(values) else as_numbers(values, name)
            if numbers is None or not needs_bins(numbers):
                return None
            return cut(numbers, name, self._bins, counts)
        if name not in self._bins:
            return None
        numbers = as_numbers(values, name)
        if numbers is None:
            raise TypeError(f"Column {name!r} does not hold numbers, so it cannot take bins.")
        return cut(numbers, name, in_precision_of(values, self._bins[name]), counts)
