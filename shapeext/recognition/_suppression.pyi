import numpy as np

def survivors(
    boxes: np.ndarray,
    spans: np.ndarray,
    columns: int,
    rows: int,
    groups: np.ndarray,
    most_covered: float,
    most_overlap: float,
    most_between: float,
) -> np.ndarray: ...
