"""Places where an edge would lie if it ran on past a corner or an end of the contour.

A row of wires holds a plain symbol almost whole. What gives it away is that the wires do not stop.
"""

import numpy as np

from shapeext.recognition.rigid._icp import OVERRUN_PROBES, SCORED_POINTS
from shapeext.recognition.rigid.contour import piece_weights
from shapeext.recognition.rigid.vicinity import runs_along

_SLIDE, _CORNER_WIDTH = 0.25, 0.06  # in radii
_TURNED = 0.7  # the cosine between normals, below which the contour has turned


def overrun_probes(
    points: np.ndarray, weights: np.ndarray, near: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Slide points both ways along the contour, and return the rows and weights of those that leave it.

    They weigh as much as their straight pieces, so a lead counts little. The rows are padded with `points`.
    """
    places, normals = np.split(np.repeat(points[:SCORED_POINTS], 2, axis=0), 2, axis=1)
    tangents = normals[:, ::-1] * np.tile(np.array([[-1, 1], [1, -1]], np.float32), (SCORED_POINTS, 1))
    slid = places + _SLIDE * tangents
    straight = runs_along(near, places - _SLIDE * tangents, normals)
    off = np.flatnonzero(straight & ~runs_along(near, slid, normals))

    def apart(directions: np.ndarray) -> np.ndarray:
        return directions[off] @ points[:, :2].T - (directions * places)[off].sum(axis=1, keepdims=True)

    # An edge that ends without turning was cut by the example's box, and may well run on.
    on_the_way = (abs(apart(tangents) - _SLIDE / 2) < _SLIDE / 2) & (abs(apart(normals)) < _CORNER_WIDTH)
    chosen = off[(on_the_way & (abs(normals[off] @ points[:, 2:].T) < _TURNED)).any(axis=1)][:OVERRUN_PROBES]
    probes, shares = np.c_[slid, normals][chosen], np.zeros(OVERRUN_PROBES, np.float32)
    shares[: len(probes)] = piece_weights(probes) / weights[chosen // 2] / SCORED_POINTS
    return np.r_[probes, points[len(probes) :]].T.copy(), shares
