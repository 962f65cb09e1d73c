"""The model of rigid parts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from shapeext.core import checks
from shapeext.core.geometry import transform_points
from shapeext.core.workers import thread_map
from shapeext.recognition import storage
from shapeext.recognition.detections import Detections
from shapeext.recognition.examples import Specimen
from shapeext.recognition.model import Model, Search
from shapeext.recognition.rigid.alignment import Alignment
from shapeext.recognition.rigid.contour import (
    FARTHEST,
    LEVELS,
    POINTS,
    SMALLEST_RADIUS,
    Contour,
    Crop,
    learn_contour,
)
from shapeext.recognition.rigid.overruns import Overruns
from shapeext.recognition.rigid.poses import Limits, pose_transforms
from shapeext.recognition.rigid.scoring import CREDIBLE
from shapeext.recognition.rigid.search import search_image
from shapeext.recognition.rigid.shading import LATTICE, Shading, learn_shading

_SCALES = (0.5, 2.5)
_SMALLEST_UNASKED = 12  # radius in pixels; clutter matches anything much smaller


class RigidModel(Model):
    """Parts and symbols that keep their shape. A score is the share of the example's contour that edges
    support, beyond the share that clutter would.

    `find` takes three more options:

    scale_range
        Smallest and largest size relative to the example; by default 0.5 to 2.5.
    polarity
        Require each edge to have its bright side where the example has.
    affine
        Also find parts that are seen at a slant, and fit all six numbers of their transforms.
    """

    method = "rigid"
    turns_by_default = True
    default_overlap = 1.0  # rivals are told apart by their contours, which spares touching and nested parts
    # The examples' contours come first, then the negatives'.
    schema: ClassVar[storage.Schema] = {
        **Model.schema,
        "contour_points": ("f4", "contours", LEVELS, POINTS, 4),
        "contour_frames": ("f8", "contours", 4),
        "shading_lattices": ("f8", "contours", 2, 3),
        "shading_slopes": ("f4", "contours", LATTICE, LATTICE, 2),
    }

    def __init__(self, labels: Sequence[str], threshold: float, arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__(labels, threshold, arrays)
        points, frames = self.arrays["contour_points"], self.arrays["contour_frames"]
        if len(frames) < len(self.arrays["example_labels"]):
            raise ValueError("an example has no contour")
        if (frames[:, 2] < SMALLEST_RADIUS).any() or (frames[:, 3] <= 0).any():
            raise ValueError("contour_frames has a contour of no size")
        if np.hypot(points[..., 0], points[..., 1]).max() > FARTHEST:
            raise ValueError("contour_points has points outside their frame")
        if abs(np.hypot(points[..., 2], points[..., 3]) - 1).max() > 1e-3:
            raise ValueError("contour_points has normals that are not of length 1")
        self._contours = [Contour(*contour) for contour in zip(points, frames, strict=True)]
        shadings = zip(self.arrays["shading_lattices"], self.arrays["shading_slopes"], strict=True)
        self._shadings = [Shading(*shading) for shading in shadings]
        self._overruns = list(map(Overruns, self._contours))

    @classmethod
    def fit(cls, specimens: list[Specimen], negatives: list[Specimen], workers: int) -> Self:
        crops = [Crop.of(specimen) for specimen in specimens + negatives]
        learned = thread_map(learn_contour, crops, workers)
        for specimen, contour in zip(specimens, learned, strict=False):
            if contour is None:
                raise ValueError(f"{specimen.name} has no contour: leave a margin round the part")
        contours = [contour for contour in learned if contour]
        shadings = [
            learn_shading(crop, contour) for crop, contour in zip(crops, learned, strict=True) if contour
        ]
        return cls._from_specimens(
            specimens,
            CREDIBLE,
            contour_points=np.array([contour.points for contour in contours]),
            contour_frames=np.array([contour.frame for contour in contours]),
            shading_lattices=np.array([shading.lattice for shading in shadings]),
            shading_slopes=np.array([shading.slopes for shading in shadings]),
        )

    def learned_contour(self, example: int = 0) -> np.ndarray:
        """Return the (K, 2) contour points of a training example, in its own image and in no order."""
        examples = len(self.arrays["example_labels"])
        contour = self._contours[checks.integer("example", example, 0, examples - 1)]
        return np.unique(contour.points[0, :, :2], axis=0) * contour.radius + contour.centre

    def contours(self, found: Detections) -> list[np.ndarray]:
        """Return the (K, 2) points of each detection's aligned contour."""
        learned = {example: self.learned_contour(example) for example in set(found.examples.tolist())}
        pairs = zip(found.transforms, found.examples, strict=True)
        return [transform_points(transform, learned[example]) for transform, example in pairs]

    def _detect(
        self,
        search: Search,
        *,
        scale_range: tuple[float, float] | None = None,
        polarity: bool = False,
        affine: bool = False,
    ) -> Detections:
        scales = None if scale_range is None else checks.interval("scale_range", scale_range, 1e-3, 1e3)
        alignments, flips = [], (1, -1) if search.mirror else (1,)
        for number, contour in enumerate(self._contours):
            radii = self._radii(search, number, scales)
            if radii[0] <= radii[1]:
                limits = Limits(search.angles, radii, flips, bool(affine), bool(polarity))
                shading, overruns = self._shadings[number], self._overruns[number]
                alignments.append(Alignment(number, contour, shading, overruns, limits))
        fits = search_image(search, alignments, self._contours)
        fits = fits[fits.contours < len(self.arrays["example_labels"])]

        frames, transforms = self.arrays["contour_frames"][fits.contours], pose_transforms(fits.poses)
        transforms[..., :2] /= frames[:, 2, None, None]
        transforms[..., 2] = transform_points(transforms, -frames[:, None, :2])[:, 0]
        found = self._detections(search, fits.contours, transforms, fits.scores)
        return replace(found, visible=fits.supported.mean(axis=1))

    def _radii(self, search: Search, number: int, scales: tuple[float, float] | None) -> tuple[float, float]:
        """Return the range of a contour's radius in the searched image."""
        radius, boxes = self._contours[number].radius, self.arrays["example_boxes"]
        if scales is not None:
            low, high = scales
        elif search.size_range is not None:
            # A negative has no box, so it takes the first example's scales.
            box = boxes[number if number < len(boxes) else 0]
            low, high = np.divide(search.size_range, (box[2:] - box[:2]).max()) * (0.95, 1.05)
        else:
            low, high = max(_SCALES[0], min(_SMALLEST_UNASKED / radius, 0.8)), _SCALES[1]
        return max(low * radius, SMALLEST_RADIUS), min(high * radius, math.hypot(*search.grey.shape))
