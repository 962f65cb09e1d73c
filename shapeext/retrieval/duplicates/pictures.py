"""A file's full pixels in colour, as a comparison needs them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from shapeext.io.decoders import open_picture
from shapeext.io.decoders.picture import check_pixel_count, decoding
from shapeext.io.decoders.pillow import Jpeg
from shapeext.io.images import read_image
from shapeext.io.pages import split_page
from shapeext.retrieval.duplicates._planes import block_colours, mixed
from shapeext.retrieval.duplicates.layers import Layer, Size, layer

# JPEG's axes (ITU-R BT.601): it keeps brightness finely, and the two colour differences coarsely.
LUMA = 0.299, 0.587, 0.114
_CHROMA = np.array([(-0.1687, -0.3313, 0.5), (0.5, -0.4187, -0.0813)], np.float32)
_BYTES = np.arange(2**8, dtype=np.float32)
_LOW_FREQUENCIES = 0, 1, 2, 8, 9, 10, 16, 17, 18  # of a JPEG table
_USUAL_QUANTISATION = 7  # that of JPEG at quality 75, for formats that do not tell


@dataclass(frozen=True)
class Picture:
    """Pixels on a scale of 0 to 255, kept as small codes so that a change of tone only changes a table.

    Attributes
    ----------
    codes : (H, W, 1 or 3) uint8 or uint16
    tones : (256 or 65536,) float32
        The value of each code.
    opacity : (H, W) float32 or None
        From 0 to 255, if any pixel is not opaque.
    quantisation
        The step to which a lossy file rounded its low frequencies, or 0.
    jpeg
        The options with which Pillow would compress as a JPEG file was.
    is_document
        Whether this is a PDF or one of several pages, whose file holds more than these pixels.
    """

    codes: np.ndarray
    tones: np.ndarray
    opacity: np.ndarray | None = None
    quantisation: float = 0
    jpeg: dict[str, Any] | None = None
    is_document: bool = False

    @property
    def size(self) -> Size:
        return self.codes.shape[1], self.codes.shape[0]

    @property
    def is_deep(self) -> bool:
        return self.codes.dtype != np.uint8

    def plane(self, weights: tuple[float, ...]) -> np.ndarray:
        """Return a weighted sum of red, green and blue."""
        shares = weights if self.codes.shape[2] == 3 else [sum(weights)]
        return mixed(self.codes, np.array(shares, np.float32)[:, None] * self.tones)

    @cached_property
    def luma(self) -> np.ndarray:
        return self.plane(LUMA)

    def chroma(self, step: int) -> np.ndarray:
        """Return the two colour differences, averaged over blocks of `step`."""
        if self.codes.shape[2] == 1:
            return np.zeros((2, *(math.ceil(side / step) for side in self.codes.shape[:2])), np.float32)
        colours = block_colours(self.codes, None if self.tones is _BYTES else self.tones, step)
        return (_CHROMA @ colours.reshape(3, -1)).reshape(2, *colours.shape[1:])

    @cached_property
    def sample(self) -> np.ndarray:
        """The (N, 1 or 3) values of some thousand pixels."""
        stride = 1 + math.isqrt(math.prod(self.size) // 4000)
        return self.tones[self.codes[::stride, ::stride].reshape(-1, self.codes.shape[2])]

    @cached_property
    def has_colour(self) -> bool:
        if self.codes.shape[2] == 1:
            return False
        if (self.sample[:, 0] != self.sample[:, 2]).any():
            return True
        return bool((self.codes[..., :2] != self.codes[..., 1:]).any())

    @cached_property
    def contrast(self) -> float:
        """The range of the brightness, as a share of the full scale."""
        return float(np.ptp(self.luma[::2])) / 255

    @cached_property
    def plain_share(self) -> float:
        """The share of the commonest colour, such as that of paper or a backdrop."""
        totals = sum((self.sample - self.tones.min()).T, np.zeros(()))
        return float(np.bincount(totals.astype(np.intp) // 4).max() / len(totals))


def thumbnail(plane: np.ndarray, side: int) -> np.ndarray:
    """Resample a whole plane to about the area of a square of `side`."""
    height, width = plane.shape
    step = math.sqrt(width * height) / side
    return resized(plane, (max(8, round(width / step)), max(8, round(height / step))))


def resized(plane: np.ndarray, size: Size) -> np.ndarray:
    """Resample a whole plane, at each axis's own rate."""
    across, down = plane.shape[1] / size[0], plane.shape[0] / size[1]
    step = max(1, int(min(across, down) / 1.5))
    source = layer(plane, step, 0.55 * math.sqrt(across * down), to_be_sampled=True)
    target = Layer(np.empty(size[::-1], np.float32), 1, size)
    return source.on(target, np.diag([across, down, 1]), 0)


def read_picture(path: str) -> Picture:
    named = split_page(path)
    with open_picture(named.file) as file:
        if isinstance(file, Jpeg) and named.page is None:
            return _read_jpeg(file, path)
        quantisation = _USUAL_QUANTISATION if file.is_lossy else 0
    storage = quantisation, None, named.page is not None or named.file.suffix.lower() == ".pdf"
    pixels = np.atleast_3d(read_image(path, colour=True))
    colours, alpha = (pixels[..., :-1], pixels[..., -1]) if pixels.shape[2] in (2, 4) else (pixels, None)
    if colours.dtype == np.uint8:
        codes, tones = colours, _BYTES
    else:
        codes, tones = _deep_codes(colours)
    if alpha is None or alpha.min() == alpha.max() != 0:
        return Picture(np.ascontiguousarray(codes), tones, None, *storage)
    # What lies under clear pixels is arbitrary. The ground is whichever of black and white shows more.
    weights = (alpha / np.float32(255 if alpha.dtype == np.uint8 else alpha.max() or 1)).astype(np.float32)
    is_light = np.vdot(Picture(np.ascontiguousarray(codes), tones).luma, weights) > 200 * weights.sum()
    ground = np.float32(abs(tones - (0 if is_light else 255)).argmin())
    blended = np.rint((codes - ground) * weights[..., None] + ground).astype(codes.dtype, order="C")
    return Picture(blended, tones, 255 * np.ascontiguousarray(weights), *storage)


def _read_jpeg(file: Jpeg, path: str) -> Picture:
    check_pixel_count(*file.size(0), path)
    with decoding(path):
        image = cast(JpegImageFile, file.image)
        tables = [image.quantization[number] for number in sorted(image.quantization)]
        step = sum(tables[0][i] for i in _LOW_FREQUENCIES) / len(_LOW_FREQUENCIES)
        options = {"qtables": tables, "subsampling": get_sampling(image)}
        codes = np.ascontiguousarray(np.atleast_3d(file.pixels(0, keep_colour=True)))
    return Picture(codes, _BYTES, None, step, options)


def _deep_codes(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Such a file need not say what white is, and a few hot pixels must not flatten the rest."""
    values = np.nan_to_num(pixels.astype(np.float32 if pixels.itemsize <= 2 else float))
    low, high = np.percentile(values[::2, ::2], (0.5, 99.5))
    if pixels.dtype == np.uint16 and high - low > 2**14:
        return pixels, np.arange(2**16, dtype=np.float32) / 257
    if low == high:
        low, high = values.min(), values.max()
    tones = np.linspace(-7 * 255, 9 * 255, 2**16, dtype=np.float32)
    codes = ((values - low) / (high - low or 1) + 7) * ((2**16 - 1) / 16)
    return np.rint(codes.clip(0, 2**16 - 1)).astype(np.uint16), tones
