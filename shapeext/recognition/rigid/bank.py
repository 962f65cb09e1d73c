"""The template bank: all of a model's contours and appearances, stacked as the kernels read them."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from shapeext.recognition import storage
from shapeext.recognition.rigid import appearance
from shapeext.recognition.rigid._hough import VOTERS
from shapeext.recognition.rigid._icp import POINTS, SCORED_POINTS
from shapeext.recognition.rigid._lattices import LATTICE, LAYERS
from shapeext.recognition.rigid._suppression import placed_boxes
from shapeext.recognition.rigid.contour import (
    FARTHEST,
    FINEST_LEVEL,
    LEVELS,
    SMALLEST_RADIUS,
    piece_weights,
    spread_points,
)
from shapeext.recognition.rigid.overruns import overrun_probes
from shapeext.recognition.rigid.tiles import level_step
from shapeext.recognition.rigid.vicinity import vicinity

# An example has one contour or two, and a negative's belong to example -1.
SCHEMA: storage.Schema = {
    "contour_examples": ("i4", "contours"),
    "contour_points": ("f4", "contours", LEVELS, POINTS, 4),
    "contour_frames": ("f8", "contours", 5),
    "appearance_layers": ("f2", "contours", LAYERS, LATTICE, LATTICE),
    "appearance_frames": ("f4", "contours", appearance.FRAME_COLUMNS),
}
SCORED_RADIUS = 64  # in level pixels: where contours are measured, if the example had that much detail

_SHARP = 0.12  # of the contrast, in one cell
_ROUND_WITHIN = 0.1  # in radii: how far a normal may miss the middle of a round part
_LEAST_INFORMATION = 0.02  # so that a disc, which nothing keeps from turning, is constrained too


class Bank:
    """Checked templates. Each attribute has a row for each.

    Attributes
    ----------
    points, centres, radii, lengths, finest
        As `Contour` describes them, but `lengths` are in radii.
    layers, lattice_frames
        As `Appearance` describes them.
    isolated : (LATTICE, LATTICE) float32
        The picture of the body alone, on a background of 0.
    sharpness
        From a half, for a picture so soft that its edges wander from one part to the next, to 1.
    rows : (LEVELS, 4, POINTS) float32
        The points by columns.
    weights : (LEVELS, SCORED_POINTS) float32
        They sum to 1 along each straight piece.
    slopes : (LEVELS, SCORED_POINTS, 4) float32
        How far each point moves along its normal with x, y, angle and scale.
    information : (LEVELS, 10, SCORED_POINTS) float32
        The lower triangles of the points' information matrices for such moves, which sum to the identity.
    voters : (LEVELS, VOTERS, 4) float32
        The points that vote, which favour corners and short pieces over long straight ones.
    outlines : (SCORED_POINTS, 4) float32
        The points that are measured.
    motions : (2,) float
        The root mean square of their slopes with angle and with scale.
    pivots : (2,) float
        The point about which a turn moves them least along their normals: the middle of a nearly round part.
    extents : (4,) float
        The middle of their upright box, and half its sides.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        check_contours(arrays["contour_points"], arrays["contour_frames"])
        _check_appearances(arrays["appearance_layers"], arrays["appearance_frames"])
        self.points, frames = arrays["contour_points"], arrays["contour_frames"]
        self.centres, self.radii, self.finest = frames[:, :2], frames[:, 2], frames[:, 4].copy()
        self.lengths = frames[:, 3] / self.radii
        self.layers = arrays["appearance_layers"].astype(np.float32)
        self.lattice_frames = arrays["appearance_frames"]
        pictures, bodies = self.layers[:, appearance.PICTURE], self.layers[:, appearance.BODY]
        rims = pictures[:, [0, -1]], pictures[:, :, [0, -1]].swapaxes(1, 2)
        self.isolated = (pictures - np.median(np.hstack(rims), axis=(1, 2), keepdims=True)) * bodies
        slopes = np.hypot(*np.gradient(pictures, axis=(1, 2)))
        steepness = (bodies * slopes**2).sum(axis=(1, 2)) / ((bodies * slopes).sum(axis=(1, 2)) + 1e-9)
        blur = np.maximum(
            self.lattice_frames[:, appearance.BLUR] / self.lattice_frames[:, 2:4].max(axis=1), 1
        )
        self.sharpness = (steepness * blur / _SHARP).clip(0.5, 1)
        self.rows = np.ascontiguousarray(self.points.swapaxes(2, 3))

        scored, everyone = self.points[:, :, :SCORED_POINTS], np.arange(len(frames))
        self.weights = np.empty(scored.shape[:3], np.float32)
        self.voters = np.empty((len(frames), LEVELS, VOTERS, 4), np.float32)
        for number, level in np.ndindex(len(frames), LEVELS):
            points = scored[number, level]
            if not level or not np.array_equal(points, scored[number, level - 1]):
                weights = piece_weights(points)
                voters = spread_points(np.c_[points, np.sqrt(weights)])[:VOTERS]
            self.weights[number, level], self.voters[number, level] = weights, voters
        x, y, nx, ny = np.moveaxis(scored, 3, 0)
        self.slopes = np.stack([nx, ny, ny * x - nx * y, nx * x + ny * y], axis=3)
        self.information = np.array([_information(slopes) for slopes in self.slopes])

        levels = self.levels(everyone, SCORED_RADIUS)
        outlines = self.points[everyone, levels]
        self.outlines = outlines[:, :SCORED_POINTS].copy()
        low, high = outlines[..., :2].min(axis=1), outlines[..., :2].max(axis=1)
        self.motions = np.sqrt((self.slopes[everyone, levels, :, 2:].astype(float) ** 2).mean(axis=1)) + 1e-3
        self.pivots = _pivots(outlines.astype(float))
        self.extents = np.c_[low + high, high - low].astype(float) / 2
        self.vicinities = np.array(list(map(vicinity, outlines, self.finest)))
        probes = map(overrun_probes, outlines, self.weights[everyone, levels], self.vicinities)
        self.overrun_rows, self.overrun_weights = map(np.array, zip(*probes, strict=True))

    def __len__(self) -> int:
        return len(self.points)

    def levels(self, numbers: np.ndarray | int, radii: np.ndarray | float) -> np.ndarray:
        """Return the contours' own levels on which their radii are nearest these numbers of pixels."""
        return np.clip(2 * np.log2(self.finest[numbers] / radii) + 0.5, 0, LEVELS - 1).astype(int)

    def boxes(self, numbers: np.ndarray, transforms: np.ndarray) -> np.ndarray:
        """Return the (N, 4) upright boxes round the outlines under (N, 2, 3) transforms."""
        return placed_boxes(self.outlines, numbers, np.ascontiguousarray(transforms))

    @cached_property
    def floors(self) -> np.ndarray:
        """The finest level of a scene that each is sought on: 0, or less for a small example."""
        return np.rint(2 * np.log2(self.radii / self.finest)).clip(FINEST_LEVEL, 0).astype(int)


