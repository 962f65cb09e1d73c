import numpy as np

CHANNELS: int
ORIENTATIONS: int
SAMPLES: int
VIEWS: int

def channel_cells(patches: np.ndarray, rows: int, columns: int, faint: float) -> np.ndarray: ...
def figure_cells(patches: np.ndarray, figure: np.ndarray, ground: np.ndarray) -> np.ndarray: ...
def sliding_peaks(
    cells: np.ndarray,
    rows: int,
    columns: int,
    stride: int,
    groups: list[tuple[np.ndarray, np.ndarray]],
    least: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]: ...
