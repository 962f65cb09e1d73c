import numpy as np

from shapeext._kernels import Plane

def resample(
    plane: Plane, x: float, y: float, step: float, width: int, height: int, pole: float = 0
) -> np.ndarray: ...
def contrast_and_noise(plane: Plane) -> tuple[float, float]: ...
