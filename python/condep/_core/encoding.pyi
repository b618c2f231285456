from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .tables import Codes

_Groups: TypeAlias = tuple[Codes, NDArray[np.int64]] | None

def rank_integers(values: NDArray[Any], /) -> _Groups: ...
def group_array(values: NDArray[Any], /) -> _Groups: ...
def group_text(
    offsets: NDArray[np.int64], text: NDArray[np.uint8], is_null: NDArray[np.bool_], /
) -> _Groups: ...
def recode(groups: Codes, codes: NDArray[np.integer[Any]], n_levels: int, /) -> Codes: ...