def check_contours(points: np.ndarray, frames: np.ndarray) -> None:
    """Refuse contours that the kernels cannot take."""
    if (frames[:, [2, 4]] < SMALLEST_RADIUS).any() or (frames[:, 3] <= 0).any():
        raise ValueError("contour_frames has a contour of no size")
    if (frames[:, 4] * level_step(FINEST_LEVEL) > 1.001 * frames[:, 2]).any():
        raise ValueError("contour_frames has a contour of more detail than its example")
    if np.hypot(points[..., 0], points[..., 1]).max() > FARTHEST:
        raise ValueError("contour_points has points outside their frame")
    if abs(np.hypot(points[..., 2], points[..., 3]) - 1).max() > 1e-3:
        raise ValueError("contour_points has normals that are not of length 1")


def _check_appearances(layers: np.ndarray, lattices: np.ndarray) -> None:
    sizes = lattices[:, [2, 3, appearance.BLUR]]
    if abs(lattices[:, :2]).max() > 3 * FARTHEST or not ((sizes > 1e-6) & (sizes <= 1)).all():
        raise ValueError("appearance_frames has a lattice that does not span its contour")
    if not np.isin(lattices[:, appearance.CHANNELS], (0, 1, 3)).all():
        raise ValueError("appearance_frames has an impossible number of channels")
    weights = layers[:, appearance.TRANSPARENCY : appearance.TONES]
    if weights.min() < -0.01 or weights.max() > 1.01:
        raise ValueError("appearance_layers has weights outside 0 to 1")


def _information(slopes: np.ndarray) -> np.ndarray:
    matrices = slopes[..., :, None] * slopes[..., None, :] + _LEAST_INFORMATION * np.eye(4)
    whitening = np.linalg.inv(np.linalg.cholesky(matrices.sum(axis=1, keepdims=True)))
    whitened = whitening @ matrices @ whitening.swapaxes(2, 3)
    return np.ascontiguousarray(whitened[..., *np.tril_indices(4)].swapaxes(1, 2), np.float32)


def _pivots(outlines: np.ndarray) -> np.ndarray:
    """Reweighted least squares, so that a keyway does not pull the pivot off a ring's middle."""
    x, y, nx, ny = np.moveaxis(outlines, 2, 0)
    across, moves = np.stack([ny, -nx], axis=2), (ny * x - nx * y)[..., None]
    pivots = np.zeros((len(outlines), 2, 1))
    for _ in range(3):
        weighted = (across / (1 + ((moves - across @ pivots) / _ROUND_WITHIN) ** 2)).swapaxes(1, 2)
        pivots = np.linalg.solve(weighted @ across + np.eye(2), weighted @ moves)
    return pivots[..., 0]
