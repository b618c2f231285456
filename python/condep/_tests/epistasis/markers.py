"""A genotype file's common autosomal markers, standardised, as a matrix that is never formed."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from condep._data.genotypes import Genotypes
from condep._models.columns import Floats, Indices, Singles
from condep._tests.epistasis import constants

_CHUNK = 1 << 21  # Genotypes that are expanded at a time.
_MOST_KEPT = 1 << 26  # Up to this many stay expanded.
_CODES = np.arange(256)[:, np.newaxis] >> np.arange(0, 8, 2) & 3
_CALLS_IN_BYTE = np.equal(_CODES[..., np.newaxis], range(4)).sum(axis=1, dtype=np.float64)
_COPIES = np.array([2, np.nan, 1, 0])


def _spaced(markers: Indices, most: int) -> Indices:
    if len(markers) <= most:
        return markers
    spaced: Indices = markers[np.arange(most) * len(markers) // most]
    return spaced


class Markers:
    """Some of a file's markers, in some of its people. A missing call counts as the mean."""

    def __init__(self, genotypes: Genotypes, chosen: Indices, people: Indices) -> None:
        self._genotypes, self._people = genotypes, people
        whole, rest = divmod(genotypes.n_people, 4)
        counts = np.zeros((len(chosen), 4))
        for own, calls in zip(counts, (genotypes.packed[j] for j in chosen), strict=True):
            own += np.bincount(calls[:whole], minlength=256) @ _CALLS_IN_BYTE
            own += np.bincount(_CODES[calls[-1], :rest], minlength=4)
        counts[:, 1] = 0
        shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
        means = shares @ np.nan_to_num(_COPIES)
        centred = np.nan_to_num(_COPIES - means[:, np.newaxis])
        spreads = np.sqrt((counts * centred**2).sum(axis=1) / genotypes.n_people)
        is_common = (np.abs(means / 2 - 0.5) <= 0.5 - constants.RAREST_ALLELE) & (spreads > 0)
        self._chosen = chosen[is_common]
        self._values = (centred[is_common] / spreads[is_common, np.newaxis]).astype(np.float32)

    def __len__(self) -> int:
        return len(self._chosen)

    def _expand(self, part: slice | Indices) -> Singles:
        calls, values = self._genotypes.packed[self._chosen[part]], self._values[part]
        expanded = np.empty((*calls.shape, 4), np.float32)
        for own, table, out in zip(calls, values[:, _CODES], expanded, strict=True):
            table.take(own, axis=0, out=out, mode="clip")
        return expanded.reshape(len(calls), 4 * calls.shape[1])

    @cached_property
    def _whole(self) -> Singles:
        return self._expand(slice(None))

    def matrix(self, most: int | None = None) -> Singles:
        """Return a row for each marker, or for so many that are evenly spaced."""
        chosen = _spaced(np.arange(len(self)), most or len(self))
        expanded, n_people = self._expand(chosen), self._genotypes.n_people
        is_all = len(self._people) == n_people
        return expanded[:, :n_people] if is_all else expanded.take(self._people, axis=1)

    def products(self, n_pairs: int) -> Floats:
        """Return products of pairs of markers that lie half the file apart.

        The first half of the rows has those of the dosages. In the second, one or both of them
        give way to their dominance deviations.
        """
        firsts = _spaced(np.arange(len(self) // 2), n_pairs)
        dosages = np.array([self._expand(firsts + k)[:, self._people] for k in (0, len(self) // 2)])
        dosages = dosages - dosages.mean(axis=2, keepdims=True, dtype=np.float64)
        squares = dosages**2
        slopes = np.vecdot(squares, dosages) / squares.sum(axis=2).clip(min=1e-9)
        deviations = (
            squares - squares.mean(axis=2, keepdims=True) - slopes[..., np.newaxis] * dosages
        )
        others = dosages[1].copy()
        others[2::3] = deviations[1, 2::3]
        return np.vstack([dosages[0] * dosages[1], deviations[0] * others])

    def _chunks(self) -> Iterator[Singles]:
        n_people = self._genotypes.n_people
        step, is_kept = max(_CHUNK // n_people, 8), len(self) * n_people <= _MOST_KEPT
        for start in range(0, len(self), step):
            part = slice(start, start + step)
            yield self._whole[part] if is_kept else self._expand(part)

    def kinship_times(self, vectors: Floats) -> Floats:
        """Multiply each row by the matrix of relationships."""
        padded = np.zeros((len(vectors), 4 * self._genotypes.packed.shape[1]), np.float32)
        padded[:, self._people] = vectors
        total = np.zeros(padded.shape)
        for chunk in self._chunks():
            total += (chunk @ padded.T).T @ chunk
        product: Floats = total[:, self._people] / len(self)
        return product


def autosomes(genotypes: Genotypes, people: Indices) -> Markers:
    chosen = _spaced(np.flatnonzero(genotypes.is_autosomal), constants.MOST_MARKERS)
    return Markers(genotypes, chosen, people)


def unlinked_halves(genotypes: Genotypes, people: Indices, size: int) -> tuple[Singles, Singles]:
    """Return samples of markers from two distant parts of the genome. Either may be empty."""
    markers = np.flatnonzero(genotypes.is_autosomal)
    loci = genotypes.loci.iloc[markers]
    chromosomes = loci["chromosome"].factorize()[0]
    if chromosomes.any():
        ends = np.bincount(chromosomes).cumsum()[:-1]
        first = chromosomes <= np.abs(ends - len(markers) / 2).argmin()
        second = ~first
    else:
        positions = loci["position"].to_numpy(np.float64)
        offsets = 2 * (positions - (np.median(positions) if len(markers) else 0))
        first, second = offsets < -constants.UNLINKED_BASES, offsets > constants.UNLINKED_BASES
    one, other = (_spaced(markers[half], size) for half in (first, second))
    return Markers(genotypes, one, people).matrix(), Markers(genotypes, other, people).matrix()
