"""Making a supposed copy again from its source, with the usual resampling filters and the copy's JPEG tables.

In reduced print, a changed digit can be as faint as the traces of resampling and compression. Most copies
come from a handful of filters and one JPEG library, so those traces can be reproduced, and then they cancel.
"""

import io
import math
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from shapeext.core.geometry import transform_points
from shapeext.retrieval.duplicates.layers import Size, corners, turned_back, unturned
from shapeext.retrieval.duplicates.pictures import Picture

_JPEG_BLOCK = 16
_STRIP = 32  # rows on which the filters are tried
_Box = tuple[float, float, float, float]


def remake(source: Picture, copy: Picture, pose: np.ndarray) -> Picture | None:
    """Return the source as the copy would show it. `pose` leads from the copy, by quarter turns at most."""
    if source.is_deep or copy.is_deep or copy.opacity is not None:
        return None
    codes, pose = turned_back(source.codes, pose)
    pose = unturned(pose, copy.size)
    if not np.array_equal(source.tones, np.arange(256)):
        codes = np.rint(source.tones).astype(np.uint8)[codes]
    # A crop is a box of whole pixels in the source, and a border leaves one in the copy.
    size = codes.shape[1], codes.shape[0]
    place = _whole_pixels(corners(size, np.linalg.inv(pose))[[0, 2]].clip(0, copy.size), copy.size, 1)
    (x0, y0), (x1, y1) = _whole_pixels(transform_points(pose[:2], place), size, 0.65).tolist()
    (left, top), (right, bottom) = place.tolist()
    part = codes[max(y0, 0) : y1, max(x0, 0) : x1]
    if not part.size or left >= right or top >= bottom:
        return None
    image = _image(part).convert("RGB" if copy.codes.shape[2] == 3 else "L")
    made = Image.new(image.mode, copy.size, tuple(copy.codes[0, 0].tolist()))
    made.paste(_resized_like(image, copy.luma[top:bottom, left:right], copy), (left, top))
    return replace(copy, codes=np.atleast_3d(np.asarray(_compressed_like(made, copy))))


def _whole_pixels(box: np.ndarray, size: Size, reach: float) -> np.ndarray:
    """Round a box's two corners, to a picture's own where they are within `reach`."""
    frame = np.array([(0, 0), size])
    return np.where(abs(box - frame) <= reach, frame, np.rint(box)).astype(int)


def _compressed_like(image: Image.Image, copy: Picture) -> Image.Image:
    if copy.jpeg is None:
        return image
    image.save(encoded := io.BytesIO(), "JPEG", **copy.jpeg)
    return JpegImageFile(io.BytesIO(encoded.getvalue()))


def _image(codes: np.ndarray) -> Image.Image:
    return Image.fromarray(np.ascontiguousarray(codes if codes.shape[2] == 3 else codes[..., 0]))


def _resized_like(image: Image.Image, target: np.ndarray, copy: Picture) -> Image.Image:
    """Resize an image with the filter that comes closest to the target on the rows with most corners."""
    height, width = target.shape
    if image.size == (width, height):
        return image
    rows = min(_STRIP, height)
    top = int(
        np.convolve(
            abs(np.diff(np.diff(target, axis=0, prepend=target[:1]))).sum(axis=1), np.ones(rows), "valid"
        ).argmax()
    )
    top -= top % _JPEG_BLOCK
    strip = (
        0,
        top * image.height / height,
        image.width,
        min((top + rows) * image.height / height, image.height),
    )
    filters = [partial(_filtered, kind) for kind in Image.Resampling]
    filters += [
        partial(_interpolated, kind) for kind in (Image.Resampling.BILINEAR, Image.Resampling.BICUBIC)
    ]
    side = round(image.width / width)
    if side and (math.ceil(image.width / side), math.ceil(image.height / side)) == (width, height):
        filters.append(partial(_averaged, side))
    errors = [
        abs(
            np.asarray(_compressed_like(apply(image, (width, rows), strip), copy).convert("L"))
            - target[top : top + rows]
        ).sum()
        for apply in filters
    ]
    return filters[int(np.argmin(errors))](image, (width, height), (0, 0, *image.size))


def _filtered(kind: Image.Resampling, image: Image.Image, size: Size, box: _Box) -> Image.Image:
    return image.resize(size, kind, box)


def _averaged(side: int, image: Image.Image, size: Size, box: _Box) -> Image.Image:
    """Average blocks. Unlike the box filter, this rounds only once, and lets the last block overhang."""
    top = side * round(box[1] / image.height * math.ceil(image.height / side))
    return image.reduce(side, (0, top, image.width, min(top + side * size[1], image.height)))


def _interpolated(kind: Image.Resampling, image: Image.Image, size: Size, box: _Box) -> Image.Image:
    """Resize without widening the filter, as OpenCV does."""
    return image.transform(size, Image.Transform.EXTENT, box, kind)
