"""A model is a list of terms, and a fit is what a response makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from condep._models.columns import Floats, Indices, Singles
from condep._models.index import Index
from condep._models.jumps import Jumps
from condep._models.terms import Factor, Terms


class Step(NamedTuple):
    """Terms that were added together."""

    numbers: Indices
    along: Index | Jumps | None = None
    """If there is one, the numbers are those of its terms."""


@dataclass(frozen=True)
class Model:
    """Every model has the linear terms and the nominal factors. This lists what it has besides."""

    steps: tuple[Step, ...] = ()
    optional_factors: tuple[int, ...] = ()

    def factors(self, terms: Terms) -> list[Factor]:
        """Return the factors. The first has most levels, and is absorbed without any terms."""
        chosen = [terms.optional_factors[k] for k in self.optional_factors]
        return sorted(terms.factors + chosen, key=lambda factor: -factor.n_levels)

    def matrix(self, terms: Terms) -> Singles:
        """Return the values of the terms, without the factors."""
        if not self.steps:
            return terms.linear
        matrix = np.empty(
            (terms.n_linear + sum(len(step.numbers) for step in self.steps), terms.n_rows),
            np.float32,
        )
        matrix[: (end := terms.n_linear)] = terms.linear
        for numbers, index in self.steps:
            start, end = end, end + len(numbers)
            matrix[start:end] = (
                terms.take(numbers) if index is None else index.terms(matrix)[numbers]
            )
        return matrix

    def numbers(self, terms: Terms) -> Indices:
        """Return those of its terms that belong to no index and are no jumps."""
        chosen = [numbers for numbers, index in self.steps if index is None]
        return np.concatenate([np.arange(terms.n_linear), *chosen])


def with_indicators[Real: np.floating[Any]](
    matrix: NDArray[Real], factors: Sequence[Factor]
) -> NDArray[Real]:
    """Return all the terms that are estimated beside the first factor."""
    return np.vstack([matrix, *(f.indicators() for f in factors[1:])]) if factors[1:] else matrix


class Fit(NamedTuple):
    """Coefficients, predictors and residuals have a row for each response."""

    coefficients: Floats
    """Those of the model's matrix."""
    predictors: Floats | Singles
    residuals: Floats | Singles
    weights: Singles
    """The working weights."""
    information: Floats
    """The weighted products of the estimated terms, with the prior."""
    df: float
    """The effective number of parameters, without the absorbed factor."""
    noise: Floats
    """The variance of each response's residuals, over its working weights."""
    deviance: float
    """That of the first response. Its difference between two fits is a χ²."""


class Response(Protocol):
    weights: Singles
    """Rows of weight 0 take no part."""
    most_terms: float
    """How many terms the data can bear."""
    prior_precision: float
    """It is 0 for least squares, which estimates its noise."""

    def fit(self, matrix: Singles, factors: Sequence[Factor], start: Fit | None = None) -> Fit:
        """`start` is a fit of the first terms, with the same factors and weights."""


class Grown(NamedTuple):
    model: Model
    matrix: Singles
    fit: Fit
    is_cramped: bool = False
    """The column needs terms for which there is no room."""
    near_misses: Singles | None = None
    """The first response's z for each of the usual terms, or 0 where the model has the term."""

    def extended(self, terms: Terms, response: Response, *added: tuple[Step, Singles]) -> Self:
        """Refit with more terms, which come with their values."""
        steps = [step for step, values in added if len(values)]
        model = replace(self.model, steps=(*self.model.steps, *steps))
        matrix = np.vstack([self.matrix, *(values for _, values in added)])
        fit = response.fit(matrix, model.factors(terms), self.fit)
        return self._replace(model=model, matrix=matrix, fit=fit)
