"""Image files to pixel arrays. A file's first bytes choose the library, which is imported only then."""

import base64
import io
import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from shapeext.io.decoders.picture import Picture, decoding
from shapeext.io.files import FOREIGN_SUFFIXES

_SIGNATURES = [
    (re.compile(signature, re.DOTALL), module, decoder)
    for signature, module, decoder in [
        (rb"\xff\xd8\xff", "pillow", "Jpeg"),
        (rb"\x89PNG\r\n\x1a\n", "pillow", "Png"),
        (rb"II[*+]\0|MM\0[*+]", "tiff", "Tiff"),
        (rb"BM", "pillow", "Bmp"),
        (rb"P[1245f]\s", "pillow", "GreyNetpbm"),
        (rb"P[367]\s", "netpbm", "ColourNetpbm"),
        (rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", "pillow", "Jpeg2000"),
        (rb"....ftyp(?:....){0,8}avi[fs]", "pillow", "Avif"),
        (rb"....ftyp(?:he[iv][cxms]|m[is]f1)", "heic", "Heic"),
    ]
]
_LARGEST_LABELME_FILE = 2**30


@contextmanager
def open_picture(file: Path, dpi: float | None = None) -> Iterator[Picture]:
    """Open an image file, reading only its header. `dpi` is for a PDF."""
    with file.open("rb") as stream:
        with decoding(file):
            suffix = file.suffix.lower()
            # By name, because a camera's raw file would pass for a TIFF of its thumbnail.
            if suffix in FOREIGN_SUFFIXES:
                tool = FOREIGN_SUFFIXES[suffix]
                raise ValueError(f"{suffix} files are not read: install {tool} and convert it to PNG or TIFF")
            picture = _open_header(_embedded_image(stream) if suffix == ".json" else stream, dpi)
        with closing(picture):
            yield picture


def _open_header(stream: BinaryIO, dpi: float | None) -> Picture:
    head = stream.read(1024)  # as far in as a PDF's signature may stand
    stream.seek(0)
    if not head:
        raise ValueError("the file is empty")
    for signature, module, decoder in _SIGNATURES:
        if signature.match(head):
            return getattr(import_module(f"{__name__}.{module}"), decoder)(stream)
    if b"%PDF-" in head:
        from shapeext.io.decoders.pdf import Pdf

        return Pdf(stream, dpi)
    from shapeext.io.decoders.pillow import PillowPicture

    return PillowPicture(stream)


def _embedded_image(stream: BinaryIO) -> BinaryIO:
    """Return the image file inside a LabelMe file."""
    document = json.loads(stream.read(_LARGEST_LABELME_FILE))
    if not isinstance(document, dict) or not document.get("imageData"):
        raise ValueError("it is not an image, nor a LabelMe file that holds one")
    return io.BytesIO(base64.b64decode(document["imageData"]))
