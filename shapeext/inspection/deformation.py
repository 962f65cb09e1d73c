"""How a good part may differ in shape from its example: smooth shifts, and strokes that swell.

Each edge point of the example is sought along its normal. An offset is modelled as
``normal . shift + swell``, where shift and swell are affine over the part, plus a local correction by
kernel regression. Both fits are robust, so a chip or a burr is left for the comparison to find.
"""

import math
from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import transform_points
from shapeext.core.smoothing import gaussian
from shapeext.inspection._sampling import profiles, steepest_rises
from shapeext.inspection.fitting import biweights, quantile, robust_fit

_MOST_POINTS = 2000
_LEAST_SPACING, _MOST_NODES = 20, 12  # of the local correction: in pixels, and along the longer side
_TRUSTED_OFFSET = 0.8  # pixels from the fit, within which no edge is an outlier
_FADED = 0.3  # an edge with less than this share of its expected rise is not there


class Edges(NamedTuple):
    """The example's edge points as one view shows them."""

    offsets: np.ndarray  # along the normals
    slopes: np.ndarray
    rises: np.ndarray

    @property
    def variances(self) -> np.ndarray:
        """Of the Gaussian blur that would give a step this slope."""
        return (self.rises / np.maximum(self.slopes, 1e-30)) ** 2 / math.tau


class Deformation(NamedTuple):
    """How one view differs from the example, in the example's pixels."""

    shifts: np.ndarray  # (2, height, width)
    roughness: float  # how far nine edge points in ten are from the fit at most
    swell: float  # how far the edges moved towards their bright sides
    polarity: int  # -1 if the view is bright where the example is dark
    blur: float  # the variance of the Gaussian that would give steps the slope of the view's edges
    extra_blur: float  # the variance by which the view is more blurred; negative if it is sharper


