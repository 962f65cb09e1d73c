"""Colour PPM and PAM at full depth, through netpbmfile."""

from typing import BinaryIO

import numpy as np
from netpbmfile import NetpbmFile

from shapeext.io.decoders.picture import Picture, rescale


class ColourNetpbm(Picture):
    def __init__(self, stream: BinaryIO) -> None:
        self.file = NetpbmFile(stream)

    def page_count(self) -> int:
        return self.file.frames

    def size(self, page: int) -> tuple[int, int]:
        return self.file.width, self.file.height

    def pixels(self, page: int, keep_colour: bool) -> np.ndarray:
        frames = self.file.asarray().reshape(self.file.frames, self.file.height, self.file.width, -1)
        return rescale(frames[page], self.file.maxval, np.uint8 if self.file.maxval < 256 else np.uint16)
