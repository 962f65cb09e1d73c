"""Canny-Deriche contours of one level (Jurie and Schmid, section 2.1)."""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from shapeext.core import checks
from shapeext.core.records import Record
from shapeext.core.scale_space import Grid, ScaleSpace
from shapeext.features._edges import MARGIN, Contours, Tracing
from shapeext.features.settings import DEFAULT_SETTINGS, RegionSettings, check_settings
from shapeext.io.images import ImageLike, as_grey

# Gaussian noise reaches the first of these many deviations at about one pixel in 1e10.
NOISE_HIGH, _NOISE_LOW = 7.0, 3.0
# A step of this many standard deviations of the level has strength 1.
_FULL_STRENGTH = 2.0


@dataclass(frozen=True, eq=False, repr=False)
class Edges(Record):
    """Contour points.

    Attributes
    ----------
    points : (N, 2) float
        Positions in the image, between pixels.
    gradients : (N, 2) float
        Unit vectors towards the brighter side.
    strengths : (N,) float
        Gradient magnitudes from 0 to 1, where 1 is a step of two standard deviations of the level or more.
    pixels : (N, 2) int
        Column and row on the level's grid.
    """

    points: np.ndarray
    gradients: np.ndarray
    strengths: np.ndarray
    pixels: np.ndarray


def detect_edges(
    image: ImageLike, *, scale: float = 1.0, settings: RegionSettings = DEFAULT_SETTINGS
) -> Edges:
    """Find the contours of the level whose pixels are `scale` image pixels wide."""
    grid, contours = image_contours(image, scale, settings)
    return Edges(*contours.unpack(grid))


def image_contours(image: ImageLike, scale: float, settings: RegionSettings) -> tuple[Grid, Contours]:
    """Check a user's arguments, and trace one whole level."""
    space = ScaleSpace(as_grey(image))
    grid = space.grid(checks.number("scale", scale, 0.1, 1e6))
    return grid, level_contours(space, grid, check_settings(settings))


def level_contours(space: ScaleSpace, grid: Grid, settings: RegionSettings) -> Contours:
    """Smooth, differentiate, thin and threshold the image on `grid`."""
    return level_tracing(space, grid, settings)()


def level_tracing(space: ScaleSpace, grid: Grid, settings: RegionSettings) -> Tracing:
    """Work out the thresholds of a level, and leave the tracing for later."""
    deriche = deriche_filter(settings.alpha)
    step = space.contrast(grid.step) * deriche.step_gain
    # Each of a level's pixels averages step^2 of the image's. The constant stands for rounding errors.
    noise = space.noise * deriche.noise_gain / max(grid.step, 1) + 1e-6
    low, high = (0, 0) if settings.weighted else (settings.low * step, settings.high * step)
    low, high = max(low, _NOISE_LOW * noise), max(high, NOISE_HIGH * noise)
    plane, place = space.source(grid, MARGIN)
    full = max(_FULL_STRENGTH * step, 1e-6)
    return Tracing([plane], *place, deriche.pole, deriche.side, low, high, full, settings.weighted)


class DericheFilter(NamedTuple):
    """The constants of the smoothing and derivative filters for one alpha."""

    pole: float
    side: float  # outer tap of the smoothing filter's three-tap numerator
    step_gain: float  # gradient of a unit step
    noise_gain: float  # deviation of one gradient component for unit white noise


@cache
def deriche_filter(alpha: float) -> DericheFilter:
    """Factor Deriche's pair, smoothing (alpha |n| + 1) a^|n| and derivative n a^|n|, with a = exp(-alpha)."""
    pole = math.exp(-alpha)
    offsets = np.arange(-200, 201)
    smoothing = (alpha * abs(offsets) + 1) * pole ** abs(offsets)
    derivative = offsets * pole ** abs(offsets)
    smoothing, derivative = smoothing / smoothing.sum(), derivative / (offsets * derivative).sum()
    one_pair = np.array([-pole, 1 + pole**2, -pole]) / (1 - pole) ** 2
    numerator = np.convolve(smoothing, np.convolve(one_pair, one_pair), "same")
    noise_gain = np.linalg.norm(smoothing) * np.linalg.norm(derivative)
    return DericheFilter(pole, float(numerator[201]), float(derivative[offsets > 0].sum()), float(noise_gain))
