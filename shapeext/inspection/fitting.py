"""Linear least squares that outliers do not move."""

import numpy as np
from scipy.linalg.lapack import dposv

DEVIATIONS_PER_MEDIAN = 1.4826  # of the absolute value of a normal variable
_TUKEY = 4.685  # deviations at which the biweight reaches 0, for 95% efficiency


def quantile(values: np.ndarray, share: float) -> float:
    """Return the value below which this share of them lie, or 0 of none: a tenth of NumPy's overhead."""
    rank = min(int(share * values.size), values.size - 1)
    return float(np.partition(values, rank, axis=None)[rank]) if values.size else 0.0


def deviation(residuals: np.ndarray) -> float:
    """Return the standard deviation of the normal core of residuals about 0."""
    return DEVIATIONS_PER_MEDIAN * quantile(abs(residuals), 0.5)


def biweights(residuals: np.ndarray, least_cutoff: float) -> np.ndarray:
    """Return Tukey's weights, which trust any residual well below `least_cutoff`."""
    cutoff = max(_TUKEY * deviation(residuals), least_cutoff)
    return np.maximum(1 - (residuals / cutoff) ** 2, 0) ** 2


def robust_fit(
    design: np.ndarray,
    values: np.ndarray,
    least_cutoff: float,
    start: np.ndarray | float = 0.0,
    ridge: np.ndarray | float = 1e-9,
    rounds: int = 4,
) -> np.ndarray:
    """Fit ``design @ x = values`` by iteratively reweighted least squares (Holland and Welsch, 1977).

    `ridge` pulls each unknown towards `start`, which must be near enough to tell the outliers.
    """
    step, prior = np.zeros(design.shape[1]), np.eye(design.shape[1]) * ridge
    values = values - design @ (start + step)
    for _ in range(rounds):
        weighted = design.T * biweights(values - design @ step, least_cutoff)
        _, solution, singular = dposv(weighted @ design + prior, weighted @ values)
        if singular:
            break
        step = solution
    return start + step
