import numpy as np

def cell_numbers(poses: np.ndarray, groups: np.ndarray, width: dict[str, float]) -> np.ndarray: ...
def climb(
    poses: np.ndarray,
    weights: np.ndarray,
    cells: np.ndarray,
    width: dict[str, float],
    modes: np.ndarray,
    groups: np.ndarray,
) -> np.ndarray: ...
def distinct(modes: np.ndarray, groups: np.ndarray, width: dict[str, float], limit: int) -> np.ndarray: ...
