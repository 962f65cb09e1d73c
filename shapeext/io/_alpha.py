"""Transparent pixels, which say nothing of the picture and so must not draw edges of their own."""

import numpy as np

from shapeext.io._grey import background_of, merge_channels, value_range

_SOLID = 0.9  # of a hole's close surroundings; less of them is opaque in line art
_SURROUNDINGS = 0.15  # of the root of the hole's area
_PLAIN = 0.05  # of white: a picture whose colours differ by less is drawn in alpha alone


def split_alpha(pixels: np.ndarray, name: object) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the other channels, and alpha as bytes unless it is even.

    The picture is laid on black or white, whichever shows its outline. A hole in a solid picture is
    instead filled from its rim, unless the picture is of one colour and its alpha is all there is to see.
    """
    colour, alpha = pixels[..., :-1], pixels[..., -1]
    clearest, opaque = map(float, value_range(alpha, name))
    if opaque <= 0:
        return np.zeros(alpha.shape, np.uint8), np.zeros(alpha.shape, np.uint8)
    if clearest == opaque:
        return colour, None
    if pixels.dtype == np.uint8:
        alpha, white = np.ascontiguousarray(alpha), 255.0
    else:
        # The dtype does not say what white is, but alpha is on the scale of the colours.
        colour = np.where(alpha[..., None] > 0, colour, 0)
        white = max(opaque, *(abs(float(value)) for value in value_range(colour, name)))
        colour = (colour / white).astype(np.float32)
        alpha, white = np.rint(alpha.clip(0) / opaque * 255).astype(np.uint8), 1.0
    grey = merge_channels(colour, name)
    laid = _blend(colour, white * background_of(grey.mean(where=alpha > 0) / white), alpha)
    is_opaque = alpha >= 128
    if is_opaque.any() and np.ptp(colour[is_opaque], axis=0).max() > _PLAIN * white:
        _fill_holes(laid, colour, alpha, is_opaque)
    return laid, alpha


def _blend(colour: np.ndarray, ground: np.ndarray | float, alpha: np.ndarray) -> np.ndarray:
    blended, grounds = np.empty(colour.shape, colour.dtype), np.broadcast_to(np.float32(ground), colour.shape)
    for top in range(0, len(colour), 64):  # in strips, so that the floats stay small
        rows = np.s_[top : top + 64]
        weights = alpha[rows, :, None] / np.float32(255)
        strip = colour[rows] * weights + grounds[rows] * (1 - weights)
        blended[rows] = np.rint(strip) if colour.dtype == np.uint8 else strip
    return blended


def _fill_holes(laid: np.ndarray, colour: np.ndarray, alpha: np.ndarray, is_opaque: np.ndarray) -> None:
    from scipy import ndimage  # slow to import

    labels, _ = ndimage.label(~is_opaque, np.ones((3, 3)))
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        if min(rows.start, columns.start, len(alpha) - rows.stop, alpha.shape[1] - columns.stop) == 0:
            continue
        reach = 2 + int(_SURROUNDINGS * np.count_nonzero(labels[rows, columns] == label) ** 0.5)
        window = tuple(slice(max(axis.start - reach, 0), axis.stop + reach) for axis in (rows, columns))
        distances = ndimage.distance_transform_edt(labels[window] != label)
        if is_opaque[window][(distances > 0) & (distances <= reach)].mean() < _SOLID:
            continue
        nearest = ndimage.distance_transform_edt(
            ~is_opaque[window], return_distances=False, return_indices=True
        )
        ground = ndimage.gaussian_filter(colour[window][tuple(nearest)], (1.5, 1.5, 0), output=np.float32)
        near = distances <= 2
        laid[window][near] = _blend(colour[window], ground, alpha[window])[near]
