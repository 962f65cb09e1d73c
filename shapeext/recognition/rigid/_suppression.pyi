import numpy as np

from shapeext.recognition.rigid.bank import Bank

def placed_boxes(outlines: np.ndarray, numbers: np.ndarray, transforms: np.ndarray) -> np.ndarray: ...
def best_of_cells(
    order: np.ndarray,
    numbers: np.ndarray,
    poses: np.ndarray,
    levels: np.ndarray,
    qualities: np.ndarray,
    cell: float,
    same: float,
    kept: int,
    kept_of_one: int,
    behind: float,
) -> np.ndarray: ...

class Claims:
    def __init__(
        self,
        bank: Bank,
        numbers: np.ndarray,
        poses: np.ndarray,
        transforms: np.ndarray,
        supported: np.ndarray,
        odds: np.ndarray,
    ) -> None: ...
    def owners(self, ends: np.ndarray, leading: int) -> np.ndarray: ...
