"""From a question to its null model."""

import hashlib
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from condep._base.messages import message
from condep._core.tables import Codes
from condep._data import Nominal, Question, Variable
from condep._data.genotypes import Genotypes
from condep._models.adjustment import Adjustment
from condep._models.blas import one_blas_thread
from condep._models.columns import Column, Kind
from condep._models.linear import Linear
from condep._models.sample import Sampling
from condep._tests.epistasis import constants
from condep._tests.epistasis.columns import level_scores
from condep._tests.epistasis.kinship import allow_for_kinship
from condep._tests.epistasis.null_model import NullModel, fit_null_model
from condep._tests.regression.variables import as_column

_latest = WeakKeyDictionary[Genotypes, tuple[bytes, list[NullModel]]]()
"""Spares a loop of single tests on one file from judging its kinship each time."""


def _controls(question: Question[Variable], target: Nominal, labels: list[int]) -> list[int]:
    """Return a commoner label for each but the first, which is the usual choice.

    Two labels that the covariates keep apart, as sites can, would tell nothing about each other.
    """
    if not question.given or len(labels) < 3:
        return labels[:1] * (len(labels) - 1)
    sampling = Sampling(len(target.exact), question.counts.array if question.counts else None)
    adjustment = Adjustment(list(map(as_column, question.given)), sampling, smooth=False)
    terms, codes = adjustment.fitter.terms, target.codes.array[adjustment.rows.index]
    weights = adjustment.rows.fitting_weights * (codes < target.n_levels)
    with one_blas_thread():
        fit = Linear(np.equal.outer(labels, codes) * 1.0, weights).fit(terms.linear, terms.factors)
    chances, controls = fit.predictors.clip(min=1e-9), []
    for k in range(1, len(labels)):
        information = (chances[:k] * chances[k] / (chances[:k] + chances[k])) @ weights
        is_apart = information[0] < constants.LEAST_SHARE_OF_INFORMATION * information.max()
        controls.append(labels[information.argmax() if is_apart else 0])
    return controls


def _contrasts(question: Question[Variable], target: Nominal) -> list[tuple[int, int]]:
    """Pair each label that has enough rows, or at least the second commonest, with a control."""
    rows = question.complete_rows()
    counts = question.counts.array[rows] if question.counts else None
    sizes = np.bincount(target.codes.array[rows], counts, target.n_levels)
    reference, *others = np.argsort(-sizes, kind="stable").tolist()
    common = [code for code in others if sizes[code] >= constants.CASES_PER_TERM]
    if len(common) > constants.MOST_CONTRASTS:
        raise ValueError(
            f"The target {target.name!r} has {len(common) + 1:,} common labels with no order, and "
            f"the regression test takes up to {constants.MOST_CONTRASTS + 1}. "
            + message("Merge some, name it in `ordinal`, or set `test` to 'g'.")
        )
    cases = common or others[:1]
    return list(zip(cases, _controls(question, target, [reference, *cases]), strict=True))


def _target_columns(question: Question[Variable]) -> dict[tuple[int, int] | None, Column]:
    """Return the target, or a flag for each contrast of its unordered labels."""
    target = question.target
    assert target
    column = as_column(target)
    if not isinstance(target, Nominal) or column.kind not in (Kind.NOMINAL, Kind.ORDINAL):
        return {None: column}
    if len(scores := level_scores(target)):
        return {None: replace(column, scores=scores)}
    flags: dict[tuple[int, int] | None, Column] = {}
    for case, control in _contrasts(question, target):
        codes = np.select([target.exact == control, target.exact == case], [0, 1], 2)
        flags[case, control] = as_column(Nominal(target.name, Codes(codes, 2), np.arange(2)))
    return flags


def _digest(columns: list[Column], is_forced: bool) -> bytes:
    digest = hashlib.sha256(bytes(is_forced))
    for column in columns:
        digest.update(f"{column.kind}{column.values.dtype}".encode())
        digest.update(b"" if column.scores is None else column.scores.tobytes())
        digest.update(np.ascontiguousarray(column.values).data)
    return digest.digest()


def null_models_of(
    question: Question[Variable], genotypes: Genotypes | None = None, *, is_forced: bool = False
) -> list[NullModel]:
    """Return one model, or one for each contrast.

    With genotypes they may be mixed models. ``is_forced`` skips the check for relatedness.
    """
    targets, covariates = _target_columns(question), list(map(as_column, question.given))
    key = _digest([*targets.values(), *covariates], is_forced) if genotypes else b""
    if genotypes and (known := _latest.get(genotypes)) and known[0] == key:
        models = known[1]
    else:
        counts = question.counts.array if question.counts else None
        with one_blas_thread():
            models = [fit_null_model(target, covariates, counts) for target in targets.values()]
            if genotypes:
                models = [allow_for_kinship(m, genotypes, is_forced=is_forced) for m in models]
                _latest[genotypes] = key, models
    return [replace(m, contrast=contrast) for m, contrast in zip(models, targets, strict=True)]
