"""The 2004 paper's formulas, written literally."""

import numpy as np
from scipy import ndimage


def deriche_gradients(image, alpha):
    n = np.arange(-60, 61)
    smoothing, derivative = (alpha * abs(n) + 1) * np.exp(-alpha * abs(n)), n * np.exp(-alpha * abs(n))
    smoothing, derivative = smoothing / smoothing.sum(), derivative / (n * derivative).sum()

    def filtered(across, down):
        rows = ndimage.correlate1d(image, across, axis=1, mode="nearest")
        return ndimage.correlate1d(rows, down, axis=0, mode="nearest")

    return filtered(derivative, smoothing), filtered(smoothing, derivative)


def canny(image, alpha, low, high):
    """Return the edge map and the gradients; thresholds are heights of a step."""
    gx, gy = deriche_gradients(np.pad(image, 1, "edge"), alpha)
    m = np.hypot(gx, gy)
    sideways, centre = (abs(gx) > abs(gy))[1:-1, 1:-1], m[1:-1, 1:-1]
    rise = centre - np.where(sideways, m[1:-1, :-2], m[:-2, 1:-1])
    fall = centre - np.where(sideways, m[1:-1, 2:], m[2:, 1:-1])
    thin = (rise > 0) & (fall >= 0) & (rise + fall > 1e-3 * centre)
    step = deriche_gradients(np.repeat([[0.0, 1.0]], 9, axis=1), alpha)[0].max()
    edges = ndimage.binary_propagation(
        thin & (centre > high * step), np.ones((3, 3)), thin & (centre > low * step)
    )
    return edges, gx[1:-1, 1:-1], gy[1:-1, 1:-1]


def saliency(points, gradients, shape, radius=5.0, s=0.2, bins=32):
    """Return E and H at every pixel, from all contour points. Gradients may be shorter than 1."""
    energy, entropy = np.zeros(shape), np.zeros(shape)
    position = bins / (2 * np.pi) * np.arctan2(gradients[:, 1], gradients[:, 0])
    kernel = np.exp(-(((np.arange(bins) - position[:, None] + bins / 2) % bins - bins / 2) ** 2) / 2)
    kernel /= kernel.sum(axis=1, keepdims=True)
    for y, x in np.ndindex(shape):
        offsets = points - (x, y)
        distance = np.hypot(*offsets.T)
        closeness = np.exp(-((distance - radius) ** 2) / (2 * (s * radius) ** 2))
        w = closeness * abs((gradients * offsets).sum(axis=1)) / np.maximum(distance, 1e-12)
        h = w @ kernel / max(w.sum(), 1e-300)
        energy[y, x], entropy[y, x] = (w**2).sum(), -(h * np.log(h + 1e-300)).sum()
    return energy, entropy


def annulus(points, angles, centre, radius, turn, rings, sectors, orientations, inner, outer):
    offsets = points - centre

    def circular(turns, count):
        apart = (turns[:, None] * count - np.arange(count) + count / 2) % count - count / 2
        return np.maximum(1 - abs(apart), 0) if count > 1 else np.ones((len(turns), 1))

    ring = np.log(np.hypot(*offsets.T) / (inner * radius)) / np.log(outer / inner) * rings - 0.5
    histogram = np.einsum(
        "pr,ps,po->rso",
        np.maximum(1 - abs(ring[:, None] - np.arange(rings)), 0),
        circular((np.arctan2(offsets[:, 1], offsets[:, 0]) - turn) / (2 * np.pi), sectors),
        circular((angles - turn) / np.pi, orientations),
    )
    return histogram.ravel() / histogram.sum()


def chi_square(a, b):
    a, b = a[:, None].astype(float), b[None].astype(float)
    return ((a - b) ** 2 / np.maximum(a + b, 1e-300)).sum(axis=2) / 2
