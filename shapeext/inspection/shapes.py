"""Lines and circles through edge points, unmoved by burrs and chips."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from shapeext.inspection.fitting import biweights, robust_fit

_TRUSTED = 0.3  # pixels from the fit, within which no point is an outlier
_STARTS = 16


class Line(NamedTuple):
    """A fitted edge: its middle, its unit direction, and the width of the band that holds all its points."""

    point: np.ndarray
    direction: np.ndarray
    straightness: float


class Circle(NamedTuple):
    """A fitted circle's centre and radius."""

    point: np.ndarray
    radius: float


def perpendicular(direction: np.ndarray) -> np.ndarray:
    """Return the direction a quarter turn clockwise on screen."""
    return np.array([-direction[1], direction[0]])


def fit_line(points: np.ndarray, pixel: float) -> Line:
    """Fit points that are in order along an edge. `pixel` is the size of one in their units."""
    middle = points.mean(axis=0)
    along = eigh((points - middle).T @ (points - middle), check_finite=False)[1][:, 1]
    along = along if along @ (points[-1] - points[0]) >= 0 else -along
    across = perpendicular(along)
    design, offsets = (
        np.c_[np.ones(len(points)), (points - middle) @ along / pixel],
        (points - middle) @ across / pixel,
    )
    offset, slope = _fit(design, offsets)
    direction = (along + slope * across) / np.hypot(1, slope)
    return Line(
        middle + pixel * offset * across, direction, pixel * float(np.ptp(offsets - design @ (offset, slope)))
    )


def fit_circle(points: np.ndarray, pixel: float) -> Circle:
    """Fit points that are in order round a circle or an arc (Kåsa, 1976, with robust weights)."""
    middle = points.mean(axis=0)
    local = (points - middle) / pixel
    squares = (local**2).sum(axis=1)
    twice_radius = 2 * np.sqrt(squares.mean()) or 1.0  # dividing by it makes residuals distances
    *centre, rest = _fit(np.c_[2 * local, np.ones(len(local))] / twice_radius, squares / twice_radius)
    radii = np.hypot(*(local - centre).T)
    weights = biweights(radii - np.sqrt(max(rest + np.dot(centre, centre), 0)), _TRUSTED) + 1e-12
    return Circle(middle + pixel * np.array(centre), pixel * float(np.average(radii, weights=weights)))


def _fit(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Start from the least median of squares (Rousseeuw, 1984) over sets of points spaced along the edge."""
    count, unknowns = design.shape
    gaps = np.resize([count // unknowns, count // (2 * unknowns) or 1], _STARTS)
    sets = (np.arange(_STARTS)[:, None] * count // _STARTS + gaps[:, None] * np.arange(unknowns)) % count
    starts = np.linalg.solve(design[sets] + 1e-9 * np.eye(unknowns), values[sets, None])[..., 0]
    best = np.median(abs(starts @ design.T - values), axis=1).argmin()
    return robust_fit(design, values, _TRUSTED, starts[best])
