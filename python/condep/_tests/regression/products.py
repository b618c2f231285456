"""Sums of products of residuals, each turned into a z or t that can be trusted in the tails."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from condep._core.numerics import chi2_log_tails
from condep._models.columns import Floats, Indices, Mask
from condep._models.fitted import Residual
from condep._models.sample import Rows
from condep._tests.regression import constants, tails
from condep._tests.regression.results import Component, Route
from condep._tests.regression.shared_terms import SharedTerms


class Scores(NamedTuple):
    """Each array has a row for each hypothesis, and a column for each of its products."""

    z: Floats
    """Standard normal under the null hypothesis, or t on the design's df."""
    spread: Floats
    """The standard deviation of the sum, which is 0 if no row carries information."""
    log_pvalue: Floats
    route: NDArray[np.uint8]
    design_df: float
    contrasts: Floats | None
    """Under a design: unit vectors, whose inner products are the correlations of the sums."""

    def combined(self, weights: Floats) -> Scores:
        """Return weighted sums of z. `weights` has the shape (hypotheses, sums, products)."""
        weights = weights * self.spread.reshape(weights.shape)
        totals, contrasts, df = (
            (weights * self.z.reshape(weights.shape)).sum(axis=2),
            None,
            self.design_df,
        )
        if self.contrasts is None:
            spread = np.sqrt(np.square(weights).sum(axis=2))
        else:
            contrasts = (weights[..., np.newaxis] * self.contrasts.reshape(*weights.shape, -1)).sum(
                axis=2
            )
            spread, df = _normalise(contrasts), min(df, contrasts.shape[2])
        z = _ratio(totals, spread)
        log_pvalue = tails.t_log_tail(np.abs(z), df) + tails.LOG_2
        route = np.full(z.shape, Route.NORMAL if contrasts is None else Route.T, np.uint8)
        return Scores(z, spread, log_pvalue, route, df, contrasts)

    def in_rows_of(self, width: int) -> Scores:
        """Return the same sums as hypotheses of fewer products each."""
        z, spread, log_pvalue = (values.reshape(-1, width) for values in self[:3])
        route = self.route.reshape(-1, width)
        contrasts = None if self.contrasts is None else self.contrasts.reshape(len(z), width, -1)
        return Scores(z, spread, log_pvalue, route, self.design_df, contrasts)

    def each(self) -> Component:
        """Return the two-sided test of each product."""
        live = self.spread > 0
        return Component(
            self.z, live * 1.0, np.minimum(self.log_pvalue, 0) * live, self.route * live
        )

    def together(self) -> Component:
        """Return the test that all of a hypothesis's sums have mean 0."""
        if self.z.shape[1] == 1:
            return self.each().at(np.s_[:, 0])
        df = np.count_nonzero(self.spread, axis=1).astype(np.float64)
        statistic = np.square(
            tails.normal_scores(np.ascontiguousarray(self.z), self.design_df)
        ).sum(axis=1)
        if self.contrasts is None:
            log_pvalue, route = chi2_log_tails(statistic, df), Route.CHI2
        else:
            n_terms, route = np.maximum(df, 1), Route.WEIGHTED_CHI2
            effective = _satterthwaite_df(np.ascontiguousarray(self.contrasts)).clip(1, n_terms)
            log_pvalue = tails.correlated_chi2_log_tail(statistic, n_terms, effective)
        component = Component(
            statistic, df, log_pvalue, np.where(df > 0, route, Route.NONE).astype(np.uint8)
        )
        if len(lone := np.flatnonzero(df == 1)):
            place = self.spread[lone].argmax(axis=1)
            component.put(lone, self.each().at((lone, place)))
        return component


def _ratio(top: Floats, bottom: Floats) -> Floats:
    ratio: Floats = np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)
    return ratio


def _normalise(contrasts: Floats) -> Floats:
    """Scale vectors to length 1, and return their lengths."""
    lengths: Floats = np.sqrt(np.square(contrasts).sum(axis=-1))
    contrasts /= np.where(lengths > 0, lengths, 1)[..., np.newaxis]
    return lengths


def _satterthwaite_df(contrasts: Floats) -> Floats:
    """Return tr(R)² / tr(R²), without the terms that would bias it, as Chen and Qin (2010) do."""
    sizes = np.square(contrasts).sum(axis=1)
    own = np.square(sizes).sum(axis=1)
    if contrasts.shape[1] > contrasts.shape[2]:
        contrasts = contrasts.transpose(0, 2, 1)
    squares = np.square(contrasts @ contrasts.transpose(0, 2, 1)).reshape(len(own), -1).sum(axis=1)
    df: Floats = (sizes.sum(axis=1) ** 2 - own) / np.maximum(squares - own, 1e-9)
    return df


