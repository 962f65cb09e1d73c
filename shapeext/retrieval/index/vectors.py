"""All that an index needs to know of its vectors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapeext.core import checks

_LARGEST_VALUE = 1e6  # squares and their sums stay far inside single precision


@dataclass(frozen=True)
class VectorSpace:
    """Vectors of one length. They are compared by `metric`, or without one by Euclidean distance."""

    length: int
    is_signed: bool = True
    metric: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None

    def distances(self, query: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        if self.metric is None:
            return np.linalg.norm(vectors - query.astype(float), axis=1)
        return self.metric(query, vectors)

    def check(self, name: str, values: ArrayLike) -> np.ndarray:
        """Return `values` if they are rows of this space."""
        rows = np.asarray(values)
        if rows.dtype.kind not in "biuf":
            raise TypeError(f"{name} must hold numbers, not {rows.dtype}")
        if rows.shape == (0,):
            return rows.reshape(0, self.length)
        if rows.ndim != 2 or rows.shape[1] != self.length:
            raise ValueError(f"{name} must have {self.length} values a signature, not the shape {rows.shape}")
        for value in (rows.min(initial=0), rows.max(initial=0)):
            checks.number(name, float(value), -_LARGEST_VALUE if self.is_signed else 0, _LARGEST_VALUE)
        return rows
