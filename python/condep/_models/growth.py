"""Grows a model for as long as its residuals call for more."""

from dataclasses import replace

import numpy as np

from condep._models import constants
from condep._models.columns import Floats, Ranking, Singles
from condep._models.functions import Block
from condep._models.index import Index
from condep._models.jumps import likeliest_jumps
from condep._models.model import Grown, Model, Response, Step
from condep._models.pursuit import with_best_index
from condep._models.selection import Selection
from condep._models.terms import Factor, Terms


def _factor_excess(
    factor: Factor, scores: Floats, weights: Singles, terms: Terms
) -> tuple[float, float]:
    """Return a factor's χ² less its null mean, and the standard deviation of that under the null.

    It is found from products of independent residuals, and so holds for groups of any size.
    """
    codes, n_levels = factor.codes.astype(np.intp), factor.n_levels
    masses = np.bincount(codes, weights, n_levels)
    inverse = np.divide(1, masses, out=np.zeros(n_levels), where=masses > 0)
    if terms.clusters is not None:
        cells = Ranking(terms.clusters.astype(np.intp) * n_levels + codes, scores)
        codes, scores = cells.levels % n_levels, cells.sizes
    squared = np.square(scores) if terms.counts is None else np.square(scores) / terms.counts
    totals, squares, sizes = (
        np.bincount(codes, v, n_levels) for v in (scores, squared, terms.counts)
    )
    sizes = sizes[masses > 0]
    noise = (squares @ inverse) / len(sizes) or 1.0
    return float((totals**2 - squares) @ inverse / noise), float(
        np.sqrt(2 * np.sum(1 - 1 / sizes.clip(min=1)))
    )


def _with_another_factor(terms: Terms, grown: Grown, response: Response) -> Grown | None:
    for k, factor in enumerate(terms.optional_factors):
        if k in grown.model.optional_factors or not grown.fit.weights.any():
            continue
        scores = (grown.fit.residuals[0] * response.weights).astype(np.float64)
        excess, spread = _factor_excess(factor, scores, grown.fit.weights, terms)
        harmless = constants.TOLERATED_SHIFT * terms.size**0.5 - spread
        limit = min(max(harmless, terms.needed_z[k] * spread), constants.STRICT_Z * spread)
        if excess > limit > 0:
            model = replace(grown.model, optional_factors=(*grown.model.optional_factors, k))
            factors = model.factors(terms)
            if sum(other.n_levels for other in factors[1:]) > constants.MOST_TERMS:
                return grown._replace(is_cramped=True)
            fit = response.fit(grown.matrix, factors)
            return Grown(model, grown.matrix, fit, grown.is_cramped)
    return None


def _hidden_bend(terms: Terms, near_misses: Singles) -> float:
    """Return the excess χ² of the squares and products that were not taken, if it is significant.

    A peak in a combination of many confounders shows a little in each of their products.
    """
    blocks = terms.blocks[: len(near_misses)]
    z = near_misses[(blocks == Block.SQUARES) | (blocks == Block.PRODUCTS)]
    df = np.count_nonzero(z)
    excess = float(z @ z - df)
    return excess * (df > constants.MANY_BENDS and excess > constants.BEND_Z * (2 * df) ** 0.5)


def own_index(grown: Grown, weights: Singles) -> Index | None:
    return Index.along(grown.fit.coefficients[0], grown.matrix, weights, constants.INDEX_WAVES)


def grow(
    terms: Terms, response: Response, start: Grown | None = None, index: Index | None = None
) -> Grown:
    """Fit a model, and add what its residuals call for. `index` replaces the fit's own.

    `start` is a least-squares fit of another response, with the same weights.
    """
    model, matrix = (start.model, start.matrix) if start else (Model(), terms.linear)
    grown = Grown(
        model, matrix, response.fit(matrix, model.factors(terms), start.fit if start else None)
    )
    evidence, root_n, first_fit = 0.0, terms.size**0.5, grown.fit
    # A search for an index fits each linear term twice.
    may_pursue = 2 < terms.n_linear < terms.size / (2 * constants.ROWS_PER_TERM)
    may_pursue &= not any(isinstance(step.along, Index) for step in model.steps)
    for _ in range(constants.MOST_ROUNDS if terms.has_candidates else 0):
        if not grown.fit.noise[0]:
            break
        plain, own = grown, index or own_index(grown, response.weights)
        curves = grown.matrix[:0] if own is None else own.terms(grown.matrix)
        # A jump alone is placed best before curves blur it, and one beside a curve after that.
        jumps, steps = None, curves[:0]
        if grown.model.steps and terms.scales:
            scores = (fit.residuals[0] * response.weights for fit in (first_fit, grown.fit))
            jumps = likeliest_jumps(terms, *scores)
            steps = jumps.terms(grown.matrix)
        selection = Selection(terms, np.concatenate([curves, steps]), len(steps), grown, response)
        evidence = selection.run(evidence)

        chosen, gains = np.array(selection.chosen, np.intp), np.array(selection.gains)
        first_jump = terms.n_terms + len(curves)
        fixed, of_jumps = chosen[chosen < terms.n_terms], chosen[chosen >= first_jump] - first_jump
        of_index = chosen[(chosen >= terms.n_terms) & (chosen < first_jump)] - terms.n_terms
        near_misses = selection.near_misses(terms.n_usual)
        grown = grown._replace(is_cramped=selection.is_cramped, near_misses=near_misses)
        if len(chosen):
            grown = grown.extended(
                terms,
                response,
                (Step(fixed), terms.take(fixed)),
                (Step(of_index, own), curves[of_index]),
                (Step(of_jumps, jumps), steps[of_jumps]),
            )
        mass = float(grown.fit.weights.sum())
        across = gains[(chosen >= terms.n_functions) & (chosen < first_jump)]
        hidden = _hidden_bend(terms, near_misses) if may_pursue else 0.0
        is_bent = len(of_index) or len(across) > 2 or hidden
        if (
            may_pursue
            and is_bent
            and across.sum() + hidden > max(constants.WORTH_PURSUIT * mass, 10)
        ):
            grown, may_pursue = with_best_index(terms, plain, grown, response), False
        if with_factor := _with_another_factor(terms, grown, response):
            grown = with_factor
            continue
        before, after = (terms.n_offered(one.model.numbers(terms)) for one in (plain, grown))
        has_more = (
            before < after or not plain.model.steps
        ) and evidence > constants.GENEROUS_AFTER * root_n
        # What a round leaves behind is of second order in what it gained.
        is_unsettled = gains.sum() ** 2 > constants.ANOTHER_ROUND * root_n * mass
        if not (has_more or is_unsettled or selection.has_deferred or len(of_jumps)):
            break
    return grown
