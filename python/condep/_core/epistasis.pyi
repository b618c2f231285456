from typing import Any

from numpy.typing import ArrayLike, NDArray

from condep._core.scan import Tester
from condep._core.tables import Codes

MOST_LEVELS: int

class Study:
    def __init__(
        self,
        is_binary: bool,
        rows: ArrayLike,
        values: ArrayLike,
        start: ArrayLike,
        terms: ArrayLike,
        groups: ArrayLike,
        dispersions: tuple[float, float],
        columns: list[tuple[Codes, NDArray[Any], NDArray[Any], NDArray[Any], int, float]],
        workers: int,
    ) -> None: ...
    def test(
        self, pairs: ArrayLike, with_effects: bool, workers: int
    ) -> dict[str, NDArray[Any]]: ...
    def residuals(self, first: int, second: int) -> NDArray[Any]:
        """Those of the model without interaction, and NaN where the pair is missing."""

    def score_terms(self, first: int, end: int, workers: int) -> NDArray[Any]:
        """Two rows for each of these columns, flat. See cpp/epistasis/background.hpp."""

    def inflate(self, inflations: ArrayLike, echo: float) -> None:
        """Divide each column's two tests by its two factors. Call it before any test."""

    def tester(self) -> Tester: ...
