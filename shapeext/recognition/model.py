"""What every kind of model shares: the arguments of `find`, ranking, and saving."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from shapeext.core import checks
from shapeext.core.geometry import box_areas, box_corners, to_edges, to_points, transform_points
from shapeext.core.image import PreparedImage
from shapeext.core.workers import count_workers
from shapeext.features.dense import DenseFeatures
from shapeext.io.files import PathLike
from shapeext.io.images import ImageLike, as_mask
from shapeext.io.preparing import prepare_image
from shapeext.recognition import storage
from shapeext.recognition.detections import Detections, Evidence
from shapeext.recognition.examples import Specimen
from shapeext.recognition.options import Rotation, Search, SearchOptions, Thresholds, mask_extent
from shapeext.recognition.parameters import Parameters
from shapeext.recognition.suppression import suppress_overlaps


class Marks(NamedTuple):
    """What there is to draw on one object: (K, 2) contour points, and (K, 3) circles of x, y and radius."""

    points: np.ndarray = np.empty((0, 2))
    circles: np.ndarray = np.empty((0, 3))


class Model(ABC):
    """A trained detector. Make one with `train` or `load_model`. It never changes, so threads can share it.

    Attributes
    ----------
    method : str
    labels : tuple of str
    thresholds : mapping of str to float
        The score that `find` asks of each label by default.
    threshold : float
        The lowest of those.
    parameters : Parameters
        The method's constants, as they were when the model was trained.
    """

    method: ClassVar[str]
    option_type: ClassVar[type[SearchOptions]] = SearchOptions
    parameter_type: ClassVar[type[Parameters]] = Parameters
    schema: ClassVar[storage.Schema] = {
        "example_boxes": ("f8", "examples", 4),
        "example_references": ("f8", "examples", 2),
        "example_labels": ("i4", "examples"),
    }

    def __init__(
        self,
        labels: Sequence[str],
        thresholds: Thresholds,
        arrays: Mapping[str, np.ndarray],
        parameters: Parameters,
    ) -> None:
        # The arguments may come from a file, so subclasses check all that their kernels rely on.
        self.labels, self.parameters = tuple(labels), parameters
        if not self.labels or not all(isinstance(label, str) for label in self.labels):
            raise ValueError("labels must be one or more strings")
        self.thresholds = MappingProxyType(self._by_label("threshold", thresholds, {}))
        self.threshold = min(self.thresholds.values())
        self.arrays = storage.checked_arrays(arrays, self.schema)
        if set(self.arrays["example_labels"]) != set(range(len(self.thresholds))):
            raise ValueError("labels and examples do not match")
        boxes = self.arrays["example_boxes"]
        if (boxes[:, 2:] - boxes[:, :2] < 1).any():
            raise ValueError("an example's box is empty")

    @property
    def features(self) -> DenseFeatures | None:
        """The network, or other dense features, that the model was trained with."""
        return None

    @abstractmethod
    def _detect(self, search: Search[Any]) -> Detections:
        """Return candidates in any order."""

    @abstractmethod
    def marks(self, found: Detections) -> list[Marks]:
        """Return what shows, in the searched image, why each of this model's detections was made."""

    @abstractmethod
    def learned_marks(self, example: int = 0) -> Marks:
        """Return what shows, in a training example's image, what was learned from it."""

    def find(
        self,
        image: ImageLike | PreparedImage,
        rotation: Rotation = None,
        mirror: bool = False,
        min_score: Thresholds | None = None,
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
            An array, a path or a PIL image. Colour arrays are RGB: pass OpenCV's as ``image[..., ::-1]``.
        rotation
            True for any angle, False for upright, or a range in radians. By default a rigid model takes
            any angle and the others are upright.
        mirror
            Also find left-right mirror images.
        min_score
            One for all labels, or a mapping from labels. By default the model's `thresholds`; 0 gives the
            whole ranked list.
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
        checked = self.options(
            rotation=rotation,
            mirror=mirror,
            min_score=min_score,
            size_range=size_range,
            max_count=max_count,
            max_overlap=max_overlap,
            **options,
        )
        search = self._search(image, checked, mask, workers)
        return self._select(search, self._detect(search))

    def options(self, **given: Any) -> SearchOptions:
        """Check the arguments of `find`, other than its image, mask and workers, without searching."""
        known = [each.name for each in fields(self.option_type)]
        if unknown := [name for name in given if name not in known]:
            raise TypeError(f"a {self.method} model has no option {unknown[0]}: it takes {', '.join(known)}")
        options = self.option_type(**given)
        self._min_scores(options)
        return options

    def with_threshold(self, threshold: Thresholds) -> Self:
        """Return the same model with another default for `min_score`: of all labels, or of those named."""
        return type(self)(*self._arguments(self._by_label("threshold", threshold, self.thresholds)))

    def save(self, path: PathLike) -> None:
        """Write the model to one file; a failed write leaves any old file whole."""
        header: dict[str, Any] = {
            "method": self.method,
            "labels": self.labels,
            "thresholds": dict(self.thresholds),
            "parameters": asdict(self.parameters),
        }
        if self.features is not None:
            header["features"] = {"name": self.features.name, "digest": self.features.digest}
        storage.write_model(path, header, self.arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments(dict(self.thresholds))

    def __repr__(self) -> str:
        examples = len(self.arrays["example_labels"])
        return f"<{self.method} model of {', '.join(map(repr, self.labels))} from {examples} examples>"

    def _arguments(self, thresholds: Thresholds) -> tuple[Any, ...]:
        """Return what makes this model again."""
        features = () if self.features is None else (self.features,)
        return self.labels, thresholds, self.arrays, self.parameters, *features

    def _select(self, search: Search[Any], found: Detections) -> Detections:
        """Return the candidates that the search asks for, best first and once each."""
        options = search.options
        keep = found.scores >= search.min_scores[self.arrays["example_labels"][found.examples]]
        keep &= (box_areas(found.boxes) > 0) & search.allows(to_points(found.corners.mean(axis=1)))
        if options.size_range is not None:  # to the nearest pixel
            longer = np.linalg.norm(np.diff(found.corners[:, :3], axis=1), axis=2).max(axis=1)
            keep &= (longer >= options.size_range[0] - 0.5) & (longer <= options.size_range[1] + 0.5)
        return suppress_overlaps(found[keep], options.overlap)[: options.max_count]

    def _by_label(self, name: str, given: Thresholds, defaults: Mapping[str, float]) -> dict[str, float]:
        if not isinstance(given, Mapping):
            return dict.fromkeys(self.labels, checks.number(name, given, 0, 1))
        for label in given:
            checks.choice(f"a label of {name}", label, self.labels)
        merged = {**defaults, **given}
        return {label: checks.number(name, merged.get(label), 0, 1) for label in self.labels}

    def _min_scores(self, options: SearchOptions) -> np.ndarray:
        given = {} if options.min_score is None else options.min_score
        return np.array(list(self._by_label("min_score", given, self.thresholds).values()))

    def _search(
        self,
        image: ImageLike | PreparedImage,
        options: SearchOptions,
        mask: ImageLike | None,
        workers: int | None,
    ) -> Search[Any]:
        prepared = prepare_image(image)
        allowed = None if mask is None else as_mask(mask, prepared.shape)
        extent = (0, 0, prepared.width, prepared.height) if allowed is None else mask_extent(allowed)
        return Search(prepared, options, self._min_scores(options), allowed, count_workers(workers), extent)

    def _detections(
        self,
        search: Search[Any],
        examples: np.ndarray,
        transforms: np.ndarray,
        scores: np.ndarray,
        evidence: Evidence,
        bounds: np.ndarray | None = None,
    ) -> Detections:
        """Place the examples' boxes in the searched image. `bounds` are by default the boxes round those."""
        height, width = search.image.shape
        corners = to_points(box_corners(self.arrays["example_boxes"][examples]))
        corners = to_edges(transform_points(transforms, corners))
        whole = np.c_[corners.min(axis=1), corners.max(axis=1)] if bounds is None else bounds
        boxes = whole.clip(0, [width, height, width, height])
        labels = np.array(self.labels)[self.arrays["example_labels"][examples]]
        positions = transform_points(transforms, self.arrays["example_references"][examples, None])[:, 0]
        visible = box_areas(boxes) / np.maximum(box_areas(whole), 1e-12)
        return Detections(boxes, scores, labels, transforms, examples, positions, corners, visible, evidence)


def catalogue(specimens: Sequence[Specimen]) -> tuple[list[str], dict[str, np.ndarray]]:
    """Return the labels in order of first appearance, and the arrays that every model keeps."""
    numbers = {label: i for i, label in enumerate(dict.fromkeys(each.label for each in specimens))}
    return list(numbers), {
        "example_boxes": np.array([each.box for each in specimens]),
        "example_references": np.array([each.reference for each in specimens]),
        "example_labels": np.array([numbers[each.label] for each in specimens]),
    }
