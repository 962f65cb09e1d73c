"""Where every image enters: files, PIL images and arrays become checked grey arrays."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np

from shapeext.core import checks
from shapeext.io import _decode, _grey
from shapeext.io.files import PathLike, as_path

if TYPE_CHECKING:
    from PIL.Image import Image

ImageLike: TypeAlias = Union[np.ndarray, PathLike, "Image"]

MAX_PIXELS = _decode.MAX_PIXELS


def read_image(path: PathLike, page: int | None = None) -> np.ndarray:
    """Read an image file as grey, upright by its EXIF orientation.

    Parameters
    ----------
    path : path
        A PNG, JPEG, TIFF, BMP, WebP, GIF or PGM file of at most `MAX_PIXELS` pixels.
    page : int, optional
        The page or frame, from 0. A file that has several needs it.

    Returns
    -------
    ndarray of shape (height, width)
        In the file's own depth, such as uint8, uint16 or float32.

    Raises
    ------
    OSError
        If the file is missing, damaged or not an image, or is 16-bit colour that 8 bits would ruin.
    ValueError
        If it is too large, or `page` is needed or out of range.
    """
    if page is not None:
        page = checks.integer("page", page)
    grey = _grey.merge_channels(_read_pixels(path, page), path)
    return np.require(grey, grey.dtype.newbyteorder("="), ["C", "W"])


def image_size(path: PathLike) -> tuple[int, int]:
    """Return the upright ``(width, height)`` of an image file's first page, from its header."""
    path = as_path(path)
    with _decode.open_picture(path) as picture, _decode.decoding(path):
        width, height = picture.size
        return (height, width) if _decode.orientation(picture) >= 5 else (width, height)


def as_grey(image: ImageLike, name: str = "image", *, at_least: int | None = None) -> np.ndarray:
    """Convert any image to the form that the kernels take, leaving the input unchanged.

    Parameters
    ----------
    image : ndarray, path or PIL image
        An array is (height, width), or has grey, grey + alpha, RGB or RGBA along a third axis.
    name : str
        What errors call the argument.
    at_least : int, optional
        Lets a JPEG file be decoded at a reduced size whose short side is still this long.

    Returns
    -------
    ndarray of shape (height, width)
        C-contiguous, finite, and uint8 (from uint8 or bool) or native float32. Values with a large
        offset or an extreme range are mapped to 0..1. It may be read-only or share the input's memory.
    """
    if at_least is not None:
        at_least = checks.integer("at_least", at_least, 1)
    pixels, source = as_pixels(image, name, at_least=at_least)
    if pixels.dtype == bool:
        pixels = pixels * np.uint8(255)
    grey = _grey.merge_channels(pixels, source)
    if grey.dtype != np.uint8:
        grey = _grey.as_float32(grey, source)
    return np.require(grey, requirements=["C", "A"])


def as_mask(mask: ImageLike, shape: tuple[int, ...], name: str = "mask") -> np.ndarray:
    """Convert a mask to booleans.

    Parameters
    ----------
    mask : ndarray, path or PIL image
        True where it is not transparent, if it has transparency, and otherwise where it is not zero.
        A JPEG file is cut at half its brightest value, because compression leaves faint ringing.
    shape : (height, width)
        The shape of the image that the mask belongs to.
    name : str
        What errors call the argument.

    Returns
    -------
    ndarray of bool, C-contiguous
    """
    pixels, source = as_pixels(mask, name, keep_colour=True)
    if pixels.shape[:2] != tuple(shape[:2]):
        raise ValueError(f"{source} has shape {pixels.shape[:2]}, but its image has {tuple(shape[:2])}")
    if pixels.dtype.kind == "f":
        _grey.value_range(pixels, source)
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] in (2, 4):
        alpha = pixels[..., -1:]
        pixels = pixels[..., :-1] if alpha.all() else alpha
    if _is_jpeg(mask):
        pixels = pixels > pixels.max() // 2
    return np.ascontiguousarray(pixels.any(axis=2))


def _is_jpeg(image: ImageLike) -> bool:
    if isinstance(image, str | os.PathLike):
        with _decode.open_picture(as_path(image)) as picture:
            return _is_jpeg(picture)
    return getattr(image, "format", None) in ("JPEG", "MPO")


def as_pixels(
    image: Any, name: str, at_least: int | None = None, keep_colour: bool = False
) -> tuple[np.ndarray, str]:
    """Return the pixels of any image, and what to call it in errors."""
    if isinstance(image, str | os.PathLike):
        return _read_pixels(as_path(image, name), None, at_least, keep_colour), f"{name} {image}"
    # A PIL image cannot exist before Pillow is imported.
    pillow = sys.modules.get("PIL.Image")
    if not isinstance(image, np.ndarray) and pillow is not None and isinstance(image, pillow.Image):
        _decode.check_pixel_count(image.width, image.height, name)
        with _decode.decoding(name):
            return _decode.upright_pixels(image, keep_colour), name
    return _checked_array(image, name), name


def _read_pixels(
    path: PathLike, page: int | None, at_least: int | None = None, keep_colour: bool = False
) -> np.ndarray:
    path = as_path(path)
    with _decode.open_picture(path) as picture:
        _decode.select_page(picture, page, path)
        with _decode.decoding(path):
            if at_least is not None and min(picture.size) >= 2 * at_least:
                picture.draft("L", (at_least, at_least))
            _decode.reserve_pixels(picture)
            is_deep = _decode.is_deep_colour(picture)
            pixels = _decode.upright_pixels(picture, keep_colour)
            if is_deep:
                _decode.check_high_bytes(picture)
            return pixels


def _checked_array(image: Any, name: str) -> np.ndarray:
    if not hasattr(image, "__array__"):
        raise TypeError(f"{name} must be an array, a path or a PIL image, not {type(image).__name__}")
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers or booleans, not {pixels.dtype}")
    if pixels.ndim == 3 and pixels.shape[2] > 4 >= pixels.shape[0] > 0:
        raise ValueError(
            f"{name} has shape {pixels.shape}, which looks channel-first: pass np.moveaxis({name}, 0, -1)"
        )
    if pixels.ndim not in (2, 3) or (pixels.ndim == 3 and not 1 <= pixels.shape[2] <= 4):
        raise ValueError(
            f"{name} must have shape (height, width) or (height, width, 1 to 4 channels), not {pixels.shape}"
        )
    _decode.check_pixel_count(pixels.shape[1], pixels.shape[0], name)
    return pixels
