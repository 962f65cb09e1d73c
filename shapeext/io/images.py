"""Where every image enters: files, PIL images and arrays become checked grey arrays."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np

from shapeext.core import checks
from shapeext.io import _grey
from shapeext.io.decoders import open_picture
from shapeext.io.decoders.picture import MAX_PIXELS as MAX_PIXELS
from shapeext.io.decoders.picture import Picture, check_pixel_count, decoding
from shapeext.io.files import PAGED_SUFFIXES, OnError, PathLike, as_path, list_images
from shapeext.io.pages import Page, split_page

if TYPE_CHECKING:
    from PIL.Image import Image

ImageLike: TypeAlias = Union[np.ndarray, PathLike, "Image"]


def read_image(
    path: PathLike, page: int | None = None, *, colour: bool = False, dpi: float | None = None
) -> np.ndarray:
    """Read an image file or a page of a PDF, upright by its orientation tag.

    Parameters
    ----------
    path : path
        A file of at most `MAX_PIXELS` pixels, or the name of a page, as `list_pages` gives it.
    page : int, optional
        The page or frame, from 0. A file that has several needs it.
    colour : bool
        Keep the file's channels: grey, grey + alpha, RGB or RGBA. By default they are merged into grey.
    dpi : float, optional
        The pixels to an inch at which a PDF is drawn; by default 200.

    Returns
    -------
    ndarray of shape (height, width), or with `colour` perhaps (height, width, channels)
        In the file's own depth, such as uint8, uint16 or float32.

    Raises
    ------
    OSError
        If the file is missing, damaged or not an image, or its decoder is not installed.
    ValueError
        If it is too large, or `page` is needed or out of range.

    Examples
    --------
    >>> from PIL import Image
    >>> Image.new("RGB", (40, 30), "red").save("red.png")
    >>> read_image("red.png").shape, read_image("red.png", colour=True)[0, 0].tolist()
    ((30, 40), [255, 0, 0])
    """
    named = split_page(as_path(path))
    page = named.page if page is None else checks.integer("page", page)
    pixels = _read_pixels(
        Page(named.file, page, named.dpi if dpi is None else _checked_dpi(dpi)), None, colour
    )
    if not colour:
        pixels = _grey_at_depth(pixels, path)
    return np.require(pixels, pixels.dtype.newbyteorder("="), ["C", "W"])


def image_size(path: PathLike) -> tuple[int, int]:
    """Return the upright ``(width, height)`` of a named page, or else of a file's first, from the header."""
    named = split_page(as_path(path))
    with open_picture(named.file, named.dpi) as picture:
        return _page_size(picture, named)


def list_pages(
    folder_or_paths: PathLike | Iterable[PathLike],
    *,
    dpi: float | None = None,
    on_error: OnError | None = None,
) -> list[Path]:
    """List images as `list_images` does, but each page of a PDF or TIFF file that has several by itself.

    A page is named like ``plan.pdf#page=2``, counting from 1, and any call that takes an image takes that
    name. `dpi` is the resolution of PDF pages, and becomes part of their names.

    Examples
    --------
    >>> from PIL import Image
    >>> sheet = Image.new("L", (72, 144))
    >>> sheet.save("plan.pdf", save_all=True, append_images=[sheet])
    >>> pages = list_pages("plan.pdf", dpi=100)
    >>> [page.name for page in pages], read_image(pages[1]).shape
    (['plan.pdf#page=1&dpi=100', 'plan.pdf#page=2&dpi=100'], (200, 100))
    """
    dpi = None if dpi is None else _checked_dpi(dpi)
    files = list_images(folder_or_paths, on_error=on_error)
    return list(dict.fromkeys(page for file in files for page in pages_of(file, dpi)))


