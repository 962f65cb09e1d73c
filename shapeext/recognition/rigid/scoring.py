"""How much of a contour the image supports, beyond what chance would."""

import numpy as np

from shapeext.core.geometry import transform_points
from shapeext.recognition.rigid._alignment import Aligner
from shapeext.recognition.rigid._sampling import sample_points
from shapeext.recognition.rigid.contour import SCORED_POINTS, Contour
from shapeext.recognition.rigid.poses import RADIUS, SWELL, onto_grid, pose_transforms
from shapeext.recognition.rigid.tiles import Window, level_step

CREDIBLE = 0.3  # clutter seldom scores this much

TOLERANCE = 1.2  # in level pixels: the distance at which an edge no longer counts
_FREE_PIECES = 1.5  # a free pose can lay about this many straight pieces on edges almost anywhere
_GRIP_SHARE = 0.2
_TONE_POINTS = 96
_TONE_DEPTH = 1.8  # in level pixels, to each side of the contour
_TONE_WIDTH, _CLEAN_WIDTH = 0.2, 0.5  # of the step across the contour
_CLEAN, _CLEAN_STRICTNESS = 0.85, 0.35


def edge_scores(
    aligner: Aligner, contour: Contour, poses: np.ndarray, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each pose's score on a level, and which of its scored points are supported.

    The score blends the share of the contour's straight pieces that is supported with the grip: the least
    share, over all small changes of pose, of the points that would resist the change. Two long lines or
    one arc cover much of a contour, but leave it free to slide.
    """
    levels = contour.levels(poses[:, RADIUS] / step)
    support = aligner.support(poses, SCORED_POINTS, TOLERANCE)
    clutter = aligner.support(poses, SCORED_POINTS, TOLERANCE, displaced=True)

    weights = contour.weights[levels]
    pieces = weights.sum(axis=1)
    covered, by_clutter = ((values * weights).sum(axis=1) / pieces for values in (support, clutter))
    covered = beyond(beyond(covered, by_clutter), np.minimum(_FREE_PIECES / pieces, 0.5))

    resistance = (support[:, None] @ contour.resistances[levels]).reshape(-1, 4, 4)
    grip = beyond(np.linalg.eigvalsh(resistance.astype(float))[:, 0], clutter.mean(axis=1))
    return covered + _GRIP_SHARE * (grip - covered), support > 0


def strictness(
    window: Window, level: int, contour: Contour, poses: np.ndarray, supported: np.ndarray
) -> np.ndarray:
    """Return an exponent for each score, from the tones beside the supported points.

    One object's edges tend to have one tone on one side, and a chance chain of edges does not. Where both
    sides are even the scene is clean, and only occlusion excuses a gap. A complete contour scores 1 anyway.
    """
    radii, supported = poses[:, RADIUS] / level_step(level), supported[:, :_TONE_POINTS]
    points = contour.points[contour.levels(radii), :_TONE_POINTS]
    depths = poses[:, SWELL] + np.outer((-_TONE_DEPTH, _TONE_DEPTH), 1 / radii)
    sides = points[..., :2] + depths[..., None, None] * points[..., 2:]
    places = transform_points(onto_grid(window.grid(level), pose_transforms(poses)), sides)
    tones = sample_points(window.plane(level), places.reshape(-1, 2)).reshape(places.shape[:-1])
    counts = supported.sum(axis=1)

    def median(values: np.ndarray) -> np.ndarray:
        return np.sort(np.where(supported, values, 2), axis=-1)[..., np.arange(len(poses)), counts // 2, None]

    strays = (tones - median(tones)) / (median(abs(tones[0] - tones[1])) + 1e-6)

    def evenness(width: float) -> np.ndarray:
        return (np.maximum(1 - (strays / width) ** 2, 0) * supported).sum(axis=2) / np.maximum(counts, 1)

    cleanness = beyond(evenness(_CLEAN_WIDTH).min(axis=0), _CLEAN)
    return 2 - evenness(_TONE_WIDTH).max(axis=0) + _CLEAN_STRICTNESS * cleanness


def beyond(share: np.ndarray, chance: np.ndarray | float) -> np.ndarray:
    """Rescale a share so that chance gives 0, and everything still gives 1."""
    return np.clip((share - chance) / np.maximum(1 - chance, 1e-6), 0, 1)
