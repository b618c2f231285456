"""The target's fit on the covariates alone, which the tests of all pairs share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from condep._models.columns import Column, Floats, Indices, Kind, Ranking
from condep._models.linear import Linear, regress
from condep._models.logistic import Logistic, regress_flag
from condep._models.model import Model
from condep._models.sample import Rows, Sampling
from condep._models.terms import Terms
from condep._tests.epistasis import constants
from condep._tests.epistasis.background import Background


@dataclass(frozen=True, eq=False)
class NullModel:
    """Its arrays have an entry for each row that is complete in the target and the covariates."""

    is_binary: bool
    rows: Indices
    values: Floats
    """The flags, or the measurements with mean 0 and variance 1."""
    predictor: Floats
    """The fitted means or logits. A mixed model's include its random effects."""
    terms: Floats
    """A row for each, the constant first."""
    groups: NDArray[np.int32]
    """The codes of a covariate whose many labels take no terms. Empty if there is none."""
    spread: float = 1.0
    """The standard deviation of the measurements."""
    retained: float = 1.0
    """The share of an interaction that a mixed model's random effects leave."""
    dispersions: tuple[float, float] = 1.0, 1.0
    """A score's variance over what independent residuals would give: for the product of the trends,
    and for the other contrasts."""
    heritability: float = 0.0
    """That of a mixed model."""
    background: Background | None = None
    """A mixed model has one."""
    contrast: tuple[int, int] | None = None
    """If the target has unordered labels, the codes of the cases and of the controls."""

    @property
    def unit(self) -> float:
        """Turns the kernel's coefficient into an effect on the target itself."""
        return self.spread / self.retained

    @property
    def n_terms(self) -> int:
        return len(self.terms) + int(self.groups.max(initial=0))

    @property
    def n_rarer(self) -> int:
        """The cases or the controls of a binary target, whichever are fewer."""
        n_cases = int(np.count_nonzero(self.values))
        return min(n_cases, len(self.values) - n_cases)

    @property
    def has_few_cases(self) -> bool:
        return self.is_binary and self.n_rarer < constants.CASES_PER_TERM * self.n_terms


def standardised(values: Floats) -> tuple[Floats, float]:
    """Also return the standard deviation. Constant values become 0."""
    # Scaled first, so that no square overflows.
    size = float(np.abs(values).max()) or 1.0
    centred = values / size - np.mean(values / size)
    spread = float(centred.std()) if np.ptp(values) else 0.0
    return centred / (spread or np.inf), spread * size


def fit_null_model(
    target: Column, covariates: Sequence[Column], counts: NDArray[np.int64] | None = None
) -> NullModel:
    """Some row must be complete. Each is repeated as often as its count."""
    complete = np.logical_and.reduce([column.observed() for column in (target, *covariates)])
    kept = np.flatnonzero(complete).repeat(1 if counts is None else counts[complete])
    covariates = [replace(column, values=column.values[kept]) for column in covariates]
    rows = Rows(Sampling(len(kept)), np.ones(len(kept), np.bool_))
    terms, weights = Terms(covariates, rows), rows.fitting_weights
    values, spread = target.numbers(kept).astype(np.float64), 1.0
    is_binary = target.kind is Kind.BINARY and bool(np.ptp(values))
    if not is_binary:
        values, spread = standardised(values)
    model, predictor = Model(), np.zeros(rows.n)
    if np.ptp(values):
        if is_binary:
            grown = regress_flag(terms, Logistic(values > 0, weights))
        else:
            grown = regress(terms, Linear(values[np.newaxis], weights))
        model, predictor = grown.model, grown.fit.predictors[0].astype(np.float64)

    factors, groups = model.factors(terms), np.empty(0, np.int32)
    if factors and factors[0].n_levels > constants.MOST_DENSE_LEVELS:
        groups = Ranking(factors.pop(0).codes).codes.astype(np.int32)
    indicators = [factor.indicators()[1:] for factor in factors]
    matrix = np.vstack([model.matrix(terms), *indicators], dtype=np.float64)
    return NullModel(is_binary, kept, values, predictor, matrix, groups, spread)
