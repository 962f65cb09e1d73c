import numpy as np

def warp(
    image: np.ndarray, transform: np.ndarray, shape: tuple[int, ...], shifts: np.ndarray | None = None
) -> np.ndarray: ...
def profiles(
    image: np.ndarray, points: np.ndarray, steps: np.ndarray, reach: int, breadth: int = 0
) -> np.ndarray: ...
def steepest_rises(values: np.ndarray) -> np.ndarray: ...
def outside_band(
    plane: np.ndarray,
    expected: np.ndarray,
    inspected: np.ndarray,
    spread: np.ndarray | None,
    tolerance: float,
    play: float,
) -> tuple[np.ndarray, np.ndarray]: ...
