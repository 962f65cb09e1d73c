import numpy as np

from shapeext.core.scale_space import ScaleSpace

ORIENTATIONS: int
CELL_SAMPLES: int

def cut_cells(
    space: ScaleSpace, frames: np.ndarray, rows: int, columns: int, size: int, faint: float, mean: np.ndarray
) -> np.ndarray: ...
