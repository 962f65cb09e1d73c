from collections.abc import Sequence

import numpy as np

from shapeext.features._edges import Contours

ORIENTATIONS: int
VOTERS: int

class Responses:
    def __init__(self, edges: Contours, low: Sequence[int], high: Sequence[int]) -> None: ...
    def shortlist(
        self, voters: np.ndarray, starts: np.ndarray, weights: np.ndarray, least: np.ndarray, kept: int
    ) -> np.ndarray: ...