class Scorer:
    """Scores products of residuals, which are named by their places in a list."""

    def __init__(
        self, rows: Rows, residuals: Sequence[Residual], is_flag: Mask, workers: int
    ) -> None:
        self._rows, self._is_flag, self._workers = rows, is_flag, workers
        self._values = [residual.values for residual in residuals]
        numbers = np.array([residual[1:-1] for residual in residuals]).T
        self._shared_terms = SharedTerms(residuals)
        variances, self._leverages, self._group_leverages = numbers[:3]
        self._squared_variances, self._weight_effects, self._doubts = numbers[3:]
        # The commonest flag is drawn from its model. The rarer ones are held, and so are sparse.
        self._priorities = np.where(is_flag, variances, -1.0)
        self._df = rows.sampling.df

    def n_contrasts(self) -> int:
        sampling = self._rows.sampling
        return (
            int(min(sampling.df + sampling.n_lone_clusters, constants.MOST_CONTRASTS))
            if sampling.has_design
            else 0
        )

    def _overlap(self, pairs: Indices, variance: Floats) -> Floats:
        """Return how far two residuals vary in the same rows, from 0 to 1.

        The sandwich of two measurements also shrinks as they correlate, and so cannot tell.
        """
        full = np.sqrt(self._squared_variances[pairs].prod(axis=1))
        is_partial = self._is_flag[pairs].any(axis=1) & (variance < full)
        return np.where(is_partial, _ratio(variance, full), 1)

    def _shared_leverage(self, pairs: Indices, overlap: Floats) -> Floats:
        """Both residuals lie in the space that the fits leave, as far as their rows overlap.

        A group in which either is 0 adds nothing to the variance, so groups always overlap.
        """
        of_groups = self._group_leverages[pairs].min(axis=1)
        leverage: Floats = of_groups + (self._leverages[pairs].min(axis=1) - of_groups) * overlap
        return leverage

    def __call__(self, factors: Indices, masks: Indices | None = None) -> Scores:
        """`factors` has the shape (hypotheses, products, factors).

        `masks` lists, for each hypothesis, more factors that are 1 in the rows to use and else 0.
        """
        shape, order = factors.shape[:2], factors.shape[2]
        flat = factors.reshape(-1, order)
        flat = np.take_along_axis(
            flat, self._priorities[flat].argsort(axis=1, kind="stable"), axis=1
        )
        own = flat
        if masks is not None:
            flat = np.hstack([np.repeat(masks, shape[1], axis=0), flat])
        n_contrasts = self.n_contrasts() if shape[1] > 1 else 0
        sums, contrasts = self._rows.kernel.sum_products(
            self._values, self._is_flag, flat, n_contrasts=n_contrasts, workers=self._workers
        )
        total, variance, df, log_near, log_far, rows_squares, design_variance, slope = sums.T.copy()

        total = np.sign(total) * np.maximum(np.abs(total) - self._doubts[own].prod(axis=1), 0)
        leverage = shift = np.zeros(len(own))
        if order == 2:
            overlap = self._overlap(own, variance)
            leverage = self._shared_leverage(own, overlap)
            shift = self._shared_terms.shifts(own) * np.sqrt(overlap) * np.sign(total)
        # A sandwich has no more degrees of freedom than the fits leave.
        n_left = self._squared_variances[own].max(axis=1) * (1 - leverage)
        df = np.where(np.isfinite(df), np.minimum(df, np.maximum(n_left - 1, 1)), df)
        inflation = self._weight_effects[own[:, -1]] / (1 - leverage)
        spread = np.sqrt(variance * inflation)
        size = _ratio(np.abs(total), spread)
        tilted = ~np.isnan(log_near)
        near, far = (
            tails.normal_size(logs[tilted]) / np.sqrt(inflation[tilted])
            for logs in (log_near, log_far)
        )
        size[tilted] = near
        # Only a shift towards the finding is removed, which errs on the side of caution.
        shift = shift.clip(0, size)
        size, far = size - shift, np.maximum(far - shift[tilted], 0)
        total *= _ratio(size, size + shift)
        if self._rows.clusters is None:
            route = np.where(
                tilted, Route.SADDLEPOINT, np.where(np.isfinite(df), Route.T, Route.NORMAL)
            )
            log_pvalue = tails.t_log_tail(size, df)
            size = (
                np.where(np.isfinite(df), tails.normal_size(log_pvalue), size)
                if np.isfinite(df).any()
                else size
            )
            log_pvalue[tilted] = np.logaddexp(log_pvalue[tilted], tails.t_log_tail(far, np.inf))
            log_pvalue[~tilted] += tails.LOG_2
        else:
            spread, route = np.sqrt(design_variance / (1 - leverage)), np.full(len(size), Route.T)
            size = _under_design(
                total,
                spread,
                slope,
                size * np.sqrt(_ratio(rows_squares, design_variance)),
                self._df,
                self._is_flag[flat[:, -1]],
            )
            log_pvalue = tails.t_log_tail(size, self._df) + tails.LOG_2
            _normalise(contrasts)
        return Scores(
            (np.sign(total) * size).reshape(shape),
            spread.reshape(shape),
            log_pvalue.reshape(shape),
            route.astype(np.uint8).reshape(shape),
            self._df,
            contrasts.reshape(*shape, -1) if n_contrasts else None,
        )


def _under_design(
    total: Floats, spread: Floats, slope: Floats, modelled: Floats, df: float, is_flag: Mask
) -> Floats:
    """Return |t|. For a flag it is the smaller of two, each of which fails where the other holds.

    The clusters' own t is right in large samples, however the weights arose. The saddlepoint's z
    over the root of the design effect is right for few cases.
    """
    # An excess of a rare event swells its own variance. Wald's test on the log scale undoes that.
    growth = np.maximum(total * slope, 1e-9)
    wald = _ratio(np.abs(total), spread) * (1 + growth) * np.log1p(growth) / growth
    # Nearly the t that has the same tail as the z, and never more (Wallace 1959).
    guard = np.sqrt(df * np.expm1(np.minimum(modelled**2 / df, 600)))
    size: Floats = np.where(is_flag, np.minimum(wald, guard), wald)
    return size
