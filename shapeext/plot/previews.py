"""Small colour copies of image files."""

import numpy as np
from PIL import Image

from shapeext.core.geometry import to_edges, to_points, transform_points
from shapeext.io.files import PathLike
from shapeext.io.images import as_grey, as_pixels, image_size


def preview(path: PathLike, side: int) -> Image.Image:
    """Return the picture upright, in 8 bits, and at most `side` pixels each way."""
    pixels, _ = as_pixels(path, "the image", at_least=side, keep_colour=True)
    if pixels.dtype != np.uint8:
        grey = as_grey(pixels, str(path))
        pixels = np.interp(grey, (grey.min(), grey.max()), (0, 255)).astype(np.uint8)
    small = Image.fromarray(np.ascontiguousarray(pixels))
    small.thumbnail((side, side))
    return small


def aligned_preview(path: PathLike, transform: np.ndarray, size: np.ndarray, side: int) -> Image.Image:
    """Draw a picture in another's frame of `size`. `transform` leads from that one's pixels to its own."""
    shown = np.maximum(1, np.rint(size * min(1, side / max(*size, 1)))).astype(int)
    linear = transform[:, :2] * (size / shown)
    origin = to_edges(transform_points(transform, to_points(np.zeros((1, 2)))))
    # Reducing first keeps the warp from aliasing.
    whole = np.array(image_size(path))
    source = preview(path, max(1, round(whole.max() / np.linalg.norm(linear, axis=0).min()))).convert("RGBA")
    affine = (np.c_[linear, origin.T] * (source.size / whole)[:, None]).ravel().tolist()
    return source.transform(tuple(shown.tolist()), Image.Transform.AFFINE, affine, Image.Resampling.BICUBIC)
