"""Boxes and transforms.

Points have pixel centres at whole numbers, and boxes lie on pixel edges, half a pixel further on.
`to_points` and `to_edges` are the only conversions between the two.
"""

import numpy as np


def to_points(edges: np.ndarray) -> np.ndarray:
    """Convert positions on pixel edges, as boxes have, to positions among pixel centres."""
    return edges - 0.5


def to_edges(points: np.ndarray) -> np.ndarray:
    """Convert positions among pixel centres to positions on pixel edges."""
    return points + 0.5


def box_centres(boxes: np.ndarray) -> np.ndarray:
    """Return the (..., 2) points in the middle of (..., 4) boxes."""
    return to_points((boxes[..., :2] + boxes[..., 2:]) / 2)


def box_sides(boxes: np.ndarray) -> np.ndarray:
    """Return the (..., 2) widths and heights of (..., 4) boxes."""
    return boxes[..., 2:] - boxes[..., :2]


def boxes_around(centres: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Return the (..., 4) boxes of these sides about (..., 2) points."""
    return to_edges(np.concatenate([centres - sides / 2, centres + sides / 2], axis=-1))


def transform_points(transforms: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply (..., 2, 3) transforms to (..., K, 2) points."""
    return points @ transforms[..., :2].swapaxes(-1, -2) + transforms[..., None, :, 2]


def linear_parts(angles: np.ndarray, mirrored: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Return (N, 2, 2) matrices that scale x and y by (N, 2) or (N, 1) `scales`, mirror, then turn."""
    cos, sin, sign = np.cos(angles), np.sin(angles), np.where(mirrored, -1, 1)
    return np.stack([cos * sign, -sin, sin * sign, cos], axis=-1).reshape(-1, 2, 2) * scales[:, None, :]


def box_corners(boxes: np.ndarray) -> np.ndarray:
    """Return the (..., 4, 2) corners of boxes, clockwise from the top left."""
    return boxes[..., [[0, 1], [2, 1], [2, 3], [0, 3]]]


def box_areas(boxes: np.ndarray) -> np.ndarray:
    """Return the areas of (..., 4) boxes; an inverted one has none."""
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the areas that (..., 4) boxes share; the leading axes broadcast."""
    return (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(axis=-1)


def box_overlaps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return intersection over union for (..., 4) boxes; the leading axes broadcast."""
    shared = intersections(a, b)
    return shared / np.maximum(box_areas(a) + box_areas(b) - shared, 1e-12)
