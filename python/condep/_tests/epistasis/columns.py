"""The tested columns as the kernel takes them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev
from scipy.special import expit

from condep._base.messages import message
from condep._base.reports import format_names
from condep._core.epistasis import MOST_LEVELS
from condep._core.tables import Codes
from condep._data import Nominal, Numeric, Variable
from condep._data.encoding import are_numbers
from condep._models.columns import Floats, Indices, Ranking
from condep._tests.epistasis import constants
from condep._tests.epistasis.null_model import NullModel, standardised
from condep._tests.independence.effect import contrast

_NONE = np.empty(0)


class Description(NamedTuple):
    """Its fields are explained in cpp/epistasis/factor.hpp."""

    classes: Codes
    scores: Floats = _NONE
    line: Floats = _NONE
    wave: Floats = _NONE
    n_waves: int = 0
    unit: float = 1.0


def level_scores(variable: Nominal) -> Floats:
    """Return the numbers that ordered levels stand for. A flag's are 0 and 1."""
    if variable.codes.n_levels <= 2:
        return np.array([1.0, 0.0] if variable.is_reversed else [0.0, 1.0])[: len(variable.labels)]
    if not (variable.scores or variable.is_whole):
        return _NONE
    if are_numbers(variable.labels):
        numbers = variable.labels.astype(np.float64)
        if np.isfinite(numbers).all() and (numbers[1:] > numbers[:-1]).all():
            return numbers
    return np.array(variable.scores or range(len(variable.labels)), np.float64)


def step_of(variable: Variable) -> str:
    """Say what change in a column the coefficient of its product refers to."""
    if not isinstance(variable, Nominal):
        return "per unit"
    if len(variable.labels) <= 2:
        return contrast(variable)
    return "per unit" if np.array_equal(level_scores(variable), variable.labels) else "per level"


def _measurement(variable: Numeric, model: NullModel) -> Description:
    values = (variable.values if variable.has_missing else variable.shifted())[model.rows]
    seen, classes = ~np.isnan(values), np.full(len(variable.values), -1)
    line, wave, spread = np.zeros(len(values)), np.zeros(len(values)), 0.0
    if seen.any():
        line[seen], spread = standardised(values[seen])
        ranking = Ranking(line[seen])
        ranks = ranking.midranks[ranking.codes]
        classes[model.rows[seen]] = np.searchsorted(constants.SPREAD_QUANTILES, ranks)
        # Halfway between the ranks and the values, waves are short where rows are dense, and still
        # follow the tails.
        places = (line[seen] - ranking.levels[0]) / (np.ptp(ranking.levels) or 1)
        wave[seen] = -np.cos((ranks + places) * (np.pi / 2))
    n_waves = min(3 + 1.2 * np.count_nonzero(seen) ** 0.25, constants.MOST_WAVES)
    if model.is_binary:
        n_waves = max(min(n_waves, model.n_rarer / (2 * constants.CASES_PER_TERM)), 2)
    codes = Codes(classes, len(constants.SPREAD_QUANTILES) + 1)
    return Description(codes, _NONE, line, wave, int(n_waves), 1 / (spread or 1))


def _act_as_codes(codes: Indices, residuals: Floats) -> bool:
    """Tell whether adjacent values differ in their mean residual by more than a curve explains."""
    sizes = np.bincount(codes)
    places = np.flatnonzero(sizes)
    means, sizes = np.bincount(codes, residuals)[places] / sizes[places], sizes[places]
    if len(sizes) <= 2 * constants.CURVE_DEGREE or len(codes) < 2 * len(sizes):
        return False
    within = (residuals @ residuals - means**2 @ sizes) / (len(codes) - len(sizes))
    means -= Chebyshev.fit(places, means, constants.CURVE_DEGREE, w=np.sqrt(sizes))(places)
    masses = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    # Each χ² counts by its mass, as its power does. Adjacent ones correlate by about a quarter.
    excess = masses @ (masses * np.diff(means) ** 2 - within)
    return bool(excess > constants.CODES_Z * within * np.sqrt(3 * masses @ masses))


def _has_few_rows_to_a_value(variable: Nominal, model: NullModel) -> bool:
    most = min(len(model.rows) / constants.ROWS_PER_WHOLE_NUMBER, constants.MOST_WHOLE_NUMBERS)
    return variable.is_whole and len(variable.labels) > most


def _common_codes(variable: Nominal, model: NullModel) -> Indices | None:
    """Return the values that can have a main effect each, or None if a curve will do."""
    codes = variable.codes.array[model.rows].astype(np.intp)
    seen = codes < len(variable.labels)
    sizes = np.bincount(codes[seen], minlength=len(variable.labels))
    common = np.sort(np.argsort(-sizes, kind="stable")[:MOST_LEVELS])
    common = common[sizes[common] >= (constants.FEWEST_ROWS_FOR_CODE if model.is_binary else 2)]
    residuals = model.values - (expit(model.predictor) if model.is_binary else model.predictor)
    return common if len(common) > 1 and _act_as_codes(codes[seen], residuals[seen]) else None


def code_notes(variables: Iterable[Variable], model: NullModel) -> list[str]:
    names = [
        v.name
        for v in variables
        if isinstance(v, Nominal)
        and _has_few_rows_to_a_value(v, model)
        and (common := _common_codes(v, model)) is not None
        and len(common) < len(v.labels)
    ]
    note = (
        f"The values of {format_names(names)} affect the target as codes do, so each has its own "
        "main effect. The test leaves out the rows of values that are too rare for one."
    )
    return [note] * bool(names)


def describe(variable: Variable, model: NullModel) -> Description:
    if isinstance(variable, Numeric):
        return _measurement(variable, model)
    if _has_few_rows_to_a_value(variable, model):
        if (common := _common_codes(variable, model)) is None:
            return _measurement(variable.as_measurement(), model)
        # Pooling the rare codes would hide their effects, and so flatten the other column's there.
        classes = np.full(len(variable.labels) + 1, -1)
        classes[common] = np.arange(len(common))
        codes = Codes(classes[variable.codes.array], len(common))
        return Description(codes, level_scores(variable)[common])
    if len(variable.labels) > MOST_LEVELS:
        raise ValueError(
            f"Column {variable.name!r} has {len(variable.labels):,} labels, and the regression "
            f"test of an interaction takes up to {MOST_LEVELS}. "
            + message("Merge rare ones, leave it out, or set `test` to 'g'.")
        )
    return Description(variable.codes, level_scores(variable))
