"""Other poses to start from, where a fit may have stopped at the wrong maximum."""

import math

import numpy as np

from shapeext.recognition.rigid._alignment import Aligner
from shapeext.recognition.rigid.contour import Contour
from shapeext.recognition.rigid.poses import ANGLE, FLIP, RADIUS, pose_transforms

_TURNS, _TURNS_KEPT = 96, 3
_NEARLY_AS_WELL = 0.75
_SLIDES = (-0.2, -0.1, 0.1, 0.2)  # in radii


def turned(aligner: Aligner, poses: np.ndarray, angles: tuple[float, float]) -> np.ndarray:
    """Return other allowed angles that fit nearly as well: votes cannot see what breaks a near symmetry."""
    others, (first, last) = np.repeat(poses[:, None], _TURNS, axis=1), angles
    turns = np.arange(_TURNS) * math.tau / _TURNS
    others[..., ANGLE] = first + (others[..., ANGLE] + turns - first) % math.tau
    support = aligner.support(others.reshape(-1, 8), 64, 2.5).mean(axis=1).reshape(-1, _TURNS)
    is_peak = (support >= np.roll(support, 1, axis=1)) & (support >= np.roll(support, -1, axis=1))
    support *= is_peak & (support > _NEARLY_AS_WELL * support[:, :1]) & (others[..., ANGLE] <= last)
    support[:, 0] = 0
    best = np.arange(len(poses))[:, None], np.argsort(-support, axis=1, kind="stable")[:, :_TURNS_KEPT]
    return others[best][support[best] > 0]


def slid(contour: Contour, poses: np.ndarray, supported: np.ndarray, step: float) -> np.ndarray:
    """Move poses the way that their supported points resist least, such as along a handle."""
    slopes = contour.slopes[contour.levels(poses[:, RADIUS] / step)]
    resistance = ((slopes * supported[..., None]).swapaxes(1, 2) @ slopes).astype(float)
    moves = np.linalg.eigh(resistance)[1][:, None, :, 0] * np.array(_SLIDES)[:, None]
    others = np.repeat(poses[:, None], len(_SLIDES), axis=1)
    others[..., :2] += moves[..., :2] @ pose_transforms(poses)[..., :2].swapaxes(1, 2)
    others[..., ANGLE] += moves[..., 2] * others[..., FLIP]
    others[..., RADIUS] *= 1 + moves[..., 3]
    return others.reshape(-1, 8)
