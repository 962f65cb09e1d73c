"""Other poses to start from, where a fit may have stopped at the wrong maximum or with the wrong contour."""

import math

import numpy as np

from shapeext.core.blas import serial_blas
from shapeext.recognition.rigid import appearance
from shapeext.recognition.rigid._icp import Aligner
from shapeext.recognition.rigid._lattices import LATTICE, Sampler
from shapeext.recognition.rigid.bank import SCORED_RADIUS, Bank
from shapeext.recognition.rigid.poses import (
    ANGLE,
    FLIP,
    RADIUS,
    Candidates,
    Limits,
    pose_transforms,
    transform_poses,
)

_TURNS, _TURNS_KEPT = 80, 3
_NEARLY_AS_WELL = 0.75
_SLIDES = (-0.2, -0.1, 0.1, 0.2)  # in radii
_NEIGHBOURS_TRIED, _NEIGHBOURS_KEPT = 10, 4
_LEAST_CORRELATION = 0.5


def turned(bank: Bank, aligner: Aligner, fits: Candidates, limits: Limits) -> Candidates:
    """Return other allowed angles that fit nearly as well: votes cannot see what breaks a near symmetry."""
    others = fits.take(np.arange(len(fits.numbers)).repeat(_TURNS))
    turns = np.tile(np.arange(_TURNS) * math.tau / _TURNS, len(fits.numbers))
    others.poses[:, ANGLE] = limits.wrapped(others.poses[:, ANGLE] + turns)
    pivots = (pose_transforms(fits.poses)[..., :2] @ bank.pivots[fits.numbers, :, None])[..., 0] @ (1, 1j)
    moves = pivots.repeat(_TURNS) * (1 - np.exp(1j * turns))
    others.poses[:, :2] += np.c_[moves.real, moves.imag]
    allowed, support = limits.allow(others), np.zeros((len(fits.numbers), _TURNS))
    support.flat[np.flatnonzero(allowed)] = aligner.support(*others.take(allowed), 128, 2.5)
    is_peak = (support >= np.roll(support, 1, axis=1)) & (support >= np.roll(support, -1, axis=1))
    support *= is_peak & (support > _NEARLY_AS_WELL * support[:, :1])
    support[:, 0] = 0
    best = (
        np.argsort(-support, axis=1, kind="stable")[:, :_TURNS_KEPT]
        + _TURNS * np.arange(len(support))[:, None]
    )
    return others.take(best[support.ravel()[best] > 0])


def slid(bank: Bank, fits: Candidates, supported: np.ndarray) -> Candidates:
    """Move poses the way that their supported points resist least, such as along a handle."""
    numbers, poses = fits
    slopes = bank.slopes[numbers, bank.levels(numbers, SCORED_RADIUS)]
    information = ((slopes * supported[..., None]).swapaxes(1, 2) @ slopes).astype(float)
    moves = np.linalg.eigh(information)[1][:, None, :, 0] * np.array(_SLIDES)[:, None]
    others = np.repeat(poses[:, None], len(_SLIDES), axis=1)
    others[..., :2] += moves[..., :2] @ pose_transforms(poses)[..., :2].swapaxes(1, 2)
    others[..., ANGLE] += moves[..., 2] * others[..., FLIP]
    others[..., RADIUS] *= 1 + moves[..., 3]
    return Candidates(numbers.repeat(len(_SLIDES)), others.reshape(-1, 8))


