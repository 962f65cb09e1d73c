"""The last fit of each hit, with every point and at the image's own resolution."""

import numpy as np

from shapeext.core.image import PreparedImage
from shapeext.core.workers import thread_map
from shapeext.recognition.rigid._icp import POINTS, Aligner
from shapeext.recognition.rigid.bank import SCORED_RADIUS, Bank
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

    is_soft = fits.measure("correlation") - fits.measure("coverage") > _SOFT
    boxes = bank.boxes(numbers, pose_transforms(poses))
    lows, highs = boxes[:, :2], boxes[:, 2:]

    def polish_one(row: int) -> None:
        number, pose, rows = numbers[row], poses[row], np.s_[row : row + 1]
        finest = level_at(pose[RADIUS] / min(_POLISHED_RADIUS, 2 * bank.finest[number]))
        finest = max(finest, bank.floors[number])

        def fit(level: int, bounds: np.ndarray, tolerances: tuple[float, ...]) -> None:
            margin = _MARGIN * level_step(level)
            edges = Window(image, lows[row] - margin, highs[row] + margin).trace(level)[1]
            Aligner(edges, bank, limits.polarity).fit(numbers[rows], poses[rows], bounds, POINTS, tolerances)

        # Edges are seen only a few pixels away, so a large part comes down an octave at a time.
        scored = level_at(pose[RADIUS] / SCORED_RADIUS)
        if scored > finest + 2 and not is_soft[row]:
            for level in range(scored + 1, finest, -2):
                fit(level, limits.loose, (4, 4, 3, 2, 1.5))
        bounds = similar if abs(pose[STRETCH]) < _LEAST_STRETCH else limits.exact
        pose.clip(*bounds[number], out=pose)
        if not is_soft[row]:
            fit(finest, bounds, (2, 1.5, 1, 1, 0.8, 0.8))

    thread_map(polish_one, range(len(fits)), workers)
    return poses
