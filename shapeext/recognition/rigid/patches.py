"""The pixels that a model keeps of each example."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import box_sides
from shapeext.recognition import storage
from shapeext.recognition.examples import Specimen

LARGEST_PATCH = 2048 * 2048  # pixels; a larger example is kept at a half, a third... of its resolution
_MARGIN, _LEAST_MARGIN = 0.05, 4  # of the box's longer side, and in pixels
_WHITE, _OPAQUE = 65535, 255

# A row of `patch_layouts` is left, top, step, width, height and channels, and all 0 where there is no patch.
SCHEMA: storage.Schema = {
    "patch_layouts": ("i4", "examples", 6),
    "patch_pixels": ("u2", "patch values"),
    "patch_weights": ("u1", "patch pixels"),
}


class Patch(NamedTuple):
    """An example's box and a small margin, as far as its image reaches.

    Attributes
    ----------
    pixels : (height, width) or (height, width, 3) float32
        Grey or RGB, from 0 to 1. Bytes are divided by 255; other types are stretched to fill that range.
    weights : (height, width) float32, or None
        The example's mask times its opacity, unless that is 1 everywhere.
    transform : (2, 3) float
        From the points of the patch to those of the example's image.
    """

    pixels: np.ndarray
    weights: np.ndarray | None
    transform: np.ndarray


def pack_patches(specimens: Sequence[Specimen]) -> dict[str, np.ndarray]:
    """Return the arrays of `SCHEMA`."""
    layouts, pixels, weights = zip(*map(_cut, specimens), strict=True)
    return {
        "patch_layouts": np.array(layouts),
        "patch_pixels": np.concatenate([each.ravel() for each in pixels]),
        "patch_weights": np.concatenate([each.ravel() for each in weights]),
    }


def no_patches(count: int) -> dict[str, np.ndarray]:
    """Return the arrays of `SCHEMA` for examples whose pixels are not known."""
    return {
        "patch_layouts": np.zeros((count, 6), np.int32),
        "patch_pixels": np.empty(0, np.uint16),
        "patch_weights": np.empty(0, np.uint8),
    }


class Patches:
    """A model's checked patches, unpacked one at a time."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._layouts, self._pixels, self._weights = (arrays[name] for name in SCHEMA)
        steps, widths, heights, channels = self._layouts[:, 2:].astype(np.int64).T
        areas = widths * heights
        whole = (steps > 0) & (widths > 0) & (heights > 0) & np.isin(channels, (1, 3))
        if not (whole & (areas <= LARGEST_PATCH) | ~self._layouts.any(axis=1)).all():
            raise ValueError("patch_layouts has a patch of an impossible shape")
        self._pixel_starts, self._weight_starts = (np.r_[0, np.cumsum(n)] for n in (areas * channels, areas))
        if (self._pixel_starts[-1], self._weight_starts[-1]) != (len(self._pixels), len(self._weights)):
            raise ValueError("patch_layouts does not match patch_pixels and patch_weights")

    def get(self, number: int) -> Patch | None:
        """Return a patch, or None if the model has none of that example."""
        left, top, step, width, height, channels = self._layouts[number].tolist()
        if not step:
            return None
        pixels = self._pixels[slice(*self._pixel_starts[number : number + 2])] / np.float32(_WHITE)
        weights = self._weights[slice(*self._weight_starts[number : number + 2])].reshape(height, width)
        middle = (step - 1) / 2  # of the block that a pixel averages
        return Patch(
            pixels.reshape((height, width, 3) if channels == 3 else (height, width)),
            None if weights.min() == _OPAQUE else weights / np.float32(_OPAQUE),
            np.array([[step, 0, left + middle], [0, step, top + middle]], float),
        )


def _cut(specimen: Specimen) -> tuple[list[int], np.ndarray, np.ndarray]:
    image, box = specimen.image, specimen.box
    margin = max(_MARGIN * box_sides(box).max(), _LEAST_MARGIN)
    left, top = np.maximum(box[:2] - margin, 0).astype(int).tolist()
    right, bottom = np.minimum(np.ceil(box[2:] + margin), (image.width, image.height)).astype(int).tolist()
    step = math.ceil(math.sqrt((right - left) * (bottom - top) / LARGEST_PATCH))
    width, height = (right - left) // step, (bottom - top) // step

    def reduced(plane: np.ndarray) -> np.ndarray:
        blocks = plane[top : top + height * step, left : left + width * step]
        return blocks.reshape(height, step, width, step, -1).mean(axis=(1, 3), dtype=float)

    pixels, weights = reduced(image.pixels), np.ones((height, width, 1))
    for plane in (specimen.mask, image.opacity):
        if plane is not None:
            weights *= reduced(plane)
    if (pixels == pixels[..., :1]).all():
        pixels = pixels[..., :1]
    black, white = (0, 255) if image.pixels.dtype == np.uint8 else (pixels.min(), pixels.max())
    pixels = np.rint((pixels - black) * (_WHITE / (white - black or 1))).astype(np.uint16)
    return (
        [left, top, step, width, height, pixels.shape[2]],
        pixels,
        np.rint(_OPAQUE * weights).astype(np.uint8),
    )
