"""Windows of an image whose edges are traced on demand, at half-octave levels."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from shapeext.core.image import PreparedImage
from shapeext.features._edges import Contours
from shapeext.features.local_edges import EdgeThresholds, trace_contours
from shapeext.recognition.rigid._edge_map import EdgeMap

# A part may be much fainter than what lies beside it, so nearly every edge above the noise is kept.
_THRESHOLDS = EdgeThresholds(low=0.1, high=0.2, noise_share=0.4)
_TILE_SIDE = 660  # in the pixels of the finest level that is searched
_LEVELS_PER_TILE = 3  # coarser levels look further round a position, so they get larger tiles
_HALO = 1.65  # in voting radii on the coarsest level that is searched: the largest contour, and some room
# A level that is only looked at in a few places is traced in patches, up to this share of its cost.
_MOST_PATCHED = 0.7
_PATCH_COST, _PATCH_SLACK = 10_000, 8  # in level pixels: the work of a call, and the room for a pose to move
_OUTWARDS = np.array([-1, -1, 1, 1])


def level_step(level: int) -> float:
    """Return the size of a level's pixels."""
    return 2 ** (level / 2)


def level_at(step: float) -> int:
    """Return the level whose pixels are nearest this size."""
    return round(2 * math.log2(step))


class Window:
    """The part of an image between the corners `low` and `high`. Each level serves one thread at a time.

    All windows cut their samples from one grid, so they agree on seams.
    """

    def __init__(self, image: PreparedImage, low: np.ndarray, high: np.ndarray) -> None:
        self.image, self._corners = image, (low.tolist(), high.tolist())
        self._edges: dict[int, EdgeMap] = {}
        self._patches: dict[int, list[np.ndarray]] = {}  # the boxes of the levels that are traced in part

    def trace(self, level: int) -> tuple[Contours, EdgeMap]:
        """Trace the whole of a level."""
        edges = self._map(level)
        edges.add(contours := trace_contours(self.image, edges.grid, _THRESHOLDS))
        self._patches.pop(level, None)
        return contours, edges

    def edges(self, level: int, boxes: Callable[[], np.ndarray]) -> EdgeMap:
        """Return a level with its edges in the (N, 4) `boxes` at least, which are asked for if needed."""
        edges = self._map(level)
        if level not in self._patches:
            return edges
        grid, done = edges.grid, self._patches[level]
        wanted = boxes() * _OUTWARDS
        for patch in done:
            wanted = wanted[(wanted > patch).any(axis=1)]
        first, spent = len(done), len(done) * _PATCH_COST
        while len(wanted):
            done.append(wanted[0] + _PATCH_SLACK * grid.step)
            wanted = wanted[(wanted > done[-1]).any(axis=1)]
            spent += _PATCH_COST + (done[-1][:2] + done[-1][2:]).prod() / grid.step**2
            if spent > _MOST_PATCHED * grid.width * grid.height:
                return self.trace(level)[1]
        for patch in done[first:]:
            part = grid.part((-patch[:2]).tolist(), patch[2:].tolist())
            corner = round((part.x - grid.x) / grid.step), round((part.y - grid.y) / grid.step)
            edges.add(trace_contours(self.image, part, _THRESHOLDS), *corner)
        return edges

    def _map(self, level: int) -> EdgeMap:
        if level not in self._edges:
            self._edges[level] = EdgeMap(self.image.brightness.grid(level_step(level)).part(*self._corners))
            self._patches[level] = []
        return self._edges[level]


class Tile(NamedTuple):
    """The levels to search for parts whose centres lie between the corners `low` and `high`."""

    levels: range
    low: np.ndarray
    high: np.ndarray
    halo: float

    def window(self, image: PreparedImage) -> Window:
        """Return a window that holds those parts whole."""
        return Window(image, self.low - self.halo, self.high + self.halo)

    def near(self, mask: np.ndarray) -> "Tile | None":
        """Return the part of the tile whose objects, or their rivals, can have their centres on the mask."""
        left, top = corner = np.maximum(self.low - self.halo, 0).astype(int)
        right, bottom = (self.high + self.halo).astype(int)
        part = mask[top:bottom, left:right]
        columns, rows = np.flatnonzero(part.any(axis=0)), np.flatnonzero(part.any(axis=1))
        if not len(rows):
            return None
        first, last = corner + np.array([columns[[0, -1]], rows[[0, -1]]]).T
        return self._replace(
            low=np.maximum(self.low, first - self.halo), high=np.minimum(self.high, last + self.halo)
        )


def tiles(image: PreparedImage, levels: range, voting_radius: float) -> Iterator[Tile]:
    """Cover every position on every level once, with tiles whose memory does not depend on the image."""
    while levels:
        side = _TILE_SIDE * level_step(levels[0])
        xs, ys = (np.linspace(-1, size, math.ceil(size / side) + 1) for size in (image.width, image.height))
        together = levels if len(xs) == len(ys) == 2 else levels[:_LEVELS_PER_TILE]
        halo = (_HALO * voting_radius + 4) * level_step(together[-1])
        for (top, bottom), (left, right) in product(pairwise(ys), pairwise(xs)):
            yield Tile(together, np.array([left, top]), np.array([right, bottom]), halo)
        levels = levels[len(together) :]
