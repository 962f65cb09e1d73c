"""Regions as OpenCV keypoints, whose size is a diameter and whose angle is in degrees from 0 to 360."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from shapeext.features.regions import Regions


def to_keypoints(regions: Regions) -> list[Any]:
    """Return a ``cv2.KeyPoint`` for each region. OpenCV must be installed."""
    import cv2

    rows = np.c_[regions.centers, 2 * regions.radii, np.degrees(regions.angles) % 360, regions.scores]
    return [cv2.KeyPoint(*row) for row in rows.tolist()]


def from_keypoints(keypoints: Iterable[Any]) -> Regions:
    """Return keypoints as regions, in the same order; OpenCV's angle of -1, for none, becomes 0."""
    points = [(*point.pt, point.size, point.angle, point.response) for point in keypoints]
    rows = np.array(points).reshape(-1, 5)
    angles = np.radians((np.where(rows[:, 3] == -1, 0, rows[:, 3]) + 180) % 360 - 180)
    return Regions(rows[:, :2], rows[:, 2] / 2, rows[:, 4], angles, np.tile(np.eye(2), (len(rows), 1, 1)))
