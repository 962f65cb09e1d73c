"""Image files to pixel arrays, through Pillow, under this package's own pixel limit."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

MAX_PIXELS = 500_000_000

# Pillow's name for each format, and the plugin that reads it.
_PLUGINS = {
    "JPEG": "Jpeg",
    "PNG": "Png",
    "BMP": "Bmp",
    "GIF": "Gif",
    "PPM": "Ppm",
    "TIFF": "Tiff",
    "WEBP": "WebP",
}
_ORIENTATION_TAG, _BITS_TAG, _PLANAR_TAG = 0x0112, 0x0102, 0x011C
_DEEP_LAYOUTS = ("RGB;16B", "RGBA;16B", "LA;16B", ("RGB", 65535))
_DEEP_ADVICE = "save it as grey, or load it with tifffile or OpenCV and pass the array"
_LEAST_HIGH_BYTE = 16  # the values of a 12-bit camera stay below it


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


@contextmanager
def open_picture(path: Path) -> Iterator[ImageFile]:
    """Open an image file, reading only its header."""
    with path.open("rb") as file:
        with decoding(path):
            picture = _open_header(file)
        check_pixel_count(*picture.size, path)
        yield picture


def _open_header(file: BinaryIO) -> ImageFile:
    # `Image.open` applies a lower pixel limit, which is a global that belongs to the host program.
    from importlib import import_module

    from PIL import Image

    prefix = file.read(16)
    if not prefix:
        raise ValueError("the file is empty")
    for format_name, plugin in _PLUGINS.items():
        import_module(f"PIL.{plugin}ImagePlugin")
        factory, accepts = Image.OPEN[format_name]
        if accepts is not None and accepts(prefix) is True:
            file.seek(0)
            return factory(file, "")
    raise ValueError("it is not a PNG, JPEG, TIFF, BMP, WebP, GIF or PGM image")


def select_page(picture: Image, page: int | None, path: Path) -> None:
    """Move to `page`, which a file of several pages must be given."""
    with decoding(path):
        # The further frames of a phone's JPEG are previews and gain maps.
        count = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
    if page is None and count > 1:
        raise ValueError(f"{path} has {count} pages: choose one with read_image(path, page=0)")
    if page:
        if page >= count:
            raise ValueError(f"page must be from 0 to {count - 1} for {path}, not {page}")
        with decoding(path):
            picture.seek(page)
        check_pixel_count(*picture.size, path)


def reserve_pixels(picture: Image) -> None:
    """Allocate a TIFF's pixels, since its plugin applies Pillow's limit again if left to do so."""
    from PIL import Image, TiffImagePlugin

    if isinstance(picture, TiffImagePlugin.TiffImageFile):
        stored = picture.tag_v2[TiffImagePlugin.IMAGEWIDTH], picture.tag_v2[TiffImagePlugin.IMAGELENGTH]
        picture.im = Image.new(picture.mode, stored, None).im


def is_deep_colour(picture: ImageFile) -> bool:
    """Say whether Pillow will keep only the high bytes of 16-bit samples. Ask before decoding."""
    if picture.mode not in ("RGB", "RGBA", "CMYK"):
        return False
    if picture.format != "TIFF":  # PNG and PPM tell their depth only to the decoder.
        return picture.format in ("PNG", "PPM") and picture.tile[0][3] in _DEEP_LAYOUTS
    tags = picture.getexif()
    is_deep = 16 in np.atleast_1d(tags.get(_BITS_TAG, 1))
    if is_deep and tags.get(_PLANAR_TAG) == 2 and picture.tile[0][0] == "raw":  # Pillow would give noise.
        raise ValueError(f"uncompressed 16-bit colour in separate planes is not supported: {_DEEP_ADVICE}")
    return is_deep


def check_high_bytes(picture: Image) -> None:
    """Refuse deep colour of which too few levels are left."""
    ranges = np.array(picture.getextrema())
    if picture.mode == "RGBA" and ranges[3, 0] == 255:  # Opaque alpha says nothing about the colours.
        ranges = ranges[:3]
    if ranges.max() < _LEAST_HIGH_BYTE:
        raise ValueError(f"its 16-bit colours are all below 4096, and only 8 bits are read: {_DEEP_ADVICE}")


def orientation(picture: Image) -> int:
    """Return the EXIF orientation, from 1 to 8, that is still to be applied to the pixels."""
    from PIL import Image

    if picture.format == "TIFF":  # Pillow turns these itself.
        return 1
    # The PNG plugin's own method would decode the whole image.
    value = Image.Image.getexif(picture).get(_ORIENTATION_TAG)
    return value if isinstance(value, int) and 1 <= value <= 8 else 1


def upright_pixels(picture: Image, keep_colour: bool = False) -> np.ndarray:
    """Decode to (H, W) or (H, W, channels), with any transparency as the last of 2 or 4 channels."""
    turn = orientation(picture)
    pixels = _stored_pixels(picture, keep_colour)
    if turn >= 5:
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]


def _stored_pixels(picture: Image, keep_colour: bool) -> np.ndarray:
    picture.load()
    if picture.mode == "F" or picture.mode.startswith("I"):
        pixels = np.asarray(picture)
        if picture.format == "PPM" and picture.mode == "I":  # Pillow widens a 16-bit PGM.
            pixels = pixels.astype(np.uint16)
        if "transparency" in picture.info:
            alpha = (pixels != picture.info["transparency"]) * np.uint16(65535)
            return np.dstack([pixels, alpha])
        return pixels
    if picture.mode == "LAB":
        return np.asarray(picture.getchannel("L"))
    if picture.has_transparency_data:
        mode = "LA" if picture.mode in ("1", "L", "LA", "La") else "RGBA"
    else:
        mode = "RGB" if keep_colour and picture.mode not in ("1", "L") else "L"
    return np.asarray(picture if picture.mode == mode else picture.convert(mode))
