"""Checks of the keys, labels and queries that an index is given."""

import os
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from shapeext.core import checks
from shapeext.core.workers import thread_map
from shapeext.io.images import ImageLike
from shapeext.retrieval.describing.describers import Describer
from shapeext.retrieval.index.keys import Key

Query: TypeAlias = ImageLike | Sequence[float]


def check_iterable(name: str, values: Any) -> Iterable[Any]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list, not {type(values).__name__}")
    return values


def check_key(key: Any) -> Key:
    if isinstance(key, str | os.PathLike):
        return str(os.fspath(key))
    if isinstance(key, Integral):
        return checks.integer("a key", key, -(2**63), 2**63 - 1)
    raise TypeError(f"a key must be a string, a path or an integer, not {type(key).__name__}")


def check_label(name: str, value: Any) -> str | None:
    if not isinstance(value, str | None):
        raise TypeError(f"{name} must be text, not {type(value).__name__}")
    # A label taken from a folder's name may not be valid Unicode.
    return value and value.encode(errors="replace").decode()


def query_vectors(queries: Iterable[Query], describer: Describer, workers: int) -> np.ndarray:
    """Return a float32 row for each query, describing those that are images."""
    items = list(check_iterable("queries", queries))
    images = {row: query for row, query in enumerate(items) if not _is_signature(query)}
    for row, vector in zip(images, thread_map(describer.describe, images.values(), workers), strict=True):
        items[row] = vector
    rows = [describer.space.check("a query", [item]) for item in items]
    return np.array(rows, np.float32).reshape(len(rows), describer.space.length)


def _is_signature(query: Any) -> bool:
    return isinstance(query, list | tuple) or getattr(query, "ndim", None) == 1
