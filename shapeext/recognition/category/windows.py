"""Hypotheses about where an object is, and the cells of oriented gradients that they frame."""

from dataclasses import dataclass

import numpy as np

from shapeext._records import Record
from shapeext.features.scale_space import ScaleSpace
from shapeext.recognition.category._windows import ORIENTATIONS, cut_cells

CELL_SAMPLES = 8  # along each side of a cell
_FAINT = 0.04  # gradients below this share of the image's contrast are not amplified
_CEILING = 0.5  # so that one strong edge cannot fill a cell's neighbourhood


@dataclass(frozen=True, eq=False, repr=False)
class Frames(Record):
    """Boxes by their (N, 2) centres and sides, and (N,) angles."""

    centres: np.ndarray
    sides: np.ndarray
    angles: np.ndarray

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
    rows, columns = grid[0] + 2 * margin, grid[1] + 2 * margin
    steps = frames.sides / (grid[1] * samples, grid[0] * samples)
    numbers = np.maximum(np.ceil(np.log2(steps.max(axis=1))) - 1, 0).astype(int)
    cells = np.empty((len(frames), ORIENTATIONS, rows, columns), np.float32)
    faint = _FAINT * space.contrast(1) + 1e-6
    for number in set(numbers.tolist()):
        source, plane, _ = space.octave(number)
        chosen = numbers == number
        poses = np.column_stack([source.from_image(frames.centres), steps / source.step, frames.angles])[
            chosen
        ]
        part = np.empty((len(poses), *cells.shape[1:]), np.float32)
        cut_cells(plane, poses, rows, columns, samples, faint, _CEILING, part)
        cells[chosen] = part
    cells -= mean[:, None, None]
    x, y = cell_centres(frames, grid, margin)
    cells *= ((x > -0.5) & (x < space.width - 0.5) & (y > -0.5) & (y < space.height - 0.5))[:, None]
    return cells


def cell_centres(frames: Frames, grid: tuple[int, int], margin: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the (N, rows, columns) x and y of the cells in the image."""
    down, across = ((np.arange(-margin, count + margin) + 0.5) / count - 0.5 for count in grid)
    u, v = frames.sides[:, 0, None, None] * across, frames.sides[:, 1, None, None] * down[:, None]
    cos, sin = np.cos(frames.angles)[:, None, None], np.sin(frames.angles)[:, None, None]
    x, y = frames.centres.T[:, :, None, None]
    return (x + cos * u) - sin * v, (y + sin * u) + cos * v


def mirrored_cells(cells: np.ndarray) -> np.ndarray:
    """Return the (..., orientations, rows, columns) cells of the left-right mirror image."""
    return cells[..., -np.arange(ORIENTATIONS), :, ::-1]
