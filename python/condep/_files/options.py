"""The settings of one call of ``read``, and how readers speak of what they did."""

import warnings
from dataclasses import dataclass
from typing import Literal, TypeAlias

SimilarLabels: TypeAlias = Literal["raise", "merge", "keep"]

NA_VALUES = ("NA", "N/A", "NaN")


@dataclass(frozen=True, slots=True)
class Options:
    categorical: frozenset[str] = frozenset()
    na_values: frozenset[str] = frozenset({"", *NA_VALUES})
    similar_labels: SimilarLabels = "raise"
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header: bool = True
    skip_rows: int = 0
    skip_footer: int = 0
    pad_rows: bool = False


def warn(message: str) -> None:
    # The cause is in the file, not on any line of the caller's code.
    warnings.warn(message, UserWarning, stacklevel=1)
