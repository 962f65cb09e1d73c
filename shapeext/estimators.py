"""Signatures and the cluster classifier as scikit-learn estimators."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shapeext.batch import iterate_images
from shapeext.core.workers import count_workers, thread_map
from shapeext.io.images import ImageLike
from shapeext.retrieval.describing.signatures import LENGTH, signature
from shapeext.retrieval.index.clusters import NearestCluster

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("shapeext.estimators needs scikit-learn: pip install 'scikit-learn>=1.6'") from error


class SignatureTransformer(TransformerMixin, BaseEstimator):
    """Turns a sequence of arrays, paths or PIL images, of any sizes, into rows of `signature`.

    Parameters
    ----------
    workers
        Threads; by default, one per usable core.
    """

    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers

    def fit(self, X: Iterable[ImageLike], y: ArrayLike | None = None) -> Self:
        """Do nothing: there is nothing to learn."""
        return self

    def transform(self, X: Iterable[ImageLike]) -> np.ndarray:
        """Return (N, 128) float32 signatures."""
        rows = thread_map(signature, iterate_images(X), count_workers(self.workers))
        return np.array(rows, np.float32).reshape(-1, LENGTH)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return the columns' names."""
        return np.array([f"signature{column}" for column in range(LENGTH)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags


class NearestClusterClassifier(ClassifierMixin, BaseEstimator):
    """`NearestCluster`, with the same parameters. Once fitted, it is the attribute `clusters_`."""

    def __init__(self, pooling: float = 0.5, shrinkage: float = 0.1) -> None:
        self.pooling = pooling
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn one cluster for each class from (N, D) rows."""
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        self.clusters_ = NearestCluster(self.pooling, self.shrinkage).fit(X, y)
        self.classes_ = self.clusters_.labels
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class of each row's nearest cluster."""
        rows = self._checked(X)
        return self.clusters_.predict(rows)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return (N, C) negated distances; with two classes, how much nearer the second is, as (N,)."""
        rows = self._checked(X)
        scores = -self.clusters_.distances(rows)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _checked(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False)
