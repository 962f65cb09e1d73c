import numpy as np

SEEN: int
SLACK: int

def reweighted_fit(
    rows: np.ndarray, weights: np.ndarray, damping: np.ndarray, rounds: int, least: int
) -> tuple[np.ndarray, float] | None: ...
