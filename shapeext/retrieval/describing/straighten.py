"""Undoes a turn that enlarged the canvas, whose plain corners would pass for a strong shape."""

import math

import numpy as np

from shapeext.core.scale_space import ScaleSpace

_SAMPLES = 160  # along the longer side, in which the lengths below are measured
_SLACK = 2.5
_TRIM = 1.7  # sampling spreads the rim outwards, and mixes it with the corners
_PLAIN = 0.03  # of the image's range
_ANGLES = np.radians(np.arange(2, 88.1, 0.25))
_LEAST_RIM = 0.75  # of a picture's rim must differ from the corners
_MOST_PIXELS = 512**2


def straightened(grey: np.ndarray) -> np.ndarray:
    """Return the tilted rectangular picture that touches all four sides of `grey`, or else `grey` itself."""
    corners = grey[(0, 0, -1, -1), (0, -1, 0, -1)]
    if min(grey.shape) < 32 or np.ptp(corners) > _PLAIN * np.ptp(grey[::4, ::4]):
        return grey
    space = ScaleSpace(grey)
    step = max(1, max(grey.shape) / _SAMPLES)
    found = _tilted_rectangle(space.sample(space.grid(step)))
    if found is None:
        return grey
    angle, size = found[0], 2 * (found[1] - _TRIM) * step
    step = max(1, math.sqrt(size.prod() / _MOST_PIXELS))
    picture = _cut_out(space.sample(space.grid(step)), angle, np.ceil(size / step).astype(int))
    # If the rectangle is plain too, its outline is all there is to see.
    return picture if picture[2:-2, 2:-2].std() > _PLAIN else grey


def _tilted_rectangle(pixels: np.ndarray) -> tuple[float, np.ndarray] | None:
    """Return the angle and half sides of the centred rectangle that the content fills."""
    content = abs(pixels - np.median(pixels[(0, 0, -1, -1), (0, -1, 0, -1)])) > _PLAIN
    height, width = content.shape
    rows = np.flatnonzero(content.any(axis=1))
    if len(rows) < 0.8 * height or content.any(axis=0).mean() < 0.8 or content.mean() > 0.98:
        return None
    middle = complex(width - 1, height - 1) / 2
    ends = np.array([content[rows].argmax(axis=1), width - 1 - content[rows, ::-1].argmax(axis=1)])
    turned = np.exp(-1j * _ANGLES)[:, None] * ((ends + 1j * rows).ravel() - middle)
    halves = np.c_[abs(turned.real).max(axis=1), abs(turned.imag).max(axis=1)]
    best = halves.prod(axis=1).argmin()
    angle, (long, short) = _ANGLES[best], halves[best]
    cos, sin = math.cos(angle), math.sin(angle)
    misfit = max(abs(long * cos + short * sin - width / 2), abs(long * sin + short * cos - height / 2))
    if misfit > _SLACK or min(long, short) < 4 * _SLACK:
        return None
    points = (np.arange(width) + 1j * np.arange(height)[:, None] - middle) * np.exp(-1j * angle)
    depth = np.minimum(long - abs(points.real), short - abs(points.imag))
    rim = content[(depth > _TRIM) & (depth < _TRIM + _SLACK)]
    return (angle, halves[best]) if rim.mean() >= _LEAST_RIM else None


def _cut_out(pixels: np.ndarray, angle: float, size: np.ndarray) -> np.ndarray:
    from PIL import Image

    matrix = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    affine = np.c_[matrix, (pixels.shape[::-1] - matrix @ size) / 2].ravel().tolist()
    source = Image.fromarray(np.ascontiguousarray(pixels))
    cut = source.transform(tuple(size.tolist()), Image.Transform.AFFINE, affine, Image.Resampling.BICUBIC)
    return np.asarray(cut)
