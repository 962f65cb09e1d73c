from collections.abc import Sequence

import numpy as np

from shapeext.core.scale_space import Grid
from shapeext.features.local_edges import ThresholdCells

MARGIN: int

class Contours:
    def __len__(self) -> int: ...
    def unpack(self, grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]: ...

def trace(
    channels: Sequence[np.ndarray],
    width: int,
    side: float,
    low: float,
    high: float,
    full: float,
    weighted: bool,
    cells: ThresholdCells | None = None,
) -> Contours: ...
def pack_points(
    pixels: np.ndarray,
    offsets: np.ndarray,
    angles: np.ndarray,
    strengths: np.ndarray,
    *,
    shape: tuple[int, int],
    weighted: bool,
) -> Contours: ...
