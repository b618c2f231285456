"""The inflation of each column's own tests among relatives.

A marker near a major gene tags it in some families and not in others, so its effect seems to depend
on every marker that tells families apart. No variance of the trait describes that. But whatever the
trait's model, a column's scores with markers from all over the genome show how much they vary by
descent alone, and its tests are divided by that excess.
"""

import numpy as np

from condep._core.epistasis import Study
from condep._models.columns import Floats, Singles
from condep._tests.epistasis import constants
from condep._tests.epistasis.relatedness import unit_rows

_CHUNK = 1 << 21  # Rows times columns, at a time.
_MEDIAN_SIZE = 0.6745  # Of a standard normal score.


def _largest_variances(scores: Floats) -> Floats:
    """Return each column's variance of its trend's scores, and the largest of any contrast's."""
    limits = constants.FARTHEST_SCORE * np.median(np.abs(scores), axis=2, keepdims=True)
    scores = scores.clip(-limits / _MEDIAN_SIZE, limits / _MEDIAN_SIZE)
    covariances = scores @ scores.mT / scores.shape[2]
    return np.column_stack([covariances[:, 0, 0], np.linalg.eigvalsh(covariances)[:, -1]])


class Background:
    """Markers from all over the genome, a row for each, less what the covariates predict."""

    def __init__(self, markers: Singles) -> None:
        units = unit_rows(markers)
        # The variance that chance gives a column's inflation. Linked markers repeat each other.
        self._chance = 2 * float(np.mean(np.square(units @ units.T)))
        self._markers = units * markers.shape[1] ** 0.5

    def inflate(self, study: Study, n_columns: int, workers: int) -> None:
        """Give each of the study's columns a factor for each of its two tests."""
        n_markers, n_rows = self._markers.shape
        step, found = max(_CHUNK // n_rows, 32), np.ones((n_columns, 2))
        for start in range(0, n_columns, step):
            terms = study.score_terms(start, min(start + step, n_columns), workers)
            scores = (terms.reshape(-1, n_rows) @ self._markers.T).astype(np.float64)
            found[start : start + step] = _largest_variances(scores.reshape(-1, 2, n_markers))
        # Shrunk as James and Stein would, and wholly within the reach of chance.
        excess = (found - 1).clip(min=1e-9)
        believed = excess - constants.CHANCE_CHI2 * self._chance / excess
        # Products round differently in a scan and in a single test.
        factors = np.round(1 + believed.clip(min=0), 2)
        # A true partner's score shows in those of other markers, by their r² with it.
        study.inflate(factors, echo=max(self._chance / 2 - 1 / n_markers, 0))
