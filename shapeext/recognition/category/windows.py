"""Hypotheses about where an object is, and the cells of oriented gradients that they frame."""

from dataclasses import dataclass

import numpy as np

from shapeext.core.records import Record
from shapeext.core.scale_space import ScaleSpace
from shapeext.recognition.category._windows import CELL_SAMPLES, ORIENTATIONS, cut_cells

_FAINT = 0.04  # gradients below this share of the image's contrast are not amplified


@dataclass(frozen=True, eq=False, repr=False)
class Frames(Record):
    """Boxes by their (N, 2) centres and sides, and (N,) angles."""

    centres: np.ndarray
    sides: np.ndarray
    angles: np.ndarray

    def poses(self) -> np.ndarray:
        """Return rows of x, y, log size and angle."""
        return np.column_stack([self.centres, np.log(self.sides.prod(axis=1)) / 2, self.angles])

    def moved(self, shifts: np.ndarray, stretches: np.ndarray) -> "Frames":
        """Shift along the boxes' own axes, in fractions of their sides, and multiply the sides."""
        x, y = (shifts * self.sides).T
        cos, sin = np.cos(self.angles), np.sin(self.angles)
        offsets = np.column_stack([cos * x - sin * y, sin * x + cos * y])
        return Frames(self.centres + offsets, self.sides * stretches, self.angles)


def frame_cells(
    space: ScaleSpace,
    frames: Frames,
    grid: tuple[int, int],
    margin: int,
    mean: np.ndarray,
    samples: int = CELL_SAMPLES,
) -> np.ndarray:
    """Return (N, orientations, rows, columns) cells, less their `mean` in clutter.

    Each box is divided into `grid` rows and columns, with `margin` more on every side. Cells outside
    the image are zero, which says nothing for or against an object.
    """
    steps = frames.sides / (grid[1] * samples, grid[0] * samples)
    rows = np.concatenate([frames.centres, steps, frames.angles[:, None]], axis=1, dtype=float)
    shape, faint = (grid[0] + 2 * margin, grid[1] + 2 * margin), _FAINT * space.contrast(1) + 1e-6
    return cut_cells(space, rows, *shape, samples, faint, mean.astype(np.float32))


def mirrored_cells(cells: np.ndarray) -> np.ndarray:
    """Return the (..., orientations, rows, columns) cells of the left-right mirror image."""
    return cells[..., -np.arange(ORIENTATIONS), :, ::-1]
