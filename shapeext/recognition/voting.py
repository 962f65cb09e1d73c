"""The paper's recogniser (Jurie and Schmid, section 4), open to any descriptor and verifier.

regions -> descriptors -> matches -> votes -> modes -> verified detections
"""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np

from shapeext.core.geometry import linear_parts
from shapeext.core.records import Record
from shapeext.core.scale_space import ScaleSpace
from shapeext.features import regions as region_search
from shapeext.features._edges import Contours
from shapeext.features.descriptors import Annulus
from shapeext.features.regions import Regions
from shapeext.features.settings import DEFAULT_SETTINGS, RegionSettings
from shapeext.io.images import ImageLike
from shapeext.recognition import storage
from shapeext.recognition.detections import Detections, Evidence, suppress_overlaps
from shapeext.recognition.examples import Specimen
from shapeext.recognition.mean_shift import Modes, Window, find_modes
from shapeext.recognition.model import Marks, Model, catalogue
from shapeext.recognition.options import Rotation, Search, Thresholds
from shapeext.recognition.parameters import Parameters

_KEPT_VOTERS = 25
_ANGLE_STEP = math.radians(20)
_PIXELS_PER_BUDGET = 400_000
_HYPOTHESES_PER_OBJECT = 15
_DESCRIPTORS_AT_ONCE = 2048  # they then stay in the cache
_LARGEST_RADIUS = 0.7  # of a feature, as a fraction of its object's size
_RESOLVED_RADIUS = 0.12  # the smallest objects get by with features from this fraction of their size
_EXAMPLE_RADIUS = 0.075  # and those as large as an example from this one


@dataclass(frozen=True, eq=False, repr=False)
class Votes(Record):
    """Where each matched region of an image says the object is.

    Attributes
    ----------
    regions : Regions
        The region that voted.
    features : (N,) int
        The model's feature that it matched.
    poses : (N, 4) float
        The object's centre x and y, the log of its size (the root of its box's area) and its angle.
    groups : (N,) int
        Only votes of one group can agree. Each label has a group for each way that it can face.
    weights : (N,) float
    """

    regions: Regions
    features: np.ndarray
    poses: np.ndarray
    groups: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class VotingEvidence(Evidence):
    """`regions` holds x, y and radius of each detection's strongest voters; unused rows have no radius."""

    regions: np.ndarray


