"""Matching descriptors by chi-square distance (Jurie and Schmid, section 3.2)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapeext.core import checks
from shapeext.core.executors import in_order
from shapeext.core.records import Record
from shapeext.core.workers import count_workers, thread_pool
from shapeext.features._hooks import measure_pairs
from shapeext.features._matching import Gallery, exact_distances
from shapeext.features.descriptors import Features
from shapeext.features.hooks import LowLevelCallable, check_hook

_QUERIES_PER_TASK = 256
_PAIRS_PER_TASK = 250_000  # with a user's distance, for which a task holds them all


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Record):
    """Pairs of features, best first.

    Attributes
    ----------
    pairs : (K, 2) int
        Row in the first set, and row in the second.
    distances : (K,) float
        Half the sum of ``(a - b)**2 / (a + b)``: 0 for equal descriptors, 1 for disjoint ones.
    """

    pairs: np.ndarray
    distances: np.ndarray


def match_features(
    a: Features | np.ndarray,
    b: Features | np.ndarray,
    *,
    max_distance: float | None = None,
    ratio: float | None = None,
    cross_check: bool = False,
    distance: LowLevelCallable | None = None,
    workers: int | None = None,
) -> Matches:
    """Pair each feature of `a` with its nearest in `b`.

    Parameters
    ----------
    a, b
        Features, or arrays with one histogram a row.
    max_distance
        Drop pairs farther apart than this.
    ratio
        Drop pairs whose distance is not below this fraction of the second nearest's.
    cross_check
        Drop pairs unless each is the other's nearest.
    distance
        A `scipy.LowLevelCallable` in place of chi-square; see docs/extending.md.
    workers
        Threads; by default, one per usable core.
    """
    first, second, workers = _histograms("a", a), _histograms("b", b), count_workers(workers)
    if first.shape[1] != second.shape[1]:
        raise ValueError(f"a has {first.shape[1]} bins a row and b has {second.shape[1]}")
    limit = np.inf if max_distance is None else checks.number("max_distance", max_distance, 0)
    ratio = None if ratio is None else checks.number("ratio", ratio, 0, 1)
    distance = None if distance is None else check_hook("distance", distance)
    if not len(second):
        return Matches(np.empty((0, 2), np.int64), np.empty(0))

    k = 1 if ratio is None else 2
    if distance is None:
        found = nearest_histograms(first, second, k, workers)
    else:
        found = _nearest_by(distance, first, second, k, workers)
    partners, distances = found.indexes[:, 0], found.distances[:, 0]
    keep = distances <= limit
    if ratio is not None and len(second) > 1:
        keep &= distances < ratio * found.distances[:, 1]
    if cross_check:
        keep &= found.nearest_queries[partners] == np.arange(len(first))
    rows = np.flatnonzero(keep)[np.argsort(distances[keep], kind="stable")]
    return Matches(np.c_[rows, partners[rows]], distances[rows])


class Nearest(NamedTuple):
    """The (Q, k) nearest gallery rows of each query with their distances, and each row's nearest query."""

    indexes: np.ndarray
    distances: np.ndarray
    nearest_queries: np.ndarray


def nearest_histograms(queries: np.ndarray, gallery: np.ndarray, k: int, workers: int) -> Nearest:
    """Search float32 histograms, without forming the matrix of distances. `gallery` is not empty."""
    prepared = Gallery(gallery, float(max(queries.max(initial=0), gallery.max())) or 1.0)

    def search(chunk: np.ndarray) -> tuple[np.ndarray, ...]:
        indexes, back, back_distances = prepared.nearest(chunk, min(k, len(gallery)))
        return indexes, exact_distances(chunk, gallery, indexes), back, back_distances

    return _in_chunks(search, queries, _QUERIES_PER_TASK, len(gallery), workers)


def _nearest_by(
    hook: LowLevelCallable, queries: np.ndarray, gallery: np.ndarray, k: int, workers: int
) -> Nearest:
    def search(chunk: np.ndarray) -> tuple[np.ndarray, ...]:
        table = measure_pairs(hook, chunk, gallery)
        if not (table >= 0).all():
            raise ValueError("distance must return numbers that are not negative")
        indexes = np.argsort(table, axis=1, kind="stable")[:, :k].copy()
        back = table.argmin(axis=0) if len(chunk) else np.zeros(len(gallery), np.int64)
        return indexes, np.take_along_axis(table, indexes, 1), back, table.min(axis=0, initial=np.inf)

    return _in_chunks(search, queries, max(1, _PAIRS_PER_TASK // len(gallery)), len(gallery), workers)


def _in_chunks(
    search: Callable[[np.ndarray], tuple[np.ndarray, ...]],
    queries: np.ndarray,
    size: int,
    gallery_size: int,
    workers: int,
) -> Nearest:
    starts = range(0, max(len(queries), 1), size)
    indexes, distances = [], []
    nearest_queries, least = np.zeros(gallery_size, np.int64), np.full(gallery_size, np.inf)
    with thread_pool(min(workers, len(starts))) as pool:
        # Each answer is as long as the gallery, so only a few may wait.
        answers = in_order(
            lambda start: pool.submit(search, queries[start : start + size]), starts, 4 * workers
        )
        for start, (chunk_indexes, chunk_distances, back, back_distances) in answers:
            indexes.append(chunk_indexes)
            distances.append(chunk_distances)
            nearest_queries = np.where(back_distances < least, back + start, nearest_queries)
            least = np.minimum(least, back_distances)
    return Nearest(np.concatenate(indexes), np.concatenate(distances), nearest_queries)


def _histograms(name: str, features: Features | np.ndarray) -> np.ndarray:
    rows = features.descriptors if isinstance(features, Features) else features
    if not isinstance(rows, np.ndarray) or rows.dtype.kind not in "buif":
        raise TypeError(f"{name} must be Features or an array of numbers, not {type(features).__name__}")
    if rows.ndim != 2 or rows.shape[1] == 0:
        raise ValueError(f"{name} must have one histogram a row, not the shape {rows.shape}")
    if rows.size and not 0 <= rows.min() <= rows.max() <= np.finfo(np.float32).max:
        raise ValueError(f"{name} must hold finite values that are not negative")
    return np.ascontiguousarray(rows, np.float32)
