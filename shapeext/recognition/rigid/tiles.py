"""Windows of an image whose edges are traced on demand, at half-octave levels."""

import math
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from shapeext.core.scale_space import Grid, ScaleSpace
from shapeext.features.edges import level_contours
from shapeext.features.settings import RegionSettings
from shapeext.recognition.rigid._edge_map import EdgeMap

# A part may be much fainter than the rest of the image, so nearly every edge above the noise is kept.
_SETTINGS = RegionSettings(low=0.05, high=0.1)
_TILE_SIDE = 660  # in the pixels of the finest level that is searched
_LEVELS_PER_TILE = 3  # coarser levels look further round a position, so they get larger tiles
_HALO = 44  # in the pixels of the coarsest level that is searched: the largest contour, and some room


def level_step(level: int) -> float:
    """Return the size of a level's pixels."""
    return 2 ** (level / 2)


def level_at(step: float) -> int:
    """Return the level whose pixels are nearest this size."""
    return round(2 * math.log2(step))


class Window:
    """The part of an image between the corners `low` and `high`. Threads that share one at worst trace a
    level twice."""

    def __init__(self, space: ScaleSpace, low: np.ndarray, high: np.ndarray) -> None:
        self.space, self._corners = space, np.array([low, high])
        self._edges: dict[int, EdgeMap] = {}
        self._planes: dict[int, np.ndarray] = {}

    def grid(self, level: int) -> Grid:
        """Return a level's samples. All windows cut them from one grid, so that they agree on seams."""
        whole = self.space.grid(level_step(level))
        first, last = np.rint(whole.from_image(self._corners)).clip(0, (whole.width - 1, whole.height - 1))
        (x, y), (width, height) = whole.to_image(first), (last - first + 1).astype(int).tolist()
        return Grid(x, y, whole.step, width, height)

    def plane(self, level: int) -> np.ndarray:
        """Return a level's brightness, from 0 to 1."""
        if level not in self._planes:
            self._planes[level] = self.space.sample(self.grid(level))
        return self._planes[level]

    def edges(self, level: int) -> EdgeMap:
        """Return a level's edges."""
        if level not in self._edges:
            grid = self.grid(level)
            self._edges[level] = EdgeMap(level_contours(self.space, grid, _SETTINGS), grid)
        return self._edges[level]


class Tile(NamedTuple):
    """The levels to search for parts whose centres lie between the corners `low` and `high`."""

    levels: range
    low: np.ndarray
    high: np.ndarray

    def window(self, space: ScaleSpace) -> Window:
        """Return a window that holds those parts whole."""
        halo = _HALO * level_step(self.levels[-1])
        return Window(space, self.low - halo, self.high + halo)


def tiles(space: ScaleSpace, levels: range) -> Iterator[Tile]:
    """Cover every position on every level once, with tiles whose memory does not depend on the image."""
    while levels:
        side = _TILE_SIDE * level_step(levels[0])
        xs, ys = (np.linspace(-1, size, math.ceil(size / side) + 1) for size in (space.width, space.height))
        together = len(levels) if len(xs) == len(ys) == 2 else _LEVELS_PER_TILE
        for (top, bottom), (left, right) in product(pairwise(ys), pairwise(xs)):
            yield Tile(levels[:together], np.array([left, top]), np.array([right, bottom]))
        levels = levels[together:]
