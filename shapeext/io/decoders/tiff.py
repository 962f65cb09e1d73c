"""TIFF through tifffile, which gives the stored samples; their meaning is applied here (TIFF 6.0)."""

import os
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile

from shapeext.io.decoders.picture import Picture, inks_to_rgb, rescale, turn_upright, upright_size

_JPEG = COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY
_GREY = PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MASK, PHOTOMETRIC.CFA
_LAB = PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB, PHOTOMETRIC.ITULAB
_ALPHA = EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA

# Finding the pages means parsing every directory, which must not be repeated for each page of a long stack.
_last_listing: dict[tuple[Any, ...], Sequence[int]] = {}


class Tiff(Picture):
    def __init__(self, stream: BinaryIO) -> None:
        self.file: Any = TiffFile(stream)
        first = self.file.pages.first
        # ImageJ and tifffile may describe a whole stack by one directory.
        self.is_packed = (
            (first.is_imagej or first.is_shaped)
            and not self.file.pages.is_multipage
            and self.file.series[0].is_truncated
        )
        self.directories = [0] if self.is_packed else _page_directories(self.file, stream)

    def page_count(self) -> int:
        if self.is_packed:
            return self.file.series[0].size // self.file.pages.first.size
        return len(self.directories)

    def size(self, page: int) -> tuple[int, int]:
        directory = self._directory(page)
        return upright_size(directory.imagewidth, directory.imagelength, _orientation(directory))

    def pixels(self, page: int, keep_colour: bool) -> np.ndarray:
        directory = self._directory(page)
        if directory.imagedepth > 1:
            raise ValueError(f"it is a volume of {directory.imagedepth} slices: save them as pages")
        if directory.dtype is None or directory.dtype.kind not in "biuf":
            raise ValueError("its samples are not real numbers")
        if self.is_packed:
            self.file.filehandle.seek(directory.dataoffsets[0] + page * directory.nbytes)
            stored = self.file.filehandle.read_array(
                self.file.byteorder + directory.dtype.char, directory.size
            )
        else:
            ends = map(sum, zip(directory.dataoffsets, directory.databytecounts, strict=False))
            if directory.compression != COMPRESSION.NONE and max(ends) > self.file.filehandle.size:
                raise ValueError("the file is truncated")  # some codecs would fill in the rest
            stored = directory.asarray(maxworkers=1)
        planes, _, height, width, _ = directory.shaped
        samples = np.moveaxis(stored.reshape(planes, height, width, -1), 0, 2).reshape(height, width, -1)
        return turn_upright(_interpret(samples, directory), _orientation(directory))

    def close(self) -> None:
        self.file.close()

    def _directory(self, page: int) -> Any:
        return self.file.pages.get(self.directories[0 if self.is_packed else page])


def _page_directories(file: Any, stream: BinaryIO) -> Sequence[int]:
    """Return the places of the directories that are pages, and not overviews, thumbnails or masks."""
    # Slide scanners add their pyramid and the slide's label without marking them.
    if not file.pages.is_multipage or file.is_svs or file.is_ndpi or file.is_philips:
        return [0]
    key = None
    if hasattr(stream, "name"):
        status = os.fstat(stream.fileno())
        key = stream.name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if known := _last_listing.get(key):
            return known
    directories = (file.pages.get(place) for place in range(len(file.pages)))
    places = [place for place, each in enumerate(directories) if not (each.is_reduced or each.is_mask)] or [0]
    if key is not None:
        _last_listing.clear()
        _last_listing[key] = places
    return places


def _orientation(directory: Any) -> int:
    return int(directory.tags.valueof("Orientation", 1))


def _interpret(samples: np.ndarray, directory: Any) -> np.ndarray:
    """Turn (H, W, samples) into grey or RGB in which more is brighter, followed by any opacity."""
    bits, count = directory.bitspersample, samples.shape[2]
    if directory.photometric == PHOTOMETRIC.PALETTE:
        table = directory.colormap.T
        # Some writers put 8-bit colours in the table's 16 bits.
        colour = (table >> 8 if table.max() > 255 else table).astype(np.uint8).take(samples[..., 0], axis=0)
        return np.dstack([colour, samples[..., 1]]) if count == 2 and bits == 8 else colour
    if isinstance(bits, int) and bits < 8:
        samples, bits = rescale(samples, 2**bits - 1, np.uint8), 8

    extras = list(directory.extrasamples)
    if not extras and (directory.photometric, count) == (PHOTOMETRIC.RGB, 4):  # as OpenCV writes RGBA
        extras = [EXTRASAMPLE.UNASSALPHA]
    kind = next((kind for kind in extras if kind in _ALPHA), None)
    if kind is None:
        colour = _colour(samples, directory, bits)
        return colour[..., 0] if colour.shape[2] == 1 else colour
    place = count - len(extras) + extras.index(kind)
    colour, alpha = np.delete(samples, place, axis=2), samples[..., place, None]
    if kind == EXTRASAMPLE.ASSOCALPHA:
        opaque = 1 if samples.dtype.kind == "f" else 2**bits - 1
        straight = colour / np.where(alpha > 0, alpha / np.float32(opaque), 1)
        colour = (straight if opaque == 1 else np.rint(straight).clip(0, opaque)).astype(samples.dtype)
    return np.dstack([_colour(colour, directory, bits), alpha])


def _colour(samples: np.ndarray, directory: Any, bits: int) -> np.ndarray:
    """Return one or three channels."""
    photometric = directory.photometric
    if photometric == PHOTOMETRIC.SEPARATED and samples.shape[2] >= 4:
        return inks_to_rgb(samples)
    if photometric in _LAB:
        return samples[..., :1]
    if photometric == PHOTOMETRIC.YCBCR and samples.shape[2] == 3:
        is_converted = directory.compression in _JPEG and directory.planarconfig == 1
        return samples if is_converted else _ycbcr_to_rgb(samples)
    if photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.LINEAR_RAW):
        return samples[..., : 3 if samples.shape[2] >= 3 else 1]
    if photometric not in _GREY:
        raise ValueError(f"its colour space, {getattr(photometric, 'name', photometric)}, is not read")
    if samples.shape[2] not in (1, 3):  # bands of no stated colour
        samples = samples.mean(axis=2, keepdims=True).astype(samples.dtype)
    # Without the tag, tifffile reports its zero.
    if photometric != PHOTOMETRIC.MINISWHITE or "PhotometricInterpretation" not in directory.tags:
        return samples
    if samples.dtype.kind == "f":
        return samples.max() - samples
    return ~samples if samples.dtype.kind == "i" else samples.dtype.type(2**bits - 1) - samples


def _ycbcr_to_rgb(samples: np.ndarray) -> np.ndarray:
    from PIL import Image

    if samples.dtype != np.uint8:
        return samples[..., :1]
    return np.asarray(Image.frombytes("YCbCr", samples.shape[1::-1], samples.tobytes()).convert("RGB"))
