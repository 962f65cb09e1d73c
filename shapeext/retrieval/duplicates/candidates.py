"""Which files are worth comparing, by the nearness of their vectors."""

from collections.abc import Sequence

import numpy as np

from shapeext.retrieval.index.inverted_file import InvertedFile


class Candidates:
    """Finds rows near queries: within one collection, or from either of two to the other."""

    def __init__(
        self, vectors: np.ndarray, rows: np.ndarray, sides: np.ndarray, across: bool, workers: int
    ) -> None:
        self._sides = sides
        parts = [rows[sides[rows] != side] for side in (0, 1)] if across else [rows]
        self._searched = [InvertedFile(vectors, part, workers) for part in parts]

    def nearest(
        self, queries: np.ndarray, askers: np.ndarray, labels: np.ndarray, k: int, radius: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return (Q, k) rows or -1, and their distances. Rows with their asker's label are passed over."""
        if len(self._searched) == 1:
            return self._searched[0].nearest(queries, k, radius, labels, labels[askers])
        rows, distances = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
        for side, searched in enumerate(self._searched):
            own = self._sides[askers] == side
            rows[own], distances[own] = searched.nearest(queries[own], k, radius, labels, labels[askers[own]])
        return rows, distances

    def ranked(
        self, queries: Sequence[np.ndarray], askers: np.ndarray, labels: np.ndarray, k: int, radius: float
    ) -> list[list[int]]:
        """Return the `k` nearest rows over each asker's several queries, then each query's own nearest."""
        counts = [len(own) for own in queries]
        rows, distances = self.nearest(np.concatenate(queries), askers.repeat(counts), labels, k, radius)
        lists, ends = [], np.cumsum(counts)
        for start, end in zip(ends - counts, ends, strict=True):
            found = rows[start:end].ravel()[distances[start:end].argsort(axis=None, kind="stable")]
            nearest = list(dict.fromkeys(found[found >= 0].tolist()))[:k]
            # One query's look-alikes must not hide another's copy.
            lists.append([row for row in dict.fromkeys([*nearest, *rows[start:end, 0].tolist()]) if row >= 0])
        return lists
