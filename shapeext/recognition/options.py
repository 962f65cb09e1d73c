"""What a call of `Model.find` asks for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

import numpy as np

from shapeext.core import checks
from shapeext.core.image import PreparedImage

Rotation = bool | tuple[float, float] | None
Thresholds = float | Mapping[str, float]


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """The options that every method takes, checked. A method with more of its own adds fields."""

    turns_by_default: ClassVar[bool] = False
    default_overlap: ClassVar[float] = 0.5

    rotation: Rotation = None
    mirror: bool = False
    min_score: Thresholds | None = None
    size_range: tuple[float, float] | None = None
    max_count: int | None = None
    max_overlap: float | None = None

    def __post_init__(self) -> None:
        if self.rotation is not None:
            _angle_range(self.rotation)
        if self.size_range is not None:
            self._set("size_range", checks.interval("size_range", self.size_range, 1))
        if self.max_count is not None:
            checks.integer("max_count", self.max_count)
        if self.max_overlap is not None:
            checks.number("max_overlap", self.max_overlap, 0, 1)
        self._set("mirror", bool(self.mirror))

    @property
    def angles(self) -> tuple[float, float]:
        """The first and last angle to seek; the last is at most a turn past the first."""
        return _angle_range(self.turns_by_default if self.rotation is None else self.rotation)

    @property
    def overlap(self) -> float:
        """`max_overlap`, or the method's default."""
        return self.default_overlap if self.max_overlap is None else self.max_overlap

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)


Options = TypeVar("Options", bound=SearchOptions, covariant=True)


@dataclass(frozen=True)
class Search(Generic[Options]):
    """One search of one image."""

    image: PreparedImage
    options: Options
    min_scores: np.ndarray  # for each of the model's labels
    mask: np.ndarray | None
    workers: int
    extent: tuple[float, float, float, float]  # the box round the places where centres may be

    @classmethod
    def of_whole(cls, image: PreparedImage) -> "Search[SearchOptions]":
        """Return a search of all of an image for anything upright, on one thread."""
        return Search(image, SearchOptions(), np.zeros(1), None, 1, (0, 0, image.width, image.height))

    @property
    def min_score(self) -> float:
        """The score below which no label is wanted."""
        return float(self.min_scores.min())

    def allows(self, centres: np.ndarray) -> np.ndarray:
        """Return which of the (N, 2) points are on the mask; one past the border counts as on it."""
        if self.mask is None:
            return np.ones(len(centres), bool)
        x, y = np.rint(centres).clip(0, np.subtract(self.mask.shape[::-1], 1)).astype(int).T
        return self.mask[y, x]


def mask_extent(mask: np.ndarray) -> tuple[int, int, int, int]:
    """Return the box round a mask's true pixels; it is empty if there are none."""
    columns, rows = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (0, 1))
    return (columns[0], rows[0], columns[-1] + 1, rows[-1] + 1) if rows else (0, 0, 0, 0)


def _angle_range(rotation: bool | tuple[float, float]) -> tuple[float, float]:
    if isinstance(rotation, bool | np.bool_):
        return (-math.pi, math.pi) if rotation else (0.0, 0.0)
    first, last = checks.interval("rotation", rotation)
    if max(-first, last) > 2 * math.tau or last - first > math.tau + 1e-6:
        raise ValueError(f"rotation is in radians and spans at most one turn, so it cannot be {rotation}")
    return first, last
