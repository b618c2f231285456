"""Forward selection by score tests, of single terms and of whole blocks.

A term that both columns' models miss shifts the test's z by the product of its two z's, over the
root of the number of rows. So a single term needs to be taken only once it stands out, but many
weak terms add up, and are tested together. A term that is taken by chance costs its χ² in rows.
"""

import math

import numpy as np

from condep._core import scores as kernels
from condep._models import constants
from condep._models.algebra import RESOLUTION, diagonal_of, inverse_root
from condep._models.columns import Floats, Indices, Mask, Singles
from condep._models.functions import Block
from condep._models.index import N_GENTLE_CURVES
from condep._models.model import Grown, Response, with_indicators
from condep._models.screen import rough_variances
from condep._models.terms import Terms

_SPARE_TERMS = 3
"""So many single terms may be taken when there is no more room."""


def _chi2_limit(df: Floats, z: Floats | float) -> Floats:
    """Return quantiles of χ², by Wilson and Hilferty's approximation."""
    spread = 2 / 9 / np.maximum(df, 1)
    limits: Floats = df * (1 - spread + z * np.sqrt(spread)) ** 3
    return limits


class Selection:
    """Keeps the candidates' scores and covariances, given the terms that have been taken.

    The candidates are numbered as all the terms and then the `curves`: those of an index, and
    last `n_jumps` jumps.
    """

    _blocks: Indices
    _single_limits: Floats

    def __init__(
        self, terms: Terms, curves: Singles, n_jumps: int, grown: Grown, response: Response
    ) -> None:
        self.chosen: list[int] = []
        self.gains: list[float] = []
        """The χ² of each chosen term, less 1."""
        self.is_cramped = False
        self.has_deferred = False
        """Some candidates were left for the next round."""

        fit, factors = grown.fit, grown.model.factors(terms)
        taken = grown.model.numbers(terms)
        fixed = terms.first(terms.n_offered(taken))
        present = with_indicators(grown.matrix, factors)
        if factors:
            fixed, curves, present = (
                kernels.centre_in_groups(part, fit.weights, *factors[0])
                for part in (fixed, curves, present)
            )
        n_groups = factors[0].n_levels if factors else 0
        self._n_free = float(response.weights.sum()) - fit.df - n_groups
        # Rows whose outcome is all but sure bear no terms, which would only separate the others.
        most_terms = min(response.most_terms, float(fit.weights.sum()))
        self._room = int(min(most_terms - fit.df, self._n_free / constants.ROWS_PER_TERM))
        self._root_n, self._estimates_noise = terms.size**0.5, not response.prior_precision
        # A rare flag's terms can matter however many rows it has.
        root_free = math.sqrt(min(max(self._n_free, 0), terms.size))
        self._negligible = self._estimates_noise * constants.NEGLIGIBLE_SHIFT * root_free

        live = fit.noise > 0
        rows = (fit.residuals[live] * response.weights).astype(np.float32)
        scores = np.array([np.concatenate([fixed @ row, curves @ row]) for row in rows], np.float64)
        scores /= np.sqrt(fit.noise[live, np.newaxis])
        self._noise = np.ones((len(scores), 1))

        is_gentle = np.arange(len(curves)) < N_GENTLE_CURVES
        of_index = np.where(is_gentle, Block.INDEX_CURVES, Block.INDEX_WAVES)
        of_index[len(curves) - n_jumps :] = Block.JUMPS
        self._set_limits(np.concatenate([terms.blocks[: len(fixed)], of_index]))
        is_kept = self._blocks > Block.ABSORBED
        is_kept[taken] = False
        if (rough := rough_variances(fixed, present, fit.weights, terms.lottery)) is not None:
            self._screen(
                is_kept,
                scores[:, : len(fixed)] ** 2 / (rough + response.prior_precision),
                not grown.model.steps,
            )

        kept = np.flatnonzero(is_kept)
        self._numbers = kept + (kept >= len(fixed)) * (terms.n_terms - len(fixed))
        self._blocks, self._single_limits = self._blocks[kept], self._single_limits[kept]
        self._scores, self._is_open = scores[:, kept], np.ones(len(kept), np.bool_)
        k = len(present)
        values = np.empty((k + len(kept), terms.n_rows), np.float32)
        end = len(values) - len(curves)
        values[:k], values[end:] = present, curves
        fixed.take(kept[: end - k], axis=0, out=values[k:end], mode="clip")
        if (fit.weights != 1).any():
            values *= np.sqrt(fit.weights)
        gram = (values @ values.T).astype(np.float64)
        floor = RESOLUTION * gram.diagonal() + response.prior_precision + 1e-8
        diagonal_of(gram)[:] += floor
        explained = inverse_root(gram[:k, :k]) @ gram[:k, k:]
        self._covariances, self._floor = gram[k:, k:] - explained.T @ explained, floor[k:]

    def _set_limits(self, blocks: Indices) -> None:
        """The wavy blocks share one block's chance of a false choice."""
        sizes = np.bincount(blocks, minlength=Block.FINER_PRODUCTS).astype(np.float64)
        sizes[Block.WAVES :] = sizes[Block.WAVES :].sum()
        self._blocks, self._is_tested = blocks, np.ones(len(sizes), np.bool_)
        self._single_limits = constants.STRICT_CHI2 + 2 * np.log(sizes[blocks] * len(self._noise))
        self._single_limits[blocks == Block.JUMPS] += constants.JUMP_SEARCH
        self._strict_z = np.full(len(sizes), constants.STRICT_Z)
        self._strict_z[Block.WAVES :] = constants.WAVY_Z

    def _block_sums(self, values: Floats) -> Floats:
        """Sum the values of the first candidates by block, and take the largest response's."""
        blocks, n_blocks = self._blocks[: values.shape[1]], len(self._is_tested)
        sums: Floats = np.maximum.reduce([np.bincount(blocks, row, n_blocks) for row in values])
        return sums

    def _screen(self, is_kept: Mask, rough: Floats, may_defer: bool) -> None:
        """Keep the blocks, and the single terms of other blocks, whose rough χ² gives a chance."""
        n = rough.shape[1]
        sizes = self._block_sums(is_kept[np.newaxis, :n] * 1.0)
        z = np.full(len(sizes), constants.STRICT_Z)
        z[: Block.INDEX_CURVES] = constants.GENEROUS_Z
        limits = np.maximum(_chi2_limit(sizes, z), sizes + self._negligible)
        sums = self._block_sums(rough * is_kept[:n])
        self._is_tested = (sums >= limits) & (sizes <= constants.LARGEST_BLOCK) | (sizes == 0)
        least = np.maximum(self._single_limits[:n] - constants.GENEROUS_RELIEF, self._negligible)
        largest = rough.max(axis=0) * is_kept[:n]
        if n > constants.LARGEST_BLOCK:
            least = np.maximum(least, np.sort(largest)[-constants.LARGEST_BLOCK])
        is_kept[:n] &= self._is_tested[self._blocks[:n]] | (largest > least)
        if may_defer and (sums - 2 * limits)[: Block.INDEX_CURVES].max() > self._root_n:
            # Until a clear curve is taken, the many products that resemble it all seem to matter.
            later = (self._blocks == Block.WAVES) | (self._blocks >= Block.FINER_PRODUCTS)
            self.has_deferred = bool((is_kept & later).any())
            is_kept &= ~later

    def _joint_chi2(self, places: Indices) -> tuple[float, Floats, Floats]:
        """Also return the inverse root of the terms' covariance, and their whitened scores."""
        own = self._covariances[places[:, np.newaxis], places]
        root = inverse_root(own) if len(own) > 1 else own**-0.5
        along = root @ self._scores[:, places].T
        return float((np.square(along).sum(axis=0) / self._noise[:, 0]).max()), root, along

    def _take(self, places: Indices, chi2: float, root: Floats, along: Floats) -> None:
        directions = root @ self._covariances[places]
        self._covariances -= np.dot(directions.T, directions)
        self._scores -= along.T @ directions
        self._is_open[places] = False
        squares = self._noise * self._n_free - np.square(along).sum(axis=0)[:, np.newaxis]
        self._n_free -= len(places)
        self._room -= len(places)
        if self._estimates_noise:
            self._noise = np.maximum(squares / max(self._n_free, 1), 1e-3)
        self.chosen += self._numbers[places].tolist()
        self.gains += [max(chi2 / len(places) - 1, 0)] * len(places)

    def _block_limits(self, sizes: Floats, strict: Floats, is_generous: bool) -> Floats:
        limits = _chi2_limit(sizes, constants.GENEROUS_Z) if is_generous else strict
        limits = np.maximum(limits, sizes + self._negligible)
        if len(self._noise) == 1:
            gentle = slice(Block.SQUARES, Block.CUBES)
            tolerated = sizes[gentle] + constants.TOLERATED_SHIFT * self._root_n
            limits[gentle] = np.minimum(limits[gentle], tolerated)
        if len(self._noise) == 1 and is_generous:
            # Where one gentle curve has mattered, others of its kind are likely to.
            for block in set(self._blocks[~self._is_open].tolist()):
                if block <= Block.CUBES and self._negligible < sizes[block] <= self._room:
                    limits[block] = 0
        return limits

    def _take_block(self, chi2: Floats, is_new: Mask, is_generous: bool) -> float | None:
        """Take the first block that passes, and return how far it passed the strict limit."""
        sizes = self._block_sums(is_new[np.newaxis] * 1.0)
        strict = _chi2_limit(sizes, self._strict_z)
        limits = self._block_limits(sizes, strict, is_generous)
        # The sum of the single χ²'s is a cheap guess at the joint one.
        is_promising = self._is_tested & (sizes > 1) & (self._block_sums(chi2) >= limits)
        is_promising[Block.JUMPS] = False
        for block in np.flatnonzero(is_promising):
            places = np.flatnonzero(is_new & (self._blocks == block))
            joint = self._joint_chi2(places)
            if joint[0] < limits[block] and 2 * len(places) < self._n_free:
                continue
            if len(places) <= self._room:
                self._take(places, *joint)
                return float(joint[0] - strict[block])
            self.is_cramped = True
            if self._room > 1:
                places = np.sort(places[np.argsort(-chi2[:, places].max(0))[: self._room // 2]])
                self._take(places, *self._joint_chi2(places))
                return float(joint[0] - strict[block])
        return None

    def _standardised_scores(self) -> tuple[Mask, Floats]:
        """Also tell which terms are still candidates: the model does not yet span them."""
        variances = np.maximum(self._covariances.diagonal(), self._floor)
        is_new = self._is_open & (variances > 2 * self._floor)
        return is_new, self._scores * np.sqrt(is_new / variances / self._noise)

    def near_misses(self, n_terms: int) -> Singles:
        """Return the first response's z for the first so many terms, or 0 if it was not found."""
        z, is_wanted = np.zeros(n_terms, np.float32), self._numbers < n_terms
        z[self._numbers[is_wanted]] = self._standardised_scores()[1][0, is_wanted]
        return z

    def run(self, evidence: float) -> float:
        """Choose terms, and add to `evidence` how far their χ²'s passed the strict limits.

        The tests are strict until the column has proved to be far from linear, since each needless
        term costs power.
        """
        least_room = min(self._room, 0) - _SPARE_TERMS
        while self._is_open.any():
            is_generous = evidence > constants.GENEROUS_AFTER * self._root_n
            is_new, z = self._standardised_scores()
            chi2 = z * z
            limits = self._single_limits - is_generous * constants.GENEROUS_RELIEF
            margins = chi2.max(axis=0) - np.maximum(limits, self._negligible)
            if margins[best := margins.argmax()] <= 0:
                if (excess := self._take_block(chi2, is_new, is_generous)) is None:
                    break
            elif self._room <= least_room or self._n_free < 2 * constants.FEWEST_SPARE_ROWS:
                self.is_cramped = True
                break
            else:
                joint = self._joint_chi2(places := np.array([best]))
                self._take(places, *joint)
                excess = joint[0] - self._single_limits[best]
            evidence += max(excess, 0)
        return evidence
