"""The protocol of dense features, by which a category model describes the windows that it verifies."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

# From Y, Cr and Cb of ITU-R BT.601.
_TO_RGB = np.array([[1, 1.402, 0], [1, -0.714136, -0.344136], [1, 0, 1.772]], np.float32)


@dataclass(frozen=True)
class Patches:
    """Windows of an image, each set upright and stretched to the same number of samples.

    Attributes
    ----------
    planes : (N, 1 or 3, height, stride) float32
        Brightness from 0 to 1 and, if the image has colour, Cr and Cb. Columns past `width` mean nothing.
    grid : (rows, columns)
        The cells that the box is divided into. The patch is the box and a margin on every side.
    """

    planes: np.ndarray
    width: int
    grid: tuple[int, int]

    @property
    def rgb(self) -> np.ndarray:
        """(N, 3, height, width) float32, from 0 to 1."""
        planes = self.planes[..., : self.width]
        return np.einsum("rc,nchw->nrhw", _TO_RGB[:, : planes.shape[1]], planes).clip(0, 1)


@runtime_checkable
class DenseFeatures(Protocol):
    """Turns patches into maps of features. Threads may call it at the same time.

    Attributes
    ----------
    name
        What a model file calls these features.
    digest
        Changes whenever their values would; a model refuses features with another.
    cells
        The root of the number of cells in a box. A longer box gets more columns and fewer rows.
    cell_size
        Samples along the side of a cell.
    margin
        Samples round the box.
    """

    @property
    def name(self) -> str: ...
    @property
    def digest(self) -> str: ...
    @property
    def cells(self) -> float: ...
    @property
    def cell_size(self) -> int: ...
    @property
    def margin(self) -> int: ...

    def __call__(self, patches: Patches) -> np.ndarray:
        """Return finite (N, channels, rows, columns) values, whose shape depends on the patches' alone."""
