import numpy as np

from shapeext.core.scale_space import Grid
from shapeext.features._saliency import LevelSaliency

class Level:
    saliency: LevelSaliency
    def __init__(self, saliency: LevelSaliency, grid: Grid) -> None: ...

def maxima(finer: Level, own: Level, coarser: Level, window: int, least: int) -> np.ndarray: ...
