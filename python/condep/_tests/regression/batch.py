"""Runs hypotheses whose columns have been fitted. Those of one shape are tested together."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from condep._models.adjustment import Adjustment
from condep._models.columns import Column, Floats, Indices, Ranking
from condep._models.fitted import Fitted, Form, Residual
from condep._tests.regression import constants, tails
from condep._tests.regression.products import Scorer
from condep._tests.regression.results import Component

_VALUES_AT_ONCE = 2**20


def _shares_of_two_measurements() -> Floats:
    """Each one's curves meet the other's trend, and the two spreads meet each other."""
    shares = np.zeros((len(constants.SHAPE_SHARES),) * 2)
    shares[0] = shares[:, 0] = constants.SHAPE_SHARES
    shares[1, 1] = constants.SPREADS_SHARE
    return shares.ravel()


_SHAPE_SHARES = (np.ones(1), np.array(constants.SHAPE_SHARES), _shares_of_two_measurements())
"""For pairs with none, one and two measurements."""


def subsets_beyond_pairs(size: int) -> list[tuple[int, ...]]:
    """Return the whole set, and its subsets of three, four and so on while they are few."""
    subsets: list[tuple[int, ...]] = []
    for order in range(3, size):
        if len(subsets) + math.comb(size, order) > constants.MOST_SUBSETS:
            break
        subsets += combinations(range(size), order)
    return [*subsets, tuple(range(size))]


class Found(NamedTuple):
    overall: Component
    components: dict[str, Component]

    def put(self, rows: Indices, other: Found) -> None:
        self.overall.put(rows, other.overall)
        for name, component in other.components.items():
            if name not in self.components:
                self.components[name] = Component.absent(len(self.overall.df))
            self.components[name].put(rows, component)


def _weighed(parts: dict[str, tuple[Component, float]]) -> Found:
    """Combine components, each with its relative share of the level."""
    components, shares = zip(*parts.values(), strict=True)
    return Found(tails.strongest(components, shares), dict(zip(parts, components, strict=True)))


class Batch:
    """The fits of some columns, side by side. Hypotheses name the columns by their places."""

    def __init__(
        self, adjustment: Adjustment, columns: Sequence[Column], workers: int, *, with_masks: bool
    ) -> None:
        self._adjustment, self._columns, self._workers = adjustment, columns, workers
        self.fits = [adjustment.fitted(column) for column in columns]
        self._as_codes = np.full(len(columns), -1)
        for place, column in enumerate(columns):
            if coded := adjustment.fitted_as_codes(column):
                self._as_codes[place] = len(self.fits)
                self.fits.append(coded)
        residuals = [residual for fit in self.fits for residual in fit.residuals]
        lengths = np.array([len(fit.residuals) for fit in self.fits])
        self._starts = lengths.cumsum() - lengths
        self._shapes = len(Form) * lengths + [fit.form.value for fit in self.fits]
        self._gaps = np.concatenate(
            [np.ones(len(fit.residuals)) if fit.gaps is None else fit.gaps for fit in self.fits]
        )
        is_flag = [fit.form is not Form.MEASURED for fit in self.fits for _ in fit.residuals]

        self.has_missing = any(fit.missing is not None for fit in self.fits)
        self._masks = None
        if with_masks and self.has_missing:
            self._masks = len(residuals) + np.arange(len(columns))
            residuals += [
                Residual(adjustment.observed(column).astype(np.float32)) for column in columns
            ]
            is_flag += [True] * len(columns)
        self._score = Scorer(adjustment.rows, residuals, np.array(is_flag), workers)

    def _alike(self, sets: Indices) -> Iterator[tuple[Indices, list[Fitted]]]:
        """Yield the places of sets of one shape, not too many at once, and the first one's fits."""
        kinds = np.zeros(len(sets), np.intp)
        if self._shapes.min() < self._shapes.max() and len(sets) > 1:
            for shapes in self._shapes[sets].T:
                kinds = Ranking(kinds * (self._shapes.max() + 1) + shapes).codes
        for places in np.split(kinds.argsort(kind="stable"), np.bincount(kinds).cumsum()[:-1]):
            fits = [self.fits[member] for member in sets[places[0]]]
            n_products = (
                len(fits[0].residuals) * len(fits[1].residuals)
                if len(fits) == 2
                else constants.MOST_PRODUCTS_IN_SUBSET
            )
            step = max(
                _VALUES_AT_ONCE
                // (n_products * (1 + (n_products > 1) * self._score.n_contrasts())),
                1,
            )
            for start in range(0, len(places), step):
                yield places[start : start + step], fits

    def _factors(self, sets: Indices, lengths: Sequence[int]) -> Indices:
        """Return all products of one of the first few residuals of each member."""
        offsets = np.indices(lengths).reshape(len(lengths), -1).T
        factors: Indices = self._starts[sets][:, np.newaxis] + offsets
        return factors

    def _pairs_of_one_shape(
        self, pairs: Indices, fits: list[Fitted], masks: Indices | None
    ) -> Found:
        if fits[0].form > fits[1].form:
            pairs, fits = pairs[:, ::-1], fits[::-1]
        # The products are now ordered by a measurement's function, then by a nominal column's
        # split, and last by an ordered column's.
        factors = self._factors(pairs, [len(fit.residuals) for fit in fits])
        n_shapes, n_nominal, n_ordered = (
            math.prod(len(fit.residuals) for fit in fits if fit.form is form) for form in Form
        )
        shares = _SHAPE_SHARES[sum(fit.form is Form.MEASURED for fit in fits)]
        factors = factors.reshape(len(pairs), n_shapes, -1, 2)[:, shares > 0].reshape(
            len(pairs), -1, 2
        )
        shares = shares[shares > 0]
        n_shapes, scores = len(shares), self._score(factors, masks)
        if n_shapes == n_ordered == 1:
            return _weighed({"association": (scores.together(), 1.0)})
        trends = scores
        if n_ordered > 1:
            trends = scores.combined(
                self._gaps[factors].prod(axis=2).reshape(len(pairs), -1, n_ordered)
            )
        shapes = trends.in_rows_of(n_nominal).together().in_rows(len(pairs))
        parts = {"trend": (shapes.at(np.s_[:, 0]), 1.0)}
        if n_shapes > 1:
            curves = shapes.at(np.s_[:, 1:])
            parts["curve"] = tails.strongest_of_each(curves, shares[1:]), shares[1:].sum()
        if n_ordered > 1:
            # A measurement's functions are correlated, so their χ²'s must not be summed.
            splits = scores.in_rows_of(n_nominal * n_ordered).together().in_rows(len(pairs))
            parts["any shape"] = tails.strongest_of_each(splits, shares), constants.ANY_SHAPE_SHARE
        return _weighed(parts)

    def _fitted_pairs(self, pairs: Indices, masks: Indices | None) -> Found:
        found = Found(Component.absent(len(pairs)), {})
        for places, fits in self._alike(pairs):
            found.put(
                places,
                self._pairs_of_one_shape(
                    pairs[places], fits, None if masks is None else masks[places]
                ),
            )
        return found

    def pairs(self, pairs: Indices, masks: Indices | None = None) -> Found:
        found, coded = self._fitted_pairs(pairs, masks), self._as_codes[pairs]
        if len(whole := np.flatnonzero((coded >= 0).any(axis=1))):
            variants = []
            for switched in ([True, False], [False, True], [True, True]):
                members = np.where(switched, coded[whole], pairs[whole])
                variants.append(Component.absent(len(whole)))
                if len(exist := np.flatnonzero((members >= 0).all(axis=1))):
                    own_masks = None if masks is None else masks[whole[exist]]
                    variants[-1].put(exist, self._fitted_pairs(members[exist], own_masks).overall)
            as_numbers, as_codes = found.overall.at(whole), tails.strongest(variants)
            overall = tails.strongest([as_numbers, as_codes], [1.0, constants.CODES_SHARE])
            found.put(whole, Found(overall, {"as codes": as_codes}))
        return found

    def _masks_of(self, sets: Indices) -> Indices | None:
        return None if self._masks is None else self._masks[sets]

    def _strongest_pair(self, sets: Indices, members: Indices) -> Component:
        pairs, masks = sets[:, members].reshape(-1, 2), self._masks_of(sets)
        if masks is None:
            # Sets share their pairs.
            distinct = Ranking(pairs[:, 0] * len(self.fits) + pairs[:, 1])
            found = self.pairs(np.column_stack(np.divmod(distinct.levels, len(self.fits)))).overall
            found = found.at(distinct.codes)
        else:
            found = self.pairs(pairs, np.repeat(masks, len(members), axis=0)).overall
        return tails.strongest_of_each(found.in_rows(len(sets)))

    def _higher_order(self, sets: Indices, fits: list[Fitted]) -> Component:
        parts = []
        for subset in subsets_beyond_pairs(len(fits)):
            most = int(constants.MOST_PRODUCTS_IN_SUBSET ** (1 / len(subset)) + 1e-9)
            lengths = [
                1 if fits[k].form is Form.MEASURED else min(len(fits[k].residuals), most)
                for k in subset
            ]
            masks = self._masks_of(sets) if len(subset) < len(fits) else None
            parts.append(self._score(self._factors(sets[:, subset], lengths), masks).together())
        # A row that holds many rare flags counts in many subsets, so their z's must not be summed.
        return tails.strongest(parts)

    def sets(self, sets: Indices) -> Found:
        if sets.shape[1] == 2:
            return self.pairs(sets)
        members = np.array(list(combinations(range(sets.shape[1]), 2)))
        components = {name: Component.absent(len(sets)) for name in constants.SET_SHARES}
        for places, fits in self._alike(sets):
            some = sets[places]
            leading = self._score(self._starts[some][:, members], self._masks_of(some))
            components["strongest pair"].put(places, self._strongest_pair(some, members))
            components["all pairs"].put(places, leading.together())
            components["higher order"].put(places, self._higher_order(some, fits))
        return _weighed(
            {name: (components[name], share) for name, share in constants.SET_SHARES.items()}
        )