class VotingModel(Model):
    """A model whose features vote. A subclass chooses the descriptor, the matching and the verifier."""

    annulus: ClassVar[Annulus]
    window: ClassVar[Window]
    settings: ClassVar[RegionSettings] = DEFAULT_SETTINGS
    smallest_radius: ClassVar[float]  # of a feature, as a fraction of its object's size
    smallest_object: ClassVar[float]  # the size, in pixels, from which objects are sought by default
    most_regions: ClassVar[int]  # per area of the smallest object; only fine patterns have more
    hypotheses: ClassVar[int]  # for an ordinary photograph; larger images get more
    schema: ClassVar[storage.Schema] = {
        **Model.schema,
        "feature_circles": ("f4", "features", 3),  # x, y and radius in the object's frame, whose size is 1
        "feature_examples": ("i4", "features"),
    }

    def __init__(
        self,
        labels: Sequence[str],
        thresholds: Thresholds,
        arrays: Mapping[str, np.ndarray],
        parameters: Parameters,
    ) -> None:
        super().__init__(labels, thresholds, arrays, parameters)
        circles, boxes = self.arrays["feature_circles"], self.arrays["example_boxes"]
        storage.check_indexes("feature_examples", self.arrays["feature_examples"], len(boxes))
        if not len(circles) or circles[:, 2].min() < 1e-3 or abs(circles).max() > 1e3:
            raise ValueError("feature_circles is empty or out of range")
        self._sides = boxes[:, 2:] - boxes[:, :2]
        # Examples of one shape vote together; a flipped one shows that shape's mirror image.
        self._example_shapes = self.arrays["example_labels"]
        self._example_flipped = np.zeros(len(boxes), bool)

    @abstractmethod
    def _match(self, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return (N, k) features for N descriptors, and the weights of their votes; 0 is no vote."""

    @abstractmethod
    def _verify(
        self, search: Search, space: ScaleSpace, votes: Votes, modes: Modes, budget: int
    ) -> Detections:
        """Score the hypotheses, of which `budget` were asked for."""

    def votes(
        self,
        image: ImageLike,
        rotation: Rotation = None,
        mirror: bool = False,
        *,
        size_range: tuple[float, float] | None = None,
        workers: int | None = None,
    ) -> Votes:
        """Return the votes that `find` clusters, given the same arguments."""
        options = self.options(rotation=rotation, mirror=mirror, size_range=size_range)
        search = self._search(image, options, None, workers)
        return self._cast_votes(search, search.image.space)

    def supporters(self, votes: Votes, found: Detections) -> list[Votes]:
        """Return, for each detection, the votes that agree with it."""
        sizes = found.scales * np.sqrt(self._sides[found.examples].prod(axis=1))
        poses = np.c_[found.corners.mean(axis=1) - 0.5, np.log(sizes), found.angles]
        groups = self._groups(found.examples, found.mirrored)
        return [votes[rows] for rows in self._agreeing(votes, poses, groups)]

    def learned_regions(self, example: int = 0) -> np.ndarray:
        """Return (N, 3) rows of x, y and radius: the features that vote, in that example's image."""
        box = self.arrays["example_boxes"][example]
        circles = self.arrays["feature_circles"][self.arrays["feature_examples"] == example]
        return circles * math.sqrt(self._sides[example].prod()) + np.r_[(box[:2] + box[2:] - 1) / 2, 0]

    def marks(self, found: Detections) -> list[Marks]:
        return [Marks(circles=rows[rows[:, 2] > 0]) for rows in found.evidence.columns()["regions"]]

    def learned_marks(self, example: int = 0) -> Marks:
        return Marks(circles=self.learned_regions(example))

    @classmethod
    def _from_specimens(cls, specimens: list[Specimen], threshold: float, **arrays: np.ndarray) -> Self:
        labels, common = catalogue(specimens)
        return cls(labels, threshold, common | arrays, Parameters())

    def _with_voters(self, found: Detections, votes: Votes) -> Detections:
        regions = np.zeros((len(found), _KEPT_VOTERS, 3), np.float32)
        for rows, own in zip(regions, self.supporters(votes, found), strict=True):
            best = own.regions[np.argsort(-own.weights, kind="stable")[:_KEPT_VOTERS]]
            rows[: len(best)] = np.c_[best.centers, best.radii]
        return replace(found, evidence=VotingEvidence(regions))

    def _agreeing(self, votes: Votes, poses: np.ndarray, groups: np.ndarray) -> Iterator[np.ndarray]:
        """Yield, for each pose, the rows of the votes within a window of it."""
        order = np.argsort(votes.poses[:, 0], kind="stable")
        x, y = votes.poses[order, :2].T.copy()
        for pose, group in zip(poses, groups, strict=True):
            reach = self.window.position * math.exp(pose[2])
            strip = slice(*x.searchsorted([pose[0] - reach, pose[0] + reach]))
            near = np.sort(order[strip][abs(y[strip] - pose[1]) < reach])
            yield near[(votes.groups[near] == group) & (self.window.distances(votes.poses[near], pose) < 1)]

    def _groups(self, examples: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
        return 2 * self._example_shapes[examples] + (mirrored ^ self._example_flipped[examples])

    def _detect(self, search: Search) -> Detections:
        space = search.image.space
        votes = self._cast_votes(search, space)
        votes = votes if search.mask is None else votes[search.allows(votes.poses[:, :2])]
        count = math.ceil(
            self.hypotheses * self._effort * max(1, search.image.grey.size / _PIXELS_PER_BUDGET)
        )
        while True:
            modes = find_modes(votes.poses, votes.weights, votes.groups, self.window, count)
            found = self._verify(search, space, votes, modes, count)
            # An image full of objects needs more hypotheses than one with a few.
            confident = suppress_overlaps(
                found[found.scores >= self.threshold], search.options.default_overlap
            )
            if len(confident) * _HYPOTHESES_PER_OBJECT <= count:
                return self._with_voters(found[found.scores >= search.min_score], votes)
            count = 2 * len(confident) * _HYPOTHESES_PER_OBJECT

    @cached_property
    def _effort(self) -> float:
        """Shapes compete for votes and hypotheses, so several need only a few more than one."""
        return float(self._example_shapes.max() + 1) ** 0.3

    def _cast_votes(self, search: Search, space: ScaleSpace) -> Votes:
        angles, mirrors = _view_angles(*search.options.angles), 1 + search.options.mirror
        smallest, largest, finest = self._size_limits(search)
        regions, matches = region_search.search(
            space,
            partial(self._match_views, angles, search.options.mirror),
            radius_range=(max(finest, 2), max(_LARGEST_RADIUS * largest, 2)),
            max_count=math.ceil(search.image.grey.size * self.most_regions / smallest**2),
            settings=self.settings,
            workers=search.workers,
        )
        views = len(angles) * mirrors
        matches = matches.reshape(len(regions), views, 2, matches.shape[1] // (2 * views))
        features, weights = matches[:, :, 0].astype(np.int64), matches[:, :, 1]
        sizes = regions.radii[:, None, None] / self.arrays["feature_circles"][features, 2]
        margin = math.exp(self.window.log_size)
        sought = (sizes > smallest / margin) & (sizes < largest * margin)
        voter, view, _ = cast = np.nonzero(sought & (weights != 0))

        voters, features, sizes = regions[voter], features[cast], sizes[cast]
        turn, mirrored = np.divmod(view, mirrors)
        x, y = self.arrays["feature_circles"].take(features, axis=0).T[:2] * sizes
        offsets = (x * (1 - 2 * mirrored) + 1j * y) * np.exp(1j * angles)[turn]
        x, y = voters.centers.T
        poses = np.column_stack([x - offsets.real, y - offsets.imag, np.log(sizes), angles[turn]])
        groups = self._groups(self.arrays["feature_examples"][features], mirrored == 1)
        return Votes(voters, features, poses, groups, weights[cast])

    def _match_views(
        self, angles: np.ndarray, mirror: bool, contours: Contours, circles: np.ndarray
    ) -> np.ndarray:
        """Return a row of [view, features then weights, rank] for each circle.

        Describing the image at each angle, and mirrored, spares the model a copy per view.
        """
        if len(circles) > 1 and len(circles) * len(angles) > _DESCRIPTORS_AT_ONCE:
            halves = np.array_split(circles, 2)
            return np.concatenate([self._match_views(angles, mirror, contours, half) for half in halves])
        views = []
        for angle in angles:
            descriptors = self.annulus.at_angle(contours, circles, angle)
            views += [descriptors, self.annulus.mirrored(descriptors)] if mirror else [descriptors]
        features, weights = self._match(np.concatenate(views, axis=1).reshape(-1, self.annulus.size))
        matches = np.concatenate([features, weights], axis=1)
        return matches.reshape(len(circles), len(views) * matches.shape[1])

    def _size_limits(self, search: Search) -> tuple[float, float, float]:
        """Return the range of sizes to seek, each the root of a box's area, and the least region radius."""
        if search.options.size_range is not None:
            elongation = np.sqrt(self._sides.max(axis=1) / self._sides.min(axis=1))
            smallest = search.options.size_range[0] / elongation.max()
            return smallest, search.options.size_range[1] / elongation.min(), _RESOLVED_RADIUS * smallest
        # Whoever shows a tiny example wants it found at that size, and with most of its features.
        example = np.sqrt(self._sides.prod(axis=1)).min()
        smallest = min(self.smallest_object, 0.8 * example)
        finest = min(_RESOLVED_RADIUS * smallest, _EXAMPLE_RADIUS * example)
        return smallest, 1.25 * math.sqrt(search.image.grey.size), finest

    def _placed(
        self,
        search: Search,
        examples: np.ndarray,
        poses: np.ndarray,
        sides: np.ndarray,
        mirrored: np.ndarray,
        scores: np.ndarray,
    ) -> Detections:
        """Make detections whose boxes have the poses' centres and angles, and (N, 2) `sides`."""
        boxes = self.arrays["example_boxes"][examples]
        linear = linear_parts(poses[:, 3], mirrored, sides / self._sides[examples])
        shift = poses[:, :2, None] - linear @ (boxes[:, :2, None] + boxes[:, 2:, None] - 1) / 2
        return self._detections(
            search,
            examples,
            np.concatenate([linear, shift], axis=2),
            scores,
            VotingEvidence(np.zeros((len(scores), _KEPT_VOTERS, 3), np.float32)),
        )

    @classmethod
    def _example_features(cls, specimen: Specimen, workers: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Return the circles, in the object's frame, and the descriptors of the regions on an example."""
        sides = specimen.box[2:] - specimen.box[:2]
        size = math.sqrt(sides.prod())
        left, top = np.maximum(specimen.box[:2] - size / 2, 0).astype(int)
        right, bottom = (specimen.box[2:] + size / 2).astype(int)
        regions, descriptors = region_search.search(
            ScaleSpace(specimen.image.grey[top:bottom, left:right]),
            cls.annulus,
            radius_range=(max(cls.smallest_radius * size, 1.5), _LARGEST_RADIUS * size),
            settings=cls.settings,
            workers=workers,
        )
        centres = regions.centers + np.array([left, top])
        offsets = centres - (specimen.box[:2] + specimen.box[2:] - 1) / 2
        keep = (abs(offsets) <= sides / 2).all(axis=1)
        if specimen.mask is not None:
            keep &= _touch_mask(specimen.mask, centres, regions.radii)
        if not keep.any():
            raise ValueError(f"{specimen.name} has no contours to learn from")
        return np.c_[offsets, regions.radii][keep] / size, descriptors[keep]


def _view_angles(first: float, last: float) -> np.ndarray:
    steps = math.ceil((last - first) / _ANGLE_STEP - 1e-9)
    return np.linspace(first, last, steps + 1)[: steps if last - first >= math.tau - 1e-6 else None]


def _touch_mask(mask: np.ndarray, centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Return which circles lie partly on the mask; the gap between two legs is part of a shape."""
    # The centre counts four times.
    around = np.r_[np.exp(1j * np.linspace(0, math.tau, 16, endpoint=False)), np.zeros(4)]
    points = (centres[:, 0] + 1j * centres[:, 1])[:, None] + 1.2 * radii[:, None] * around
    rows, columns = points.imag.clip(0, mask.shape[0] - 1), points.real.clip(0, mask.shape[1] - 1)
    return mask[np.rint(rows).astype(int), np.rint(columns).astype(int)].mean(axis=1) >= 0.2
