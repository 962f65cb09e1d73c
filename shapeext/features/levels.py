"""The search for maxima through the levels of a scale space, three at a time."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from shapeext.core.scale_space import Grid, Pyramid
from shapeext.core.workers import thread_pool, useful_workers
from shapeext.features._edges import Contours
from shapeext.features._levels import LevelSearch
from shapeext.features.saliency import apply_combination, circle_tables
from shapeext.features.settings import RegionSettings

# Turns a level's contours and (N, 4) circles of x, y, radius and angle on it into (N, D) float32 rows.
# An affine search passes (N, 6) ellipses. The contours are valid only during the call.
Describe = Callable[[Contours, np.ndarray], np.ndarray]

_LARGEST_RADIUS = 0.6  # of the image's short side
_PIXELS_PER_WORKER = 40_000  # below this a thread costs more than it saves


class Maxima(NamedTuple):
    """Circles or ellipses in the image, level after level. The descriptions stay in one part a level."""

    circles: np.ndarray
    saliencies: np.ndarray
    on_stroke: np.ndarray
    descriptions: list[np.ndarray]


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
    tracings: Sequence[Callable[[], Contours]],
    grids: Sequence[Grid],
    describe: Describe | None,
    affine: bool,
    settings: RegionSettings,
    workers: int,
    least_saliency: int = 1,
    bounds: Sequence[float] = (-math.inf, -math.inf, math.inf, math.inf),
) -> Maxima:
    """Find, fit and describe the maxima that reach `least_saliency` between the corners in `bounds`.

    Each grid has a function that traces its contours. The GIL is needed only for those that are no `Tracing`,
    for a `describe` that is no `AnnulusHistograms`, and for a user's combination.
    """
    revise = None if settings.combination is None else partial(apply_combination, settings.combination)
    workers = useful_workers(workers, grids[1].width * grids[1].height, _PIXELS_PER_WORKER)
    search = LevelSearch(
        tracings,
        grids,
        circle_tables(settings),
        revise,
        describe,
        affine,
        settings,
        least_saliency,
        bounds,
        workers,
    )
    if workers == 1:
        search.work()
    else:
        with thread_pool(workers) as pool:
            helpers = [pool.submit(search.work) for _ in range(workers - 1)]
            search.work()
            for helper in helpers:
                helper.result()
    rows, descriptions = search.results()
    return Maxima(rows[:, : 6 if affine else 4], rows[:, 6], rows[:, 7] > 0, descriptions)
