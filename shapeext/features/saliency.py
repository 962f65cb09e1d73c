"""How well contours support a circle at each position (Jurie and Schmid, section 2.1)."""

import math
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from shapeext._kernels import cache_aligned
from shapeext.core.records import Record
from shapeext.features._hooks import combine, weigh_points
from shapeext.features._saliency import DIRECTIONS, Circle, LevelSaliency
from shapeext.features.edges import image_contours
from shapeext.features.hooks import LowLevelCallable
from shapeext.features.settings import DEFAULT_SETTINGS, RegionSettings
from shapeext.io.images import ImageLike

# Points are ignored from this many widths outside the circle, where w squared and w are down to 0.002.
_ENERGY_WIDTHS, _ENTROPY_WIDTHS = 2.5, 3.5
_LARGEST_SHORT = np.iinfo(np.int16).max


@dataclass(frozen=True, eq=False, repr=False)
class SaliencyMaps(Record):
    """The paper's E, H and C = H E (equation 1), each a float32 map on one level's grid."""

    energy: np.ndarray
    entropy: np.ndarray
    saliency: np.ndarray


def saliency_maps(
    image: ImageLike, *, scale: float = 1.0, settings: RegionSettings = DEFAULT_SETTINGS
) -> SaliencyMaps:
    """Measure circles of ``scale * settings.radius`` pixels, on a grid of `scale` pixels."""
    _, contours = image_contours(image, scale, settings)
    circle = circle_tables(settings)
    energy, entropy = LevelSaliency(contours, circle).maps()
    hook = settings.combination
    saliency = energy * entropy if hook is None else combine(hook, energy, entropy)
    units = circle.energy_unit, circle.entropy_unit, circle.energy_unit * circle.entropy_unit
    return SaliencyMaps(*map(partial(np.multiply, dtype=np.float32), (energy, entropy, saliency), units))


def apply_combination(hook: LowLevelCallable, level: LevelSaliency) -> None:
    """Nothing bounds a user's combination, so it is evaluated everywhere before a level is searched."""
    level.replace(combine(hook, *level.maps()))


def circle_tables(settings: RegionSettings) -> Circle:
    """Tabulate the weights, which are the same at every position and level."""
    # A callback's user data may have changed since the last call.
    return _remembered_tables(settings) if settings.point_weight is None else _tables(settings)


def _tables(settings: RegionSettings) -> Circle:
    squared = _point_weights(settings, settings.radius * (1 + _ENERGY_WIDTHS * settings.locality)) ** 2
    if not squared.any():
        raise ValueError("point_weight must be above 0 somewhere near the circle")
    side = len(squared)
    energy_unit = squared.max(axis=2).sum() / (_LARGEST_SHORT - side**2 / 2)  # no sum can overflow
    stamps = np.zeros((DIRECTIONS // 2 + 1, side // 2 + 1, math.ceil((side + 16) / 32) * 32))
    stamps[:-1, :, 16 : 16 + side] = squared.transpose()[:, side // 2 :] / energy_unit

    limit = settings.radius * (1 + _ENTROPY_WIDTHS * settings.locality)
    weights, spread = _point_weights(settings, limit), _bin_kernel(settings.bins)
    bin_unit = weights.max(axis=2).sum() * spread.max() / (2 * _LARGEST_SHORT - len(weights) ** 2)
    weights = np.r_[np.zeros(DIRECTIONS // 2), weights.ravel() * _LARGEST_SHORT]
    spread = spread / max(bin_unit, spread.max() / _LARGEST_SHORT)
    stamps, weights, spread = (cache_aligned(np.rint(t).astype(np.int16)) for t in (stamps, weights, spread))
    return Circle(stamps, weights, spread, settings.bins, limit, energy_unit)


_remembered_tables = lru_cache(maxsize=8)(_tables)


def _point_weights(settings: RegionSettings, limit: float) -> np.ndarray:
    """Return closeness times tangency, as [dx, dy, gradient direction over half a turn]."""
    width = settings.locality * settings.radius
    offsets = np.arange(-int(limit), int(limit) + 1)
    dx, dy, angle = np.ix_(offsets, offsets, np.arange(DIRECTIONS // 2) * (2 * np.pi / DIRECTIONS))
    distance = np.hypot(dx, dy)
    tangency = abs(dx * np.cos(angle) + dy * np.sin(angle)) / np.maximum(distance, 1)
    if settings.point_weight is None:
        weights = np.exp(-((distance - settings.radius) ** 2) / (2 * width**2)) * tangency
    else:
        distances = np.broadcast_to(distance, tangency.shape).flatten()
        tangencies = tangency.clip(0, 1).ravel()
        weights = weigh_points(settings.point_weight, distances, tangencies, settings.radius, width)
        if not ((weights >= 0) & (weights <= 1)).all():
            raise ValueError("point_weight must return values from 0 to 1")
    return weights.reshape(tangency.shape) * (distance <= limit)


def _bin_kernel(bins: int) -> np.ndarray:
    """Return K for each direction. It wraps round and sums to 1, which makes h a distribution."""
    key = np.arange(DIRECTIONS)
    direction = key // 2 + key % 2 * (DIRECTIONS // 2)
    apart = (np.arange(bins) - direction[:, None] * bins / DIRECTIONS + bins / 2) % bins - bins / 2
    kernel = np.exp(-(apart**2) / 2)
    kernel = np.pad(kernel / kernel.sum(axis=1, keepdims=True), [(0, 0), (0, -bins % 32)])
    return kernel.reshape(DIRECTIONS, -1, 32).swapaxes(0, 1)
