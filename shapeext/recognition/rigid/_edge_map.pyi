from shapeext.features._edges import Contours
from shapeext.features.scale_space import Grid

class EdgeMap:
    grid: Grid
    def __init__(self, contours: Contours, grid: Grid) -> None: ...
