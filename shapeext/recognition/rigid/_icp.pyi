from collections.abc import Sequence

import numpy as np

from shapeext.recognition.rigid._edge_map import EdgeMap
from shapeext.recognition.rigid.bank import Bank

POINTS: int
SCORED_POINTS: int
OVERRUN_PROBES: int

class Aligner:
    def __init__(self, edges: EdgeMap, bank: Bank, polarity: bool) -> None: ...
    def fit(
        self,
        numbers: np.ndarray,
        poses: np.ndarray,
        bounds: np.ndarray,
        count: int,
        tolerances: Sequence[float],
    ) -> np.ndarray: ...
    def support(self, numbers: np.ndarray, poses: np.ndarray, count: int, tolerance: float) -> np.ndarray: ...
    def measure(
        self, numbers: np.ndarray, poses: np.ndarray, tolerance: float
    ) -> tuple[np.ndarray, np.ndarray]: ...
