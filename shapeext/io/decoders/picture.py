"""What every decoder offers, and the limit and errors that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

MAX_PIXELS = 500_000_000


class Picture(ABC):
    """An open image file, of which only the header has been read. Pages count from 0."""

    is_lossy = False

    def page_count(self) -> int:
        """Count the pages or frames, leaving out thumbnails and overviews."""
        return 1

    @abstractmethod
    def size(self, page: int) -> tuple[int, int]:
        """Return the upright width and height."""

    @abstractmethod
    def pixels(self, page: int, keep_colour: bool) -> np.ndarray:
        """Decode to upright (H, W) or (H, W, channels), with any opacity as the last of 2 or 4 channels.

        Without `keep_colour`, a decoder that has a quick way to grey may take it.
        """

    def reduce(self, at_least: int, keep_colour: bool) -> None:  # noqa: B027 (few formats can)
        """Allow `pixels` to be smaller, down to this short side."""

    def close(self) -> None:  # noqa: B027 (most hold nothing but the caller's stream)
        """Free what the library holds."""


def check_pixel_count(width: int, height: int, name: object) -> None:
    """Refuse an image with no pixels, or with more than `MAX_PIXELS`."""
    if width <= 0 or height <= 0:
        raise ValueError(f"{name} has no pixels: its size is {width}x{height}")
    if width * height > MAX_PIXELS:
        raise ValueError(f"{name} is {width}x{height}, above the limit of {MAX_PIXELS // 10**6} megapixels")


@contextmanager
def decoding(name: object) -> Iterator[None]:
    """Turn whatever a decoder raises on damaged data into an `OSError` that names the image."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise OSError(f"cannot read {name}: {str(error) or type(error).__name__}") from error


def turn_upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Apply the orientation tag of EXIF and TIFF, which runs from 1 to 8."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def upright_size(width: int, height: int, orientation: int) -> tuple[int, int]:
    """Return the size that `turn_upright` leads to."""
    return (height, width) if orientation in (5, 6, 7, 8) else (width, height)


def rescale(samples: np.ndarray, white: int, dtype: type[np.unsignedinteger]) -> np.ndarray:
    """Stretch samples that run up to `white` over the whole range of `dtype`."""
    top = np.iinfo(dtype).max
    if top % white == 0:
        return samples.astype(dtype) * dtype(top // white)
    return np.rint(samples * (top / white)).clip(0, top).astype(dtype)


def inks_to_rgb(inks: np.ndarray) -> np.ndarray:
    """Convert CMYK of any depth without a profile, by the formula that Pillow uses."""
    white = np.iinfo(inks.dtype).max if inks.dtype.kind in "iu" else 1
    colour = (white - inks[..., :3]) * (1 - inks[..., 3:4] / np.float32(white))
    return (colour if white == 1 else np.rint(colour)).astype(inks.dtype)
