"""Feature selection, as a scikit-learn transformer."""

from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from condep._base.checks import check_choice, check_integer, check_probability
from condep._base.cores import resolve_workers
from condep._data.sources import library_of
from condep._nulls.corrections import from_logs
from condep._nulls.resampling import Rng, resolve_seed
from condep.adapters._selection import jmi
from condep.adapters._selection.features import Features
from condep.adapters._selection.search import Search

Method = Literal["relevant", "blanket", "jmi"]


class Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the features that tell about a class or a measured target.

    ``X`` is a frame, an array or a sparse matrix. Its columns may be labels, numbers or dates, and
    may have missing values.

    Parameters
    ----------
    method : {"relevant", "blanket", "jmi"}
        "relevant" keeps each feature that matters alone or in a pair. "blanket" keeps a small set
        given which the others add nothing. "jmi" ranks features by joint mutual information.
    k : int, optional
        The most features to keep. Only "jmi" needs it.
    alpha : float
        The family-wise error rate: the chance that "relevant" keeps any feature that is noise.
        "blanket" runs each of its steps at this level.
    rng : int or numpy.random.Generator, optional
        The seed of the p-values that are sampled.
    workers : int
        The number of threads; -1 is all that the process may use.

    Attributes
    ----------
    support_ : array of bool
        Whether each feature is kept.
    table_ : DataFrame
        The kept features, the strongest first, with their ``pvalue_adjusted`` or their ``score``.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 20))
    >>> y = (X[:, 3] > 0) ^ (X[:, 7] > 0)
    >>> Selector().fit(X, y).get_support(indices=True).tolist()
    [3, 7]
    """

    def __init__(
        self,
        method: Method = "relevant",
        *,
        k: int | None = None,
        alpha: float = 0.05,
        rng: Rng = 0,
        workers: int = -1,
    ) -> None:
        self.method, self.k, self.alpha, self.rng, self.workers = method, k, alpha, rng, workers

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the features of ``X`` that tell about ``y``."""
        check_choice("method", self.method, get_args(Method))
        if self.k is None and self.method == "jmi":
            raise ValueError("method 'jmi' ranks the features, so set k to the number to keep.")
        k = None if self.k is None else check_integer("k", self.k, 1)
        alpha = check_probability("alpha", self.alpha)
        seed, workers = resolve_seed(self.rng), resolve_workers(self.workers)
        features = self._features(X, y)
        table: dict[str, Any]
        if self.method == "jmi":
            assert k
            *columns, target = features.as_labels()
            positions, scores = zip(*jmi.rank(columns, target, k, workers), strict=True)
            table = {"feature": [features.names[j] for j in positions], "score": list(scores)}
        else:
            search = Search(features, alpha, seed, workers)
            found = (search.relevant() if self.method == "relevant" else search.blanket())[:k]
            table = {"feature": [finding.feature for finding in found]}
            if self.method == "relevant":
                table["partner"] = pd.Series([f.partner for f in found], dtype=object)
            table["pvalue_adjusted"] = from_logs(np.array([f.log_adjusted for f in found]))
        kept = set(table["feature"])
        self.support_ = np.array([name in kept for name in features.names])
        self.table_ = pd.DataFrame(table)
        return self

    def _features(self, X: Any, y: Any) -> Features:
        if y is None:
            raise ValueError("Selector requires y to be passed, but the target y is None.")
        if isinstance(X, list | tuple):  # NumPy would turn the numbers beside text into text.
            X = np.array(X, dtype=object)
        # A frame would lose the types of its columns.
        is_frame = isinstance(X, pd.DataFrame) or (
            library_of(X) in ("polars", "pyarrow") and len(X.shape) == 2
        )
        X = validate_data(
            self,
            X,
            skip_check_array=is_frame,
            dtype=None,
            accept_sparse=True,
            ensure_all_finite="allow-nan",
        )
        if not min(X.shape):
            raise ValueError(f"X must have rows and columns, but its shape is {X.shape}.")
        is_column = len(getattr(y, "shape", ())) == 1
        return Features(X, y if is_column else column_or_1d(y, warn=True))

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        inputs = tags.input_tags
        inputs.sparse = inputs.allow_nan = inputs.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
