from shapeext.core.scale_space import Grid
from shapeext.features._edges import Contours

class EdgeMap:
    grid: Grid
    def __init__(self, grid: Grid) -> None: ...
    def add(self, contours: Contours, left: int = 0, top: int = 0) -> None: ...
