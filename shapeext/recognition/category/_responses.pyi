import numpy as np

SHIFTS: int

class Comparison:
    def __init__(self, windows: np.ndarray, length: int) -> None: ...
    def flexible_scores(
        self, templates: np.ndarray, shares: np.ndarray, penalty: float, ceiling: float
    ) -> np.ndarray: ...
    def best_moves(
        self, template: np.ndarray, down: np.ndarray, across: np.ndarray, costs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]: ...
