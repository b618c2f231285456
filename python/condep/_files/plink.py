"""PLINK 1 binary genotypes: a .bed file, with its markers in a .bim and its people in a .fam."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from condep._files.table import FileTable

_MAGIC = b"\x6c\x1b\x01"

# A byte holds four calls, the first in its lowest bits. They count copies of the first allele.
_CALLS = np.array([2, -1, 1, 0], np.int8)[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3]
_GENOTYPE = pd.CategoricalDtype([0, 1, 2])

_FAM = ("fid", "iid", "father", "mother", "sex", "phenotype")
_BIM = ("chromosome", "name", "distance", "position", "first", "second")


class PlinkTable(FileTable):
    """Keeps the file's own two bits a genotype, and expands one marker at a time."""

    def __init__(self, path: Path, categorical: frozenset[str]) -> None:
        bed, bim, fam = (path.with_suffix(suffix) for suffix in (".bed", ".bim", ".fam"))
        people, markers = _read_fields(fam, _FAM), _read_fields(bim, _BIM)
        self._packed = _read_packed(bed, len(markers), len(people))
        sex = _numbers(people["sex"])
        self._people: dict[Hashable, Any] = {
            "fid": people["fid"].to_numpy(object),
            "iid": people["iid"].to_numpy(object),
            "sex": np.where(np.isin(sex, (1, 2)), sex, np.nan),
            "phenotype": without_missing_codes(_numbers(people["phenotype"])),
        }
        for name in categorical & self._people.keys():
            self._people[name] = pd.Categorical(self._people[name])
        positions = _numbers(markers["position"])
        if not np.isfinite(positions).all():
            raise ValueError(f"The fourth field on each line of {str(bim)!r} must be a position.")
        names = self._marker_names(markers)
        super().__init__([*names, *self._people], len(people))
        self.auxiliary = frozenset(self._people)
        self.loci = pd.DataFrame(
            {"chromosome": markers["chromosome"].array, "position": positions.astype(np.int64)},
            index=names,
        )

    def values(self, name: Hashable) -> Any:
        if name in self._people:
            return self._people[name]
        calls = _CALLS.take(self._packed[self.positions[name]], axis=0).ravel()[: self.n_rows]
        return pd.Categorical.from_codes(calls, dtype=_GENOTYPE, validate=False)

    def _marker_names(self, markers: pd.DataFrame) -> list[str]:
        names = markers["name"]
        shared = names.duplicated(keep=False) | names.isin([".", *self._people])
        if shared.any():
            self.notes = (
                f"Markers with no name of their own ({shared.sum():,}) are named "
                "chromosome:position:allele:allele.",
            )
            parts = markers[["position", "first", "second"]]
            names = names.mask(shared, markers["chromosome"].str.cat(parts, sep=":"))
            copy = names.groupby(names).cumcount()
            names = names.mask(copy > 0, names + "#" + (copy + 1).astype(str))
        return names.tolist()


def without_missing_codes(phenotype: NDArray[Any]) -> NDArray[np.float64]:
    """Apply PLINK's rule: −9 is missing, and so is 0 where 1 and 2 mean control and case."""
    binary = np.all(np.isin(phenotype, (-9, 0, 1, 2)) | np.isnan(phenotype))
    return np.where(np.isin(phenotype, (-9, 0) if binary else (-9,)), np.nan, phenotype)


def _numbers(texts: "pd.Series[str]") -> NDArray[np.float64]:
    # PLINK reads any other text as missing.
    return pd.to_numeric(texts, errors="coerce").to_numpy(np.float64)


def _read_fields(path: Path, names: tuple[str, ...]) -> pd.DataFrame:
    lines = path.read_text(encoding="utf-8-sig", errors="backslashreplace").splitlines()
    rows = [line.split() for line in lines]
    for number, row in enumerate(rows, 1):
        if row and len(row) != len(names):
            raise ValueError(
                f"Line {number:,} of {str(path)!r} has {len(row)} fields, not PLINK's {len(names)}."
            )
    if not any(rows):
        raise ValueError(f"The file {str(path)!r} is empty.")
    return pd.DataFrame(list(filter(None, rows)), columns=names)


def _read_packed(path: Path, n_markers: int, n_people: int) -> NDArray[np.uint8]:
    width = (n_people + 3) // 4
    with path.open("rb") as file:
        if file.read(len(_MAGIC)) != _MAGIC:
            raise ValueError(
                f"The file {str(path)!r} is not a PLINK .bed file in marker order. "
                "Write one with plink --make-bed."
            )
        size, expected = path.stat().st_size, len(_MAGIC) + n_markers * width
        if size != expected:
            raise ValueError(
                f"The file {str(path)!r} has {size:,} bytes, but {n_markers:,} markers of "
                f"{n_people:,} people take {expected:,}. It is cut short, or its .bim and .fam "
                "belong to other data."
            )
        return np.fromfile(file, np.uint8).reshape(n_markers, width)
