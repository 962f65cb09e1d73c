import numpy as np

from shapeext._kernels import Plane

ORIENTATIONS: int
SHIFTS: int

def cut_cells(
    plane: Plane,
    frames: np.ndarray,
    rows: int,
    columns: int,
    size: int,
    faint: float,
    ceiling: float,
    out: np.ndarray,
) -> None: ...

class Comparison:
    def __init__(self, windows: np.ndarray, length: int) -> None: ...
    def responses(self, template: np.ndarray) -> np.ndarray: ...
    def flexible_scores(
        self, templates: np.ndarray, shares: np.ndarray, penalty: float, ceiling: float
    ) -> np.ndarray: ...