def pages_of(path: Path, dpi: float | None = None) -> list[Path]:
    """Name the pages of one file. One that cannot be opened stands for itself, for its reader to report."""
    named = split_page(path)
    suffix = named.file.suffix.lower()
    if suffix not in PAGED_SUFFIXES:
        return [path]
    if suffix == ".pdf" and named.dpi is None:
        named = named._replace(dpi=dpi)
    count = 1
    if named.page is None:
        with suppress(OSError), open_picture(named.file) as picture, decoding(path):
            count = picture.page_count()
    return [named._replace(page=page).path for page in range(count)] if count > 1 else [named.path]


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
        A JPEG, AVIF or HEIC file is cut at half its brightest value: compression leaves faint ringing.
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
    if _is_lossy(mask):
        pixels = pixels > pixels.max() // 2
    return np.ascontiguousarray(pixels.any(axis=2))


def _is_lossy(image: ImageLike) -> bool:
    if isinstance(image, str | os.PathLike):
        with open_picture(split_page(image).file) as picture:
            return picture.is_lossy
    return getattr(image, "format", None) in ("JPEG", "MPO", "AVIF", "HEIF")


def as_pixels(
    image: Any, name: str, at_least: int | None = None, keep_colour: bool = False
) -> tuple[np.ndarray, str]:
    """Return the pixels of any image, and what to call it in errors."""
    if isinstance(image, str | os.PathLike):
        return _read_pixels(split_page(as_path(image, name)), at_least, keep_colour), f"{name} {image}"
    # A PIL image cannot exist before Pillow is imported.
    pillow = sys.modules.get("PIL.Image")
    if not isinstance(image, np.ndarray) and pillow is not None and isinstance(image, pillow.Image):
        from shapeext.io.decoders.pillow import upright_pixels

        check_pixel_count(image.width, image.height, name)
        with decoding(name):
            return upright_pixels(image, keep_colour), name
    return _checked_array(image, name), name


def _read_pixels(named: Page, at_least: int | None, keep_colour: bool) -> np.ndarray:
    with open_picture(named.file, named.dpi) as picture:
        if named.page is None and (count := _page_count(picture, named)) > 1:
            raise ValueError(
                f"{named.file} has {count} pages: name one, as in {named._replace(page=0).path.name}"
            )
        _page_size(picture, named)
        with decoding(named.path):
            if at_least is not None:
                picture.reduce(at_least, keep_colour)
            pixels = picture.pixels(named.page or 0, keep_colour)
    return pixels[..., 0] if pixels.shape[2:] == (1,) else pixels


def _page_count(picture: Picture, named: Page) -> int:
    with decoding(named.file):
        return picture.page_count()


def _page_size(picture: Picture, named: Page) -> tuple[int, int]:
    """Return the size of a page, if the file has it and it is within the limit."""
    if named.page and named.page >= (count := _page_count(picture, named)):
        raise ValueError(
            f"{named.file} ends at #page={count}: page must be from 0 to {count - 1}, not {named.page}"
        )
    with decoding(named.path):
        width, height = picture.size(named.page or 0)
    check_pixel_count(width, height, named.path)
    return width, height


def _checked_dpi(dpi: float) -> float:
    return checks.number("dpi", dpi, 1, 100_000)


def _grey_at_depth(pixels: np.ndarray, name: object) -> np.ndarray:
    """Merge the channels, keeping deep values on the file's own scale."""
    if pixels.ndim == 2 or pixels.dtype == np.uint8:
        return _grey.merge_channels(pixels, name)
    if pixels.shape[2] in (2, 4):
        alpha = pixels[..., -1]
        if alpha.min() != alpha.max() or not alpha.any():
            return _grey.merge_channels(pixels, name)
        pixels = pixels[..., :-1]
    grey = _grey._luma(pixels.astype(np.promote_types(pixels.dtype, np.float32)))
    return (grey if pixels.dtype.kind == "f" else np.rint(grey)).astype(pixels.dtype)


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
    check_pixel_count(pixels.shape[1], pixels.shape[0], name)
    return pixels
