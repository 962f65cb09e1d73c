"""Places where an edge would lie if it ran on past a corner or an end of the contour.

A row of wires holds a plain symbol almost whole. What gives it away is that the wires do not stop.
"""

import numpy as np

from shapeext.recognition.rigid._alignment import Aligner
from shapeext.recognition.rigid._edge_map import EdgeMap
from shapeext.recognition.rigid.contour import SCORED_POINTS, Contour, piece_weights
from shapeext.recognition.rigid.scoring import TOLERANCE, beyond

_PROBES = 64
_RADIUS = 54  # in level pixels: where fits are first scored
_SLIDE, _CORNER_WIDTH = 0.25, 0.06  # in radii
_TURNED = 0.7  # the cosine between normals, below which the contour has turned
_EXCUSED = 0.1  # the share of a contour that clutter may seem to prolong
_STRICTNESS = 5


class Overruns:
    """The places of one contour. They weigh as much as their straight pieces, so a lead counts little."""

    def __init__(self, contour: Contour) -> None:
        level = contour.levels(_RADIUS)
        sources, probes = _probes(contour, contour.points[level])
        self._weights = np.zeros(_PROBES)
        self._weights[: len(probes)] = piece_weights(probes) / contour.weights[level, sources] / SCORED_POINTS
        self._finest = contour.finest
        self._rows = np.r_[probes, contour.points[level, len(probes) :]].T[None].copy()

    def strictness(self, edges: EdgeMap, poses: np.ndarray, polarity: bool) -> np.ndarray:
        """Return what to add to the exponent of each pose's score. A complete contour scores 1 anyway."""
        support = Aligner(edges, self._rows, self._finest, polarity).support(poses, _PROBES, TOLERANCE)
        return _STRICTNESS * beyond(support @ self._weights, _EXCUSED)


def _probes(contour: Contour, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Slide points both ways along the contour. Return the numbers and new rows of those that leave it."""
    places, normals = np.split(np.repeat(points[:SCORED_POINTS], 2, axis=0), 2, axis=1)
    tangents = normals[:, ::-1] * np.tile(np.array([[-1, 1], [1, -1]], np.float32), (SCORED_POINTS, 1))
    slid = places + _SLIDE * tangents
    straight = contour.runs_along(places - _SLIDE * tangents, normals)
    off = np.flatnonzero(straight & ~contour.runs_along(slid, normals))

    def apart(directions: np.ndarray) -> np.ndarray:
        return directions[off] @ points[:, :2].T - (directions * places)[off].sum(axis=1, keepdims=True)

    # An edge that ends without turning was cut by the example's box, and may well run on.
    on_the_way = (abs(apart(tangents) - _SLIDE / 2) < _SLIDE / 2) & (abs(apart(normals)) < _CORNER_WIDTH)
    chosen = off[(on_the_way & (abs(normals[off] @ points[:, 2:].T) < _TURNED)).any(axis=1)][:_PROBES]
    return chosen // 2, np.c_[slid, normals][chosen]
