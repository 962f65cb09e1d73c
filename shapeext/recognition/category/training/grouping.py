"""Sorting a label's examples by proportions, by the way they face, and by likeness."""

import math

import numpy as np

from shapeext.recognition.category.hog import mirrored_cells

_WIDEST_SPREAD = math.log(2)  # of the aspect ratios that share templates
_CLEARLY_MIRRORED = 1.25


def by_aspect(aspects: np.ndarray) -> list[np.ndarray]:
    """Return the rows of each group of similar aspect ratios."""
    logs = np.log(aspects)
    if np.ptp(np.quantile(logs, (0.1, 0.9), method="inverted_cdf")) <= _WIDEST_SPREAD:  # strays do not count
        return [np.arange(len(logs))]
    values = np.sort(logs)
    cuts = (values[1:] + values[:-1]) / 2
    # The cut that leaves the least variance, as in Otsu's method.
    below = np.arange(1, len(values))
    cut = cuts[np.argmax(np.cumsum(values - values.mean())[:-1] ** 2 / (below * below[::-1]))]
    halves = np.flatnonzero(logs <= cut), np.flatnonzero(logs > cut)
    return [half[rows] for half in halves for rows in by_aspect(aspects[half])]


def facing_away(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return which examples are clearly more like the rest when mirrored, given their discriminants."""
    flat = weights.reshape(len(cells), -1)
    same, opposite = (flat @ side.reshape(len(cells), -1).T for side in (cells, mirrored_cells(cells)))
    for scores in (same, opposite):
        np.fill_diagonal(scores, 0)
    flipped = np.zeros(len(cells), bool)
    for _ in range(len(cells)):
        alike = flipped[:, None] == flipped
        kept = np.where(alike, same, opposite).sum(axis=0)
        turned = np.where(alike, opposite, same).sum(axis=0)
        gain = turned - _CLEARLY_MIRRORED * abs(kept)
        if gain.max() <= 0:
            break
        flipped[gain.argmax()] ^= True
    return flipped ^ flipped[0]


def by_likeness(weights: np.ndarray, count: int) -> list[np.ndarray]:
    """Return the rows of up to `count` groups of about equal size, each round an unusual example."""
    if len(weights) <= count:
        return list(np.arange(len(weights))[:, None])
    flat = weights.reshape(len(weights), -1)
    likeness, free = flat @ flat.T, np.arange(len(weights))
    groups = []
    for remaining in range(count, 0, -1):
        seed = free[likeness[np.ix_(free, free)].sum(axis=1).argmin()]
        nearest = free[np.argsort(-likeness[seed, free], kind="stable")]
        groups.append(nearest[: len(free) // remaining])
        free = nearest[len(free) // remaining :]
    return groups
