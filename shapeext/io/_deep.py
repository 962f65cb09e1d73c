"""What pixels of more than 8 bits need: hot pixels and no-data values mended, and a range to go by."""

import math
from itertools import product

import numpy as np

from shapeext.core._image import fill_strays
from shapeext.core.image import Tones
from shapeext.io._grey import value_range

_SAMPLES = 16_000
_TAIL = 0.001  # the share of the pixels, at each end, that the robust range leaves out
_FENCE = 4  # in robust ranges: a pixel further out is a stray
_SPECK, _LINE = 4, 12  # strays among 5 x 5 pixels; a thin line has at least 5
_MOST_SENTINELS = 3  # at each end
_MANY_TONES, _BYTE_RANGE = 16, 256
_SENTINEL_STEP = 2  # in robust ranges: how far out an area of no data is put, so that its outline stays
_USUAL_WHITES = (1, 255, 65535)


def without_strays(pixels: np.ndarray, name: object) -> np.ndarray:
    """Return `pixels`, or a mended copy if some lie far outside the range of the rest.

    Specks take their neighbours' value. Values that mark missing data do too, along thin lines, and
    elsewhere move close to the range. Anything else that is bright or dark is content, and stays.
    """
    least, greatest = map(float, value_range(pixels, name))
    if pixels.dtype.kind in "iu" and max(-least, greatest) > 2**53 and greatest - least < 2**32:
        return pixels  # float64 cannot tell these apart
    if not (math.isfinite(least) and math.isfinite(greatest)):
        return pixels  # nor hold these
    tones = _tones_without_specks(pixels)
    low, high = _without_sentinels(tones)
    span, many = high - low, len(tones) > _MANY_TONES
    reach = span * (_FENCE if many else _BYTE_RANGE)  # a drawing's dots may be far from its few other tones
    fences = low - reach, high + reach
    if span == 0 or (fences[0] <= least and greatest <= fences[1]):
        return pixels

    mended = pixels.astype(np.float32 if np.can_cast(pixels.dtype, np.float32) else np.float64)
    for plane in np.moveaxis(np.atleast_3d(mended), 2, 0):
        is_stray = (plane < np.float64(fences[0])) | (plane > np.float64(fences[1]))
        fill_strays(plane, is_stray.view(np.uint8), _SPECK)
        for sign, edge in ((-1, low), (1, high)):
            is_beyond = sign * plane > np.float64(sign * edge + reach)
            values = np.unique(plane[is_beyond])
            if len(values) > _MOST_SENTINELS:  # content, beside which only the largest floats mean no data
                values = values[abs(values) > max(1e30, 1e10 * abs(edge))]
            if len(values) and all(_is_sentinel(value, low, high, many) for value in values.tolist()):
                is_missing = is_beyond & np.isin(plane, values)
                plane[is_missing] = edge + sign * _SENTINEL_STEP * span
                fill_strays(plane, is_missing.view(np.uint8), _LINE)
    return mended


def robust_tones(pixels: np.ndarray) -> Tones:
    """Return the scale of float32 pixels, so that the same picture gives the same channels in any depth."""
    least, greatest = float(pixels.min()), float(pixels.max())
    sample = np.sort(_sample(pixels), axis=None)
    tones = np.unique(_trimmed(sample)).astype(float)
    many = len(tones) > _MANY_TONES
    if many:  # An area of no data, or a frame, stands apart from the other tones.
        inner = tones[-2] - tones[1]
        tones = tones[int(tones[1] - tones[0] > inner) : len(tones) - int(tones[-1] - tones[-2] > inner)]
    low, high = float(tones[0]), float(tones[-1])
    if high - low <= 1e-4 * (greatest - least):  # a few small objects on plain ground
        low, high = least, greatest if greatest > least else least + max(abs(least), 1)
    rounding = 1e-5 * (high - low) + 2e-7 * max(abs(low), abs(high))
    quantum = max(min(float(np.diff(tones).min()), (high - low) / 32) if many else 0, rounding)
    for white in _USUAL_WHITES:
        if low >= -0.05 * white and high <= 1.05 * white and high - low >= white / 8:
            return Tones(0, white, quantum)
    return Tones(low, high, quantum)


def _sample(pixels: np.ndarray) -> np.ndarray:
    pace = int((pixels.size / _SAMPLES) ** 0.5) | 1
    return pixels[::pace, ::pace]


def _trimmed(ordered: np.ndarray) -> np.ndarray:
    tail = int(_TAIL * len(ordered))
    return ordered[tail : len(ordered) - tail]


def _tones_without_specks(pixels: np.ndarray) -> list[float]:
    """Return the distinct values of a sample, in order. Each is the median of three nearby pixels."""
    if min(pixels.shape[:2]) < 3:
        return [0.0]
    pace = int((pixels.size / _SAMPLES) ** 0.5) | 1
    a, b, c = (part[::pace, ::pace] for part in (pixels[:-2, :-2], pixels[1:-1, 2:], pixels[2:, 1:-1]))
    medians = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    tones = np.unique(_trimmed(np.sort(medians, axis=None)))
    if len(tones) == 1:  # Plain ground says nothing of the range, so ask what lies on it.
        others = pixels[pixels != tones[0]]
        tones = np.union1d(tones, others[:: len(others) // _SAMPLES + 1])
    return tones.astype(float).tolist()


def _without_sentinels(tones: list[float]) -> tuple[float, float]:
    """Return the narrowest range that leaves out only values which mark missing data."""
    for below, above in product(range(_MOST_SENTINELS, -1, -1), repeat=2):
        if below + above + 2 <= len(tones):
            low, high = tones[below], tones[-1 - above]
            outside = tones[:below] + tones[len(tones) - above :]
            if all(_is_sentinel(value, low, high, len(tones) > _MANY_TONES) for value in outside):
                return low, high
    return tones[0], tones[-1]


def _is_sentinel(value: float, low: float, high: float, many_tones: bool) -> bool:
    """No 8-bit picture, however it is scaled, has a tone that passes this test."""
    gap = max(low - value, value - high) / (high - low)
    return gap > _BYTE_RANGE or (
        gap > _MANY_TONES and many_tones and max(abs(value), abs(low), abs(high)) >= 999
    )
