"""From the pixels of an image to millimetres on the plane that the parts lie on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapeext.core import checks


@dataclass(frozen=True, eq=False)
class Calibration:
    """A homography, which covers scale, unequal pixel sides and a tilted camera, but not a lens's distortion.

    Attributes
    ----------
    matrix : (3, 3) float
    error : float
        The root mean square distance, in millimetres, by which it misses the points that it was fitted to.

    Examples
    --------
    >>> Calibration.from_scale(0.05).to_millimetres([(200, 40)]).tolist()
    [[10.0, 2.0]]
    """

    matrix: np.ndarray
    error: float = 0.0

    @classmethod
    def from_scale(cls, millimetres_per_pixel: float) -> "Calibration":
        """Calibrate a camera that looks straight at the plane."""
        scale = checks.number("millimetres_per_pixel", millimetres_per_pixel, 1e-9, 1e9)
        return cls(np.diag([scale, scale, 1]))

    @classmethod
    def from_points(cls, pixels: ArrayLike, millimetres: ArrayLike) -> "Calibration":
        """Fit four or more (x, y) points of the image to their known places on the plane."""
        from skimage.transform import estimate_transform

        source, target = _points("pixels", pixels), _points("millimetres", millimetres)
        if len(source) != len(target):
            raise ValueError(f"there are {len(source)} pixels for {len(target)} millimetres: give pairs")
        fitted = estimate_transform("projective", source, target)
        matrix = fitted.params if fitted else np.zeros((3, 3))
        depths = source @ matrix[2, :2] + matrix[2, 2]
        if not ((depths > 0).all() or (depths < 0).all()):
            raise ValueError("no view of a plane gives these points: are both lists in the same order?")
        misses = cls(matrix).to_millimetres(source) - target
        return cls(matrix, float(np.sqrt((misses**2).sum(axis=1).mean())))

    def to_millimetres(self, points: ArrayLike) -> np.ndarray:
        """Convert (..., 2) points of the image."""
        return _project(self.matrix, points)

    def to_pixels(self, points: ArrayLike) -> np.ndarray:
        """Convert (..., 2) points of the plane."""
        return _project(np.linalg.inv(self.matrix), points)

    def pixel_size(self, point: ArrayLike) -> float:
        """Return the side of a square with the area that the pixel at a point covers."""
        depth = self.matrix[2, :2] @ np.asarray(point) + self.matrix[2, 2]
        return float(np.sqrt(abs(np.linalg.det(self.matrix) / depth**3)))


def _project(matrix: np.ndarray, points: ArrayLike) -> np.ndarray:
    mapped = np.asarray(points, float) @ matrix[:, :2].T + matrix[:, 2]
    return mapped[..., :2] / mapped[..., 2:]


def _points(name: str, given: ArrayLike) -> np.ndarray:
    try:
        points = np.array(given, float)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < 4 or not np.isfinite(points).all():
        raise ValueError(f"{name} must be four or more points (x, y)")
    # The points fix a homography only if the identity is the one homography that leaves them in place.
    unit = np.c_[(points - points.mean(axis=0)) / (np.ptp(points, axis=0).max() or 1), np.ones(len(points))]
    equations = np.block([[unit, 0 * unit, -unit[:, :1] * unit], [0 * unit, unit, -unit[:, 1:2] * unit]])
    if np.linalg.matrix_rank(equations, tol=1e-3) < 8:
        raise ValueError(f"{name} must have four points of which no three are on a line")
    return points
