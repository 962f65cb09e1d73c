"""The primary image of a HEIC file, through pillow-heif. The others are depth maps, bursts and thumbnails."""

from typing import BinaryIO

import numpy as np

from shapeext.io.decoders.picture import Picture


class Heic(Picture):
    is_lossy = True

    def __init__(self, stream: BinaryIO) -> None:
        try:
            from pillow_heif import open_heif
        except ImportError as error:
            raise ImportError("HEIC needs a decoder: pip install pillow-heif") from error
        self.file = open_heif(stream, convert_hdr_to_8bit=False)  # libheif turns it upright

    def size(self, page: int) -> tuple[int, int]:
        return self.file.size

    def pixels(self, page: int, keep_colour: bool) -> np.ndarray:
        return np.array(self.file)
