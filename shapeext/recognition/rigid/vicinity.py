"""Where, and which way, a contour runs: a map with one bit for each orientation."""

import numpy as np

_CELLS_PER_RADIUS, _ORIENTATIONS = 32, 8
_SIDE = 4 * _CELLS_PER_RADIUS
_REACH = 2  # cells
_LEAST_REACH = 1.5  # in the pixels of the contour's finest level


def vicinity(points: np.ndarray, finest: float) -> np.ndarray:
    """Return the map of (K, 4) points with normals. It is indexed by x and y, from -2 to 2 radii."""
    reach = min(max(_REACH, round(_LEAST_REACH * _CELLS_PER_RADIUS / finest)), 2 * _REACH)
    near = np.zeros((_SIDE, _SIDE, _ORIENTATIONS), bool)
    (x, y), (dx, dy, turn) = (
        _cells(points[:, :2]).T,
        np.mgrid[-reach : reach + 1, -reach : reach + 1, -1:2][..., None],
    )
    near[x + dx, y + dy, (_orientations(points[:, 2:]) + turn) % _ORIENTATIONS] = True
    return np.packbits(near, bitorder="little").reshape(_SIDE, _SIDE)


def runs_along(near: np.ndarray, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Return which of the (K, 2) points lie near a contour, and parallel to it."""
    x, y = _cells(points).clip(0, _SIDE - 1).T
    return (near[x, y] >> _orientations(normals) & 1) > 0


def _cells(points: np.ndarray) -> np.ndarray:
    return ((points + 2) * _CELLS_PER_RADIUS).astype(int)


def _orientations(normals: np.ndarray) -> np.ndarray:
    angles = np.arctan2(normals[..., 1], normals[..., 0])
    return np.rint(angles * (_ORIENTATIONS / np.pi)).astype(int) % _ORIENTATIONS
