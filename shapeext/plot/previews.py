"""Small colour copies of image files."""

import numpy as np
from PIL import Image

from shapeext.io import _decode
from shapeext.io.files import PathLike, as_path
from shapeext.io.images import as_grey


def preview(path: PathLike, side: int) -> Image.Image:
    """Return the picture upright, in 8 bits, and at most `side` pixels each way."""
    path = as_path(path)
    with _decode.open_picture(path) as picture, _decode.decoding(path):
        picture.draft(None, (side, side))
        _decode.reserve_pixels(picture)
        pixels = _decode.upright_pixels(picture, keep_colour=True)
    if pixels.dtype != np.uint8:
        grey = as_grey(pixels, str(path))
        pixels = np.interp(grey, (grey.min(), grey.max()), (0, 255)).astype(np.uint8)
    small = Image.fromarray(np.ascontiguousarray(pixels))
    small.thumbnail((side, side))
    return small
