import numpy as np

LATTICE: int

def lattice_slopes(plane: np.ndarray, transforms: np.ndarray) -> np.ndarray: ...
