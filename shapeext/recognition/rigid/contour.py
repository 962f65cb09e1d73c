"""The contour that is learned from one example."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shapeext.core.scale_space import ScaleSpace
from shapeext.features.edges import level_contours
from shapeext.features.settings import RegionSettings
from shapeext.recognition.examples import Specimen
from shapeext.recognition.rigid._alignment import POINTS
from shapeext.recognition.rigid._proposals import VOTERS
from shapeext.recognition.rigid.tiles import level_at, level_step

LEVELS, SCORED_POINTS = 11, 256
FARTHEST = 1.5  # in radii; only specks lie further out
SMALLEST_RADIUS = 2.0

_FINEST_RADIUS = 256  # in level pixels: a larger example is learned at a lower resolution
_COARSEST_RADIUS = 7
_FEWEST_POINTS = 8
_CONTEXT = 0.15  # of the box, kept round it so that smoothing sees the real surroundings
_SETTINGS = RegionSettings(low=0.2, high=0.4)
_CELLS_PER_RADIUS, _ORIENTATIONS = 40, 8
# Points are on one straight piece within this cosine and this distance, in radii.
_PIECE_COSINE, _PIECE_WIDTH = 0.94, 0.09
_LEAST_RESISTANCE = 0.02  # so that a disc, which nothing keeps from turning, has a grip too
_SHORTEST_PIECE = 0.02  # of the contour; a shorter one counts as part of a piece


class Contour:
    """Edge points of an example at half-octave steps of blur, moved and scaled to a radius of 1.

    Attributes
    ----------
    points : (LEVELS, POINTS, 4) float32
        Position and unit gradient, finest level first. The first points of a level, however many, are
        spread over the whole contour.
    rows : (LEVELS, 4, POINTS) float32
        The same, as the kernels read them.
    weights : (LEVELS, SCORED_POINTS) float
        They sum to 1 along each straight piece: a long edge is one coincidence, however many points it has.
    slopes : (LEVELS, SCORED_POINTS, 4) float32
        How far each point moves along its normal with x, y, angle and scale.
    resistances : (LEVELS, SCORED_POINTS, 16) float32
        How each point resists such moves, as 4 x 4 matrices that sum to the identity.
    landmarks : (LEVELS, VOTERS, 4) float32
        The points that vote, which favour corners and short pieces over long straight ones.
    frame : (4,) float
        The centre's x and y, the radius and the contour's length, in the example's pixels.
    """

    def __init__(self, points: np.ndarray, frame: np.ndarray) -> None:
        self.points, self.frame = points, frame
        self.centre, self.radius, self.length = frame[:2], float(frame[2]), float(frame[3])
        self.finest = self.radius / level_step(_first_level(self.radius))
        self.rows = np.ascontiguousarray(points.swapaxes(1, 2))
        self.weights = np.array([piece_weights(level[:SCORED_POINTS]) for level in points])
        x, y, nx, ny = np.moveaxis(points[:, :SCORED_POINTS], 2, 0)
        self.slopes = np.stack([nx, ny, ny * x - nx * y, nx * x + ny * y], axis=2)
        self.resistances = np.array([_resistances(level) for level in self.slopes])
        self.landmarks = np.array(
            [
                _spread(np.c_[level[:SCORED_POINTS], np.sqrt(weights)])[:VOTERS]
                for level, weights in zip(points, self.weights, strict=True)
            ],
            np.float32,
        )

    def runs_along(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """Return which of the (..., 2) points lie within about 0.06 of the contour, and parallel to it."""
        cells = _cells(points).clip(0, len(self._surroundings) - 1)
        return self._surroundings[cells[..., 0], cells[..., 1], _orientations(normals)]

    def levels(self, radii: np.ndarray | float) -> np.ndarray:
        """Return the levels on which the contour's radius is nearest these numbers of pixels."""
        return np.clip(2 * np.log2(self.finest / radii) + 0.5, 0, LEVELS - 1).astype(int)

    @cached_property
    def _surroundings(self) -> np.ndarray:
        near = np.zeros((4 * _CELLS_PER_RADIUS, 4 * _CELLS_PER_RADIUS, _ORIENTATIONS), bool)
        points = self.points[self.levels(2 * _CELLS_PER_RADIUS)]
        (x, y), (dx, dy, turn) = _cells(points[:, :2]).T, np.mgrid[-2:3, -2:3, -1:2][..., None]
        near[x + dx, y + dy, (_orientations(points[:, 2:]) + turn) % _ORIENTATIONS] = True
        return near


class Crop(NamedTuple):
    """An example's box and its close surroundings, whose first pixel is at `corner` in the example."""

    grey: np.ndarray
    mask: np.ndarray | None
    box: np.ndarray
    corner: np.ndarray

    @classmethod
    def of(cls, specimen: Specimen) -> "Crop":
        """Cut an example out of its image."""
        box = specimen.box
        context = _CONTEXT * (box[2:] - box[:2]).max() + 4
        corner, end = np.maximum(box[:2] - context, 0).astype(int), (box[2:] + context).astype(int)
        window = np.s_[corner[1] : end[1], corner[0] : end[0]]
        mask = None if specimen.mask is None else specimen.mask[window]
        return cls(np.ascontiguousarray(specimen.image.grey[window]), mask, box - np.tile(corner, 2), corner)


