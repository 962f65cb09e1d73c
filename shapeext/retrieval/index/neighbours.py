"""Nearest entries: a shortlist from memory, ranked exactly from the file."""

import math
import threading

import numpy as np

from shapeext.core.workers import thread_map
from shapeext.retrieval.index._codes import Codes
from shapeext.retrieval.index.results import Hits, objects
from shapeext.retrieval.index.store import Store
from shapeext.retrieval.index.vectors import VectorSpace

_BATCH = 64  # queries that share one pass over the codes
_CANDIDATES = 1 << 22  # that a batch may hold
_SPARE = 2  # candidates beyond k, which settle what rounding to 16 bits leaves open
_ROUNDING = 1e-3  # bounds that rounding's error in a distance, relative to the vectors' largest value


class Neighbours:
    """Searches a store, and follows what any process adds to it or removes."""

    def __init__(self, store: Store, space: VectorSpace) -> None:
        self._store, self._space = store, space
        self._codes = Codes()
        self._ids = np.empty(0, np.int64)
        self._lock = threading.Lock()

    def search(self, queries: np.ndarray, k: float, radius: float, workers: int) -> list[Hits]:
        """Return each float32 query's `k` nearest entries within `radius`. A blank query finds none."""
        shortlist = self._from_codes if self._space.metric is None else self._from_file
        with self._lock:
            while True:
                lists = shortlist(queries, k, radius, workers)
                hits = [self._rank(query, ids) for query, ids in zip(queries, lists, strict=True)]
                if sum(map(len, hits)) == sum(map(len, lists)):
                    return [found[: int(min(k, (found.distances <= radius).sum()))] for found in hits]
                self._forget_removed()

    def _from_codes(self, queries: np.ndarray, k: float, radius: float, workers: int) -> list[np.ndarray]:
        self._read_new()
        count = int(min(k, len(self._ids))) + _SPARE
        size = max(1, min(_BATCH, math.ceil(len(queries) / workers), _CANDIDATES // count))

        def scan(start: int) -> list[np.ndarray]:
            batch = queries[start : start + size]
            reach = radius + _ROUNDING * (radius + float(abs(batch).max()))
            return [self._ids[found["row"]] for found in self._codes.nearest(batch, count, reach)]

        lists = [ids for batch in thread_map(scan, range(0, len(queries), size), workers) for ids in batch]
        return [ids if query.any() else ids[:0] for query, ids in zip(queries, lists, strict=True)]

    def _from_file(self, queries: np.ndarray, k: float, radius: float, workers: int) -> list[np.ndarray]:
        """The codes bound only Euclidean distances; any other is measured to every entry."""

        def scan(query: np.ndarray) -> np.ndarray:
            best, least = np.empty(0, np.int64), np.empty(0)
            for ids, vectors in self._store.vector_batches(self._space) if query.any() else ():
                best, least = np.r_[best, ids], np.r_[least, self._space.distances(query, vectors)]
                order = np.argsort(least, kind="stable")[: int(min(k, (least <= radius).sum()))]
                best, least = best[order], least[order]
            return best

        return thread_map(scan, queries, workers)

    def _rank(self, query: np.ndarray, ids: np.ndarray) -> Hits:
        entries = self._store.by_id(ids)
        vectors = self._store.vectors(self._space, [entry.signature for entry in entries])
        distances = self._space.distances(query, vectors)
        order = np.argsort(distances, kind="stable")
        keys = objects(self._store.home.shown(entry.key) for entry in entries)
        return Hits(keys[order], distances[order], objects(entry.label for entry in entries)[order])

    def _read_new(self) -> None:
        parts, newest = [self._ids], int(self._ids[-1]) if len(self._ids) else 0
        try:
            for ids, vectors in self._store.vector_batches(self._space, after=newest):
                self._codes.extend(vectors)
                parts.append(ids)
        except BaseException:  # Ctrl-C may fall between the two lines above
            self._codes, self._ids = Codes(), self._ids[:0]
            raise
        if len(parts) > 1:
            self._ids = np.concatenate(parts)

    def _forget_removed(self) -> None:
        self._codes.discard(np.flatnonzero(~np.isin(self._ids, self._store.ids())))
