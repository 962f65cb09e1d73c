"""The everyday formats, through Pillow. It keeps 8 bits of a colour, so imagecodecs decodes deeper ones."""

from typing import BinaryIO

import numpy as np
from PIL import Image

from shapeext.core.image import PreparedImage
from shapeext.io.decoders.picture import Picture, inks_to_rgb, turn_upright, upright_size

_ORIENTATION_TAG = 0x0112
_PNG_DEPTH_OFFSET = 24
_END_OF_JPEG = b"\xff\xd9"


class PillowPicture(Picture):
    """Any format that Pillow decodes in full.

    `Image.open` applies a pixel limit below ours, which is a global that belongs to the host program. So the
    formats of large scans are opened by their own classes, in the subclasses.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self.stream, self.image = stream, self._open(stream)

    def _open(self, stream: BinaryIO) -> Image.Image:
        formats = ["GIF", "WEBP", "ICO", "PSD", "QOI", "DDS", "SGI", "SUN", "PCX", "DIB", "TGA"]
        try:
            return Image.open(stream, formats=formats)
        except Image.UnidentifiedImageError:
            raise ValueError("it is not a PNG, JPEG, TIFF, PDF or other known kind of image") from None

    def page_count(self) -> int:
        # Photoshop's frames are layers of the picture.
        return 1 if self.image.format == "PSD" else getattr(self.image, "n_frames", 1)

    def size(self, page: int) -> tuple[int, int]:
        if page:
            self.image.seek(page)
        return upright_size(*self.image.size, _orientation(self.image))

    def pixels(self, page: int, keep_colour: bool) -> np.ndarray:
        if page:
            self.image.seek(page)
        return upright_pixels(self.image, keep_colour)

    def _content(self) -> bytes:
        self.stream.seek(0)
        return self.stream.read()


class Jpeg(PillowPicture):
    """The first picture of a JPEG file; a phone's further ones are previews and gain maps."""

    is_lossy, is_reduced = True, False

    def _open(self, stream: BinaryIO) -> Image.Image:
        from PIL.JpegImagePlugin import JpegImageFile

        return JpegImageFile(stream)

    def reduce(self, at_least: int, keep_colour: bool) -> None:
        if min(self.image.size) >= 2 * at_least:
            self.is_reduced = True
            self.image.draft(None if keep_colour else "L", (at_least, at_least))

    def pixels(self, page: int, keep_colour: bool) -> np.ndarray:
        # Both libraries run libjpeg-turbo. imagecodecs decodes straight into the array, but cannot reduce
        # and would paint the rest of a truncated file grey.
        if self.is_reduced or self.image.mode == "CMYK":
            return super().pixels(page, keep_colour)
        header_bytes, content = self.stream.tell(), self._content()
        if content.rfind(_END_OF_JPEG, header_bytes) < 0:
            return super().pixels(page, keep_colour)
        from imagecodecs import jpeg8_decode

        pixels = jpeg8_decode(content)
        return turn_upright(pixels if keep_colour else PreparedImage(pixels).grey, _orientation(self.image))


class Png(PillowPicture):
    def _open(self, stream: BinaryIO) -> Image.Image:
        from PIL.PngImagePlugin import PngImageFile

        self.is_deep = stream.read(_PNG_DEPTH_OFFSET + 1)[-1] == 16
        stream.seek(0)
        return PngImageFile(stream)

    def pixels(self, page: int, keep_colour: bool) -> np.ndarray:
        if not self.is_deep:
            return super().pixels(page, keep_colour)
        from imagecodecs import apng_decode, png_decode

        content = self._content()
        pixels = apng_decode(content, index=page) if self.page_count() > 1 else png_decode(content)
        return turn_upright(pixels, _orientation(self.image))


class Bmp(PillowPicture):
    def _open(self, stream: BinaryIO) -> Image.Image:
        from PIL.BmpImagePlugin import BmpImageFile

        return BmpImageFile(stream)


class GreyNetpbm(PillowPicture):
    def _open(self, stream: BinaryIO) -> Image.Image:
        from PIL.PpmImagePlugin import PpmImageFile

        return PpmImageFile(stream)


class Avif(PillowPicture):
    is_lossy = True

    def _open(self, stream: BinaryIO) -> Image.Image:
        from PIL.AvifImagePlugin import AvifImageFile

        return AvifImageFile(stream)

    def pixels(self, page: int, keep_colour: bool) -> np.ndarray:
        from imagecodecs import avif_decode

        return turn_upright(avif_decode(self._content(), index=page, numthreads=1), _orientation(self.image))


class Jpeg2000(PillowPicture):
    def _open(self, stream: BinaryIO) -> Image.Image:
        from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

        return Jpeg2KImageFile(stream)

    def pixels(self, page: int, keep_colour: bool) -> np.ndarray:
        from imagecodecs import jpeg2k_decode

        pixels = jpeg2k_decode(self._content(), planar=False, numthreads=1)
        return inks_to_rgb(pixels) if self.image.mode == "CMYK" else pixels


def upright_pixels(image: Image.Image, keep_colour: bool) -> np.ndarray:
    """Return a PIL image's pixels as `Picture.pixels` does."""
    orientation = _orientation(image)
    return turn_upright(_stored_pixels(image, keep_colour), orientation)


def _orientation(image: Image.Image) -> int:
    """Return the EXIF orientation that is still to be applied to the pixels."""
    if image.format == "TIFF":  # Pillow turns these itself.
        return 1
    # The PNG plugin's own method would decode the whole image.
    value = Image.Image.getexif(image).get(_ORIENTATION_TAG)
    return value if isinstance(value, int) else 1


def _stored_pixels(image: Image.Image, keep_colour: bool) -> np.ndarray:
    image.load()
    if image.mode == "F" or image.mode.startswith("I"):
        pixels = np.asarray(image)
        if image.format == "PPM" and image.mode == "I":  # Pillow widens a 16-bit PGM.
            pixels = pixels.astype(np.uint16)
        if "transparency" in image.info:
            alpha = (pixels != image.info["transparency"]) * np.uint16(65535)
            return np.dstack([pixels, alpha])
        return pixels
    if image.mode == "LAB":
        return np.asarray(image.getchannel("L"))
    if image.has_transparency_data:
        mode = "LA" if image.mode in ("1", "L", "LA", "La") else "RGBA"
    else:
        mode = "RGB" if keep_colour and image.mode not in ("1", "L") else "L"
    return np.asarray(image if image.mode == mode else image.convert(mode))
