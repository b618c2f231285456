"""What is kept of a column's fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum, IntFlag, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from condep._models.columns import Floats, Singles
from condep._models.model import Model


class Caution(IntFlag):
    """What a report should say."""

    UNTESTABLE = auto()
    """No row carries information, so the p-value of 1 is no evidence of independence."""
    CONSTANT = auto()
    """A column has one value."""
    TOO_FEW_ROWS = auto()
    """The confounders have about as many terms as a column has rows."""
    DETERMINED = auto()
    """The confounders determine a column, or separate its levels completely."""
    NEARLY_DETERMINED = auto()
    """So little is left of a column that it may be the error of its fit."""
    POOR_FIT = auto()
    """The residuals of two columns still follow the confounders, which can mimic dependence."""
    LEVELS_POOLED = auto()
    """Some rare levels were not told apart."""
    REFITTED = auto()
    """The complete rows are unlike the others, so the columns were fitted on them alone."""


class Form(IntEnum):
    MEASURED = auto()
    NOMINAL = auto()
    ORDERED = auto()
    """The splits of ordered levels, or a single flag."""


class NearMisses(NamedTuple):
    """What the terms that a model did not take could still explain."""

    z: Singles
    """That of each term's score test."""
    n_rows: float
    """The effective number of rows, among which a term's share of the residual is z² rows."""


class Residual(NamedTuple):
    """A function of a column that has mean 0 given the confounders."""

    values: Singles
    """For each row, and 0 where the row takes no part. A flag's is the flag less its chance."""
    variance: float = 0.0
    """Summed over the rows. It is 0 if nothing is left to test."""
    leverage: float = 0.0
    group_leverage: float = 0.0
    """The part of the leverage that is due to the effects of small groups."""
    squared_variance: float = 0.0
    """The sum of the squares of the rows' variances."""
    weight_effect: float = 1.0
    """How much a flag's variance grows because the sampling weights depend on it."""
    doubt: float = 0.0
    """The norm of the part of it that may still be a function of the confounders."""
    near_misses: NearMisses | None = None


@dataclass(frozen=True, eq=False)
class Fitted:
    form: Form
    residuals: Sequence[Residual]
    """One for each split, or for each function of a measurement. There is always at least one."""
    cautions: Caution
    model: Model = field(default_factory=Model)
    """That of the first residual."""
    coefficients: Floats | None = None
    """Those of the model's first terms, in the column's mean or logit."""
    gaps: Floats | None = None
    """For the splits of ordered levels, how far apart the scores of their two sides are."""
    missing: NDArray[np.uint64] | None = None
    """A bit for each row."""

    @property
    def is_informative(self) -> bool:
        return any(residual.variance for residual in self.residuals)
