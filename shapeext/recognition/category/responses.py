"""How templates respond to a window: part by part, and to shifts and stretches of the whole."""

import math
from functools import cache

import numpy as np

from shapeext._kernels import cache_aligned
from shapeext.core.image import PreparedImage
from shapeext.recognition.category._responses import SHIFTS, Comparison
from shapeext.recognition.category._similarity import as_blocks
from shapeext.recognition.category.hog import hog_cells, mirrored_cells
from shapeext.recognition.category.parameters import CategoryParameters
from shapeext.recognition.frames import Frames

REACH = SHIFTS // 2
_PART_SIDE = 7  # cells; the `flex` kernel is written for it
_DISTORTION_COST, _SHIFT_COST = 10.0, 0.02  # per squared change of log aspect, and per squared cell


class Templates:
    """(N, orientations, rows, columns) templates of one shape at one resolution, facing both ways.

    A `facing` is 0 for the templates as given and 1 for their mirror images.
    """

    def __init__(
        self, weights: np.ndarray, cell_mean: np.ndarray, samples: int, parameters: CategoryParameters
    ) -> None:
        self._parameters, self._cell_mean, self._samples = parameters, cell_mean, samples
        self.count, _, rows, columns = weights.shape
        self.grid = rows - 2 * parameters.context, columns - 2 * parameters.context
        both = np.stack([weights, mirrored_cells(weights)])
        self._means = self._laid_out(both.mean(axis=1))
        # With this gain the response of a typical part to clutter has a variance of 1.
        self._parts = self._laid_out(both * (math.sqrt(rows * columns) / _PART_SIDE))
        self._mean_parts = self._parts.mean(axis=1)
        inner = np.zeros(weights.shape[2:])
        inner[1:-1, 1:-1] = 1
        self._shares = self._laid_out(inner / inner.sum())

    def windows(self, image: PreparedImage, frames: Frames) -> np.ndarray:
        """Return the frames' cells, with room for every shift."""
        margin, faint = self._parameters.context + REACH, self._parameters.faint
        return hog_cells(image, frames, self.grid, margin, self._samples, self._cell_mean, faint)

    def scores(self, windows: np.ndarray, facing: int) -> np.ndarray:
        """Return (windows, templates) scores. Each template bends to the window on its own."""
        return self._flexible_scores(windows, self._parts[facing])

    def better_facings(self, windows: np.ndarray) -> np.ndarray:
        """Return the way in which the mean template fits each window better."""
        return self._flexible_scores(windows, self._mean_parts).argmax(axis=1)

    def _flexible_scores(self, windows: np.ndarray, parts: np.ndarray) -> np.ndarray:
        comparison, parameters = Comparison(windows, len(self._shares)), self._parameters
        return comparison.flexible_scores(
            parts, self._shares, parameters.shift_penalty, parameters.part_ceiling
        )

    def align(self, windows: np.ndarray, frames: Frames, facing: int) -> tuple[Frames, np.ndarray]:
        """Shift and stretch each frame to where the mean template responds most; return that response too.

        Such a move shifts every row and every column of cells by its own amount, so the response to any
        move is interpolated from the cells' responses to whole shifts, without looking at the image again.
        """
        down, across, moves, costs = _moves(self.grid, self._parameters.context, self._parameters.align == 1)
        best, totals = Comparison(windows, len(self._shares)).best_moves(
            self._means[facing], down, across, costs
        )
        return frames.moved(moves[best, :2], moves[best, 2:]), totals

    def _laid_out(self, cells: np.ndarray) -> np.ndarray:
        lead = [(0, 0)] * (cells.ndim - 2)
        flat = np.pad(cells, [*lead, (0, 0), (0, 2 * REACH)]).reshape(*cells.shape[:-2], -1)
        return cache_aligned(np.pad(flat, [*lead, (0, -flat.shape[-1] % 16)]).astype(np.float32))


@cache
def _moves(grid: tuple[int, int], context: int, free: bool) -> tuple[np.ndarray, ...]:
    """Return interpolation weights down and across, as `best_moves` takes them, and for each pair the
    move (shift x and y, stretch x and y) and its cost."""
    cells = math.sqrt(grid[0] * grid[1])
    shifts, stretches = (np.arange(-3, 4) / 2, np.arange(-2, 3) * 0.8 / cells) if free else ([0.0], [0.0])
    shift, stretch = (axis.ravel() for axis in np.meshgrid(shifts, stretches))

    def interpolation(count: int) -> np.ndarray:
        positions = np.arange(-context, count + context) - (count - 1) / 2
        moved = (shift[:, None] + np.expm1(stretch)[:, None] * positions).clip(-REACH, REACH)
        apart = abs(moved[:, None] - np.arange(-REACH, REACH + 1)[:, None])
        cubic = np.where(apart < 1, 1 + apart**2 * (1.5 * apart - 2.5), -0.5 * (apart - 1) * (apart - 2) ** 2)
        return (cubic * (apart < 2)).reshape(len(shift), -1).astype(np.float32)

    y, x = np.divmod(np.arange(len(shift) ** 2), len(shift))
    moves = np.column_stack([shift[x] / grid[1], shift[y] / grid[0], np.exp(stretch[x]), np.exp(stretch[y])])
    costs = _DISTORTION_COST * (stretch[x] - stretch[y]) ** 2 + _SHIFT_COST * (shift[x] ** 2 + shift[y] ** 2)
    down, across = np.pad(interpolation(grid[0]), [(0, 3), (0, 0)]), as_blocks(interpolation(grid[1]).T)[0]
    return down, across, moves, costs.astype(np.float32).reshape(len(shift), -1)
