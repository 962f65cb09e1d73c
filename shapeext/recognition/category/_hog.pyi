from collections.abc import Sequence

import numpy as np

from shapeext.core.scale_space import Pyramid

ORIENTATIONS: int
CELL_SAMPLES: int

def hog_windows(
    channels: Sequence[Pyramid],
    chosen: np.ndarray,
    frames: np.ndarray,
    rows: int,
    columns: int,
    size: int,
    faint: np.ndarray,
    mean: np.ndarray,
) -> np.ndarray: ...
