from shapeext.core.scale_space import Grid
from shapeext.features._edges import Contours

class EdgeMap:
    grid: Grid
    def __init__(self, contours: Contours, grid: Grid) -> None: ...