def learn_contour(crop: Crop) -> Contour | None:
    """Trace an example; None if it has no contour to speak of."""
    space, box = ScaleSpace(crop.grey), crop.box

    def trace(level: int) -> np.ndarray:
        return _edge_points(space, level_step(level), box, crop.mask)

    level = _first_level(math.dist(box[:2], box[2:]) / 2)
    edges = trace(level)
    if len(edges) < _FEWEST_POINTS:
        return None
    spread = _spread(edges)
    centre = spread[:, :2].mean(axis=0, dtype=float)
    radius = max(np.quantile(np.hypot(*(spread[:, :2] - centre).T), 0.98), SMALLEST_RADIUS)
    length = edges[:, 4].sum() / edges[:, 4].max() * level_step(level)

    levels: list[np.ndarray] = []
    for level in range(_first_level(radius), _first_level(radius) + LEVELS):
        if not levels or radius / level_step(level) >= _COARSEST_RADIUS:
            finer, edges = edges, trace(level)
            edges = edges if len(edges) >= _FEWEST_POINTS else finer
        near = np.hypot(*(edges[:, :2] - centre).T) < 0.99 * FARTHEST * radius
        if not near.any():
            return None
        levels.append((_spread(edges[near]) - (*centre, 0, 0)) / (radius, radius, 1, 1))
    return Contour(np.array(levels, np.float32), np.array([*(centre + crop.corner), radius, length]))


def _first_level(radius: float) -> int:
    return max(level_at(radius / _FINEST_RADIUS), 0)


def piece_weights(points: np.ndarray) -> np.ndarray:
    """Return 1 over the number of points on each point's straight piece."""
    x, y, nx, ny = points.T
    parallel = (abs(np.outer(nx, nx) + np.outer(ny, ny)) - _PIECE_COSINE).clip(0) / (1 - _PIECE_COSINE)
    in_line = abs(np.outer(nx, x) + np.outer(ny, y) - (nx * x + ny * y)[:, None]) < _PIECE_WIDTH
    return 1 / np.maximum((parallel * in_line).sum(axis=1, dtype=float), _SHORTEST_PIECE * len(points))


def _resistances(slopes: np.ndarray) -> np.ndarray:
    matrices = slopes[:, :, None] * slopes[:, None] + _LEAST_RESISTANCE * np.eye(4)
    whitening = np.linalg.inv(np.linalg.cholesky(matrices.sum(axis=0)))
    return (whitening @ matrices @ whitening.T).reshape(-1, 16).astype(np.float32)


def _cells(points: np.ndarray) -> np.ndarray:
    return ((points + 2) * _CELLS_PER_RADIUS).astype(int)


def _orientations(normals: np.ndarray) -> np.ndarray:
    angles = np.arctan2(normals[..., 1], normals[..., 0])
    return np.rint(angles * (_ORIENTATIONS / np.pi)).astype(int) % _ORIENTATIONS


def _edge_points(space: ScaleSpace, step: float, box: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    """Return rows of position, unit gradient and weight for the edges in the box and on the mask."""
    grid = space.grid(step)
    points, normals, strengths, _ = level_contours(space, grid, _SETTINGS).unpack(grid)
    slack = 1 + step  # an outline lies on the very border of a tight box or mask, and blur moves it
    keep = ((points > box[:2] - 0.5 - slack) & (points < box[2:] - 0.5 + slack)).all(axis=1)
    if mask is not None:
        probes = points + np.linspace(-slack, slack, 5)[:, None, None] * normals
        x, y = np.rint(probes).clip(0, (space.width - 1, space.height - 1)).astype(int).T
        keep &= mask[y, x].any(axis=1)
    # A point of a slanted edge stands for more of its length. Faint edges are the first to change.
    weights = (strengths + 1e-3) / abs(normals).max(axis=1)
    return np.c_[points, normals, weights][keep]


def _spread(edges: np.ndarray) -> np.ndarray:
    """Draw POINTS edges by weight, at ever finer even steps along a space-filling curve."""
    bits = np.arange(POINTS.bit_length() - 1)
    corner, side = edges[:, :2].min(axis=0), np.ptp(edges[:, :2], axis=0).max() * 1.001 + 1e-6
    cells = ((edges[:, :2] - corner) * (POINTS / side)).astype(int)
    morton = ((cells[:, :, None] >> bits & 1) << 2 * bits).sum(axis=2) @ (1, 2)
    edges = edges[np.argsort(morton, kind="stable")]
    reversed_bits = (np.arange(POINTS)[:, None] >> bits & 1) @ (1 << bits[::-1])
    totals = np.cumsum(edges[:, 4])
    return edges[np.searchsorted(totals, (reversed_bits + 0.5) / POINTS * totals[-1]), :4]
