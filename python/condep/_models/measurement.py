"""Turns a measurement into a few bounded functions that have mean 0 given the confounders."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from condep._models import constants
from condep._models.columns import Floats, Ranking, Singles
from condep._models.growth import own_index
from condep._models.linear import Linear, regress
from condep._models.model import Fit, Grown
from condep._models.terms import Terms


class ResidualFunctions(NamedTuple):
    values: Floats
    """The residual's normal score, which is the trend; the square and cube of its rank; and a bump
    and a wave in the measurement. Each has variance 1, and none correlates with the trend."""
    mean: Grown
    final: Grown
    unexplained: float
    """The share of the measurement's variance that its mean leaves."""
    spread_explained: float
    """The share of the variance of the residual's squared rank that the confounders explained."""


def _believed_share(fit: Fit, response: int, weights: Singles) -> float:
    """Return how much of a fitted function is more than noise, by James and Stein's shrinkage."""
    if not (noise := fit.noise[response]):
        return 0.0
    mass, fitted = float(weights.sum()), fit.predictors[response]
    chi2 = np.square(fitted - fitted @ weights / mass) @ weights / noise
    df = mass - np.square(fit.residuals[response]) @ weights / noise
    return float(1 - 1.5 * df / max(chi2, 1.5 * df))


def _scaled_residuals(terms: Terms, response: Linear, residuals: Floats, grown: Grown) -> Floats:
    """Fit the spread with a model's terms, and return the residuals of a weighted fit over that."""
    weights, factors, sizes = response.weights, grown.model.factors(terms), np.abs(residuals)
    # The floor keeps a residual near 0 from dominating.
    logs = np.log(sizes + 0.3 * (sizes @ weights) / weights.sum())
    spread = Linear(logs[np.newaxis], weights).fit(grown.matrix, factors, grown.fit)
    centred = spread.predictors[0] - logs @ weights / weights.sum()
    precision = np.exp(-(_believed_share(spread, 0, weights) * centred).clip(-4, 4))
    # Weights keep the noise of some rows out of the others' residuals.
    weighted = Linear(response.values, (weights * precision**2).astype(np.float32))
    scaled: Floats = weighted.fit(grown.matrix, factors).residuals[0] * precision
    return scaled


def _rank_functions(residuals: Floats, weights: Singles) -> Floats:
    ranking = Ranking(residuals, weights)
    scores = ndtri(ranking.midranks.clip(constants.FARTHEST_RANK, 1 - constants.FARTHEST_RANK))
    u = 2 * ranking.midranks - 1
    return np.array([scores, u * u - 1 / 3, u * (u * u - 0.6)]).take(ranking.codes, axis=1)


def _standardised(functions: Floats, weights: Singles) -> Floats:
    """Remove the first function from the others, and scale all. One that vanishes becomes 0."""
    gram = functions * weights @ functions.T / weights.sum()
    slopes = gram[0] / (gram[0, 0] or 1.0)
    slopes[0] = 0
    variances = gram.diagonal() - slopes * gram[0]
    scales = (variances > 1e-8) / np.sqrt(np.maximum(variances, 1e-8))
    scaled: Floats = (functions - np.outer(slopes, functions[0])) * scales[:, np.newaxis]
    return scaled


def residual_functions(
    terms: Terms, ranking: Ranking, weights: Singles
) -> ResidualFunctions | None:
    """Remove the mean and the spread, rank what is left, and regress functions of the ranks again.

    Return None if the confounders determine the measurement.
    """
    raw = ranking.standardised()
    scales = np.array([raw / np.abs(raw).max(), ndtri(ranking.midranks)]).take(
        ranking.codes, axis=1
    )
    # Confounders act on the measurement's own scale, unless its normal scores fit clearly better.
    both = Linear(scales, weights)
    own, scored = both.unexplained(both.fit(terms.linear, terms.factors))
    response = Linear(scales[[int(own - scored > 0.02 * own * (1 - own))]], weights)
    mean = regress(terms, response)
    if not mean.fit.noise[0]:
        return None

    residuals = np.asarray(mean.fit.residuals[0], np.float64)
    index = own_index(mean, weights) if terms.has_candidates else None
    ranks = Linear(_rank_functions(residuals, weights), weights)
    final = regress(terms, ranks, mean, index)
    # The squared rank follows the confounders if the spread does.
    explained = float(1 - ranks.unexplained(final.fit)[1]) * _believed_share(final.fit, 1, weights)
    if explained > constants.NEGLIGIBLE_SPREAD:
        residuals = _scaled_residuals(terms, response, residuals, final)
        final = regress(terms, Linear(_rank_functions(residuals, weights), weights), final, index)
    matrix = final.matrix if index is None else np.vstack([final.matrix, index.terms(mean.matrix)])
    bump = np.exp(-(scales[1] ** 2) / 2)
    curves = Linear(np.array([bump, bump * scales[1]]), weights).fit(
        matrix, final.model.factors(terms), final.fit
    )
    functions = _standardised(np.vstack([final.fit.residuals, curves.residuals]), weights)
    return ResidualFunctions(
        functions, mean, final, float(response.unexplained(mean.fit)[0]), explained
    )
