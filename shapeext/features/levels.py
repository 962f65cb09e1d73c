"""The search for maxima through the levels of a scale space, three at a time."""

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from shapeext.core.scale_space import Grid, Pyramid
from shapeext.core.workers import thread_pool, useful_workers
from shapeext.features._circles import fit_circles
from shapeext.features._edges import Contours
from shapeext.features._peaks import Level, maxima
from shapeext.features.affine import fit_ellipses
from shapeext.features.saliency import circle_tables, level_saliency
from shapeext.features.settings import RegionSettings

# Turns a level's contours and (N, 4) circles of x, y, radius and angle on it into (N, D) float32 rows.
# An affine search passes (N, 6) ellipses.
Describe = Callable[[Contours, np.ndarray], np.ndarray]
# Says which of a level's (N, 3) peaks of column, row and saliency are wanted.
Select = Callable[[Grid, np.ndarray], np.ndarray]

_LARGEST_RADIUS = 0.6  # of the image's short side
_PIXELS_PER_WORKER = 40_000  # below this a thread costs more than it saves


class Maxima(NamedTuple):
    """Circles or ellipses in the image, level after level. The descriptions stay in one part a level."""

    circles: np.ndarray
    saliencies: np.ndarray
    on_stroke: np.ndarray
    descriptions: tuple[np.ndarray, ...]


def level_grids(
    space: Pyramid, radius_range: tuple[float, float] | None, settings: RegionSettings
) -> list[Grid]:
    """Return the levels to search, between two more that serve only as their neighbours."""

    def level(radius: float) -> float:
        return math.log(radius / settings.radius, settings.scale_step)

    first, last = 1, math.ceil(level(_LARGEST_RADIUS * min(space.width, space.height)))
    if radius_range is not None:
        first, last = round(level(radius_range[0])), min(last, round(level(radius_range[1])))
    if first > last:
        return [space.grid(max(space.width, space.height))] * 3  # one pixel, which has no region
    return [space.grid(settings.scale_step**number) for number in range(first - 1, last + 2)]


def search_levels(
    trace: Callable[[Grid], Contours],
    grids: list[Grid],
    describe: Describe,
    affine: bool,
    settings: RegionSettings,
    workers: int,
    select: Select | None = None,
    least_saliency: int = 1,
) -> Maxima:
    """Find, fit and describe the maxima of each level while its contours are at hand."""
    circle, width = circle_tables(settings), settings.locality * settings.radius
    # Smoothing with a variance of 4 / alpha^2 pulls a curved edge inwards by variance / (2 radius).
    shrinkage = 2 / (settings.alpha**2 * settings.radius)
    strongest = 0  # so far: it only prunes what the final cut would drop

    def prepare(grid: Grid) -> Level:
        return Level(level_saliency(trace(grid), circle, settings), grid)

    def find(finer: Future[Level], own: Future[Level], coarser: Future[Level]) -> tuple[np.ndarray, ...]:
        nonlocal strongest
        least, contours = max(least_saliency, int(settings.cut * strongest)), own.result().saliency.contours
        peaks, best = maxima(finer.result(), own.result(), coarser.result(), settings.window, least)
        strongest = max(strongest, best)
        if select is not None:
            peaks = peaks[select(own.result().grid, peaks)]
        circles, on_stroke = fit_circles(contours, peaks, settings.radius, width)
        if affine:
            circles = fit_ellipses(contours, circles, settings.locality)
        circles[:, 2] += shrinkage
        return circles, peaks[:, 2], on_stroke, describe(contours, circles)

    # A level is searched some tasks after its neighbours were started, so that threads seldom wait, and
    # is freed as soon as nothing needs it.
    workers = useful_workers(workers, grids[1].width * grids[1].height, _PIXELS_PER_WORKER)
    with thread_pool(workers) as pool:
        prepared: deque[Future[Level]] = deque()
        searches = []
        for number, grid in enumerate(grids):
            prepared.append(pool.submit(prepare, grid))
            while len(prepared) >= (3 if number == len(grids) - 1 else 2 + workers):
                searches.append(pool.submit(find, prepared.popleft(), prepared[0], prepared[1]))
        *columns, descriptions = zip(*(future.result() for future in searches), strict=True)

    circles, saliencies, on_stroke = map(np.concatenate, columns)
    origins = np.repeat([grid[:3] for grid in grids[1:-1]], list(map(len, descriptions)), axis=0)
    circles[:, :3] *= origins[:, 2:]
    circles[:, :2] += origins[:, :2]
    return Maxima(circles, saliencies, on_stroke, descriptions)
