from collections.abc import Sequence

import numpy as np

from shapeext.recognition.rigid._edge_map import EdgeMap

ORIENTATIONS: int
VOTERS: int

class Responses:
    def __init__(self, edges: EdgeMap) -> None: ...
    def shortlist(
        self,
        voters: np.ndarray,
        starts: np.ndarray,
        weights: np.ndarray,
        least: np.ndarray,
        kept: int,
        low: Sequence[int],
        high: Sequence[int],
    ) -> np.ndarray: ...
