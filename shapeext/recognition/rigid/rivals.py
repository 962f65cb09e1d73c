"""Fits that claim the same edges: repeats, symmetric poses and look-alikes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapeext.core.geometry import transform_points
from shapeext.recognition.rigid.alignment import Fits
from shapeext.recognition.rigid.contour import SCORED_POINTS, Contour
from shapeext.recognition.rigid.poses import RADIUS, SWELL, pose_transforms
from shapeext.recognition.rigid.scoring import CREDIBLE

_MOST_SHARED = 0.55
# A symbol beats another that is a piece of it by explaining more, but only while it is nearly complete.
_COMPLETENESS = 2
_BORROWING = 2  # what borrowed support adds to the score's exponent


def best_explanations(fits: Fits, contours: Sequence[Contour], min_score: float) -> Fits:
    """Going from the fit that explains most, drop those whose edges it mostly explains as well.

    A fit that is incomplete also loses score for the support that it borrows from better ones. Credible
    fits are settled first, so that `min_score` changes nothing about those that reach it.
    """
    fits = fits[fits.scores >= min(min_score, CREDIBLE)]
    transforms, centres, radii = pose_transforms(fits.poses), fits.poses[:, :2], fits.poses[:, RADIUS]
    lengths = np.array([contour.length / contour.radius for contour in contours])[fits.contours] * radii
    unit = np.array([contour.points[contour.levels(64), :SCORED_POINTS] for contour in contours])
    counts = np.maximum(fits.supported.sum(axis=1), 1)
    explained = lengths * fits.scores * (counts / SCORED_POINTS) ** _COMPLETENESS
    alive, scores = np.ones(len(fits), bool), np.full(len(fits), -1.0)
    borrowed = np.zeros_like(fits.supported)
    for best in np.lexsort((-explained, fits.scores < CREDIBLE)):
        if not alive[best]:
            continue
        alive[best] = False
        scores[best] = fits.scores[best] ** (1 + _BORROWING * borrowed[best].sum() / counts[best])
        near = np.flatnonzero(alive & (np.hypot(*(centres - centres[best]).T) < radii + radii[best]))
        if len(near):
            relative = np.linalg.inv(transforms[best, :, :2]) @ (
                transforms[near] - np.c_[np.zeros((2, 2)), centres[best]]
            )
            places, normals = np.split(unit[fits.contours[near]], 2, axis=2)
            places = transform_points(relative, places + fits.poses[near, SWELL, None, None] * normals)
            along = contours[fits.contours[best]].runs_along(
                places, normals @ relative[..., :2].swapaxes(1, 2)
            )
            shared = along & fits.supported[near]
            borrowed[near] |= shared
            alive[near] = shared.sum(axis=1) <= _MOST_SHARED * counts[near]
    return replace(fits, scores=scores)[scores >= min_score]
