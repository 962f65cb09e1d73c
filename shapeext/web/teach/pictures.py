"""The images that are open, for searching and as tiles for the page."""

import io
import threading
from collections import OrderedDict
from pathlib import Path

import numpy as np
from PIL import Image

from shapeext.core.image import PreparedImage
from shapeext.io.preparing import prepare_image

TILE = 512
_KEPT_PIXELS, _FEWEST_KEPT = 100_000_000, 2
_THUMBNAIL, _CONTEXT = 128, 0.3  # pixels, and the margin as a share of the box's longer side


class Picture:
    """One image, and its halvings as the page asks for them."""

    def __init__(self, path: Path) -> None:
        self.prepared = prepare_image(path)
        self._levels: list[Image.Image] = []
        self._lock = threading.Lock()

    def tile(self, level: int, column: int, row: int) -> bytes:
        """Return a PNG of up to `TILE` pixels a side, each of which covers ``2**level`` of the image's."""
        if level > max(self.prepared.shape).bit_length():
            raise ValueError("the image has no such level")
        image, left, top = self._level(level), column * TILE, row * TILE
        if left >= image.width or top >= image.height:
            raise ValueError("the image has no such tile")
        return _png(image.crop((left, top, min(left + TILE, image.width), min(top + TILE, image.height))))

    def thumbnail(self, box: np.ndarray) -> bytes:
        """Return a PNG of the square round a box. The page draws the box on it."""
        centre, half = (box[:2] + box[2:]) / 2, (0.5 + _CONTEXT) * (box[2:] - box[:2]).max()
        level = max(int(2 * half / _THUMBNAIL).bit_length() - 1, 0)
        extent = np.r_[centre - half, centre + half] / 2**level
        size, how = (_THUMBNAIL, _THUMBNAIL), Image.Transform.EXTENT
        return _png(
            self._level(level).transform(
                size, how, extent.tolist(), Image.Resampling.BILINEAR, fillcolor="grey"
            )
        )

    def _level(self, level: int) -> Image.Image:
        with self._lock:
            if not self._levels:
                pixels, (black, white, _) = self.prepared.pixels, self.prepared.tones
                if pixels.dtype != np.uint8:
                    pixels = (
                        ((pixels - black) * (255 / (white - black or 1)) + 0.5).clip(0, 255).astype(np.uint8)
                    )
                self._levels.append(Image.fromarray(pixels))
            while len(self._levels) <= level:
                self._levels.append(self._levels[-1].reduce(2))
            return self._levels[level]


class Pictures:
    """Keeps the images that were used last."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Path, Picture] = OrderedDict()
        self._lock, self._reading = threading.Lock(), threading.Lock()

    def get(self, path: Path) -> Picture:
        """Return an image, reading it if need be."""
        if picture := self._recall(path):
            return picture
        with self._reading:  # a page asks for many tiles of one image at once
            picture = self._recall(path) or Picture(path)
            with self._lock:
                self._kept[path] = picture
                while len(self._kept) > _FEWEST_KEPT and self._pixels() > _KEPT_PIXELS:
                    self._kept.popitem(last=False)
        return picture

    def prepared(self, path: Path) -> PreparedImage:
        """Return an image as training and searching take it."""
        return self.get(path).prepared

    def _recall(self, path: Path) -> Picture | None:
        with self._lock:
            if path in self._kept:
                self._kept.move_to_end(path)
            return self._kept.get(path)

    def _pixels(self) -> int:
        return sum(each.prepared.width * each.prepared.height for each in self._kept.values())


def _png(image: Image.Image) -> bytes:
    image.save(encoded := io.BytesIO(), "PNG", compress_level=1)
    return encoded.getvalue()
