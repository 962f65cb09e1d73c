"""Gradient cells and flexible templates, written literally."""

import itertools

import numpy as np
from scipy import ndimage


def cells(patch, size, faint, orientations=12, ceiling=0.5):
    gx, gy = patch[1:-1, 2:] - patch[1:-1, :-2], patch[2:, 1:-1] - patch[:-2, 1:-1]
    apart = (np.arctan2(gy, gx) / np.pi * orientations)[..., None] - np.arange(orientations)
    shares = np.maximum(1 - abs((apart + orientations / 2) % orientations - orientations / 2), 0)
    down, across = (
        np.maximum(1 - abs((np.arange(side) + 0.5) / size - np.arange(1, side // size)[:, None]), 0)
        for side in gx.shape
    )
    raw = (
        np.einsum("ry,cx,yxo->orc", down, across, shares * np.hypot(gx, gy)[..., None], optimize=True)
        / size**2
    )
    energy = ndimage.uniform_filter((raw**2).sum(axis=0), 3, mode="nearest")
    return np.minimum(raw / np.sqrt(energy + faint**2), ceiling)


def flexible_score(window, template, penalty, ceiling):
    rows, columns = template.shape[1:]
    parts = []
    for dy, dx in itertools.product(range(5), repeat=2):
        response = (window[:, dy : dy + rows, dx : dx + columns] * template).sum(axis=0)
        part = ndimage.correlate(response, np.ones((7, 7)), mode="constant") * np.sqrt(rows * columns) / 7
        parts.append(part - penalty * ((dx - 2) ** 2 + (dy - 2) ** 2))
    return np.minimum(np.max(parts, axis=0), ceiling)[1:-1, 1:-1].mean()


def channels(patch, size=4, faint=0.008, pale=0.05):
    """The aggregated channels of a (1 or 3, height, width) patch of brightness and chroma."""
    patch = np.pad(patch, [(0, 3 - len(patch)), (0, 0), (0, 0)])
    gx, gy = patch[:, 1:-1, 2:] - patch[:, 1:-1, :-2], patch[:, 2:, 1:-1] - patch[:, :-2, 1:-1]
    doubled = np.tensordot([1, 2, 2], (gx + 1j * gy) ** 2, 1)
    magnitude, nearness = (
        np.sqrt(abs(doubled)),
        np.cos(np.angle(doubled) - np.arange(8)[:, None, None] * np.pi / 4),
    )
    oriented = magnitude * np.maximum(nearness - 0.5**0.5, 0) / (1 - 0.5**0.5)
    down, across = (
        np.maximum(1 - abs((np.arange(side) + 0.5) / size - np.arange(1, side // size)[:, None]), 0) / size
        for side in magnitude.shape
    )
    raw = down @ np.array([*oriented, gx[0], gy[0], magnitude, *patch[1:, 1:-1, 1:-1]]) @ across.T
    normalised = raw[:11] / np.sqrt(ndimage.uniform_filter(raw[10] ** 2, 3) + faint**2)
    chroma = raw[11:] / (np.hypot(*raw[11:]) + pale)
    return np.array([*np.sqrt(normalised[:8].clip(0, 1)), *normalised[8:], np.log(raw[10] + faint), *chroma])[
        :, 1:-1, 1:-1
    ]
