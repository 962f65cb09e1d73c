"""Gaussian kernels, and images smoothed by them."""

import numpy as np

from shapeext.retrieval.describing._filters import blurred


def gaussian_taps(sigma: float, radius: int) -> np.ndarray:
    """Return the centre and one side of a Gaussian that sums to 1."""
    taps = np.exp(-((np.arange(radius + 1) / sigma) ** 2) / 2)
    return (taps / (2 * taps.sum() - taps[0])).astype(np.float32)


def gaussian(pixels: np.ndarray, sigma: float, widths: float) -> np.ndarray:
    """Smooth a float32 image by a Gaussian that is cut at this many `sigma`."""
    return blurred(pixels, gaussian_taps(sigma, round(widths * sigma)))
