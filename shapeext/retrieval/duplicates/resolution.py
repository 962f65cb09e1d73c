"""Whether the larger of two pictures was merely enlarged from the smaller.

Enlarging adds nothing above the source's Nyquist frequency, and weakens what lies just below it, where
reducing would have weakened the smaller picture. Both must show, since a soft original is also empty up
there.
"""

import numpy as np

from shapeext.retrieval.duplicates._planes import steep_points
from shapeext.retrieval.duplicates.alignment import Pair
from shapeext.retrieval.duplicates.layers import zoom_of

_SIDE = 40  # of a patch, in coarse pixels
_PATCHES = 3
_BANDS = (
    np.array([3.5, 8.5, 13.5, 19.5, 25.5, 40.5]) / 20
)  # of the coarse Nyquist frequency, between two bins
_LOW, _HIGH, _BEYOND = 1, 3, 5
_MOST_BEYOND = 0.18  # of the power in the high band
_MOST_KEPT = 0.8  # of the high band's power


def is_enlarged(pair: Pair) -> bool:
    zoom, pose = zoom_of(pair.fit.pose), pair.fit.pose
    width, height = pair.coarse.size
    side = min(_SIDE, width // 2, height // 2)
    steep = steep_points(pair.layers[0].pixels, max(side, min(width, height) // 4), side // 2 + 1)
    centres = steep[np.argsort(-np.hypot(steep[:, 3], steep[:, 4]), kind="stable")[:_PATCHES], :2]
    fine = _band_powers(pair.fine.luma, centres @ pose[:2, :2].T + pose[:2, 2], round(side * zoom), zoom)
    if fine[_BEYOND] >= _MOST_BEYOND * fine[_HIGH]:
        return False
    coarse = _band_powers(pair.coarse.luma, centres, side, 1)
    # Rounding and compression give the smaller picture fine detail of its own.
    noise = 1 + pair.coarse.quantisation**2 / 4
    return bool(fine[_HIGH] * coarse[_LOW] < _MOST_KEPT * (coarse[_HIGH] - noise) * fine[_LOW])


def _band_powers(plane: np.ndarray, centres: np.ndarray, side: int, zoom: float) -> np.ndarray:
    """Return the variance in each band, over patches under a Hann window."""
    side = min(side, *plane.shape)
    window = np.outer(*[np.hanning(side).astype(np.float32)] * 2)
    starts = np.rint(centres - side / 2).clip(0, np.subtract(plane.shape[::-1], side)).astype(int)
    patches = np.array([plane[y : y + side, x : x + side] for x, y in starts]).reshape(-1, side, side)
    spectra = np.fft.rfft2((patches - patches.mean(axis=(1, 2), keepdims=True)) * window)
    power = (spectra.real**2 + spectra.imag**2).sum(axis=0) * 2 / (_PATCHES * side**2 * (window**2).sum())
    frequencies = 2 * zoom * np.maximum(abs(np.fft.fftfreq(side))[:, None], np.fft.rfftfreq(side))
    return np.bincount(np.searchsorted(_BANDS, frequencies).ravel(), power.ravel(), len(_BANDS) + 1)
