"""Fits that claim the same edges: repeats, symmetric poses and look-alikes."""

from collections.abc import Sequence

import numpy as np

from shapeext.recognition.detections import transform_points
from shapeext.recognition.rigid.alignment import Fits
from shapeext.recognition.rigid.contour import SCORED_POINTS, Contour
from shapeext.recognition.rigid.poses import RADIUS, pose_transforms

_MOST_SHARED = 0.5
# A symbol beats another that is a piece of it by explaining more, but only while it is nearly complete.
_COMPLETENESS = 4


def best_explanations(fits: Fits, contours: Sequence[Contour], least: float) -> Fits:
    """Going from the fit that explains most, drop those whose edges it mostly explains as well.

    Fits that score under `least` are not returned, and displace none that score more.
    """
    fits = fits[fits.scores >= least]
    transforms, radii = pose_transforms(fits.poses), fits.poses[:, RADIUS]
    lengths = np.array([contour.length / contour.radius for contour in contours])[fits.contours] * radii
    unit = np.array([contour.at_radius(64)[:SCORED_POINTS, :2] for contour in contours])
    alive, kept = np.ones(len(fits), bool), []
    for best in np.argsort(-lengths * fits.scores**_COMPLETENESS, kind="stable"):
        if not alive[best]:
            continue
        alive[best] = False
        kept.append(best)
        apart = np.hypot(*(fits.poses[:, :2] - fits.poses[best, :2]).T)
        near = np.flatnonzero(alive & (apart < radii + radii[best]))
        if len(near):
            relative = transforms[near] - np.c_[np.zeros((2, 2)), fits.poses[best, :2]]
            points = transform_points(
                np.linalg.inv(transforms[best, :, :2]) @ relative, unit[fits.contours[near]]
            )
            supported = fits.supported[near]
            shared = contours[fits.contours[best]].passes_near(points) & supported
            alive[near] = shared.sum(axis=1) <= _MOST_SHARED * supported.sum(axis=1)
    return fits[np.array(kept, int)]
