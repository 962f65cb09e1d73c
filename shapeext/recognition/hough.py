"""Probabilistic Hough voting by shape regions (Jurie and Schmid, section 4).

regions -> descriptors -> matches -> votes for a pose
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapeext.core.image import PreparedImage
from shapeext.core.records import Record
from shapeext.features._edges import Contours
from shapeext.features.descriptors import Annulus
from shapeext.features.levels import Describe
from shapeext.features.regions import Regions
from shapeext.recognition.examples import Specimen
from shapeext.recognition.frames import Frames
from shapeext.recognition.mean_shift import Bandwidth, find_modes

LARGEST_RADIUS = 0.7  # of a feature, as a fraction of its object's size
RESOLVED_RADIUS = 0.12  # the smallest objects get by with features from this fraction of their size
KEPT_VOTERS = 25  # in the evidence of a detection
_SMALLEST_RADIUS = 0.06
_EXAMPLE_RADIUS = 0.075  # objects as large as an example are sought with features from this fraction
_ANGLE_STEP = math.radians(20)
_DESCRIPTORS_AT_ONCE = 2048  # they then stay in the cache

# Given a way to describe regions and a range of radii, returns an image's regions and their descriptions.
RegionSearch = Callable[[Describe, tuple[float, float]], tuple[Regions, np.ndarray]]
# Given N descriptors, returns (N, k) features and the weights of their votes; 0 is no vote.
Matcher = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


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


class Clusters(NamedTuple):
    """Modes of the votes, densest first, with the shape that each names and whether that is mirrored."""

    poses: np.ndarray
    shapes: np.ndarray
    mirrored: np.ndarray
    densities: np.ndarray


class SizeLimits(NamedTuple):
    """The sizes to seek, each the root of a box's area, and the least radius of a region that votes."""

    smallest: float
    largest: float
    finest: float


