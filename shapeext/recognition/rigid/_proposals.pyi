import numpy as np

from shapeext.recognition.rigid._edge_map import EdgeMap

ORIENTATIONS: int
VOTERS: int

class Responses:
    def __init__(self, edges: EdgeMap) -> None: ...
    def vote(self, voters: np.ndarray, least: float, low: list[int], high: list[int]) -> np.ndarray: ...
