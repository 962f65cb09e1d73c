"""Recognition by the nearest cluster (Nastar, section 5.5)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shapeext.core import checks


class NearestCluster:
    """Gives a signature the label of the cluster with the least Mahalanobis distance (equation 3).

    A cluster with fewer samples than dimensions has a singular covariance. Here each is blended with one
    that all clusters share, which is itself shrunk towards a sphere (regularised discriminant analysis).

    Parameters
    ----------
    pooling
        The shared covariance's part in each cluster's, above 0 and at most 1.
    shrinkage
        The sphere's part in the shared covariance, above 0 and at most 1.

    Attributes
    ----------
    labels : (C,) array
        The clusters' labels, sorted.
    centroids : (C, D) float
    """

    def __init__(self, pooling: float = 0.5, shrinkage: float = 0.1) -> None:
        self.pooling = checks.number("pooling", pooling, 1e-6, 1)
        self.shrinkage = checks.number("shrinkage", shrinkage, 1e-6, 1)

    def fit(self, signatures: ArrayLike, labels: ArrayLike) -> Self:
        """Learn one cluster for each label from (N, D) signatures. A cluster may have a single one."""
        rows, names = _rows(signatures), np.asarray(labels)
        if names.shape != (len(rows),) or not len(rows):
            raise ValueError(f"labels must have a value for each of the {len(rows)} signatures, at least one")
        self.labels, numbers = np.unique(names, return_inverse=True)
        members = np.split(rows[np.argsort(numbers, kind="stable")], np.bincount(numbers).cumsum()[:-1])
        self.centroids = np.array([cluster.mean(axis=0) for cluster in members])

        offsets = rows - self.centroids[numbers]
        variances, directions = np.linalg.eigh(offsets.T @ offsets / len(rows))
        sphere = variances.mean() or 1.0
        shrunk = (1 - self.shrinkage) * variances.clip(0) + self.shrinkage * sphere
        self._whitening = directions / np.sqrt(shrunk)
        # Once whitened, a cluster's covariance is `pooling` in every direction, and more along a few axes.
        self._axes = []
        for cluster, centroid in zip(members, self.centroids, strict=True):
            _, spreads, axes = np.linalg.svd((cluster - centroid) @ self._whitening, full_matrices=False)
            extra = (1 - self.pooling) * spreads**2 / len(cluster)
            self._axes.append(axes.T * np.sqrt(extra / (extra + self.pooling)))
        return self

    def distances(self, signatures: ArrayLike) -> np.ndarray:
        """Return equation 3, a squared distance, from (N, D) signatures to each cluster, as (N, C)."""
        if not hasattr(self, "_axes"):
            raise ValueError("this NearestCluster has no clusters: call fit first")
        rows = _rows(signatures)
        if rows.shape[1] != len(self._whitening):
            raise ValueError(f"signatures must have {len(self._whitening)} values each, not {rows.shape[1]}")
        whitened, columns = rows @ self._whitening, []
        for centroid, axes in zip(self.centroids @ self._whitening, self._axes, strict=True):
            offsets = whitened - centroid
            columns.append((offsets**2).sum(axis=1) - ((offsets @ axes) ** 2).sum(axis=1))
        return np.transpose(columns) / self.pooling

    def predict(self, signatures: ArrayLike) -> np.ndarray:
        """Return the label of each signature's nearest cluster."""
        nearest = self.distances(signatures).argmin(axis=1)
        return self.labels[nearest]


def _rows(signatures: ArrayLike) -> np.ndarray:
    rows = np.asarray(signatures, float)
    if rows.ndim != 2 or not rows.shape[1] or not np.isfinite(rows).all():
        raise ValueError(f"signatures must be finite, with one in each row; their shape is {rows.shape}")
    return rows
