"""Dense clusters of votes (Jurie and Schmid, section 4; Comaniciu and Meer's mean shift).

A pose is a row of x, y, log size and angle. Votes only meet those of their own group.
"""

import math
from typing import NamedTuple

import numpy as np

from shapeext.recognition._mean_shift import cell_numbers, climb, distinct

_STARTS_PER_MODE = 3


class Bandwidth(NamedTuple):
    """How far a vote reaches: as a fraction of the object's size, in log size, and in radians."""

    position: float
    log_size: float
    angle: float

    def halved(self) -> "Bandwidth":
        """Return a bandwidth half as wide."""
        return Bandwidth(self.position / 2, self.log_size / 2, self.angle / 2)

    def distances(self, poses: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """Return the squared distances of poses from centres, in bandwidths; the leading axes broadcast."""
        x, y, log_size, angle = np.moveaxis(poses - centres, -1, 0)
        position = (x**2 + y**2) / (self.position * np.exp(centres[..., 2])) ** 2
        angle = (angle + math.pi) % math.tau - math.pi
        return position + (log_size / self.log_size) ** 2 + (angle / self.angle) ** 2


class Modes(NamedTuple):
    """Local maxima of the density of votes, densest first."""

    poses: np.ndarray
    groups: np.ndarray
    densities: np.ndarray


def find_modes(
    poses: np.ndarray, weights: np.ndarray, groups: np.ndarray, bandwidth: Bandwidth, count: int
) -> Modes:
    """Return up to `count` modes, starting from the cells of a grid that hold the most weight."""
    if not len(poses):
        return Modes(np.empty((0, 4)), np.empty(0, np.int64), np.empty(0))
    groups = groups.astype(np.int64)
    cells = cell_numbers(np.ascontiguousarray(poses), groups, bandwidth._asdict())
    turns = np.rint(poses[:, 3] % math.tau / (2 * bandwidth.angle)).astype(np.int64)
    order = np.lexsort((turns, cells)) if turns.any() else np.argsort(cells, kind="stable")
    poses, weights, groups, cells = poses[order], weights[order].astype(float), groups[order], cells[order]

    firsts = np.flatnonzero(np.r_[True, (np.diff(cells) != 0) | (np.diff(turns[order]) != 0)])
    totals = np.add.reduceat(weights, firsts)
    best = np.argsort(-totals, kind="stable")[: _STARTS_PER_MODE * count]
    starts = np.add.reduceat(poses * weights[:, None], firsts)[best] / totals[best, None]
    starts[:, 3] = poses[firsts[best], 3]  # a mean of angles would break at the wrap
    start_groups = groups[firsts[best]]

    densities = climb(poses, weights, cells, bandwidth._asdict(), starts, start_groups)
    ranked = np.argsort(-densities, kind="stable")
    kept = ranked[distinct_poses(starts[ranked], start_groups[ranked], bandwidth.halved(), count)]
    return Modes(starts[kept], start_groups[kept], densities[kept])


def distinct_poses(poses: np.ndarray, groups: np.ndarray, bandwidth: Bandwidth, count: int) -> np.ndarray:
    """Return the first `count` rows that are not within a bandwidth of an earlier one of them."""
    return distinct(poses, groups, bandwidth._asdict(), count)
