"""Rows of calipers, each of which places one edge to a fraction of a pixel.

An edge lies at the centroid of the slope across it. Unlike the steepest point, that does not depend on
where the edge falls within a pixel.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from shapeext.core.geometry import transform_points
from shapeext.inspection._sampling import profiles
from shapeext.inspection.fitting import quantile

_STEP = 0.5  # pixels between samples
_MARGIN = 8  # pixels that are read beyond the reach, for the tails of a blurred edge
_NOISE_DEVIATIONS = 5.0
_FADED = 0.4  # of the row's strong edges


class Calipers(NamedTuple):
    """(N, 2) points on an edge, and unit normals. `reach` is how far from them the edge may be."""

    points: np.ndarray
    normals: np.ndarray
    reach: float

    def moved(self, transform: np.ndarray) -> "Calipers":
        """Return the calipers as a 2 x 3 transform places them."""
        normals = self.normals @ np.linalg.inv(transform[:, :2])
        scale = math.sqrt(abs(np.linalg.det(transform[:, :2])))
        normals /= np.hypot(*normals.T)[:, None]
        return Calipers(transform_points(transform, self.points), normals, self.reach * scale)


class EdgePoints(NamedTuple):
    """The points that a row of calipers found, and the variance of the blur across them."""

    points: np.ndarray
    blur: float


def facing_bright(grey: np.ndarray, calipers: Calipers) -> Calipers:
    """Turn the normals towards the bright side of the edge that is nearest and strongest."""
    offsets, slopes = _slopes(grey, calipers)
    merits = _merits(offsets, slopes, calipers.reach)
    rising = np.median(merits.max(axis=1)) >= np.median(-merits.min(axis=1))
    return calipers if rising else calipers._replace(normals=-calipers.normals)


def find_edge(grey: np.ndarray, calipers: Calipers, least_rise: float) -> EdgePoints | None:
    """Locate the edge that rises along the normals; None if under half of the calipers see it."""
    offsets, slopes = _slopes(grey, calipers)
    rows, peaks = np.arange(len(slopes)), _merits(offsets, slopes, calipers.reach).argmax(axis=1)
    around = (peaks[:, None] + np.arange(-_MARGIN / _STEP, _MARGIN / _STEP + 1).astype(int)).clip(
        0, len(offsets) - 1
    )
    blur = _variance(slopes[rows[:, None], around].mean(axis=0))

    centres, radius = offsets[peaks], 2.5 * math.sqrt(blur) + 0.5
    for _ in range(3):
        weights = slopes.clip(0) * (radius + 0.5 - abs(offsets - centres[:, None])).clip(0, 1)
        centres = weights @ offsets / np.maximum(weights.sum(axis=1), 1e-30)
    rises = (slopes * (abs(offsets - centres[:, None]) < radius)).sum(axis=1)
    noise = quantile(abs(slopes[:, 2:] - slopes[:, :-2]), 0.5) * 2
    points = calipers.points + centres[:, None] * calipers.normals
    seen = (rises > max(_FADED * quantile(rises, 0.75), _NOISE_DEVIATIONS * noise, least_rise)) & (
        abs(centres) <= calipers.reach
    )
    seen &= ((points >= radius) & (points <= np.subtract(grey.shape[::-1], 1 + radius))).all(axis=1)
    return EdgePoints(points[seen], blur) if seen.sum() >= max(len(seen) / 2, 3) else None


def _slopes(grey: np.ndarray, calipers: Calipers) -> tuple[np.ndarray, np.ndarray]:
    count = math.ceil((calipers.reach + _MARGIN) / _STEP)
    values = profiles(grey, calipers.points, calipers.normals * _STEP, count, 1)
    return (np.arange(-count, count) + 0.5) * _STEP, np.diff(values.astype(float), axis=1)


def _merits(offsets: np.ndarray, slopes: np.ndarray, reach: float) -> np.ndarray:
    """Smoothed slopes within reach, of which the farthest count a third."""
    smoothed = gaussian_filter1d(slopes, 1 / _STEP, truncate=3)
    return smoothed * (abs(offsets) <= reach) / (1 + 2 * (offsets / reach) ** 2)


def _variance(slopes: np.ndarray) -> float:
    """Return the second moment of the peak in the middle of a mean profile."""
    middle = len(slopes) // 2
    low = np.flatnonzero(slopes < 0.02 * slopes[middle])
    peak = slopes[low[low < middle].max(initial=-1) + 1 : low[low > middle].min(initial=len(slopes))]
    if peak.sum() <= 0:
        return 1.0
    offsets, shares = np.arange(len(peak)) * _STEP, peak / peak.sum()
    return max(float(shares @ offsets**2 - (shares @ offsets) ** 2), 0.1)
