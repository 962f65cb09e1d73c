import numpy as np

from shapeext._kernels import Plane

PATCH_RADIUS: int

def patch_spectra(
    plane: Plane,
    mask: Plane | None,
    centre: np.ndarray,
    axes: np.ndarray,
    half_size: tuple[float, float],
    variance: float,
) -> np.ndarray: ...
