import numpy as np

def slope_moments(
    smooth: np.ndarray, mask: np.ndarray | None, side_share: float, end_share: float
) -> tuple[float, float, float, float, float]: ...
