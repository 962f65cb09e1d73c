import numpy as np

from shapeext.features._edges import Contours

def fit_ellipses(contours: Contours, circles: np.ndarray, locality: float) -> np.ndarray: ...
