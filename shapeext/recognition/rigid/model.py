"""The model of rigid parts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from shapeext.core import checks
from shapeext.core.geometry import transform_points
from shapeext.recognition import storage
from shapeext.recognition.detections import Detections, Evidence
from shapeext.recognition.model import Marks, Model
from shapeext.recognition.options import Search, Thresholds
from shapeext.recognition.parameters import Parameters
from shapeext.recognition.rigid import patches
from shapeext.recognition.rigid.alignment import Alignment
from shapeext.recognition.rigid.contour import (
    FARTHEST,
    LEVELS,
    POINTS,
    SMALLEST_RADIUS,
    Contour,
)
from shapeext.recognition.rigid.options import RigidOptions
from shapeext.recognition.rigid.overruns import Overruns
from shapeext.recognition.rigid.poses import Limits, pose_transforms
from shapeext.recognition.rigid.search import search_image
from shapeext.recognition.rigid.shading import LATTICE, Shading

_SCALES = (0.5, 2.5)
_SMALLEST_UNASKED = 12  # radius in pixels; clutter matches anything much smaller


@dataclass(frozen=True, eq=False, repr=False)
class ContourEvidence(Evidence):
    """`supported` says, for each detection and each point of its contour, whether an edge lies there."""

    supported: np.ndarray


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
    option_type = RigidOptions
    # The examples' contours come first, then the negatives'.
    schema: ClassVar[storage.Schema] = {
        **Model.schema,
        "contour_points": ("f4", "contours", LEVELS, POINTS, 4),
        "contour_frames": ("f8", "contours", 4),
        "shading_lattices": ("f8", "contours", 2, 3),
        "shading_slopes": ("f4", "contours", LATTICE, LATTICE, 2),
        **patches.SCHEMA,
    }

    def __init__(
        self,
        labels: Sequence[str],
        thresholds: Thresholds,
        arrays: Mapping[str, np.ndarray],
        parameters: Parameters,
    ) -> None:
        super().__init__(labels, thresholds, arrays, parameters)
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
        self._patches = patches.Patches(self.arrays)

    def example_patch(self, example: int = 0) -> patches.Patch:
        """Return the pixels that the model keeps of a training example."""
        examples = len(self.arrays["example_labels"])
        patch = self._patches.get(checks.integer("example", example, 0, examples - 1))
        if patch is None:
            raise ValueError("this model was saved in format 1, without its examples' pixels: train it again")
        return patch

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

    def marks(self, found: Detections) -> list[Marks]:
        return [Marks(points) for points in self.contours(found)]

    def learned_marks(self, example: int = 0) -> Marks:
        return Marks(self.learned_contour(example))

    def _detect(self, search: Search[RigidOptions]) -> Detections:
        scales, polarity, affine = search.options.scale_range, search.options.polarity, search.options.affine
        alignments, flips = [], (1, -1) if search.options.mirror else (1,)
        for number, contour in enumerate(self._contours):
            radii = self._radii(search, number, scales)
            if radii[0] <= radii[1]:
                limits = Limits(search.options.angles, radii, flips, bool(affine), bool(polarity))
                shading, overruns = self._shadings[number], self._overruns[number]
                alignments.append(Alignment(number, contour, shading, overruns, limits))
        fits = search_image(search, alignments, self._contours)
        fits = fits[fits.contours < len(self.arrays["example_labels"])]

        frames, transforms = self.arrays["contour_frames"][fits.contours], pose_transforms(fits.poses)
        transforms[..., :2] /= frames[:, 2, None, None]
        transforms[..., 2] = transform_points(transforms, -frames[:, None, :2])[:, 0]
        found = self._detections(
            search, fits.contours, transforms, fits.scores, ContourEvidence(fits.supported)
        )
        return replace(found, visible=fits.supported.mean(axis=1))

    def _radii(self, search: Search, number: int, scales: tuple[float, float] | None) -> tuple[float, float]:
        """Return the range of a contour's radius in the searched image."""
        radius, boxes = self._contours[number].radius, self.arrays["example_boxes"]
        if scales is not None:
            low, high = scales
        elif search.options.size_range is not None:
            # A negative has no box, so it takes the first example's scales.
            box = boxes[number if number < len(boxes) else 0]
            low, high = np.divide(search.options.size_range, (box[2:] - box[:2]).max()) * (0.95, 1.05)
        else:
            low, high = max(_SCALES[0], min(_SMALLEST_UNASKED / radius, 0.8)), _SCALES[1]
        return max(low * radius, SMALLEST_RADIUS), min(high * radius, math.hypot(*search.image.grey.shape))
