"""Contours for recognition: Canny-Deriche edges of the colour gradient, with local thresholds.

The gradient is Di Zenzo's (A Note on the Gradient of a Multi-Image, 1986). Thresholds follow the contrast
and noise of `shapeext.core.contrast`, so an edge depends only on what lies within a few cells of it.
"""

import math
from typing import NamedTuple

import numpy as np

from shapeext.core._image import CELL
from shapeext.core.contrast import Cells
from shapeext.core.geometry import to_points
from shapeext.core.image import PreparedImage
from shapeext.core.scale_space import Grid
from shapeext.features._edges import MARGIN, Contours, Tracing
from shapeext.features.edges import NOISE_HIGH, deriche_filter
from shapeext.features.settings import DEFAULT_SETTINGS

# Steps of up to this many quanta are banding, and JPEG's blocks of chroma differ by up to the second.
_BANDING, _CHROMA_BLOCKS = 2.5, 6.0
_CHROMA_DEVIATIONS = 5.0  # the chroma gradient has four components, and noise seldom takes it this far
_NOISE_CEILING = 0.5  # of an example's contrast


class EdgeThresholds(NamedTuple):
    """Which edges are traced.

    Attributes
    ----------
    low, high
        Hysteresis thresholds: the height of a step edge, as a share of the contrast around it.
    noise_share
        At 1, noise alone starts no contour. Less keeps fainter edges, and some that are noise.
    alpha
        Sharpness of Deriche's filter; smaller values smooth more.
    sparing
        Go by the busiest contrast nearby, so that the faint marks beside an object are left out too.
    quanta
        No contour starts at a step of fewer grey levels.
    """

    low: float = 0.1
    high: float = 0.33
    noise_share: float = 1.0
    alpha: float = DEFAULT_SETTINGS.alpha
    sparing: bool = False
    quanta: float = _BANDING


class ThresholdCells(NamedTuple):
    """The high threshold as a step's height, and the least chroma gradient, in the cells under a grid."""

    units: np.ndarray
    chroma_floors: np.ndarray | None
    x: float  # the grid's first sample, in cells
    y: float
    pace: float  # cells a sample


def trace_contours(image: PreparedImage, grid: Grid, thresholds: EdgeThresholds) -> Contours:
    """Return the contours on `grid`, which may be any part of a level. Parts agree where they overlap.

    Examples
    --------
    >>> from shapeext.io.preparing import prepare_image
    >>> pixels = np.full((32, 32, 3), (30, 134, 55), np.uint8)
    >>> pixels[:, 16:] = 220, 40, 40  # as bright as the green
    >>> image = prepare_image(pixels)
    >>> grid = image.brightness.grid(1)
    >>> points, normals, _, _ = trace_contours(image, grid, EdgeThresholds()).unpack(grid)
    >>> len(points), points[0].round(1).tolist(), normals[0].round().tolist()
    (32, [15.5, 0.0], [1.0, -0.0])
    """
    return local_tracing(image, grid, thresholds)()


def local_tracing(image: PreparedImage, grid: Grid, thresholds: EdgeThresholds) -> Tracing:
    """Work out the thresholds of `trace_contours`, and leave the tracing for later."""
    cells, window, x, y = _cells_under(image, grid)
    units = np.maximum(
        np.float32(thresholds.high) * (cells.busiest if thresholds.sparing else cells.contrast)[window],
        _noise_steps(image, grid, thresholds, cells, window),
    )
    floors = _chroma_floors(image, grid, thresholds, cells, window)
    return _tracing(
        image, grid, thresholds, ThresholdCells(units, floors, x, y, _pace(grid, cells)), 1 / thresholds.high
    )


