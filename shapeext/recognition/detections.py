"""Objects that were found, and the geometry of their boxes."""

from dataclasses import dataclass

import numpy as np

from shapeext._records import Record

_SAME_BOX = 0.6  # intersection over union


@dataclass(frozen=True, eq=False, repr=False)
class Detections(Record):
    """Objects in one image, best first.

    Attributes
    ----------
    boxes : (N, 4) float
        ``(x0, y0, x1, y1)`` on pixel edges, within the image.
    scores : (N,) float
        From 0 to 1.
    labels : (N,) str
    transforms : (N, 2, 3) float
        From the points of the example's image to those of this one.
    examples : (N,) int
        Which training example that is.
    positions : (N, 2) float
        Where the example's reference point lands.
    corners : (N, 4, 2) float
        The rotated box, on pixel edges like `boxes`, starting at the example's top-left corner.
    visible : (N,) float
        The share of the object that was seen: of its contour for a rigid model, else of its box.
    """

    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray
    transforms: np.ndarray
    examples: np.ndarray
    positions: np.ndarray
    corners: np.ndarray
    visible: np.ndarray

    @property
    def angles(self) -> np.ndarray:
        """Rotation after any mirroring, from -pi to pi. As y points down, positive is clockwise on screen."""
        (a, b), (c, d) = self.transforms[:, :, :2].transpose(1, 2, 0)
        sign = np.where(self.mirrored, -1, 1)
        return np.arctan2(sign * c - b, sign * a + d)

    @property
    def scales(self) -> np.ndarray:
        """Size relative to the example."""
        return np.sqrt(abs(np.linalg.det(self.transforms[:, :, :2])))

    @property
    def mirrored(self) -> np.ndarray:
        """Whether the object is the example's left-right mirror image."""
        return np.linalg.det(self.transforms[:, :, :2]) < 0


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


def suppress_overlaps(found: Detections, max_overlap: float) -> Detections:
    """Rank the detections, and drop each box that shares more than `max_overlap` of the smaller one's
    area with a better box of its label, or is nearly the same as a better box of another."""
    found = found[np.argsort(-found.scores, kind="stable")]
    areas, alive = box_areas(found.boxes), np.ones(len(found), bool)
    for best in range(len(found) if max_overlap < 1 else 0):
        if alive[best]:
            rest = slice(best + 1, None)
            shared = intersections(found.boxes[best], found.boxes[rest])
            covered = shared > max_overlap * np.minimum(areas[best], areas[rest])
            same = shared > max(max_overlap, _SAME_BOX) * (areas[best] + areas[rest] - shared)
            alive[rest] &= ~np.where(found.labels[rest] == found.labels[best], covered, same)
    return found[alive]
