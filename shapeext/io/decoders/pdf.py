"""The pages of a PDF file, drawn by PDFium on white."""

import math
import os
import threading
from contextlib import closing
from typing import BinaryIO

import numpy as np
import pypdfium2

from shapeext.io.decoders.picture import Picture
from shapeext.io.pages import DEFAULT_DPI

_POINTS_PER_INCH = 72
# PDFium allows one call at a time in a process, even on different documents.
_LOCK = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


class Pdf(Picture):
    def __init__(self, stream: BinaryIO, dpi: float | None = None) -> None:
        self.dpi = dpi or DEFAULT_DPI
        with _LOCK:
            self.document = pypdfium2.PdfDocument(stream)
            self.document.init_forms()  # filled-in fields are part of the page

    def page_count(self) -> int:
        with _LOCK:
            return len(self.document)

    def size(self, page: int) -> tuple[int, int]:
        with _LOCK:
            width, height = self.document.get_page_size(page)
        return math.ceil(width * self._scale), math.ceil(height * self._scale)

    def pixels(self, page: int, keep_colour: bool) -> np.ndarray:
        with (
            _LOCK,
            closing(self.document[page]) as sheet,
            closing(sheet.render(self._scale, rev_byteorder=True)) as bitmap,
        ):
            colour = bitmap.to_numpy()
            red, green, blue = np.moveaxis(colour, 2, 0)
            # Most drawings are black on white, and large.
            return np.array(red if np.array_equal(red, green) and np.array_equal(red, blue) else colour)

    def close(self) -> None:
        with _LOCK:
            self.document.close()

    @property
    def _scale(self) -> float:
        # Sizes are single-precision and get rounded up, so an exact 1700 pixels could become 1701.
        return self.dpi / _POINTS_PER_INCH * (1 - 2e-7)
