"""Planes of a picture at some resolution, and the sampling of one on the pixels of another.

A pose is a 3 x 3 matrix between two pictures' own pixel edges, whatever layers it is used with.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import to_edges, to_points
from shapeext.core.smoothing import blurred, gaussian_taps
from shapeext.retrieval.duplicates import _planes

Size = tuple[int, int]  # width and height

SPLINE_VARIANCE = 1 / 4
_FIRST_CENTRE = float(to_edges(np.zeros(())))
_SAMPLES = to_edges(np.mgrid[:24, :24].reshape(2, -1).T) / 24
_BOX_VARIANCE = 1 / 12  # of a pixel's own square


class Layer(NamedTuple):
    """A float32 plane whose pixels are `step` of the picture's wide."""

    pixels: np.ndarray
    step: int
    size: Size

    def to_picture(self) -> np.ndarray:
        """Return the matrix from this plane's pixel centres to the picture's pixel edges."""
        start = self.step * _FIRST_CENTRE
        return np.array([[self.step, 0, start], [0, self.step, start], [0, 0, 1.0]])

    def from_picture(self) -> np.ndarray:
        start = -_FIRST_CENTRE
        return np.array([[1 / self.step, 0, start], [0, 1 / self.step, start], [0, 0, 1.0]])

    def bounds(self, rim: float) -> list[float]:
        """Return the box of pixel centres that lies at least `rim` of the picture's pixels inside it."""
        return to_points(np.array([rim, rim, self.size[0] - rim, self.size[1] - rim]) / self.step).tolist()

    def on(self, other: "Layer", pose: np.ndarray, rim: float) -> np.ndarray:
        """Sample this layer on the pixels of another, from whose picture `pose` leads here.

        Outside this picture, and within `rim` of its pixels from its border, the result is NaN.
        """
        matrix, shape = self.from_picture() @ pose @ other.to_picture(), other.pixels.shape
        is_upright = abs(matrix[0, 1]) * shape[0] + abs(matrix[1, 0]) * shape[1] < 1e-6
        return (_planes.stretched if is_upright else _planes.warped)(
            self.pixels, matrix, shape, self.bounds(rim)
        )


def layer(plane: np.ndarray, step: int, sigma: float, to_be_sampled: bool = False) -> Layer:
    """Reduce a plane, and smooth it so that all its blurs add up to `sigma` of its original pixels."""
    pixels = _planes.block_means(plane, step) if step > 1 else plane
    return finished(Layer(pixels, step, (plane.shape[1], plane.shape[0])), sigma, to_be_sampled)


def finished(reduced: Layer, sigma: float, to_be_sampled: bool = False) -> Layer:
    """The smoothing of `layer`, for a plane that is already reduced."""
    pixels, step, size = reduced
    variance = (sigma / step) ** 2 - _BOX_VARIANCE - SPLINE_VARIANCE * to_be_sampled
    if variance > 0.1:
        pixels = smoothed(pixels, math.sqrt(variance))
    return Layer(pixels, step, size)


def smoothed(plane: np.ndarray, sigma: float) -> np.ndarray:
    return blurred(plane, _taps(round(sigma, 3)))


@lru_cache(256)
def _taps(sigma: float) -> np.ndarray:
    """On a thumbnail, making them takes as long as using them."""
    return gaussian_taps(sigma, round(3.3 * sigma))


def turned_back(pixels: np.ndarray, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Undo the quarter turns and mirrors of a pose that leads to these pixels. Return both, changed."""
    if abs(pose[0, 1]) > abs(pose[0, 0]):
        pixels, pose = pixels.swapaxes(0, 1), pose[[1, 0, 2]]
    for axis in (0, 1):
        if pose[axis, axis] < 0:
            pixels, pose = np.flip(pixels, 1 - axis), pose.copy()
            pose[axis] = (0, 0, pixels.shape[1 - axis]) - pose[axis]
    return np.ascontiguousarray(pixels), pose


def unturned(pose: np.ndarray, size: Size) -> np.ndarray:
    """Drop a pose's slight turn and shear, keeping the place of the first picture's middle."""
    left, top = pose[0, 2] + pose[0, 1] * size[1] / 2, pose[1, 2] + pose[1, 0] * size[0] / 2
    return np.array([[pose[0, 0], 0, left], [0, pose[1, 1], top], [0, 0, 1]])


def zoom_of(pose: np.ndarray) -> float:
    """Return how many pixels of the second picture span one of the first."""
    return math.sqrt(abs(pose[0, 0] * pose[1, 1] - pose[0, 1] * pose[1, 0]))


def corners(size: Size, pose: np.ndarray) -> np.ndarray:
    """Return where a pose puts the four corners of a picture."""
    width, height = size
    return np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]]) @ pose[:2].T


def overhang(size: Size, pose: np.ndarray, other: Size) -> float:
    """Return how far a picture reaches beyond another, in that one's pixels."""
    places = corners(size, pose)
    return float(max(-places.min(), (places - other).max()))


def overlap(size: Size, pose: np.ndarray, other: Size) -> float:
    """Return the share of a picture that lies on another, from a grid of samples."""
    x, y = (_SAMPLES * size) @ pose[0, :2] + pose[0, 2], (_SAMPLES * size) @ pose[1, :2] + pose[1, 2]
    return float(((x >= 0) & (x <= other[0]) & (y >= 0) & (y <= other[1])).mean())
