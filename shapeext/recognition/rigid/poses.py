"""A pose puts a contour of radius 1 in an image. It is a row of eight numbers.

The contour is mirrored if FLIP is -1, deformed by [[1 + STRETCH, SHEAR], [SHEAR, 1 - STRETCH]], turned by
ANGLE, enlarged to RADIUS and moved to X, Y. SWELL then moves every edge towards its bright side by that
share of the radius, as a wider stroke or a longer exposure does.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from shapeext.core.geometry import linear_parts

X, Y, ANGLE, RADIUS, SWELL, STRETCH, SHEAR, FLIP = range(8)

_GREATEST_SWELL = 0.06
_GREATEST_SLANT = 0.2  # 48 degrees
# A fit may pass its limits by this much until the end, so that a limit that is nearly right costs no score.
_ANGLE_SLACK, _RADIUS_SLACK = math.radians(3), 1.04


class Candidates(NamedTuple):
    """The numbers of contours in the bank, and a pose for each."""

    numbers: np.ndarray
    poses: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        """Return a copy of these rows."""
        return type(self)(self.numbers[rows], self.poses[rows])

    @classmethod
    def joined(cls, *parts: Self) -> Self:
        """Return the rows of all the parts, in order."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Limits:
    """The poses that one search allows. `radii` has a range for each contour, which may be empty."""

    angles: tuple[float, float]
    radii: tuple[tuple[float, float], ...]
    flips: tuple[int, ...]
    stretch: float
    affine: bool
    polarity: bool

    @property
    def turns_freely(self) -> bool:
        """Whether every angle is allowed."""
        return self.angles[1] - self.angles[0] > math.tau - 1e-6

    @cached_property
    def exact(self) -> np.ndarray:
        """The (contours, 2, 8) least and greatest poses."""
        greatest = np.full(8, np.inf)
        greatest[SWELL], greatest[SHEAR] = _GREATEST_SWELL, _GREATEST_SLANT * self.affine
        greatest[STRETCH] = max(self.stretch, greatest[SHEAR])
        bounds = np.tile([-greatest, greatest], (len(self.radii), 1, 1))
        if not self.turns_freely:
            bounds[..., ANGLE] = self.angles
        bounds[..., RADIUS] = self.radii
        return bounds

    @cached_property
    def loose(self) -> np.ndarray:
        """The same, with some slack."""
        bounds = self.exact.copy()
        bounds[..., ANGLE] += -_ANGLE_SLACK, _ANGLE_SLACK
        bounds[..., RADIUS] *= 1 / _RADIUS_SLACK, _RADIUS_SLACK
        return bounds

    @cached_property
    def polarised(self) -> "Limits":
        """The same, with each edge's bright side as the example's."""
        return replace(self, polarity=True)

    def wrapped(self, angles: np.ndarray) -> np.ndarray:
        """Return the same directions, as numbers within half a turn of the middle of the allowed ones."""
        middle = sum(self.angles) / 2
        return middle + (angles - middle + math.pi) % math.tau - math.pi

    def allow(self, candidates: Candidates) -> np.ndarray:
        """Return which candidates are within the loose limits."""
        least, greatest = self.loose[candidates.numbers].swapaxes(0, 1)
        return ((candidates.poses >= least) & (candidates.poses <= greatest)).all(axis=1)


def without(bounds: np.ndarray, *columns: int) -> np.ndarray:
    """Return bounds that hold these columns at 0."""
    bounds = bounds.copy()
    bounds[..., columns] = 0
    return bounds


def pose_transforms(poses: np.ndarray) -> np.ndarray:
    """Return the (N, 2, 3) transforms of the unit contour."""
    stretch, shear, flip = poses[:, STRETCH], poses[:, SHEAR], poses[:, FLIP]
    deformed = np.stack([flip * (1 + stretch), shear, flip * shear, 1 - stretch], axis=1).reshape(-1, 2, 2)
    turned = linear_parts(poses[:, ANGLE], np.zeros(len(poses), bool), poses[:, RADIUS, None])
    return np.concatenate([turned @ deformed, poses[:, :2, None]], axis=2)


def transform_poses(transforms: np.ndarray) -> np.ndarray:
    """Return the poses, without swell, that have these (N, 2, 3) transforms."""
    (a, b, x), (c, d, y) = transforms.transpose(1, 2, 0)
    flips = np.where(a * d < b * c, -1, 1)
    a, c = a * flips, c * flips
    turned = (a + d + 1j * (c - b)) / 2
    deformed = (a - d + 1j * (c + b)) / 2 / turned
    return np.stack([x, y, np.angle(turned), abs(turned), 0 * x, deformed.real, deformed.imag, flips], axis=1)
