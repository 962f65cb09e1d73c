"""What every kind of model shares: the arguments of `find`, ranking, and saving."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from shapeext.core import checks
from shapeext.core.geometry import box_areas, box_corners, transform_points
from shapeext.core.workers import count_workers
from shapeext.io.files import PathLike
from shapeext.io.images import ImageLike, as_grey, as_mask
from shapeext.recognition import storage
from shapeext.recognition.detections import Detections, suppress_overlaps
from shapeext.recognition.examples import Specimen

Rotation = bool | tuple[float, float] | None


@dataclass(frozen=True)
class Search:
    """The checked arguments of one call of `Model.find`."""

    grey: np.ndarray
    angles: tuple[float, float]  # the second is at most a turn past the first
    mirror: bool
    min_score: float
    size_range: tuple[float, float] | None
    mask: np.ndarray | None
    workers: int

    def allows(self, centres: np.ndarray) -> np.ndarray:
        """Return which of the (N, 2) points are on the mask; one past the border counts as on it."""
        if self.mask is None:
            return np.ones(len(centres), bool)
        x, y = np.rint(centres).clip(0, np.subtract(self.mask.shape[::-1], 1)).astype(int).T
        return self.mask[y, x]


class Model(ABC):
    """A trained detector. Make one with `train` or `load_model`. It never changes, so threads can share it.

    Attributes
    ----------
    method : str
    labels : tuple of str
    threshold : float
        The score that `find` asks for by default.
    """

    method: ClassVar[str]
    turns_by_default: ClassVar[bool] = False
    default_overlap: ClassVar[float] = 0.5
    schema: ClassVar[storage.Schema] = {
        "example_boxes": ("f8", "examples", 4),
        "example_references": ("f8", "examples", 2),
        "example_labels": ("i4", "examples"),
    }

    def __init__(self, labels: Sequence[str], threshold: float, arrays: Mapping[str, np.ndarray]) -> None:
        # The arguments may come from a file, so subclasses check all that their kernels rely on.
        self.labels = tuple(labels)
        self.threshold = checks.number("threshold", threshold, 0, 1)
        self.arrays = storage.checked_arrays(arrays, self.schema)
        if not self.labels or not all(isinstance(label, str) for label in self.labels):
            raise ValueError("labels must be one or more strings")
        if set(self.arrays["example_labels"]) != set(range(len(self.labels))):
            raise ValueError("labels and examples do not match")
        boxes = self.arrays["example_boxes"]
        if (boxes[:, 2:] - boxes[:, :2] < 1).any():
            raise ValueError("an example's box is empty")

    @classmethod
    @abstractmethod
    def fit(cls, specimens: list[Specimen], negatives: list[Specimen], workers: int) -> Self:
        """Learn from checked examples; `train` is the public way in."""

    @abstractmethod
    def _detect(self, search: Search) -> Detections:
        """Return candidates in any order. A method's own options of `find` arrive as keywords."""

    def find(
        self,
        image: ImageLike,
        rotation: Rotation = None,
        mirror: bool = False,
        min_score: float | None = None,
        *,
        size_range: tuple[float, float] | None = None,
        mask: ImageLike | None = None,
        max_count: int | None = None,
        max_overlap: float | None = None,
        workers: int | None = None,
        **options: Any,
    ) -> Detections:
        """Find the model's objects in an image, best first.

        Parameters
        ----------
        image
            An array, a path or a PIL image.
        rotation
            True for any angle, False for upright, or a range in radians. By default a rigid model takes
            any angle and the others are upright.
        mirror
            Also find left-right mirror images.
        min_score
            By default the model's `threshold`; 0 gives the whole ranked list.
        size_range
            Smallest and largest length of the object's longer side, in pixels.
        mask
            Keep only objects whose centre is on a nonzero pixel.
        max_count
            Keep only this many of the best.
        max_overlap
            Drop a box that shares more than this fraction of the smaller one with a better box of its label.
        workers
            Threads; by default, one per usable core.
        **options
            Those of the model's method.
        """
        search = self._search(image, rotation, mirror, min_score, size_range, mask, workers)
        max_count = None if max_count is None else checks.integer("max_count", max_count)
        overlap = (
            self.default_overlap if max_overlap is None else checks.number("max_overlap", max_overlap, 0, 1)
        )

        found = self._detect(search, **options)
        keep = (found.scores >= search.min_score) & (box_areas(found.boxes) > 0)
        keep &= search.allows(found.corners.mean(axis=1) - 0.5)
        if search.size_range is not None:
            longer = np.linalg.norm(np.diff(found.corners[:, :3], axis=1), axis=2).max(axis=1)
            keep &= (longer >= search.size_range[0]) & (longer <= search.size_range[1])
        return suppress_overlaps(found[keep], overlap)[:max_count]

    def with_threshold(self, threshold: float) -> Self:
        """Return the same model with another default for `min_score`."""
        return type(self)(self.labels, threshold, self.arrays)

    def save(self, path: PathLike) -> None:
        """Write the model to one file; a failed write leaves any old file whole."""
        header = {"method": self.method, "labels": self.labels, "threshold": self.threshold}
        storage.write_model(path, header, self.arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.labels, self.threshold, self.arrays)

    def __repr__(self) -> str:
        examples = len(self.arrays["example_labels"])
        return f"<{self.method} model of {', '.join(map(repr, self.labels))} from {examples} examples>"

    @classmethod
    def _from_specimens(cls, specimens: list[Specimen], threshold: float, **arrays: np.ndarray) -> Self:
        labels, numbers = label_numbers(specimens)
        common = {
            "example_boxes": np.array([specimen.box for specimen in specimens]),
            "example_references": np.array([specimen.reference for specimen in specimens]),
            "example_labels": numbers,
        }
        return cls(labels, threshold, common | arrays)

    def _search(
        self,
        image: ImageLike,
        rotation: Rotation,
        mirror: bool,
        min_score: float | None,
        size_range: tuple[float, float] | None,
        mask: ImageLike | None,
        workers: int | None,
    ) -> Search:
        grey = as_grey(image)
        return Search(
            grey,
            _angle_range(self.turns_by_default if rotation is None else rotation),
            bool(mirror),
            self.threshold if min_score is None else checks.number("min_score", min_score, 0, 1),
            None if size_range is None else checks.interval("size_range", size_range, 1),
            None if mask is None else as_mask(mask, grey.shape),
            count_workers(workers),
        )

    def _detections(
        self, search: Search, examples: np.ndarray, transforms: np.ndarray, scores: np.ndarray
    ) -> Detections:
        """Place the examples' boxes in the searched image."""
        height, width = search.grey.shape
        corners = (
            transform_points(transforms, box_corners(self.arrays["example_boxes"][examples]) - 0.5) + 0.5
        )
        whole = np.c_[corners.min(axis=1), corners.max(axis=1)]
        boxes = whole.clip(0, [width, height, width, height])
        labels = np.array(self.labels)[self.arrays["example_labels"][examples]]
        positions = transform_points(transforms, self.arrays["example_references"][examples, None])[:, 0]
        visible = box_areas(boxes) / np.maximum(box_areas(whole), 1e-12)
        return Detections(boxes, scores, labels, transforms, examples, positions, corners, visible)


def label_numbers(specimens: list[Specimen]) -> tuple[list[str], np.ndarray]:
    """Return the labels in order of first appearance, and each specimen's place among them."""
    labels = list(dict.fromkeys(specimen.label for specimen in specimens))
    return labels, np.array([labels.index(specimen.label) for specimen in specimens])


def _angle_range(rotation: bool | tuple[float, float]) -> tuple[float, float]:
    if isinstance(rotation, bool | np.bool_):
        return (-math.pi, math.pi) if rotation else (0.0, 0.0)
    first, last = checks.interval("rotation", rotation)
    if max(-first, last) > 2 * math.tau or last - first > math.tau + 1e-6:
        raise ValueError(f"rotation is in radians and spans at most one turn, so it cannot be {rotation}")
    return first, last
