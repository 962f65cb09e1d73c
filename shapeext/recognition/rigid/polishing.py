"""The last fit of each hit, with every point and at the image's own resolution."""

import numpy as np

from shapeext.core.geometry import transform_points
from shapeext.core.image import PreparedImage
from shapeext.core.workers import thread_map
from shapeext.recognition.rigid._icp import POINTS, Aligner
from shapeext.recognition.rigid.bank import Bank
from shapeext.recognition.rigid.measures import Fits
from shapeext.recognition.rigid.poses import RADIUS, SHEAR, STRETCH, Limits, pose_transforms, without
from shapeext.recognition.rigid.tiles import Window, level_at, level_step

_POLISHED_RADIUS = 400  # in level pixels: a larger part is polished at a lower resolution
_MARGIN = 10  # level pixels round the contour, for its moves and for the smoothing
_SOFT = (
    0.5  # where the correlation passes the coverage by this, tones have placed a part better than edges can
)
_LEAST_STRETCH = 0.025  # less is taken for noise, and the part for undeformed


def polish(image: PreparedImage, bank: Bank, fits: Fits, limits: Limits, workers: int) -> np.ndarray:
    """Return the fits' poses, within the exact limits."""
    similar = limits.exact if limits.affine else without(limits.exact, STRETCH, SHEAR)
    numbers, poses = fits.candidates

    points = transform_points(pose_transforms(poses), bank.outlines[numbers, :, :2])
    is_soft = fits.evidence.correlation - fits.evidence.coverage > _SOFT
    lows, highs = points.min(axis=1), points.max(axis=1)

    def polish_one(row: int) -> None:
        number, pose = numbers[row], poses[row]
        bounds = similar if abs(pose[STRETCH]) < _LEAST_STRETCH else limits.exact
        pose.clip(*bounds[number], out=pose)
        if is_soft[row]:
            return
        level = level_at(pose[RADIUS] / min(_POLISHED_RADIUS, 2 * bank.finest[number]))
        level = max(level, bank.floors[number])
        margin = _MARGIN * level_step(level)
        edges = Window(image, lows[row] - margin, highs[row] + margin).edges(level)
        Aligner(edges, bank, limits.polarity).fit(
            numbers[row : row + 1], poses[row : row + 1], bounds, POINTS, (2, 1.5, 1, 1, 0.8, 0.8)
        )

    thread_map(polish_one, range(len(fits)), workers)
    return poses
