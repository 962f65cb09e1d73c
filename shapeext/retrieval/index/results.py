"""What an index answers with. A key is a file's absolute path, or the name given to `add_signatures`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapeext.core.records import Record


@dataclass(frozen=True, eq=False, repr=False)
class Hits(Record):
    """Entries, nearest first. An entry without a label has None."""

    keys: np.ndarray
    distances: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Entries(Record):
    """The searchable entries, oldest first."""

    keys: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Skipped(Record):
    """Files that could not be read and blank images, which match nothing."""

    keys: np.ndarray
    reasons: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Changes(Record):
    """What became of each file, and of each subfolder that could not be listed.

    Attributes
    ----------
    keys : (N,) str
    outcomes : (N,) str
        "added", "updated", "unchanged", "skipped", or "kept" for an earlier entry whose file the system
        would not deliver this time.
    reasons : (N,) str or None
        Why a file was skipped or kept.
    """

    keys: np.ndarray
    outcomes: np.ndarray
    reasons: np.ndarray


def skipped_changes(reasons: Mapping[Any, str]) -> Changes:
    """Report these keys as skipped, each for its reason."""
    return Changes(objects(reasons), objects(["skipped"] * len(reasons)), objects(reasons.values()))


def objects(values: Iterable[object]) -> np.ndarray:
    """Return a column of plain Python values."""
    return np.fromiter(values, object)
