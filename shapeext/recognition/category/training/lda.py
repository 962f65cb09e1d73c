"""LDA on whitened HOG (Hariharan, Malik and Ramanan, 2012): templates from one example and no negatives."""

import math

import numpy as np
from scipy import fft

from shapeext.recognition.category.training.background import background

_SOLVER_STEPS = 12


class HogCovariance:
    """The covariance of clutter's cells over a window. It depends only on offsets, so the FFT applies it."""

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

    def lda(self, cells: np.ndarray, steps: int = _SOLVER_STEPS) -> np.ndarray:
        """Solve ``(covariance + ridge) w = cells`` for each of (N, orientations, rows, columns), by
        conjugate gradients, and scale each w so that clutter's response has a variance of 1."""
        weights, residual = np.zeros_like(cells), cells.copy()
        direction, before = np.zeros_like(cells), np.float32(1)
        for _ in range(steps):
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
        transformed = fft.rfft2(cells, self._size).transpose(2, 3, 1, 0)
        filtered = fft.irfft2((spectrum @ transformed).transpose(3, 2, 0, 1), self._size)
        return filtered[..., : self._shape[0], : self._shape[1]]


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a * b).sum(axis=(1, 2, 3), keepdims=True)
