"""The contour that is learned from one example: its Canny-Deriche edges at half-octave steps of blur."""

import math
from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import box_sides, to_points
from shapeext.features.local_edges import EdgeThresholds, trace_example
from shapeext.recognition.rigid._icp import POINTS
from shapeext.recognition.rigid.crops import Crop
from shapeext.recognition.rigid.tiles import level_at, level_step

LEVELS = 11
FARTHEST = 1.5  # in radii; only specks lie further out
SMALLEST_RADIUS = 2.0
FINEST_LEVEL = -2  # small examples, and the scenes that they are sought in, are enlarged up to twice

_FINEST_RADIUS = 256  # in level pixels: a larger example is learned at a lower resolution
_ENLARGED_RADIUS = 16  # and a smaller one at a higher, where the edge detector's blur leaves more of it
_COARSEST_RADIUS = 7
_FEWEST_POINTS = 8
_THRESHOLDS = EdgeThresholds(low=0.1, high=0.2, noise_share=0.3)  # a small picture's detail passes for noise
# From this side in pixels noise can be told from detail, and some edge must stand out from it.
_NOISE_SHOWS, _STRICT = 32, _THRESHOLDS._replace(noise_share=1)
# Points are on one straight piece within this cosine and this distance, in radii.
_PIECE_COSINE, _PIECE_WIDTH = 0.94, 0.09
_SHORTEST_PIECE = 0.02  # of the contour; a shorter one counts as part of a piece


class Contour(NamedTuple):
    """Edge points, moved and scaled to a radius of 1.

    Attributes
    ----------
    points : (LEVELS, POINTS, 4) float32
        Position and unit gradient, finest level first. The first points of a level, however many, are
        spread over the whole contour.
    frame : (5,) float
        The centre's x and y, the radius and the contour's length, in the example's pixels; then the radius
        in the pixels of the finest level.
    """

    points: np.ndarray
    frame: np.ndarray


def learn_contour(crop: Crop) -> Contour | None:
    """Trace an example; None if it has no contour to speak of."""
    level = _first_level(math.dist(crop.box[:2], crop.box[2:]) / 2)
    edges = _edge_points(crop, level)
    if len(edges) < _FEWEST_POINTS:
        return None
    is_large = box_sides(crop.box).min() > _NOISE_SHOWS
    if is_large and len(_edge_points(crop, level, _STRICT)) < _FEWEST_POINTS:
        return None
    spread = spread_points(edges)
    centre = spread[:, :2].mean(axis=0, dtype=float)
    radius = max(np.quantile(np.hypot(*(spread[:, :2] - centre).T), 0.98), SMALLEST_RADIUS)
    length = edges[:, 4].sum() / edges[:, 4].max() * level_step(level)

    levels: list[np.ndarray] = []
    first = _first_level(radius)
    for level in range(first, first + LEVELS):
        if not levels or radius / level_step(level) >= _COARSEST_RADIUS:
            finer, edges = edges, _edge_points(crop, level)
            edges = edges if len(edges) >= _FEWEST_POINTS else finer
        near = np.hypot(*(edges[:, :2] - centre).T) < 0.99 * FARTHEST * radius
        if not near.any():
            return None
        levels.append((spread_points(edges[near]) - (*centre, 0, 0)) / (radius, radius, 1, 1))
    frame = [*(centre + crop.corner), radius, length, radius / level_step(first)]
    return Contour(np.array(levels, np.float32), np.array(frame))


def piece_weights(points: np.ndarray) -> np.ndarray:
    """Return 1 over the number of points on each point's straight piece.

    A long edge is one coincidence, however many points it has.
    """
    x, y, nx, ny = points.T
    parallel = (abs(np.outer(nx, nx) + np.outer(ny, ny)) - _PIECE_COSINE).clip(0) / (1 - _PIECE_COSINE)
    in_line = abs(np.outer(nx, x) + np.outer(ny, y) - (nx * x + ny * y)[:, None]) < _PIECE_WIDTH
    return 1 / np.maximum((parallel * in_line).sum(axis=1, dtype=float), _SHORTEST_PIECE * len(points))


def spread_points(edges: np.ndarray) -> np.ndarray:
    """Draw POINTS edges, weighted by their last column, at ever finer even steps along a Z-order curve."""
    bits = np.arange(POINTS.bit_length() - 1)
    corner, side = edges[:, :2].min(axis=0), np.ptp(edges[:, :2], axis=0).max() * 1.001 + 1e-6
    cells = ((edges[:, :2] - corner) * (POINTS / side)).astype(int)
    morton = ((cells[:, :, None] >> bits & 1) << 2 * bits).sum(axis=2) @ (1, 2)
    edges = edges[np.argsort(morton, kind="stable")]
    reversed_bits = (np.arange(POINTS)[:, None] >> bits & 1) @ (1 << bits[::-1])
    totals = np.cumsum(edges[:, 4])
    return edges[np.searchsorted(totals, (reversed_bits + 0.5) / POINTS * totals[-1]), :4]


def _first_level(radius: float) -> int:
    enlarged = min(max(level_at(radius / _ENLARGED_RADIUS), FINEST_LEVEL), 0)
    return max(level_at(radius / _FINEST_RADIUS), enlarged)


def _edge_points(crop: Crop, level: int, thresholds: EdgeThresholds = _THRESHOLDS) -> np.ndarray:
    """Return rows of position, unit gradient and weight for the edges that are the object's."""
    image, grid = crop.image, crop.image.brightness.grid(level_step(level))
    points, normals, strengths, _ = trace_example(image, grid, crop.box, thresholds).unpack(grid)
    slack = 1 + grid.step  # an outline lies on the very border of a tight box or mask, and blur moves it
    low, high = to_points(crop.box).reshape(2, 2)
    keep = ((points > low - slack) & (points < high + slack)).all(axis=1)
    probes = points + np.linspace(-slack, slack, 5)[:, None, None] * normals
    x, y = np.rint(probes).clip(0, (image.width - 1, image.height - 1)).astype(int).T
    if crop.mask is not None:
        keep &= crop.mask[y, x].any(axis=1)
    if crop.opacity is not None:
        keep &= crop.opacity[y, x].any(axis=1)
    if crop.erased is not None:
        keep &= ~crop.erased[y, x].any(axis=1)
    # A point of a slanted edge stands for more of its length. Faint edges are the first to change.
    weights = (strengths + 1e-3) / abs(normals).max(axis=1)
    return np.c_[points, normals, weights][keep]
