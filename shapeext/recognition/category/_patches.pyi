from collections.abc import Sequence

import numpy as np

from shapeext.core.scale_space import Pyramid

def cut_patches(channels: Sequence[Pyramid], frames: np.ndarray, height: int, width: int) -> np.ndarray: ...
