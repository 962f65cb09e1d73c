"""The model of rigid parts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from shapeext.core import checks
from shapeext.core.geometry import box_sides, transform_points
from shapeext.core.image import PreparedImage
from shapeext.io.images import ImageLike
from shapeext.recognition import storage
from shapeext.recognition.detections import Detections
from shapeext.recognition.model import Marks, Model
from shapeext.recognition.options import Search, Thresholds
from shapeext.recognition.rigid import appearance, bank, patches, rule
from shapeext.recognition.rigid._lattices import Sampler
from shapeext.recognition.rigid.contour import SMALLEST_RADIUS
from shapeext.recognition.rigid.hough import HoughProposer
from shapeext.recognition.rigid.measures import Fits
from shapeext.recognition.rigid.options import RigidOptions
from shapeext.recognition.rigid.parameters import RigidParameters
from shapeext.recognition.rigid.polishing import polish
from shapeext.recognition.rigid.poses import Limits, pose_transforms
from shapeext.recognition.rigid.search import scene_sampler, search_image
from shapeext.recognition.rigid.suppression import best_explanations
from shapeext.recognition.rigid.verifier import Verifier

if TYPE_CHECKING:
    from shapeext.inspection.differences import Differences

_SCALES = (0.5, 2.5)
_SMALLEST_UNASKED = 12  # radius in pixels; clutter matches anything much smaller


class RigidModel(Model):
    """Parts, symbols and icons that keep their shape. A score is the probability, on the scenes that the rule
    was fitted to, that a fit with such evidence is true.

    `find` takes five more options:

    scale_range
        Smallest and largest size relative to the example; by default 0.5 to 2.5.
    appearance
        Require the example's tones and colours, and not only its shape.
    polarity
        Require each edge to have its bright side where the example has.
    stretch
        Whether a part may be wider or taller than its example, as it may by default.
    affine
        Also find parts that are seen at a slant, and fit all six numbers of their transforms.
    """

    method = "rigid"
    option_type = RigidOptions
    parameter_type = RigidParameters
    parameters: RigidParameters
    schema: ClassVar[storage.Schema] = {**Model.schema, **bank.SCHEMA, **rule.SCHEMA, **patches.SCHEMA}

    def __init__(
        self,
        labels: Sequence[str],
        thresholds: Thresholds,
        arrays: Mapping[str, np.ndarray],
        parameters: RigidParameters,
    ) -> None:
        super().__init__(labels, thresholds, arrays, parameters)
        self._examples = len(self.arrays["example_labels"])
        self._owners = self.arrays["contour_examples"].astype(int)
        if set(self._owners.tolist()) - {-1} != set(range(self._examples)):
            raise ValueError("contour_examples does not give each example a contour")
        self._bank, self._rule = bank.Bank(self.arrays), rule.Rule(self.arrays)
        self._proposer, self._verifier = (
            HoughProposer(self._bank, parameters),
            Verifier(self._bank, self._rule, parameters),
        )
        self._patches = patches.Patches(self.arrays)

    def example_patch(self, example: int = 0) -> patches.Patch:
        """Return the pixels that the model keeps of a training example."""
        patch = self._patches.get(checks.integer("example", example, 0, self._examples - 1))
        if patch is None:
            raise ValueError("this model was saved in format 1, without its examples' pixels: train it again")
        return patch

    def learned_contour(self, example: int = 0) -> np.ndarray:
        """Return the (K, 2) contour points of a training example, in its own image and in no order."""
        number = np.argmax(self._owners == checks.integer("example", example, 0, self._examples - 1))
        points = np.unique(self._bank.points[number, 0, :, :2], axis=0)
        return points * self._bank.radii[number] + self._bank.centres[number]

    def contours(self, found: Detections) -> list[np.ndarray]:
        """Return the (K, 2) points of each detection's aligned contour."""
        learned = {example: self.learned_contour(example) for example in set(found.examples.tolist())}
        pairs = zip(found.transforms, found.examples, strict=True)
        return [transform_points(transform, learned[example]) for transform, example in pairs]

    def marks(self, found: Detections) -> list[Marks]:
        return [Marks(points) for points in self.contours(found)]

    def learned_marks(self, example: int = 0) -> Marks:
        return Marks(self.learned_contour(example))

    def rectify(self, image: ImageLike | PreparedImage, found: Detections) -> list[np.ndarray]:
        """Return each detection's pixels as its example's box shows them: upright, and of the same size."""
        from shapeext.inspection.rectifying import rectify

        return rectify(self, image, found)

    def differences(
        self,
        image: ImageLike | PreparedImage,
        found: Detections,
        min_score: float | None = None,
        *,
        workers: int | None = None,
    ) -> "Differences":
        """Return what is missing, extra or changed on each detection, worst first.

        Several examples of a label teach how much good parts vary. `min_score` is 0.5 by default.
        """
        from shapeext.inspection.differences import find_differences

        return find_differences(self, image, found, min_score, workers)

    def _detect(self, search: Search[RigidOptions]) -> Detections:
        limits = self._limits(search)
        sampler = scene_sampler(search.image, limits)
        fits = search_image(search, self._proposer, self._verifier, sampler, limits)
        return self._choose(search, limits, sampler, fits)

    def _choose(
        self, search: Search[RigidOptions], limits: Limits, sampler: Sampler, fits: Fits
    ) -> Detections:
        """Score the fits, settle rivals, and polish the hits."""
        parameters = self.parameters
        if search.options.appearance:
            fits = fits[(fits.measure("tone_gap") <= parameters.tone_limit) & (fits.measure("polarity") > 0)]
        # A little under the threshold, so that rounding drops no hit.
        least = math.log(max(0.99 * search.min_score, 1e-300) / (1 - 0.99 * search.min_score))
        rows, odds = best_explanations(self._bank, sampler, fits, least, parameters)
        scores = (1 + np.tanh(odds / 2)) / 2
        is_hit = (self._owners[fits.numbers[rows]] >= 0) & (scores >= search.min_score)
        rows, scores = rows[is_hit], scores[is_hit]
        fits = fits[rows]
        transforms = self._transforms(
            fits.numbers, polish(search.image, self._bank, fits, limits, search.workers)
        )
        found = self._detections(search, self._owners[fits.numbers], transforms, scores, fits.evidence)
        return replace(found, visible=fits.supported.mean(axis=1))

    def _transforms(self, numbers: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """Return the transforms that start from the examples' own images, and not from unit contours."""
        transforms = pose_transforms(poses)
        transforms[..., :2] /= self._bank.radii[numbers, None, None]
        transforms[..., 2] = transform_points(transforms, -self._bank.centres[numbers, None])[:, 0]
        return transforms

    def _limits(self, search: Search[RigidOptions]) -> Limits:
        options, radii = search.options, self._bank.radii
        if options.appearance and not self._bank.lattice_frames[:, appearance.CHANNELS].all():
            raise ValueError("appearance=True needs the examples' tones, which format 1 lacks: train again")
        scales = np.c_[np.clip(_SMALLEST_UNASKED / radii, _SCALES[0], 0.8), np.full(len(radii), _SCALES[1])]
        if options.size_range is not None:
            # A negative has no box, so it takes the first example's scales.
            sides = box_sides(self.arrays["example_boxes"]).max(axis=1)
            scales = options.size_range / sides[self._owners.clip(0), None]
        if options.scale_range is not None:
            scales[:] = options.scale_range
        low, high = (scales * radii[:, None]).T
        low, high = np.maximum(low, SMALLEST_RADIUS), np.minimum(high, math.hypot(*search.image.shape))
        return Limits(
            options.angles,
            tuple(zip(low.tolist(), high.tolist(), strict=True)),
            (1, -1) if options.mirror else (1,),
            self.parameters.stretch * options.stretch,
            options.affine,
            options.polarity,
        )
