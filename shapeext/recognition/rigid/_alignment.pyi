from collections.abc import Sequence

import numpy as np

from shapeext.recognition.rigid._edge_map import EdgeMap

POINTS: int

class Aligner:
    def __init__(self, edges: EdgeMap, contour: np.ndarray, finest: float, polarity: bool) -> None: ...
    def fit(
        self, poses: np.ndarray, bounds: np.ndarray, count: int, tolerances: Sequence[float]
    ) -> np.ndarray: ...
    def support(
        self, poses: np.ndarray, count: int, tolerance: float, displaced: bool = False
    ) -> np.ndarray: ...
