"""Work that is done group by group, and answered row by row."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from shapeext.core.records import Record
from shapeext.core.workers import thread_map

Rows = TypeVar("Rows", bound=Record)

_ROWS_AT_ONCE = 128  # bounds the memory of a task, and gives every thread its share of a large group


def by_group(function: Callable[[np.ndarray], Rows], keys: np.ndarray, workers: int) -> Rows:
    """Call `function` with rows that share their (N,) or (N, K) `keys`, and join its answers in order."""
    keys = keys.reshape(len(keys), -1)
    order = np.lexsort(keys.T)
    groups = np.split(order, np.flatnonzero((keys[order[1:]] != keys[order[:-1]]).any(axis=1)) + 1)
    tasks = [
        rows[first : first + _ROWS_AT_ONCE] for rows in groups for first in range(0, len(rows), _ROWS_AT_ONCE)
    ]
    parts = thread_map(function, tasks, workers)
    return parts[0] if len(parts) == 1 else parts[0].concatenate(parts)[np.argsort(order)]
