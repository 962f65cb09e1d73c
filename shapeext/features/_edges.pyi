from collections.abc import Sequence

import numpy as np

from shapeext._kernels import Plane
from shapeext.core.scale_space import Grid
from shapeext.features.local_edges import ThresholdCells

MARGIN: int

class Contours:
    def __len__(self) -> int: ...
    def unpack(self, grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]: ...

class Tracing:
    def __init__(
        self,
        planes: Sequence[Plane],
        x: float,
        y: float,
        step: float,
        width: int,
        height: int,
        pole: float,
        side: float,
        low: float,
        high: float,
        full: float,
        weighted: bool,
        cells: ThresholdCells | None = None,
    ) -> None: ...
    def __call__(self) -> Contours: ...

def pack_points(
    pixels: np.ndarray,
    offsets: np.ndarray,
    angles: np.ndarray,
    strengths: np.ndarray,
    *,
    shape: tuple[int, int],
    weighted: bool,
) -> Contours: ...
