"""Finds a smooth function of one index: a step of projection pursuit."""

from typing import NamedTuple

import numpy as np

from condep._models import constants
from condep._models.algebra import inverse_root
from condep._models.columns import Floats
from condep._models.index import Index
from condep._models.model import Grown, Response, Step
from condep._models.terms import Terms


class _Pursued(NamedTuple):
    grown: Grown
    along: Index

    def aic(self) -> float:
        return self.grown.fit.deviance + 2 * self.grown.fit.df


def _pursue(
    terms: Terms, grown: Grown, response: Response, index: Index, promising: float
) -> _Pursued | None:
    """Turn an index by the Gauss–Newton method, unless its first deviance is above `promising`."""

    def with_index(index: Index) -> Grown:
        values = index.terms(grown.matrix)
        return grown.extended(terms, response, (Step(np.arange(len(values)), index), values))

    best = curved = with_index(index)
    if curved.fit.deviance > promising:
        return None
    for _ in range(constants.MOST_TURNS):
        link = curved.fit.coefficients[0, len(grown.matrix) :]
        size = np.abs(link).max() or 1.0
        best = with_index(index._replace(link=(link / size).astype(np.float32)))
        if curved.fit.deviance - best.fit.deviance < 1:
            break
        turn = np.r_[0, best.fit.coefficients[0, len(curved.matrix) :] / size]
        # Far from the best direction the curves are too flat, and so the full step is too short.
        for length in (2, 1, 0.3):
            direction = index.coefficients + length * turn
            turned = Index.along(direction, grown.matrix, response.weights, index.n_waves)
            if turned and (tried := with_index(turned)).fit.deviance < curved.fit.deviance:
                index, curved = turned, tried
                break
        else:
            break
    return _Pursued(best, index)


def _curved_direction(terms: Terms, grown: Grown, response: Response) -> Floats:
    """Return the principal Hessian direction of Li (1992), in which the residuals bend most."""
    linear, weights = terms.linear[1:], response.weights
    linear = linear - (linear @ weights / weights.sum())[:, np.newaxis]
    weighted = linear * weights
    gram = (weighted @ linear.T).astype(np.float64)
    root = inverse_root(gram + 1e-4 * gram.max() * np.eye(len(gram)))
    bends, directions = np.linalg.eigh(
        root @ (weighted * grown.fit.residuals[0] @ linear.T) @ root.T
    )
    direction: Floats = np.r_[0, directions[:, np.abs(bends).argmax()] @ root]
    return direction


def with_best_index(terms: Terms, plain: Grown, selected: Grown, response: Response) -> Grown:
    """Return `plain` with a curve in one index, or `selected` if its terms explain more."""
    gain = plain.fit.deviance - selected.fit.deviance
    promising = plain.fit.deviance - max(constants.PROMISING_INDEX * gain, terms.n_waves + 2)
    found = []
    for direction in (
        plain.fit.coefficients[0, : terms.n_linear],
        _curved_direction(terms, plain, response),
    ):
        padded = np.pad(direction, (0, len(plain.matrix) - terms.n_linear))
        index = Index.along(padded, plain.matrix, response.weights, terms.n_waves)
        if index and (pursued := _pursue(terms, plain, response, index, promising)):
            found.append(pursued)
    if not found:
        return selected
    best = min(found, key=_Pursued.aic)
    # The index may be linear only on other scales of the confounders.
    if len(curves := np.setdiff1d(terms.other_scales, plain.model.numbers(terms))):
        wider = plain.extended(terms, response, (Step(curves), terms.take(curves)))
        index = best.along._replace(coefficients=np.pad(best.along.coefficients, (0, len(curves))))
        best = min(best, _pursue(terms, wider, response, index, np.inf) or best, key=_Pursued.aic)
    # A term that was picked for its χ² counts double, and one of a search for an index 1.5 times.
    rival = selected.fit.deviance + 4 * (selected.fit.df - plain.fit.df)
    own = best.grown.fit.deviance + 3 * (best.grown.fit.df - plain.fit.df)
    return best.grown._replace(near_misses=None) if own < rival else selected
