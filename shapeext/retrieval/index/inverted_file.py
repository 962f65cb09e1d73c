"""The near neighbours of very many queries, in less than quadratic time.

An inverted file (Sivic and Zisserman, 2003; Jegou, Douze and Schmid, 2011): k-means parts the vectors into
cells, and a query scans only the cells with the nearest centres. A small collection is one cell, and exact.
"""

import math

import numpy as np

from shapeext.core.workers import thread_map
from shapeext.retrieval.index._codes import Codes

_MOST_EXACT = 20_000
_CELLS = 2  # times the square root of the count
_PROBES = 8, 44, 48  # the least, the number for a radius of 1, which goes by its square, and the most
_SAMPLES_PER_CELL, _ITERATIONS = 32, 6
_BATCH = 16384  # queries that share a pass over each cell
_ROUTED = 1024  # vectors whose products with all centres are held at once


class InvertedFile:
    """Holds those `rows` of `vectors`, which have about unit length and at most 128 values."""

    def __init__(self, vectors: np.ndarray, rows: np.ndarray, workers: int = 1) -> None:
        self._workers = workers
        self._centres = _k_means(vectors, rows, workers) if len(rows) > _MOST_EXACT else None
        homes = np.zeros(len(rows), np.intp)
        if self._centres is not None:
            homes = _nearest_centres(self._centres, vectors, rows, 1, workers)[:, 0]
        self._cells = []
        for members in _by_cell(homes, 1 if self._centres is None else len(self._centres)):
            codes = Codes()
            codes.extend(np.ascontiguousarray(vectors[rows[members]], np.float32))
            self._cells.append((codes, rows[members].astype(np.int64)))

    def nearest(
        self, queries: np.ndarray, k: int, radius: float, labels: np.ndarray, skipped: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the (Q, k) rows within `radius`, nearest first and then -1, and their distances.

        A query passes over the rows whose value in `labels` equals its own in `skipped`.
        """
        rows, distances = np.full((len(queries), k), -1, np.int64), np.full((len(queries), k), radius, "f4")
        size = max(64, min(_BATCH, math.ceil(len(queries) / self._workers)))

        def search(start: int) -> None:
            part = slice(start, start + size)
            batch = np.ascontiguousarray(queries[part], np.float32)
            for (codes, names), chosen in zip(self._cells, self._routes(batch, radius), strict=True):
                codes.improve(batch, chosen, names, labels, skipped[part], rows[part], distances[part])

        thread_map(search, range(0, len(queries), size), self._workers)
        return rows, distances

    def _routes(self, queries: np.ndarray, radius: float) -> list[np.ndarray]:
        """Return for each cell the numbers of the queries that scan it."""
        numbers = np.arange(len(queries), dtype=np.int64)
        if self._centres is None:
            return [numbers]
        least, each, most = _PROBES
        probes = int(min(max(least, each * radius**2), most, len(self._centres)))
        cells = _nearest_centres(self._centres, queries, numbers, probes, 1)
        return [places // probes for places in _by_cell(cells.ravel(), len(self._centres))]


def _by_cell(cells: np.ndarray, count: int) -> list[np.ndarray]:
    order = np.argsort(cells.astype(np.uint16), kind="stable").astype(np.int64, copy=False)
    return np.split(order, np.bincount(cells, minlength=count).cumsum()[:-1])


def _nearest_centres(
    centres: np.ndarray, vectors: np.ndarray, rows: np.ndarray, count: int, workers: int
) -> np.ndarray:
    def route(start: int) -> np.ndarray:
        products = vectors[rows[start : start + _ROUTED]].astype(np.float32) @ centres.T
        if count == 1:
            return products.argmax(axis=1)[:, None]
        return np.argpartition(products, -count, axis=1)[:, -count:].copy()

    return np.concatenate(thread_map(route, range(0, len(rows), _ROUTED), workers))


def _k_means(vectors: np.ndarray, rows: np.ndarray, workers: int) -> np.ndarray:
    """Return centres of unit length, by Lloyd's iterations on a sample."""
    count = round(_CELLS * math.sqrt(len(rows)))
    sample = vectors[np.random.default_rng(0).permutation(rows)[: _SAMPLES_PER_CELL * count]].astype("f4")
    centres = sample[:count]
    for _ in range(_ITERATIONS):
        homes = _nearest_centres(centres, sample, np.arange(len(sample)), 1, workers)[:, 0]
        sums = np.array([sample[members].sum(axis=0) for members in _by_cell(homes, count)])
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        centres = np.where(lengths > 0, sums / (lengths + np.float32(1e-12)), centres)
    return centres
