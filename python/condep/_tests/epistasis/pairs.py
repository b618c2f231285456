"""The kernel's tests of pairs of columns, as the columns of a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from condep._core.epistasis import Study
from condep._core.interaction import OccupiedTable
from condep._data import Nominal, Question, Variable
from condep._data.binning import cut
from condep._data.encoding import join_codes
from condep._models.blas import one_blas_thread
from condep._scan import Rows
from condep._tests.epistasis.columns import Description
from condep._tests.epistasis.null_model import NullModel

_N_BINS = 4
_UPPER_LIMIT = 0.975


@one_blas_thread()
def study_of(model: NullModel, columns: Sequence[Description], workers: int) -> Study:
    study = Study(
        model.is_binary,
        model.rows,
        model.values,
        model.predictor,
        model.terms,
        model.groups,
        model.dispersions,
        list(columns),
        workers,
    )
    if model.background:
        model.background.inflate(study, len(columns), workers)
    return study


def route(model: NullModel) -> str:
    return "likelihood-ratio" if model.is_binary else "saddlepoint"


def effect_name(model: NullModel) -> str:
    return "coefficient in log odds" if model.is_binary else "coefficient"


def effects(model: NullModel, found: Rows) -> Rows:
    """Return the coefficients on the target's own scale, with their 95% intervals."""
    df = np.maximum(found["n"] - model.n_terms - found["df"] - 1, 1)
    width = ndtri(_UPPER_LIMIT) if model.is_binary else stdtrit(df, _UPPER_LIMIT)
    estimate, half = found["effect"] * model.unit, found["effect_error"] * model.unit * width
    return {"effect": estimate, "effect_low": estimate - half, "effect_high": estimate + half}


def in_categories(variable: Variable, question: Question[Any]) -> Nominal:
    """Return a measurement cut at its quartiles, or labels as they are."""
    if isinstance(variable, Nominal):
        if not variable.is_whole:
            return variable
        variable = variable.as_measurement()
    return cut(variable.values, variable.name, _N_BINS, question.counts)


def measures(question: Question[Variable], rows: NDArray[Any], pairs: NDArray[Any]) -> Rows:
    """Return the information measures of pairs of the tested columns, in some rows.

    They are conditional on those covariates that are categories.
    """
    assert question.target
    is_used = np.zeros(len(question.target.exact), np.bool_)
    is_used[rows] = True
    target = in_categories(question.target.only_in(is_used), question).codes
    given = [v for v in question.given if isinstance(v, Nominal) and not v.is_whole]
    strata = [join_codes(given).codes] if given else []
    codes = {
        j: in_categories(question.tested[j], question).codes for j in set(pairs.ravel().tolist())
    }
    found = np.zeros((3, len(pairs)))
    for i, (first, second) in enumerate(pairs.tolist()):
        table = OccupiedTable([codes[first], codes[second], target], strata, question.counts)
        if table.n:
            both = table.measures()
            found[:, i] = both.information, both.distance, table.n
    return {
        "n": found[2].astype(np.int64),
        "interaction_information": found[0],
        "interaction_distance": found[1],
    }
