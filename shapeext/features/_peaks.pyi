import numpy as np

from shapeext.features._saliency import LevelSaliency

def seeds(level: LevelSaliency) -> np.ndarray: ...

class Neighbour:
    def __init__(self, level: LevelSaliency, seeds: np.ndarray, x: float, y: float, ratio: float) -> None: ...

def maxima(finer: Neighbour, own: Neighbour, coarser: Neighbour, window: int, least: int) -> np.ndarray: ...
