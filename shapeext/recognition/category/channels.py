"""The built-in dense features. Both take patches of one layout, so that a window is cut once."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from shapeext.features.dense import Patches
from shapeext.recognition.category._channels import (
    CHANNELS,
    ORIENTATIONS,
    SAMPLES,
    channel_cells,
    figure_cells,
)

RING = 1  # cells round the box
SLOPE_X, SLOPE_Y, MAGNITUDE, CONTRAST, CHROMA = range(ORIENTATIONS, CHANNELS - 1)  # chroma is the last two
_FAINT = 0.008  # gradients below this share of white are not amplified


@dataclass(frozen=True)
class _Cells:
    cells: float = 7
    digest: ClassVar[str] = "1"
    cell_size: ClassVar[int] = SAMPLES
    # Past the ring: a cell for normalising, half a cell for pooling, and a sample for the gradient.
    margin: ClassVar[int] = (RING + 1) * SAMPLES + SAMPLES // 2 + 1


class Channels(_Cells):
    """Aggregated channels (Dollar et al., 2014): oriented and signed gradients, contrast and colour."""

    name: ClassVar[str] = "channels"

    def __call__(self, patches: Patches) -> np.ndarray:
        rows, columns = patches.grid
        return channel_cells(patches.planes, rows + 2 * RING, columns + 2 * RING, _FAINT)


class FigureGround(_Cells):
    """Which cells are coloured like the middle of their own window rather than like its surroundings.

    This is the colour contrast of Alexe et al. (What is an Object?, 2010), kept as a map. It shows the same
    silhouette whatever the colours of an object and of its background.
    """

    name: ClassVar[str] = "figure"

    def __call__(self, patches: Patches) -> np.ndarray:
        return figure_cells(patches.planes, *_figure_and_ground(patches.grid)) * _FIGURE_GAINS


_FIGURE_GAINS = np.array([2, 0.7], np.float32)[:, None, None]  # these give both maps about the same spread


@cache
def _figure_and_ground(grid: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Return weights, two to the side of a cell, for a rounded box's middle and for what lies outside it."""
    y, x = ((np.arange(2 * (side + 2 * RING)) + 0.5 - side - 2 * RING) / side for side in grid)
    distances = (abs(y[:, None]) ** 2.5 + abs(x) ** 2.5) ** 0.4
    figure, ground = np.clip((0.95 - distances) / 0.5, 0, 1), np.clip((distances - 1) / 0.15, 0, 1)
    return (figure / figure.sum()).astype(np.float32), (ground / ground.sum()).astype(np.float32)
