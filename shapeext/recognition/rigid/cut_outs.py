"""Examples that transparency gives their shape, such as the files of icons and logos."""

import numpy as np

from shapeext.core.image import PreparedImage

_SAME_TONE = 0.1  # of the range from black to white


def is_flat(image: PreparedImage, opacity: np.ndarray) -> bool:
    """Return whether all that is opaque has one colour."""
    solid = image.pixels[opacity >= 0.98 * opacity.max()].astype(float)
    return bool(np.ptp(solid, axis=0).max() <= _SAME_TONE * np.ptp(image.pixels.astype(float)))


def is_cut_out(image: PreparedImage, opacity: np.ndarray) -> bool:
    """Transparency gives an object its shape if it surrounds the object, or if nothing else could."""
    border = np.concatenate([opacity[0], opacity[-1], opacity[:, 0], opacity[:, -1]])
    corners = opacity[[0, 0, -1, -1], [0, -1, 0, -1]]
    return bool((corners < 0.98).sum() >= 3 or border.mean() < 0.5 or is_flat(image, opacity))


def backed_views(image: PreparedImage, opacity: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return a cut-out's pixels on each background that it should be learned on, and that background.

    Which parts of a picture stand out depends on what lies behind it, so it is learned on white and on black.
    One flat colour looks alike on any.
    """
    inner = np.zeros(image.shape, bool)
    inner[1:-1, 1:-1] = True
    laid = image.pixels[np.unravel_index((opacity + 0.25 * inner).argmin(), image.shape)]
    black, white, _ = image.tones
    is_laid = (laid == black).all() or (laid == white).all()
    if is_flat(image, opacity) and (is_laid or opacity.min() == 0):
        return [(image.pixels, laid)]

    pixels = np.atleast_3d(image.pixels).astype(np.float32)
    # Where the image continues a picture into its holes, they stay so, and have no rims.
    is_solid, clear = opacity > 0.5, 1 - opacity
    enclosed = np.ones(image.shape, bool)
    for axis in (0, 1):
        enclosed &= np.logical_or.accumulate(is_solid, axis)
        enclosed &= np.flip(np.logical_or.accumulate(np.flip(is_solid, axis), axis), axis)
    holes = enclosed & (opacity < 0.02)
    if holes.any() and (not is_laid or (pixels[holes] != laid).any(axis=1).mean() > 0.5):
        clear *= ~enclosed
    views = []
    for tone in (white, black):
        view = pixels + clear[..., None] * (tone - (laid.astype(np.float32) if is_laid else pixels))
        view = np.rint(view).clip(0, 255) if image.pixels.dtype == np.uint8 else view
        views.append((view.astype(image.pixels.dtype).reshape(image.pixels.shape), np.full_like(laid, tone)))
    return views
