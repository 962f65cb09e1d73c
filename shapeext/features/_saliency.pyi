import numpy as np

from shapeext.features._edges import Contours

DIRECTIONS: int

class Circle:
    energy_unit: float
    entropy_unit: float
    def __init__(
        self,
        stamps: np.ndarray,
        weights: np.ndarray,
        spread: np.ndarray,
        bins: int,
        limit: float,
        energy_unit: float,
    ) -> None: ...

class LevelSaliency:
    contours: Contours
    circle: Circle
    def __init__(self, contours: Contours, circle: Circle) -> None: ...
    def maps(self) -> tuple[np.ndarray, np.ndarray]: ...
    def replace(self, saliency: np.ndarray) -> None: ...
