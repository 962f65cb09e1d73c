"""Any image to the prepared form that recognition works on."""

import numpy as np

from shapeext.core._image import has_colour
from shapeext.core.image import BYTE_TONES, PreparedImage
from shapeext.io._alpha import split_alpha
from shapeext.io._deep import robust_tones, without_strays
from shapeext.io._grey import as_float32
from shapeext.io.images import ImageLike, as_pixels

_FEWEST_QUANTA = 32  # bytes that span fewer, such as a mask of 0 and 1, are drawn rather than banded


def prepare_image(image: ImageLike | PreparedImage, name: str = "image") -> PreparedImage:
    """Read and check an image, unless that was done before. Errors call it `name`.

    An array is grey, grey + alpha, RGB or RGBA; pass OpenCV's BGR as ``image[..., ::-1]``. It is never
    changed, and contiguous bytes are not copied.

    Examples
    --------
    >>> heights = np.linspace(200, 250, 400, dtype=np.float32).reshape(20, 20)
    >>> heights[10, 10] = -9999  # no data
    >>> round(float(prepare_image(heights).pixels[10, 10]))
    226
    >>> prepare_image(np.zeros((20, 20, 3), np.uint8)).is_colour
    False
    """
    if isinstance(image, PreparedImage):
        return image
    pixels, source = as_pixels(image, name, keep_colour=True)
    if pixels.dtype == bool:
        pixels = pixels * np.uint8(255)
    alpha = None
    if pixels.ndim == 3 and pixels.shape[2] in (2, 4):
        pixels, alpha = split_alpha(pixels, source)
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    if pixels.dtype != np.uint8:
        pixels = as_float32(without_strays(pixels, source), source)
    pixels = _contiguous(pixels)
    if pixels.ndim == 3 and not has_colour(pixels):
        pixels = _contiguous(pixels[..., 1])
    if pixels.dtype != np.uint8:
        return PreparedImage(pixels, alpha, robust_tones(pixels))
    span = int(np.ptp(pixels[::16]))
    if span < _FEWEST_QUANTA:
        span = int(np.ptp(pixels))
    return PreparedImage(pixels, alpha, BYTE_TONES._replace(quantum=min(max(span, 1) / _FEWEST_QUANTA, 1)))


def _contiguous(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2 or pixels.flags.c_contiguous or pixels.strides[2] == pixels.strides[1] // 3 > 0:
        return np.require(pixels, requirements=["C", "A"])
    copy = np.empty(pixels.shape, pixels.dtype)
    for channel in range(3):  # NumPy would copy three values at a time, which is several times slower
        copy[..., channel] = pixels[..., channel]
    return copy
