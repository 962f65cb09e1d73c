"""The form that an image takes once it has entered: checked pixels, and pyramids that are built on demand."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from shapeext._kernels import Plane
from shapeext.core._image import mix
from shapeext.core.contrast import LocalStatistics
from shapeext.core.scale_space import BytePyramid, Pyramid, ScaleSpace

# Y, Cr and Cb of ITU-R BT.601, as weights of G, R - G and B - G. Y equals Pillow's grey.
_LUMA, _CHROMA = (1, 0.299, 0.114), ((0, 0.5, -0.081312), (0, -0.168736, 0.5))
_NEUTRAL = 128  # a byte of chroma that is grey


class Tones(NamedTuple):
    """The pixel values that count as 0 and 1, and the least difference that the pixels can express."""

    black: float
    white: float
    quantum: float


BYTE_TONES = Tones(0, 255, 1)


class PreparedImage:
    """One image, shared by every stage that looks at it. `shapeext.io.preparing.prepare_image` makes it.

    Attributes
    ----------
    pixels : (height, width) or (height, width, 3) uint8 or float32
        Grey or RGB, contiguous and finite. Where it was transparent it is laid on black or white, but a
        hole in a solid picture continues its surroundings.
    tones : Tones
        0 to 255 for bytes. For deeper pixels it is their type's usual range if they make use of it, and
        otherwise the range that nearly all of them lie in.
    """

    def __init__(
        self, pixels: np.ndarray, alpha: np.ndarray | None = None, tones: Tones = BYTE_TONES
    ) -> None:
        self.pixels, self.tones, self._alpha = pixels, tones, alpha
        self.height, self.width = self.shape = pixels.shape[:2]
        self.is_colour = pixels.ndim == 3

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return PreparedImage, (self.pixels, self._alpha, self.tones)

    @cached_property
    def opacity(self) -> np.ndarray | None:
        """(height, width) float32 from 0 to 1, or None if the image is opaque."""
        return None if self._alpha is None else self._alpha / np.float32(255)

    @cached_property
    def grey(self) -> np.ndarray:
        """The brightness, in the type of `pixels`."""
        return mix(self.pixels, *_LUMA) if self.is_colour else self.pixels

    @cached_property
    def brightness(self) -> Pyramid:
        """The first of the `channels`, without the cost of the others."""
        return self._pyramid(self.grey, self.tones.black)

    @cached_property
    def channels(self) -> tuple[Pyramid, ...]:
        """Brightness from 0 to 1 and, for a colour image, Cr and Cb from -0.5 to 0.5 on the same scale.

        Deep images may pass these ranges.
        """
        if not self.is_colour:
            return (self.brightness,)
        neutral = _NEUTRAL if self.pixels.dtype == np.uint8 else 0
        # Halves round down, or pure red and blue would pass 255.
        planes = (mix(self.pixels, *weights, neutral - 0.01) for weights in _CHROMA)
        return self.brightness, *(self._pyramid(plane, neutral) for plane in planes)

    @cached_property
    def statistics(self) -> LocalStatistics:
        """The contrast and noise of the `channels` at each place."""
        return LocalStatistics(self.channels)

    @cached_property
    def space(self) -> ScaleSpace:
        """The brightness as the paper takes it: stretched to its extremes, with one contrast and noise."""
        return ScaleSpace(self.grey)

    @property
    def quantum(self) -> float:
        """The least difference that the pixels can express, on the scale of the `channels`."""
        return self.tones.quantum * self._gain

    @property
    def _gain(self) -> float:
        return 1 / (self.tones.white - self.tones.black)

    def _pyramid(self, plane: np.ndarray, zero: float) -> Pyramid:
        if plane.dtype == np.uint8:
            return BytePyramid(plane, zero, self._gain)
        return Pyramid(Plane(plane, zero, self._gain))

    def crop(self, left: int, top: int, right: int, bottom: int) -> "PreparedImage":
        """Return the part within these pixel edges, none of which is negative, with the same `tones`."""
        window = np.s_[top:bottom, left:right]
        alpha = None if self._alpha is None else self._alpha[window]
        return PreparedImage(np.ascontiguousarray(self.pixels[window]), alpha, self.tones)
