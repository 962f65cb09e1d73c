import numpy as np

from shapeext.features._edges import Contours

def fit_circles(
    contours: Contours, peaks: np.ndarray, radius: float, width: float
) -> tuple[np.ndarray, np.ndarray]: ...
