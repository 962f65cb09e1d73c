"""The dissimilarities between spectra that the paper names (Nastar, section 4.1)."""

import numpy as np
from numpy.typing import ArrayLike

from shapeext.core import checks

METRICS = ("euclidean", "lp", "moments", "hellinger", "kullback-leibler")
_EMPTY_BIN = 1e-6  # added to every bin, or one empty bin would make the divergence infinite


def spectrum_distance(a: ArrayLike, b: ArrayLike, metric: str = "euclidean", *, p: float = 1) -> np.ndarray:
    """Compare spectra along the last axis; the other axes broadcast.

    Parameters
    ----------
    a, b
        Spectra, or stacks of them.
    metric
        "euclidean" is the square root of the paper's equation 2. "lp" is the Minkowski distance of order
        `p`. "moments" is the Euclidean distance between `spectrum_moments`. "hellinger" runs from 0 to 1.
        "kullback-leibler" is the divergence of `b` from `a`, in nats, and is not symmetric.
    p
        From 1 to infinity.
    """
    checks.choice("metric", metric, METRICS)
    a, b = _spectra("a", a), _spectra("b", b)
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"a has {a.shape[-1]} bins and b has {b.shape[-1]}")
    if metric == "kullback-leibler":
        a, b = ((side + _EMPTY_BIN) / (side + _EMPTY_BIN).sum(axis=-1, keepdims=True) for side in (a, b))
        return (a * (np.log(a) - np.log(b))).sum(axis=-1)
    if metric == "moments":
        a, b = spectrum_moments(a), spectrum_moments(b)
    elif metric == "hellinger":
        a, b = np.sqrt(a / 2), np.sqrt(b / 2)
    elif metric == "lp":
        return np.linalg.norm(a - b, p if p == np.inf else checks.number("p", p, 1), axis=-1)
    apart = a - b
    return np.sqrt(np.vecdot(apart, apart))


def spectrum_moments(spectra: np.ndarray) -> np.ndarray:
    """Return the mean shape index and the signed roots of central moments 2 to 4, which share its unit."""
    index = np.linspace(0, 1, spectra.shape[-1])
    mean = spectra @ index
    second, third, fourth = ((spectra * (index - mean[..., None]) ** n).sum(axis=-1) for n in (2, 3, 4))
    return np.stack([mean, np.sqrt(second), np.cbrt(third), fourth**0.25], axis=-1)


def _spectra(name: str, values: ArrayLike) -> np.ndarray:
    spectra = np.asarray(values, float)
    if spectra.ndim == 0 or not (spectra.min(initial=0) >= 0 and spectra.max(initial=0) < np.inf):
        raise ValueError(f"{name} must be a spectrum: finite bins that are not negative")
    return spectra
