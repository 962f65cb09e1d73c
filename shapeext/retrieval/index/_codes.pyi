import numpy as np

class Codes:
    def __len__(self) -> int: ...
    def extend(self, vectors: np.ndarray) -> None: ...
    def discard(self, rows: np.ndarray) -> None: ...
    def nearest(self, queries: np.ndarray, k: int, radius: float) -> list[np.ndarray]: ...
    def improve(
        self,
        queries: np.ndarray,
        chosen: np.ndarray,
        names: np.ndarray,
        labels: np.ndarray,
        skipped: np.ndarray,
        best: np.ndarray,
        distances: np.ndarray,
    ) -> None: ...
