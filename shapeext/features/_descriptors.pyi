import numpy as np

from shapeext.features._edges import Contours

class AnnulusHistograms:
    size: int
    def __init__(
        self, rings: int, sectors: int, orientations: int, inner: float, outer: float, oriented: bool
    ) -> None: ...
    def __call__(self, contours: Contours, circles: np.ndarray) -> np.ndarray: ...
