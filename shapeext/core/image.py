"""The form that an image takes once it has entered: checked pixels, and pyramids that are built on demand."""

from functools import cached_property

import numpy as np

from shapeext.core.scale_space import ScaleSpace

# ITU-R BT.601, as in Pillow's conversion.
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class PreparedImage:
    """One image, shared by every stage that looks at it. `shapeext.io.preparing.prepare_image` makes it.

    Attributes
    ----------
    pixels : (height, width) or (height, width, 3) uint8 or float32
        Grey or RGB, finite, and laid on a plain background where it was transparent.
    opacity : (height, width) float32, or None
        From 0 to 1, if the image had transparent pixels.
    """

    def __init__(self, pixels: np.ndarray, opacity: np.ndarray | None = None) -> None:
        self.pixels, self.opacity = pixels, opacity
        self.height, self.width = self.shape = pixels.shape[:2]
        self.is_colour = pixels.ndim == 3

    @cached_property
    def grey(self) -> np.ndarray:
        """The brightness, in the type of `pixels`."""
        if not self.is_colour:
            return self.pixels
        grey = self.pixels @ _LUMA
        return np.rint(grey).astype(np.uint8) if self.pixels.dtype == np.uint8 else grey

    @cached_property
    def space(self) -> ScaleSpace:
        """The pyramid of the brightness."""
        return ScaleSpace(self.grey)

    def crop(self, left: int, top: int, right: int, bottom: int) -> "PreparedImage":
        """Return the part of the image within these pixel edges, none of which is negative."""
        window = np.s_[top:bottom, left:right]
        opacity = None if self.opacity is None else self.opacity[window]
        return PreparedImage(np.ascontiguousarray(self.pixels[window]), opacity)
