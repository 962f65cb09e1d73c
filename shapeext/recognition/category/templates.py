"""Learning templates: linear discriminants between an example's cells and clutter."""

import math

import numpy as np

from shapeext.core.scale_space import ScaleSpace
from shapeext.recognition.category.background import background
from shapeext.recognition.category.recipe import Recipe
from shapeext.recognition.category.windows import Frames, frame_cells
from shapeext.recognition.examples import Specimen

MAX_CELLS = 64  # along one side of a box
_SOLVER_STEPS = 20


def cell_grid(aspect: float, cells: int) -> tuple[int, int]:
    """Return rows and columns for about ``cells**2`` square cells in a box of this width over height."""
    rows, columns = (min(max(round(cells * aspect**power), 2), MAX_CELLS) for power in (-0.5, 0.5))
    return rows, columns


def example_cells(
    specimen: Specimen, space: ScaleSpace, grid: tuple[int, int], samples: int, recipe: Recipe
) -> np.ndarray:
    """Return an example's cells, averaged over slight shifts. Cells away from its mask are zero."""
    shifts = recipe.jitter * np.array([[0, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]]) / grid[::-1]
    box = np.tile(specimen.box, (len(shifts), 1))
    frames = Frames((box[:, :2] + box[:, 2:] - 1) / 2, box[:, 2:] - box[:, :2], np.zeros(len(box)))
    # One more ring gives the outer cells the neighbours that they have in a search.
    cells = frame_cells(
        space, frames.moved(shifts, np.ones(2)), grid, recipe.context + 1, background().cell_mean, samples
    )
    cells = cells.mean(axis=0)[:, 1:-1, 1:-1]
    if specimen.mask is None:
        return cells
    from scipy.ndimage import maximum_filter

    def quarter_cells(axis: int, count: int) -> np.ndarray:
        first, last = specimen.box[axis::2]
        shares = (np.arange(-4 * recipe.context, 4 * (count + recipe.context)) + 0.5) / (4 * count)
        return np.rint(first - 0.5 + (last - first) * shares).astype(int)

    x, y = quarter_cells(0, grid[1]), quarter_cells(1, grid[0])
    covered = specimen.mask[y.clip(0, space.height - 1)[:, None], x.clip(0, space.width - 1)]
    return cells * maximum_filter(covered, 8)[2::4, 2::4]


class Clutter:
    """The covariance of clutter over a window. It depends only on offsets, so the FFT applies it."""

    def __init__(self, shape: tuple[int, ...], ridge: float) -> None:
        by_offset = background().cell_covariance
        reach = len(by_offset) // 2
        self._shape = shape
        self._size = [8 * math.ceil(max(side + reach, 2 * reach + 1) / 8) for side in shape]
        padded = np.pad(by_offset, [(0, side - len(by_offset)) for side in self._size] + [(0, 0), (0, 0)])
        self._spectrum = np.fft.rfft2(np.roll(padded, -reach, (0, 1)), axes=(0, 1)).conj()
        self._ridge = ridge * np.diag(by_offset[reach, reach]).mean()
        self._inverse = np.linalg.inv(
            self._spectrum + self._ridge * np.eye(by_offset.shape[-1], dtype=np.float32)
        )

    def discriminants(self, cells: np.ndarray) -> np.ndarray:
        """Solve ``(covariance + ridge) w = cells`` for each of (N, orientations, rows, columns), by
        conjugate gradients, and scale each w so that clutter's response has a variance of 1."""
        weights, residual = np.zeros_like(cells), cells.copy()
        direction, before = np.zeros_like(cells), np.float32(1)
        for _ in range(_SOLVER_STEPS):
            guess = self._filter(self._inverse, residual)
            progress = _dots(residual, guess) + np.float32(1e-20)
            direction = guess + progress / before * direction
            image = self._filter(self._spectrum, direction) + self._ridge * direction
            length = progress / (_dots(direction, image) + np.float32(1e-20))
            weights, residual, before = weights + length * direction, residual - length * image, progress
        return self.standardised(weights)

    def standardised(self, weights: np.ndarray) -> np.ndarray:
        """Scale templates so that clutter's response to each has a variance of 1."""
        return weights / np.sqrt(
            abs(_dots(weights, self._filter(self._spectrum, weights))) + np.float32(1e-20)
        )

    def _filter(self, spectrum: np.ndarray, cells: np.ndarray) -> np.ndarray:
        transformed = np.fft.rfft2(cells, self._size).transpose(2, 3, 1, 0)
        filtered = np.fft.irfft2((spectrum @ transformed).transpose(3, 2, 0, 1), self._size)
        return filtered[..., : self._shape[0], : self._shape[1]]


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a * b).sum(axis=(1, 2, 3), keepdims=True)
