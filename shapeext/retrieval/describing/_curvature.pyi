import numpy as np

from shapeext._kernels import Plane

BINS: int

def fill_maps(
    plane: Plane, taps: np.ndarray, flat: float, tile: tuple[int, int, int, int], maps: np.ndarray
) -> None: ...
def count_shapes(
    plane: Plane, taps: np.ndarray, flat: float, tile: tuple[int, int, int, int], mask: np.ndarray | None
) -> np.ndarray: ...
