"""Turned boxes: how objects, and hypotheses about them, lie in an image."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from shapeext.core.geometry import box_centres, box_corners, box_sides, boxes_around, linear_parts
from shapeext.core.records import Record


@dataclass(frozen=True, eq=False, repr=False)
class Frames(Record):
    """Boxes by their (N, 2) centres and sides, each mirrored or not and then turned by its angle."""

    centres: np.ndarray
    sides: np.ndarray
    angles: np.ndarray
    mirrored: np.ndarray

    @classmethod
    def of_boxes(cls, boxes: np.ndarray) -> "Frames":
        """Return the frames of upright (N, 4) boxes."""
        return cls(box_centres(boxes), box_sides(boxes), np.zeros(len(boxes)), np.zeros(len(boxes), bool))

    @classmethod
    def of_poses(cls, poses: np.ndarray, aspects: ArrayLike, mirrored: np.ndarray) -> "Frames":
        """Return frames of these widths over heights, from rows of x, y, log size and angle."""
        sides = np.exp(poses[:, 2:3]) * np.reshape(aspects, (-1, 1)) ** np.array([0.5, -0.5])
        return cls(poses[:, :2], sides, poses[:, 3], mirrored)

    @property
    def sizes(self) -> np.ndarray:
        """The roots of the areas."""
        return np.sqrt(self.sides[:, 0] * self.sides[:, 1])

    @property
    def aspects(self) -> np.ndarray:
        """Widths over heights."""
        return self.sides[:, 0] / self.sides[:, 1]

    def poses(self) -> np.ndarray:
        """Return rows of x, y, log size and angle."""
        return np.column_stack([self.centres, np.log(self.sizes), self.angles])

    def moved(self, shifts: np.ndarray, stretches: ArrayLike = 1, turns: ArrayLike = 0) -> "Frames":
        """Shift by fractions of the sides, multiply the sides and turn, all as seen within each frame."""
        signs = np.where(self.mirrored, -1, 1)
        x, y = (shifts * self.sides).T
        offsets = (signs * x + 1j * y) * np.exp(1j * self.angles)
        centres = self.centres + np.column_stack([offsets.real, offsets.imag])
        return Frames(centres, self.sides * stretches, self.angles + signs * turns, self.mirrored)

    def unmirrored(self) -> "Frames":
        """Return the same boxes, none of them mirrored."""
        return replace(self, mirrored=np.zeros(len(self), bool))

    def bounds(self, roundness: ArrayLike = 0) -> np.ndarray:
        """Return the upright boxes round rectangles (`roundness` 0), ellipses (1) or something between."""
        axes = abs(linear_parts(self.angles, self.mirrored, self.sides))
        square, ellipse = axes.sum(axis=2), np.hypot(axes[..., 0], axes[..., 1])
        return boxes_around(self.centres, square + np.reshape(roundness, (-1, 1)) * (ellipse - square))

    def corners(self) -> np.ndarray:
        """Return the (N, 4, 2) corners, from each frame's own top left."""
        axes = linear_parts(self.angles, self.mirrored, self.sides)
        return self.centres[:, None] + box_corners(np.array([-0.5, -0.5, 0.5, 0.5])) @ axes.swapaxes(1, 2)

    def transforms_from(self, sources: "Frames") -> np.ndarray:
        """Return the (N, 2, 3) transforms that carry each of `sources` onto its frame."""
        undone = linear_parts(sources.angles, sources.mirrored, np.ones((len(self), 1))).swapaxes(1, 2)
        linear = linear_parts(self.angles, self.mirrored, self.sides / sources.sides) @ undone
        return np.concatenate([linear, self.centres[..., None] - linear @ sources.centres[..., None]], axis=2)

    def sampling(self, rows: float, columns: float) -> np.ndarray:
        """Return the rows that the kernels take, for this many samples down and across each box."""
        signs = np.where(self.mirrored, -1.0, 1.0)
        return np.column_stack([self.centres, self.sides / (columns, rows), self.angles, signs])
