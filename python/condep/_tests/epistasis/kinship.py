"""Allows for relatives: a mixed model whose random effects covary as the markers do.

The random effects become an offset of the null model. The pairs are then tested as if the rows
were independent, and a factor for each of the two tests corrects the variance of its scores.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from condep._base.messages import message
from condep._data.genotypes import Genotypes
from condep._models.columns import Floats, Singles
from condep._tests.epistasis import constants
from condep._tests.epistasis.background import Background
from condep._tests.epistasis.markers import Markers, autosomes, unlinked_halves
from condep._tests.epistasis.null_model import NullModel
from condep._tests.epistasis.relatedness import correlate, unit_rows

_TOLERANCE = 2e-3  # Of a solution's residual, as a share of its right-hand side.
_MOST_SECANTS, _CLOSE_ENOUGH = 5, 0.02
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 20  # For a binary target.
_LONGEST_STEP = 4.0  # In any row's log odds.
_MEDIAN_CHI2 = 0.454936


class _Linearised:
    """A model as least squares: each row is multiplied by the root of its working weight."""

    def __init__(self, model: NullModel, predictor: Floats) -> None:
        means = expit(predictor).clip(1e-6, 1 - 1e-6) if model.is_binary else predictor
        self.roots = np.sqrt(means * (1 - means)) if model.is_binary else np.ones(len(means))
        self.residuals = (model.values - means) / self.roots
        groups, n_rows = model.groups, len(means)
        masses = np.bincount(groups, self.roots[: len(groups)] ** 2)
        self._groups = csr_array(
            (self.roots[: len(groups)] / np.sqrt(masses)[groups], (groups, np.arange(len(groups)))),
            shape=(len(masses), n_rows),
        )
        terms = self._within_groups(model.terms * self.roots)
        sizes, directions = np.linalg.eigh(terms @ terms.T)
        kept = sizes > 1e-10 * max(sizes[-1], self.roots @ self.roots)
        self._basis = (directions[:, kept] / np.sqrt(sizes[kept])).T @ terms
        self.df = n_rows - len(masses) - len(self._basis)

    def _within_groups[Array: (Floats, Singles)](self, vectors: Array) -> Array:
        if self._groups.shape[0]:
            return vectors - (self._groups.T @ (self._groups @ vectors.T)).T.astype(vectors.dtype)
        return vectors

    def adjusted[Array: (Floats, Singles)](self, vectors: Array) -> Array:
        """Return what the covariates leave of each row."""
        vectors, basis = self._within_groups(vectors), self._basis.astype(vectors.dtype)
        left: Array = vectors - vectors @ basis.T @ basis
        return left


class _Covariance:
    """The identity plus a multiple of the kinship, once the covariates are removed."""

    def __init__(self, markers: Markers, linear: _Linearised) -> None:
        self._markers, self._linear = markers, linear
        self._scale = 1 / np.mean(linear.roots**2)

    def random_effects(self, vectors: Floats) -> Floats:
        return self._scale * self._markers.kinship_times(vectors * self._linear.roots)

    def kinship_times(self, vectors: Floats) -> Floats:
        return self._linear.adjusted(self.random_effects(vectors) * self._linear.roots)

    def solve(self, ratio: float, vectors: Floats, start: Floats | None = None) -> Floats:
        """All rows are solved as one system, so that each step reads the markers once."""

        def times(flat: Floats) -> Floats:
            return flat + ratio * self.kinship_times(flat.reshape(vectors.shape)).ravel()

        system = LinearOperator((vectors.size, vectors.size), times, dtype=np.float64)
        solution, _ = cg(
            system, vectors.ravel(), None if start is None else start.ravel(), rtol=_TOLERANCE
        )
        return np.asarray(solution).reshape(vectors.shape)


def _variance_ratio(covariance: _Covariance, linear: _Linearised) -> float:
    """Return the genetic variance over the rest, by restricted maximum likelihood.

    Its equation says that the solution for the residuals has as much kinship in it as would those
    for vectors that are drawn from the model.
    """
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (constants.N_PROBES, len(linear.roots)))
    vectors = unit_rows(linear.adjusted(np.vstack([linear.residuals, signs])))
    solved = vectors

    def score(share: float) -> float:
        nonlocal solved
        if share:
            solved = covariance.solve(share / (1 - share), vectors, solved)
        products = covariance.kinship_times(solved)
        observed = solved[0] @ products[0] / (solved[0] @ solved[0])
        return float(
            observed - np.vdot(vectors[1:], products[1:]) / np.vdot(vectors[1:], solved[1:])
        )

    # The secant method, within a bracket. SciPy's would begin at the upper end, the costliest.
    (low, high), last, at_last = constants.HERITABILITIES, 0.0, score(0.0)
    if not at_last > 0:
        return 0.0
    share = 0.3
    for _ in range(_MOST_SECANTS):
        value = score(share)
        low, high = (share, high) if value > 0 else (low, share)
        step = value * (share - last) / (at_last - value or np.inf)
        last, at_last = share, value
        share = share + step if low < share + step < high else (low + high) / 2
        if abs(share - last) < _CLOSE_ENOUGH and high - low < 0.5:
            break
    return share / (1 - share)


def _median_inflation(linear: _Linearised, halves: tuple[Singles, Singles], noise: float) -> float:
    """Return the inflation of unlinked pairs, which holds even if the kinship is imperfect."""
    first, second = (half - half.mean(axis=1, keepdims=True) for half in halves)
    if len(first) * len(second) < constants.FEWEST_PAIRS_FOR_MEDIAN:
        return 0.0
    scores = (linear.adjusted(linear.residuals[np.newaxis])[0] * linear.roots).astype(np.float32)
    variances = (first**2 * np.square(linear.roots, dtype=np.float32)) @ (second**2).T
    chi2 = np.square((first * scores) @ second.T) / (variances * noise + 1e-30)
    return float(np.median(chi2)) / _MEDIAN_CHI2


def _mixed_model(
    model: NullModel, plain: _Linearised, markers: Markers, halves: tuple[Singles, Singles]
) -> NullModel:
    predictor, effects = model.predictor, np.zeros(len(model.rows))
    linear = _Linearised(model, predictor)
    if linear.df < 3 or np.sum(linear.adjusted(linear.residuals[np.newaxis]) ** 2) < 1e-6:
        return model
    covariance = _Covariance(markers, linear)
    if not (ratio := _variance_ratio(covariance, linear)):
        return model
    if model.is_binary:
        ratio = min(ratio, constants.MOST_LOGIT_VARIANCE * float(np.mean(linear.roots**2)))
    # For a binary target this is penalised quasi-likelihood.
    for n_rounds in range(1, _MOST_ROUNDS + 1):
        covariance = _Covariance(markers, linear)
        response = linear.adjusted((linear.residuals + linear.roots * effects)[np.newaxis])
        solved = covariance.solve(ratio, response)
        change = ratio * covariance.random_effects(solved)[0] - effects
        rest = linear.residuals - linear.roots * change
        step = change + (rest - linear.adjusted(rest[np.newaxis])[0]) / linear.roots
        # Where cases are rare, whole steps overshoot and the fit diverges.
        excess = max(float(np.abs(step).max()) / _LONGEST_STEP, 1) if model.is_binary else 1
        predictor, effects, solved_in = predictor + step / excess, effects + change / excess, linear
        linear = _Linearised(model, predictor)
        if not model.is_binary or (excess == 1 and n_rounds >= _FEWEST_ROUNDS):
            break

    # The share of a product of two markers that the random effects leave.
    products = unit_rows(
        solved_in.adjusted(markers.products(constants.N_CALIBRATING_PAIRS) * solved_in.roots)
    )
    pairs = np.vecdot(products, [covariance.solve(ratio, products), products]).reshape(2, 2, -1)
    left, whole = pairs.sum(axis=2)
    # Inbred lines have no dominance.
    retained = left / whole if whole.min() > 0.5 else np.full(2, left.sum() / whole.sum())
    apparent = 1.0 if model.is_binary else float(np.mean(solved**2)) * len(predictor) / linear.df
    modelled = retained * float(np.vdot(response, solved)) / linear.df / apparent
    product, omnibus = modelled * max(_median_inflation(linear, halves, apparent) / modelled[0], 1)
    return replace(
        model,
        predictor=predictor,
        retained=float(retained[0]),
        dispersions=(float(product), float(max(product, omnibus))),
        heritability=ratio / (1 + ratio),
        background=Background(plain.adjusted(markers.matrix(constants.BACKGROUND_MARKERS))),
    )


def allow_for_kinship(model: NullModel, genotypes: Genotypes, *, is_forced: bool) -> NullModel:
    """Return a mixed model, if the markers show relatedness and relatives resemble each other."""
    halves = unlinked_halves(genotypes, model.rows, constants.JUDGING_MARKERS)
    plain = _Linearised(replace(model, is_binary=False), model.predictor)
    if not (is_forced or correlate(halves, plain.df, plain.adjusted)):
        return model
    markers = autosomes(genotypes, model.rows)
    if len(markers) < 2:
        raise ValueError(
            f"Kinship needs autosomal markers with an allele frequency of at least "
            f"{constants.RAREST_ALLELE}, and the file has {len(markers)}. "
            + message("Leave `kinship` out.")
        )
    halves = unlinked_halves(genotypes, model.rows, constants.CALIBRATING_MARKERS)
    return _mixed_model(model, plain, markers, halves)
