import numpy as np

from shapeext.features._edges import Contours

def annulus_histograms(
    contours: Contours,
    circles: np.ndarray,
    rings: int,
    sectors: int,
    orientations: int,
    inner: float,
    outer: float,
    oriented: bool,
) -> np.ndarray: ...
