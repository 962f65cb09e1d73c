"""Nastar's section 2, literally and in double precision."""

import math

import numpy as np
from scipy import ndimage

FIRST = np.array([1, -8, 0, 8, -1]) / 12
SECOND = np.array([-1, 16, -30, 16, -1]) / 12


def derivatives(surface):
    """Return the derivatives by x, y, xx, xy and yy."""

    def along(values, taps, axis):
        return ndimage.correlate1d(values, taps, axis, mode="nearest")

    p, q = along(surface, FIRST, 1), along(surface, FIRST, 0)
    return p, q, along(surface, SECOND, 1), along(q, FIRST, 1), along(surface, SECOND, 0)


def curvature_maps(image, sigma, height):
    """Return the eigenvalues of the shape operator, and equation 1, which is NaN where flat."""
    surface = np.pad((image - image.min()) / float(np.ptp(image)) * height, 2, mode="edge")
    surface = ndimage.gaussian_filter(surface, sigma, mode="nearest", radius=math.ceil(4 * sigma))
    p, q, r, s, t = (values[2:-2, 2:-2] for values in derivatives(surface))
    first_form = np.moveaxis([[1 + p * p, p * q], [p * q, 1 + q * q]], (0, 1), (2, 3))
    second_form = np.moveaxis(np.array([[r, s], [s, t]]) / np.sqrt(1 + p * p + q * q), (0, 1), (2, 3))
    k2, k1 = np.moveaxis(np.sort(np.linalg.eigvals(np.linalg.solve(first_form, second_form)).real), 2, 0)
    curved = np.sqrt(r * r + 2 * s * s + t * t) * sigma**2 > 4e-4 * height
    return k1, k2, np.where(curved, 0.5 - np.arctan2(k1 + k2, k1 - k2) / np.pi, np.nan)


def shape_spectrum(image, sigma=2.0, height=1.0, mask=None):
    index, border = curvature_maps(image, sigma, height)[2], math.ceil(4 * sigma)
    if mask is not None:
        index[~mask] = np.nan
    counts, _ = np.histogram(index[border:-border, border:-border], 101, (-0.005, 1.005))
    return counts / counts.sum()
