from collections.abc import Sequence

import numpy as np

from shapeext.core.scale_space import Pyramid
from shapeext.recognition.rigid.bank import Bank

LATTICE: int
LAYERS: int

class Sampler:
    def __init__(self, pyramids: Sequence[Pyramid], octaves: int) -> None: ...
    def sample(self, transforms: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
    def align(
        self, bank: Bank, numbers: np.ndarray, poses: np.ndarray, bounds: np.ndarray, steps: int
    ) -> None: ...
    def compare(self, bank: Bank, numbers: np.ndarray, poses: np.ndarray) -> np.ndarray: ...
    def correlate_rivals(
        self, bank: Bank, numbers: np.ndarray, transforms: np.ndarray, starts: np.ndarray, windows: np.ndarray
    ) -> np.ndarray: ...
