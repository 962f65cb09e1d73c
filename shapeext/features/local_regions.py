"""The paper's regions (Jurie and Schmid, section 2), chosen by their surroundings alone.

Contours come from colour with local thresholds, and a fixed least score stands for the paper's share of the
strongest region. Nothing then ties one part of an image to another, so large levels are searched in tiles.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise, product
from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import to_points
from shapeext.core.image import PreparedImage
from shapeext.core.scale_space import Grid
from shapeext.core.workers import thread_map
from shapeext.features.levels import Describe, Maxima, level_grids, search_levels
from shapeext.features.local_edges import EdgeThresholds, local_tracing
from shapeext.features.regions import FULL_SALIENCY, Regions, ranked_regions
from shapeext.features.settings import DEFAULT_SETTINGS, RegionSettings

# Every point counts alike in a descriptor, however faint.
_THRESHOLDS = EdgeThresholds(sparing=True, quanta=6)
_LEAST_SCORE = 0.05  # a tenth of a complete circle's, where the paper has a tenth of the strongest
_TILE_SIDE = 1600  # in the pixels of the finest level that is searched
_LEVELS_PER_TILE = 8  # each tile traces two more, as neighbours
_HALO = 8  # in radii: the window of a maximum, its descriptor's reach, and room for the smoothing to settle


class _Tile(NamedTuple):
    """Levels, and the corners of the part of the image whose maxima are theirs to report."""

    levels: list[Grid]
    low: tuple[float, float]
    high: tuple[float, float]


def search_locally(
    image: PreparedImage,
    describe: Describe | None,
    radius_range: tuple[float, float],
    *,
    thresholds: EdgeThresholds = _THRESHOLDS,
    least_score: float = _LEAST_SCORE,
    within: np.ndarray | None = None,
    settings: RegionSettings = DEFAULT_SETTINGS,
    workers: int = 1,
) -> tuple[Regions, np.ndarray]:
    """Return the regions, strongest first, and their descriptions.

    Only regions whose centres lie in the box `within` are sought. Of `settings`, the thresholds and the
    cut do not apply.
    """
    settings, least = replace(settings, cut=0), max(int(least_score * FULL_SALIENCY), 1)
    low, high = (
        ((-1, -1), image.shape[::-1]) if within is None else to_points(np.reshape(within, (2, 2))).tolist()
    )
    tiles = list(_tiles(level_grids(image.brightness, radius_range, settings), low, high))

    def search(tile: _Tile) -> Maxima:
        grids = [level.part(tile.low, tile.high, _HALO * settings.radius) for level in tile.levels]
        tracings = [local_tracing(image, grid, thresholds) for grid in grids]
        shared = workers if len(tiles) == 1 else 1
        return search_levels(tracings, grids, describe, False, settings, shared, least, tile.low + tile.high)

    *columns, descriptions = zip(*thread_map(search, tiles, workers), strict=True)
    circles, saliencies, on_stroke = map(np.concatenate, columns)
    found = Maxima(circles, saliencies, on_stroke, list(chain(*descriptions)))
    return ranked_regions(found, np.ones(len(circles), bool), radius_range)


def _tiles(levels: list[Grid], low: Sequence[float], high: Sequence[float]) -> Iterator[_Tile]:
    """Cover every position of every level but the first and the last once."""
    while len(levels) > 2:
        counts = np.ceil(np.subtract(high, low) / (_TILE_SIDE * levels[1].step)).clip(1).astype(int)
        together = _LEVELS_PER_TILE if counts.max() > 1 else len(levels)
        xs, ys = (np.linspace(low[axis], high[axis], counts[axis] + 1).tolist() for axis in (0, 1))
        for (top, bottom), (left, right) in product(pairwise(ys), pairwise(xs)):
            yield _Tile(levels[: together + 2], (left, top), (right, bottom))
        levels = levels[together:]
