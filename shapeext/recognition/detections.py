"""Objects that were found, and the geometry of their boxes."""

from dataclasses import dataclass

import numpy as np

from shapeext.core.records import Record


@dataclass(frozen=True, eq=False, repr=False)
class Evidence(Record):
    """Why each object was found. Each method has a subclass with its own columns."""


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
        The rotated box, on pixel edges like `boxes`, starting at the example's top-left corner. An object
        that lay at a slant in its example's box gets the box that fits it.
    visible : (N,) float
        The share of the object that was seen: of its contour for a rigid model, else of its box.
    evidence : Evidence
        The measures behind each score; which ones depends on the method.
    """

    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray
    transforms: np.ndarray
    examples: np.ndarray
    positions: np.ndarray
    corners: np.ndarray
    visible: np.ndarray
    evidence: Evidence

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
