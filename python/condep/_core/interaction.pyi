from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .montecarlo import Effort, PValue
from .scan import Tester
from .tables import Codes, Weights

METHODS: tuple[str, ...]
RANKINGS: tuple[str, ...]

class Measures:
    information: float
    distance: float

class JointInformation:
    def __init__(self, columns: tuple[Codes, ...], target: Codes, workers: int) -> None: ...
    def with_column(self, partner: int, workers: int) -> NDArray[np.float64]: ...

class Model:
    statistic: float
    df: float
    n_informative: int

class OccupiedTable:
    n: int
    n_cells: int
    n_strata: int
    def __init__(
        self,
        tested: Sequence[Codes],
        given: Sequence[Codes],
        weights: Weights | None,
        workers: int = 1,
    ) -> None: ...
    def joint_entropy(self) -> float: ...
    def interaction_information(self) -> float: ...
    def distance(self) -> float: ...
    def measures(self) -> Measures: ...
    def fit(self, with_merged: bool = False) -> Model: ...
    def fitted_cells(self) -> NDArray[np.float64]: ...

def pvalue(model: Model, method: str, effort: Effort, statistic: float | None = None) -> PValue:
    """Return the p-value of the model's G, or of another. Only "auto" uses merged levels."""

def tester(method: str, effort: Effort, rank_by: str) -> Tester:
    """A scan with it has the columns interaction_information and interaction_distance too."""