class NearestNeighbours:
    """Names what lies under a fit: the examples, quarter turns and mirror images that correlate best with it
    when both are stretched to one small square. One sampling of the scene serves every example."""

    def __init__(self, bank: Bank) -> None:
        self._bank = bank
        first, pitches = bank.lattice_frames[:, :2].astype(float), bank.lattice_frames[:, 2:4]
        self._lattices = _square(np.concatenate([pitches[..., None] * np.eye(2), first[..., None]], axis=2))
        self._to_cells = np.linalg.inv(self._lattices)
        pictures, views, symmetries = bank.layers[:, appearance.PICTURE], [], []
        for swap, across, down in np.ndindex(2, 2, 2):
            view = pictures[:, :: 1 - 2 * down, :: 1 - 2 * across]
            reflection = np.array([[1 - 2 * across, 0, across], [0, 1 - 2 * down, down]]) * (
                1,
                1,
                LATTICE - 1,
            )
            views.append(_thumbnails(view.swapaxes(1, 2) if swap else view))
            symmetries.append(reflection[:: 1 - 2 * swap])
        self._views, self._symmetries = np.concatenate(views), _square(np.array(symmetries, float))

    def __call__(self, sampler: Sampler, fits: Candidates, limits: Limits) -> Candidates:
        """Return candidates that span what the fits do, along their own axes and along the image's."""
        transforms, count = pose_transforms(fits.poses), len(self._bank)
        boxes = self._bank.boxes(fits.numbers, transforms)
        upright = appearance.spanning_lattices(boxes[:, :2], boxes[:, 2:], fits.poses[:, RADIUS, None])
        is_askew = abs(np.sin(2 * fits.poses[:, ANGLE])) > 0.1
        frames = np.concatenate([transforms @ self._lattices[fits.numbers], upright[is_askew]])
        tones = sampler.sample(frames)[0]
        liveliest = tones[np.arange(len(tones)), np.ptp(tones, axis=(2, 3)).argmax(axis=1)]
        with serial_blas():
            correlations = abs(_thumbnails(liveliest) @ self._views.T).reshape(len(frames), 8, count) / 127**2

        placed = transform_poses((frames[:, None] @ self._symmetries).reshape(-1, 2, 3))
        angles = limits.wrapped(placed[:, ANGLE])
        least, greatest = limits.loose[0, :, ANGLE]
        allowed = np.isin(placed[:, FLIP], limits.flips) & (angles >= least) & (angles <= greatest)
        correlations = (correlations * allowed.reshape(-1, 8, 1)).reshape(len(frames), 8 * count)
        best = np.argsort(-correlations, axis=1, kind="stable")[:, :_NEIGHBOURS_TRIED]
        symmetries, numbers = np.divmod(best, count)
        poses = transform_poses(
            (frames[:, None] @ self._symmetries[symmetries] @ self._to_cells[numbers]).reshape(-1, 2, 3)
        )
        poses[:, ANGLE] = limits.wrapped(poses[:, ANGLE])
        bounds = limits.loose[numbers.ravel()]
        near = poses.clip(bounds[:, 0], bounds[:, 1])
        scales = np.maximum(poses[:, RADIUS, None] * (np.arange(8) == RADIUS), 1)
        good = (abs(near - poses) < 0.08 * scales).all(axis=1).reshape(best.shape)
        good &= np.take_along_axis(correlations, best, axis=1) > _LEAST_CORRELATION
        good &= good.cumsum(axis=1) <= _NEIGHBOURS_KEPT
        return Candidates(numbers.ravel(), near).take(good.ravel())


def _square(transforms: np.ndarray) -> np.ndarray:
    return np.concatenate([transforms, np.tile([0, 0, 1], (len(transforms), 1, 1))], axis=1)


def _thumbnails(pictures: np.ndarray) -> np.ndarray:
    """Halve lattices, less their rims, to centred vectors of length 127. They are whole numbers, so that
    their products are exact in any order."""
    rows = pictures[:, 1:-3:2] + pictures[:, 4::2] + 3 * (pictures[:, 2:-2:2] + pictures[:, 3:-1:2])
    cells = rows[..., 1:-3:2] + rows[..., 4::2] + 3 * (rows[..., 2:-2:2] + rows[..., 3:-1:2])
    vectors = cells.reshape(len(cells), (LATTICE // 2 - 2) ** 2).astype(float)
    vectors -= vectors.mean(axis=1, keepdims=True)
    return np.rint(vectors * (127 / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12))).astype(
        np.float32
    )
