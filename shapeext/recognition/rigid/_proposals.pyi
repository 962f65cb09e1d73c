import numpy as np

from shapeext.recognition.rigid._edge_map import EdgeMap

ORIENTATIONS: int
VOTERS: int
REACH: int

class Responses:
    def __init__(self, edges: EdgeMap) -> None: ...
    def peaks(self, voters: np.ndarray, least: float) -> np.ndarray: ...
