"""A pose puts a contour of radius 1 in an image. It is a row of eight numbers.

The contour is mirrored if FLIP is -1, deformed by [[1 + STRETCH, SHEAR], [SHEAR, 1 - STRETCH]], turned by
ANGLE, enlarged to RADIUS and moved to X, Y. SWELL then moves every edge towards its bright side by that
share of the radius, as a wider stroke or a longer exposure does.
"""

import math
from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import linear_parts
from shapeext.core.scale_space import Grid

X, Y, ANGLE, RADIUS, SWELL, STRETCH, SHEAR, FLIP = range(8)

_GREATEST_SWELL = 0.06
_GREATEST_STRETCH = 0.2  # a slant of 48 degrees


class Limits(NamedTuple):
    """The poses that one search allows for one contour."""

    angles: tuple[float, float]
    radii: tuple[float, float]
    flips: tuple[int, ...]
    affine: bool
    polarity: bool

    @property
    def turns_freely(self) -> bool:
        """Whether every angle is allowed."""
        return self.angles[1] - self.angles[0] > math.tau - 1e-6

    def bounds(self, swell: bool = True) -> np.ndarray:
        """Return the least and the greatest pose."""
        bounds = np.outer([-1, 1], np.full(8, np.inf))
        if not self.turns_freely:
            bounds[:, ANGLE] = self.angles
        bounds[:, RADIUS] = self.radii
        bounds[:, SWELL] = -_GREATEST_SWELL * swell, _GREATEST_SWELL * swell
        stretch = _GREATEST_STRETCH * self.affine
        bounds[:, STRETCH] = bounds[:, SHEAR] = -stretch, stretch
        return bounds


def pose_transforms(poses: np.ndarray) -> np.ndarray:
    """Return the (N, 2, 3) transforms of the unit contour."""
    stretch, shear, flip = poses[:, STRETCH], poses[:, SHEAR], poses[:, FLIP]
    deformed = np.stack([flip * (1 + stretch), shear, flip * shear, 1 - stretch], axis=1).reshape(-1, 2, 2)
    turned = linear_parts(poses[:, ANGLE], np.zeros(len(poses), bool), poses[:, RADIUS, None])
    return np.concatenate([turned @ deformed, poses[:, :2, None]], axis=2)


def onto_grid(grid: Grid, transforms: np.ndarray) -> np.ndarray:
    """Make (N, 2, 3) transforms end on a grid's pixels instead of the image's."""
    return (transforms - [[0, 0, grid.x], [0, 0, grid.y]]) / grid.step
