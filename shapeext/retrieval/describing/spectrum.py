"""Local shape of the intensity surface, and its histogram (Nastar, section 2)."""

import math
from dataclasses import dataclass

import numpy as np

from shapeext._kernels import Plane
from shapeext.core import checks
from shapeext.core.records import Record
from shapeext.core.smoothing import gaussian_taps
from shapeext.core.workers import count_workers, thread_map, useful_workers
from shapeext.io.images import ImageLike, as_grey, as_mask
from shapeext.retrieval.describing._curvature import BINS, count_shapes, fill_maps

VERSION = 1  # indexes record this; any change to the values needs a new one
# A low surface keeps slopes small, so that the shape index hardly changes when the image is resized.
DEFAULT_HEIGHT = 1.0
# A pixel is flat when its second derivatives, times sigma squared, are below this share of the image's
# range: about what rounding a ramp to 8 bits leaves.
FLAT = 4e-4
_PIXELS_PER_WORKER = 500_000  # below this a thread costs more than it saves
# A tile's rows stay in the first-level cache, and it is tall enough to pay for its margin.
_TILE_WIDTH, _TILE_HEIGHT = 320, 1024


@dataclass(frozen=True, eq=False, repr=False)
class CurvatureMaps(Record):
    """Float32 maps of the image's size. Within 4 sigma of the border they are not reliable.

    Attributes
    ----------
    k1, k2
        Principal curvatures, ``k1 >= k2``; both are negative on a bright dome.
    shape_index
        Equation 1: 0 is a dark cup, 0.25 a rut, 0.5 a saddle, 0.75 a ridge, 1 a bright dome. NaN where flat.
    curvedness
        ``sqrt((k1**2 + k2**2) / 2)``.
    """

    k1: np.ndarray
    k2: np.ndarray
    shape_index: np.ndarray
    curvedness: np.ndarray


def curvature_maps(
    image: ImageLike, *, sigma: float = 2.0, height: float = DEFAULT_HEIGHT, workers: int | None = None
) -> CurvatureMaps:
    """Measure the intensity surface at every pixel. The arguments are those of `shape_spectrum`."""
    grey = as_grey(image)
    plane, taps, flat = _surface(grey, sigma, height)
    maps = np.empty((3, *grey.shape), np.float32)
    thread_map(
        lambda tile: fill_maps(plane, taps, flat, tile, maps), _tiles(grey, 0), _threads(grey, workers)
    )
    k1, k2, shape_index = maps
    return CurvatureMaps(k1, k2, shape_index, np.sqrt((k1**2 + k2**2) / 2))


def shape_spectrum(
    image: ImageLike,
    *,
    mask: ImageLike | None = None,
    sigma: float = 2.0,
    height: float = DEFAULT_HEIGHT,
    workers: int | None = None,
) -> np.ndarray:
    """Return the histogram of the shape index, leaving out flat pixels and a border of 4 sigma.

    Parameters
    ----------
    image
        An array, a path or a PIL image.
    mask
        Count only where this is nonzero.
    sigma
        Width of the Gaussian smoothing, in pixels.
    height
        The intensity unit: how many pixels the surface rises from the darkest value to the brightest.
    workers
        Threads; by default, one per usable core.

    Returns
    -------
    (101,) float64
        Bin i is the share of pixels whose index is nearest to i / 100. All zero if no pixel is curved.
    """
    grey = as_grey(image)
    allowed = None if mask is None else as_mask(mask, grey.shape).view(np.uint8)
    plane, taps, flat = _surface(grey, sigma, height)
    tiles = _tiles(grey, border=len(taps) - 1)
    threads = _threads(grey, workers)
    parts = thread_map(lambda tile: count_shapes(plane, taps, flat, tile, allowed), tiles, threads)
    counts = sum(parts, np.zeros(BINS))
    return counts / max(counts.sum(), 1)


def check_surface(sigma: float, height: float) -> tuple[float, float]:
    """Return `sigma` and `height`, if they are in range."""
    return checks.number("sigma", sigma, 0.5, 64), checks.number("height", height, 1e-3, 1e4)


def _surface(grey: np.ndarray, sigma: float, height: float) -> tuple[Plane, np.ndarray, float]:
    sigma, height = check_surface(sigma, height)
    taps = gaussian_taps(sigma, math.ceil(4 * sigma))
    return Plane.normalised(grey, height), taps, FLAT * height / sigma**2


def _threads(grey: np.ndarray, workers: int | None) -> int:
    return useful_workers(count_workers(workers), grey.size, _PIXELS_PER_WORKER)


def _tiles(grey: np.ndarray, border: int) -> list[tuple[int, int, int, int]]:
    bottom, right = grey.shape[0] - border, grey.shape[1] - border
    return [
        (x, y, min(_TILE_WIDTH, right - x), min(_TILE_HEIGHT, bottom - y))
        for y in range(border, bottom, _TILE_HEIGHT)
        for x in range(border, right, _TILE_WIDTH)
    ]