def trace_example(image: PreparedImage, grid: Grid, box: np.ndarray, thresholds: EdgeThresholds) -> Contours:
    """Return the contours on `grid`, judged by the contrast of the object in `box` alone.

    That contrast has strength 1. The box is known to hold an object, so however much of a small crop
    looks like noise, the object's own edges stay.
    """
    cells, window, x, y = _cells_under(image, grid)
    (left, top), (right, bottom) = cells.places(to_points(np.reshape(box, (2, 2)))).clip(0).astype(int)
    rows, columns = cells.contrast.shape
    inside = np.s_[min(top, rows - 1) : bottom + 1, min(left, columns - 1) : right + 1]
    # The weighted median, so that plain ground does not count however much of the box it fills.
    steps = np.sort(cells.steps[:, *inside].max(axis=0), axis=None)
    weights = np.cumsum((steps - steps[len(steps) // 10]).clip(0), dtype=float)
    contrast = max(float(steps[weights.searchsorted(weights[-1] / 2)]), _BANDING * image.quantum)

    ceiling = np.float32(_NOISE_CEILING * contrast)
    noise = np.median(_noise_steps(image, grid, thresholds, cells, inside))
    unit = max(thresholds.high * contrast, min(float(noise), float(ceiling)))
    floors = _chroma_floors(image, grid, thresholds, cells, window, ceiling)
    units = np.full(cells.contrast[window].shape, unit, np.float32)
    return _tracing(
        image, grid, thresholds, ThresholdCells(units, floors, x, y, _pace(grid, cells)), contrast / unit
    )()


def _pace(grid: Grid, cells: Cells) -> float:
    return grid.step / (cells.grid.step * CELL)


def _cells_under(image: PreparedImage, grid: Grid) -> tuple[Cells, tuple[slice, slice], float, float]:
    """Return the cells at the grid's step, those that the grid and its rim cover, and its place in them."""
    cells = image.statistics.cells(grid.step)
    pace, (x, y) = _pace(grid, cells), cells.places(np.array(grid[:2])).tolist()

    def covered(origin: float, samples: int, count: int) -> slice:
        first = min(max(math.floor(origin - pace), 0), count - 1)
        return slice(first, max(math.floor(origin + pace * samples), first) + 1)

    rows, columns = map(covered, (y, x), (grid.height, grid.width), cells.contrast.shape)
    # Samples often lie exactly between two cells, where rounding must not decide.
    return cells, (rows, columns), x - columns.start + 1e-6, y - rows.start + 1e-6


def _noise_gain(grid: Grid, thresholds: EdgeThresholds) -> float:
    """Return the step that is as steep as one deviation of unit noise. A sample averages step^2 pixels."""
    deriche = deriche_filter(thresholds.alpha)
    return deriche.noise_gain / deriche.step_gain / max(grid.step, 1)


def _noise_steps(
    image: PreparedImage, grid: Grid, thresholds: EdgeThresholds, cells: Cells, window: tuple[slice, slice]
) -> np.ndarray:
    gain = NOISE_HIGH * thresholds.noise_share * _noise_gain(grid, thresholds)
    return np.maximum(np.float32(gain) * cells.noise[window], np.float32(thresholds.quanta * image.quantum))


def _chroma_floors(
    image: PreparedImage,
    grid: Grid,
    thresholds: EdgeThresholds,
    cells: Cells,
    window: tuple[slice, slice],
    ceiling: float | np.floating = math.inf,
) -> np.ndarray | None:
    if cells.chroma_noise is None:
        return None
    noise = np.float32(_CHROMA_DEVIATIONS * _noise_gain(grid, thresholds)) * cells.chroma_noise[window]
    floors = np.minimum(np.maximum(noise, np.float32(_CHROMA_BLOCKS * image.quantum)), np.float32(ceiling))
    return floors * np.float32(deriche_filter(thresholds.alpha).step_gain)


def _tracing(
    image: PreparedImage, grid: Grid, thresholds: EdgeThresholds, cells: ThresholdCells, full: float
) -> Tracing:
    pole, side, high, _ = deriche_filter(thresholds.alpha)
    planes, (place, *_) = zip(*(channel.source(grid, MARGIN) for channel in image.channels), strict=True)
    low = high * thresholds.low / thresholds.high
    x, y, step, width, height = place
    return Tracing(planes, x, y, step, width, height, pole, side, low, high, high * full, False, cells)
