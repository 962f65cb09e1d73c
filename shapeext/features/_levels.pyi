from collections.abc import Callable, Sequence

import numpy as np

from shapeext.core.scale_space import Grid
from shapeext.features._edges import Contours
from shapeext.features._saliency import Circle, LevelSaliency
from shapeext.features.levels import Describe
from shapeext.features.settings import RegionSettings

class LevelSearch:
    def __init__(
        self,
        tracings: Sequence[Callable[[], Contours]],
        grids: Sequence[Grid],
        circle: Circle,
        revise: Callable[[LevelSaliency], None] | None,
        describe: Describe | None,
        affine: bool,
        settings: RegionSettings,
        least: int,
        bounds: Sequence[float],
        workers: int,
    ) -> None: ...
    def work(self) -> None: ...
    def results(self) -> tuple[np.ndarray, list[np.ndarray]]: ...

def gather_rows(parts: Sequence[np.ndarray], order: np.ndarray) -> np.ndarray: ...