@dataclass(frozen=True)
class HoughVoter:
    """Features that know where their object lies. Examples of one shape vote together."""

    circles: np.ndarray  # per feature: x, y and radius in its example's frame, whose size is 1
    examples: np.ndarray  # per feature
    frames: Frames  # per example; a mirrored one shows its shape's mirror image
    shapes: np.ndarray  # per example
    annulus: Annulus
    match: Matcher
    bandwidth: Bandwidth

    def size_limits(
        self, image: PreparedImage, size_range: tuple[float, float] | None, smallest_object: float
    ) -> SizeLimits:
        """Turn a range of longer sides into sizes. By default they start at `smallest_object`."""
        if size_range is not None:
            elongation = self.frames.sides.max(axis=1) / self.frames.sizes
            smallest = size_range[0] / elongation.max()
            return SizeLimits(smallest, size_range[1] / elongation.min(), RESOLVED_RADIUS * smallest)
        # Whoever shows a tiny example wants it found at that size, and with most of its features.
        example = self.frames.sizes.min()
        smallest = min(smallest_object, 0.8 * example)
        finest = min(RESOLVED_RADIUS * smallest, _EXAMPLE_RADIUS * example)
        return SizeLimits(smallest, 1.25 * math.sqrt(image.width * image.height), finest)

    def cast(self, search: RegionSearch, angles: np.ndarray, mirror: bool, limits: SizeLimits) -> Votes:
        """Return the votes for objects at these angles, and for their mirror images if asked."""
        radii = max(limits.finest, 2), max(LARGEST_RADIUS * limits.largest, 2)
        regions, matches = search(partial(self._match_views, angles, mirror), radii)
        views = len(angles) * (1 + mirror)
        matches = matches.reshape(len(regions), views, 2, matches.shape[1] // (2 * views))
        voter, view, _ = matched = np.nonzero(matches[:, :, 1])
        features, weights = matches[:, :, 0][matched].astype(np.int64), matches[:, :, 1][matched]
        sizes, margin = regions.radii[voter] / self.circles[features, 2], math.exp(self.bandwidth.log_size)
        sought = (sizes > limits.smallest / margin) & (sizes < limits.largest * margin)

        voters, features, sizes = regions[voter[sought]], features[sought], sizes[sought]
        turn, mirrored = np.divmod(view[sought], 1 + mirror)
        x, y = self.circles.take(features, axis=0).T[:2] * sizes
        offsets = (x * (1 - 2 * mirrored) + 1j * y) * np.exp(1j * angles)[turn]
        x, y = voters.centers.T
        poses = np.column_stack([x - offsets.real, y - offsets.imag, np.log(sizes), angles[turn]])
        examples = self.examples[features]
        groups = _groups(self.shapes[examples], (mirrored == 1) ^ self.frames.mirrored[examples])
        return Votes(voters, features, poses, groups, weights[sought])

    def clusters(self, votes: Votes, count: int) -> Clusters:
        """Return up to `count` modes of the votes."""
        modes = find_modes(votes.poses, votes.weights, votes.groups, self.bandwidth, count)
        shapes, mirrored = np.divmod(modes.groups, 2)
        return Clusters(modes.poses, shapes, mirrored == 1, modes.densities)

    def agreeing(
        self, votes: Votes, poses: np.ndarray, shapes: np.ndarray, mirrored: np.ndarray
    ) -> Iterator[np.ndarray]:
        """Yield, for each pose, the rows of the votes within a bandwidth of it."""
        order = np.argsort(votes.poses[:, 0])
        x, y = votes.poses[order, :2].T.copy()
        for pose, group in zip(poses, _groups(shapes, mirrored), strict=True):
            reach = self.bandwidth.position * math.exp(pose[2])
            strip = slice(*x.searchsorted([pose[0] - reach, pose[0] + reach]))
            near = np.sort(order[strip][abs(y[strip] - pose[1]) < reach])
            yield near[
                (votes.groups[near] == group) & (self.bandwidth.distances(votes.poses[near], pose) < 1)
            ]

    def strongest_voters(self, votes: Votes, frames: Frames, shapes: np.ndarray) -> np.ndarray:
        """Return (N, KEPT_VOTERS, 3) circles of the regions that agree most with each frame, then zeros."""
        circles = np.zeros((len(frames), KEPT_VOTERS, 3), np.float32)
        for own, rows in zip(
            circles, self.agreeing(votes, frames.poses(), shapes, frames.mirrored), strict=True
        ):
            rows = rows[np.argsort(-votes.weights[rows], kind="stable")[:KEPT_VOTERS]]
            own[: len(rows), :2], own[: len(rows), 2] = votes.regions.centers[rows], votes.regions.radii[rows]
        return circles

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
        features, weights = self.match(np.concatenate(views, axis=1).reshape(-1, self.annulus.size))
        matches = np.concatenate([features, weights], axis=1)
        return matches.reshape(len(circles), len(views) * matches.shape[1])


def _groups(shapes: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
    return 2 * shapes + mirrored


def view_angles(first: float, last: float, bases: ArrayLike = (0,), step: float = _ANGLE_STEP) -> np.ndarray:
    """Return angles, at most `step` apart, that cover a range from each of `bases`."""
    steps = math.ceil((last - first) / step - 1e-9)
    angles = np.linspace(first, last, steps + 1)
    if last - first >= math.tau - 1e-6:
        return angles[:-1]
    angles = (np.reshape(bases, (-1, 1)) + angles).ravel()
    # Of those that lie close together, one will do.
    places = np.rint(angles / step * 2) % round(math.tau / step * 2)
    return angles[np.sort(np.unique(places, return_index=True)[1])]


def example_features(
    specimen: Specimen, frame: Frames, search: Callable[[PreparedImage], RegionSearch], describe: Describe
) -> tuple[np.ndarray, np.ndarray]:
    """Return the circles, in the example's `frame`, and the descriptors of the regions on an example."""
    size = frame.sizes[0]
    left, top = np.maximum(specimen.box[:2] - size / 2, 0).astype(int)
    right, bottom = (specimen.box[2:] + size / 2).astype(int)
    regions, descriptors = search(specimen.image.crop(left, top, right, bottom))(
        describe, (max(_SMALLEST_RADIUS * size, 1.5), LARGEST_RADIUS * size)
    )
    centres = regions.centers + np.array([left, top])
    turned = (centres - frame.centres) @ (1, 1j) * np.exp(-1j * frame.angles)
    offsets = np.column_stack([turned.real, turned.imag])
    keep = (abs(offsets) <= frame.sides / 2).all(axis=1)
    if (mask := specimen.mask) is not None:
        keep &= _touch_mask(mask, centres, regions.radii)
    return np.c_[offsets, regions.radii][keep] / size, descriptors[keep]


def _touch_mask(mask: np.ndarray, centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Return which circles lie partly on the mask; the gap between two legs is part of a shape."""
    # The centre counts four times.
    around = np.r_[np.exp(1j * np.linspace(0, math.tau, 16, endpoint=False)), np.zeros(4)]
    points = (centres[:, 0] + 1j * centres[:, 1])[:, None] + 1.2 * radii[:, None] * around
    rows, columns = points.imag.clip(0, mask.shape[0] - 1), points.real.clip(0, mask.shape[1] - 1)
    return mask[np.rint(rows).astype(int), np.rint(columns).astype(int)].mean(axis=1) >= 0.2
