"""Fits a column of any kind, in the rows where it is observed."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from condep._models import constants, splits
from condep._models.columns import Column, Floats, Indices, Mask, Ranking, Singles
from condep._models.fitted import Caution, Fitted, Form, NearMisses, Residual
from condep._models.index import Index
from condep._models.leverage import mean_leverage
from condep._models.linear import Linear
from condep._models.logistic import Logistic, regress_flag
from condep._models.measurement import residual_functions
from condep._models.model import Grown, Model
from condep._models.sample import Rows
from condep._models.terms import Terms


class _Part(NamedTuple):
    """The terms in those rows where a response is observed, or in all rows if that is most."""

    terms: Terms
    rows: Indices | slice
    weights: Singles


class Fitter:
    def __init__(self, terms: Terms, rows: Rows) -> None:
        self.terms, self._rows = terms, rows

    def column(self, column: Column, ranking: Ranking, observed: Mask) -> Fitted:
        if len(ranking) < 2:
            fitted = self._nothing(Caution.CONSTANT if ranking.total else Caution.TOO_FEW_ROWS)
        elif categories := splits.categories(column, ranking):
            fitted = self._categories(categories, ranking, observed)
        else:
            fitted = self._measurement(ranking, observed)
        cautions = fitted.cautions
        if self._lacks_fit(fitted.residuals[0].values):
            cautions |= Caution.POOR_FIT
        if observed.all():
            return replace(fitted, cautions=cautions)
        missing = np.zeros(-(-len(observed) // 64), "<u8")
        bits = np.packbits(~observed, bitorder="little")
        missing.view(np.uint8)[: len(bits)] = bits
        return replace(fitted, cautions=cautions, missing=missing)

    def codes(self, ranking: Ranking, observed: Mask) -> Fitted | None:
        if not 2 < len(ranking) <= ranking.total / constants.ROWS_PER_CODE:
            return None
        # In a measurement, the splits of neighbouring values hardly follow the confounders.
        return self._categories(splits.Categories(np.arange(len(ranking)), None), ranking, observed)

    def flag(self, is_case: Mask, used: Mask, *, smooth: bool = True) -> Fitted:
        """Fit a flag in some rows, where it must take both values."""
        if not self._has_room(used):
            return self._nothing(Caution.TOO_FEW_ROWS)
        part = self._part(is_case, used, smooth=smooth)
        response = Logistic(is_case[part.rows], part.weights)
        grown = regress_flag(part.terms, response)
        fit, unexplained = grown.fit, response.unexplained(grown.fit)
        if not unexplained or response.is_separated(grown, part.terms, unexplained):
            return self._nothing(Caution.DETERMINED)
        weight_effect = 1.0
        if self._rows.clusters is not None:
            weight_effect = float(
                np.square(part.weights * fit.residuals[0]).sum() / (part.weights @ fit.weights)
            )
        values = self._spread_out(fit.residuals[0], part)
        sizes = np.abs(values)
        variance, squares = float(fit.weights.sum()), self._rows.variance(sizes - sizes * sizes)
        residual = Residual(
            values,
            variance,
            *mean_leverage(grown, part.terms),
            squares,
            weight_effect,
            near_misses=_near_misses(grown, part.weights),
        )
        return Fitted(
            Form.ORDERED,
            [residual],
            _cautions(grown, unexplained),
            grown.model,
            fit.coefficients[0],
        )

    def _categories(
        self, categories: splits.Categories, ranking: Ranking, observed: Mask
    ) -> Fitted:
        places, scores = categories
        sizes, levels = np.bincount(places, ranking.sizes), places[ranking.codes]
        if len(sizes) == 2:
            return self.flag(levels == 1, observed)
        tree = splits.balanced_splits(sizes)
        fits: list[Fitted] = []
        for start, cut, end in tree:
            used = observed & (levels >= start) & (levels < end)
            is_small = sizes[start:end].sum() < constants.FEWEST_ROWS_FOR_CURVES
            smooth = len(fits) < constants.ALWAYS_SMOOTH or not is_small
            fits.append(self.flag(levels >= cut, used, smooth=smooth))
        cautions = fits[0].cautions
        if len(tree) + 1 < len(sizes):
            cautions |= Caution.LEVELS_POOLED
        if any(fit.is_informative for fit in fits):
            cautions &= ~Caution.DETERMINED
        fitted = replace(fits[0], residuals=[fit.residuals[0] for fit in fits], cautions=cautions)
        if len(tree) == 1:
            return fitted
        if scores is None:
            return replace(fitted, form=Form.NOMINAL)
        return replace(fitted, gaps=splits.gaps(tree, sizes, scores))

    def _measurement(self, ranking: Ranking, observed: Mask) -> Fitted:
        if not self._has_room(observed):
            return self._nothing(Caution.TOO_FEW_ROWS)
        part, ranking = self._part(ranking.midranks[ranking.codes], observed), copy.copy(ranking)
        ranking.codes = ranking.codes[part.rows]
        if not (found := residual_functions(part.terms, ranking, part.weights)):
            return self._nothing(Caution.DETERMINED)
        functions, mean, final, unexplained, spread_explained = found
        leverage, squares = mean_leverage(final, part.terms), self._rows.variance(observed)
        residuals = [
            Residual(self._spread_out(f, part), ranking.total * f.any(), *leverage, squares)
            for f in functions
        ]
        residuals[0] = residuals[0]._replace(near_misses=_near_misses(final, part.weights))
        # A spread is hard to model, so as much of it may have been missed as was found.
        size = float(self._rows.masses @ observed)
        residuals[1] = residuals[1]._replace(doubt=(max(spread_explained, 0) * size) ** 0.5)
        return Fitted(
            Form.MEASURED,
            residuals,
            _cautions(mean, unexplained),
            final.model,
            mean.fit.coefficients[0],
        )

    def jointly(self, values: Floats, fits: Sequence[Fitted], used: Mask) -> tuple[Floats, float]:
        """Regress responses by least squares on some fits' terms and curves in their indices."""
        terms, weights = self.terms, self._rows.fitting_weights * used
        if not self._has_room(used):
            return np.zeros(values.shape), 0.0
        numbers = np.concatenate([fit.model.numbers(terms) for fit in fits])
        blocks = [terms.take(np.flatnonzero(np.bincount(numbers)))]
        for fit in fits:
            if fit.coefficients is not None and terms.has_candidates:
                own = fit.model.matrix(terms)
                blocks += [index.terms(own)[chosen] for chosen, index in fit.model.steps if index]
                if index := Index.along(fit.coefficients, own, weights, constants.INDEX_WAVES):
                    blocks.append(index.terms(own))
        model = Model(
            optional_factors=tuple(sorted({k for fit in fits for k in fit.model.optional_factors}))
        )
        matrix = np.vstack(blocks)
        joint = Linear(values, weights).fit(matrix, model.factors(terms))
        residuals = np.asarray(
            joint.residuals * used * (joint.noise > 0)[:, np.newaxis], np.float64
        )
        return residuals, mean_leverage(Grown(model, matrix, joint), terms)[0]

    def _nothing(self, cautions: Caution) -> Fitted:
        return Fitted(Form.ORDERED, [Residual(np.zeros(self._rows.n, np.float32))], cautions)

    def _has_room(self, used: Mask) -> bool:
        n_effects = sum(
            np.count_nonzero(np.bincount(f.codes[used])) - 1 for f in self.terms.factors
        )
        # Under unequal weights this is the effective size.
        size = round(float(self._rows.fitting_weights.sum(where=used, dtype=np.float64)), 2)
        return bool(size >= self.terms.n_linear + n_effects + constants.FEWEST_SPARE_ROWS)

    def _design_effect(self, values: Floats, weights: Singles) -> float:
        """Return how much clusters inflate the variance of a linear term's score, on average."""
        linear, rows = self.terms.linear, self._rows
        residuals = Linear(values[np.newaxis], weights).fit(linear, self.terms.factors).residuals[0]
        scores = linear[1:] * (residuals * (weights > 0))
        effects = [rows.design_variance(s) / v for s in scores if (v := rows.variance(s))]
        return max(float(np.mean(effects)), 1.0) if effects else 1.0

    def _part(self, values: Floats | Mask, used: Mask, *, smooth: bool = True) -> _Part:
        weights = self._rows.fitting_weights * used
        if self._rows.is_clustered and self.terms.has_candidates:
            # Otherwise the repeated rows of one patient would pass for evidence of a curve.
            weights /= self._design_effect(values.astype(np.float64), weights)
        if 4 * np.count_nonzero(used) > 3 * len(used):
            return _Part(self.terms, slice(None), weights)
        rows = np.flatnonzero(used)
        return _Part(self.terms.subset(rows, smooth=smooth), rows, weights[rows])

    def _spread_out(self, values: Floats | Singles, part: _Part) -> Singles:
        # Starting on a cache line makes the sums over pairs much faster.
        padded = np.zeros(self._rows.n + 16, np.float32)
        spread = padded[-padded.ctypes.data % 64 // 4 :][: self._rows.n]
        spread[part.rows] = values * (part.weights > 0)
        return spread

    def _lacks_fit(self, residuals: Singles) -> bool:
        """Test whether rows with like confounders have like residuals (von Neumann 1941)."""
        if not self.terms.has_candidates or self._rows.counts is not None:
            return False
        order, clusters = self.terms.neighbours, self.terms.clusters
        ordered = residuals.take(order)
        clusters = clusters if clusters is None else clusters.take(order)
        total = variance = 0.0
        for lag in range(1, constants.NEIGHBOURS + 1):
            products = ordered[lag:] * ordered[:-lag]
            if clusters is not None:
                products *= clusters[lag:] != clusters[:-lag]
            total, variance = total + float(products.sum()), variance + float(products @ products)
        return bool(total > constants.LACK_OF_FIT_Z * np.sqrt(variance))


def _near_misses(grown: Grown, weights: Singles) -> NearMisses | None:
    if grown.near_misses is None:
        return None
    working = grown.fit.weights
    squares = float(working @ (working / np.maximum(weights, 1e-30)))
    return NearMisses(grown.near_misses, float(working.sum()) ** 2 / squares) if squares else None


def _cautions(grown: Grown, unexplained: float) -> Caution:
    is_nearly_determined = unexplained < constants.NEARLY_DETERMINED
    return Caution(
        Caution.POOR_FIT * grown.is_cramped | Caution.NEARLY_DETERMINED * is_nearly_determined
    )