class Deformer:
    """Fits deformations to views of one example."""

    def __init__(self, plane: np.ndarray, points: np.ndarray, normals: np.ndarray) -> None:
        height, width = plane.shape
        self.reach = int(np.clip(max(plane.shape) / 80, 4, 10)) + 2
        every = math.ceil(len(points) / _MOST_POINTS) or 1
        self.points, self.normals = points[::every].copy(), normals[::every].copy()
        along = np.arange(2 * self.reach + 1)
        taps = np.exp(-((along[:, None] - along) ** 2) / (2 * 0.8**2)) * (abs(along[:, None] - along) < 4)
        self._smoothing = (taps / taps.sum(axis=0)).astype(np.float32)
        own = self._profiles(plane, self.points, self.normals)
        self.own, self._own_steps = Edges(*steepest_rises(own)), self._steps(own)

        spacing = max(_LEAST_SPACING, max(plane.shape) / _MOST_NODES)
        self._rows, self._columns = _kernels(height, spacing), _kernels(width, spacing)
        x, y = np.rint(self.points).clip(0, (width - 1, height - 1)).astype(int).T
        nodes = self._rows.shape[1] * self._columns.shape[1]
        self._kernel = (self._rows[y, :, None] * self._columns[x, None, :]).reshape(len(x), nodes)
        self._local = np.c_[self.normals, np.ones(len(x))]
        self._products = (self._local[:, :, None] * self._local[:, None, :]).reshape(-1, 9).astype(np.float32)

        across = [np.linspace(-1, 1, side) for side in (width, height)]
        self._affine = np.c_[
            self._local, self.normals * across[0][x, None], self.normals * across[1][y, None]
        ]
        self._across = [each.astype(np.float32) for each in across]
        slopes = np.array(np.gradient(gaussian(plane, 1.6, 3))[::-1])
        steepness = np.sqrt((slopes * slopes).sum(axis=0))
        self._directions = slopes / (steepness + np.float32(0.02 * steepness.max() + 1e-30))

    def _sample(self, grey: np.ndarray, to_image: np.ndarray) -> tuple[np.ndarray, int]:
        """Return an image's profiles across the example's edges, and -1 if most run the wrong way, else 1."""
        values = self._profiles(
            grey, transform_points(to_image, self.points), self.normals @ to_image[:, :2].T
        )
        return values, 1 if self._steps(values) @ self._own_steps >= 0 else -1

    def contrast(self, grey: np.ndarray, to_image: np.ndarray) -> tuple[int, float]:
        """Return the polarity of a part in an image, and the height of its typical edge."""
        values, polarity = self._sample(grey, to_image)
        return polarity, quantile(abs(self._steps(values)), 0.5)

    def fit(self, grey: np.ndarray, to_image: np.ndarray, seen: np.ndarray | None) -> Deformation:
        """Fit the part to which a transform leads. Only the example's pixels that are `seen` count."""
        values, polarity = self._sample(grey, to_image)
        edges = Edges(*steepest_rises(polarity * values))
        gains = edges.rises / np.maximum(self.own.rises, 1e-30)
        there = (self.own.rises > 0) & (gains > _FADED * quantile(gains, 0.5))
        if seen is not None:
            there &= profiles(seen.view(np.uint8), self.points, self.normals, 3).min(axis=1) > 0.99
        offsets = (edges.offsets - self.own.offsets)[there]
        # A wide cutoff comes first, or the few edges that show a pose to be off would all be outliers.
        affine = robust_fit(self._affine[there], offsets, self.reach, ridge=1.0, rounds=2)
        affine = robust_fit(self._affine[there], offsets, 2 * _TRUSTED_OFFSET, affine, ridge=1.0, rounds=3)
        residuals = offsets - self._affine[there] @ affine

        kernel, local, products = self._kernel[there], self._local[there], self._products[there]
        nodes = np.zeros((kernel.shape[1], 3), np.float32)
        for cutoff in (3, 2, 1):
            weights = biweights(residuals, cutoff * _TRUSTED_OFFSET)
            sums = kernel.T @ (np.c_[products, local * residuals[:, None]] * weights[:, None]).astype(
                np.float32
            )
            step = np.linalg.solve(sums[:, :9].reshape(-1, 3, 3) + np.eye(3), sums[:, 9:, None])[..., 0]
            nodes += step
            residuals = residuals - (kernel @ step.astype(np.float32) * local).sum(axis=1)

        nodes += affine[:3]
        by_row = nodes.T.reshape(3, self._rows.shape[1], -1) @ self._columns.T
        # Each row's weights sum to 1, so a slope along x rides on them; one along y needs its own.
        by_row[:2] += affine[3:5, None, None] * self._across[0]
        slopes = np.broadcast_to(
            np.array([*affine[5:7], 0], np.float32)[:, None, None], (3, 1, by_row.shape[2])
        )
        fields = np.c_[self._rows, self._across[1]] @ np.concatenate([by_row, slopes], axis=1)
        fields[0] += fields[2] * self._directions[0]
        fields[1] += np.multiply(fields[2], self._directions[1], out=fields[2])
        blurs = edges.variances[there]
        blur, extra_blur = quantile(blurs, 0.5), quantile(blurs - self.own.variances[there], 0.5)
        return Deformation(
            fields[:2], quantile(abs(residuals), 0.9), float(affine[2]), polarity, blur, extra_blur
        )

    def _profiles(self, grey: np.ndarray, points: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return profiles(grey, points, steps, self.reach, 1) @ self._smoothing

    def _steps(self, values: np.ndarray) -> np.ndarray:
        return values[:, self.reach + 2] - values[:, self.reach - 2]


def _kernels(length: int, spacing: float) -> np.ndarray:
    """Return (length, nodes) Gaussian weights that sum to 1 at each pixel."""
    nodes = np.linspace(0, length - 1, math.ceil(length / spacing) + 1)
    weights = np.exp(-(((np.arange(length)[:, None] - nodes) / spacing) ** 2))
    weights[weights < 1e-6] = 0  # products of smaller ones would be subnormal, and slow
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
