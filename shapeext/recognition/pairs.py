"""The pairs of boxes that meet, in time that is about linear in their number."""

from itertools import chain

import numpy as np

from shapeext.core.geometry import box_centres, box_sides

_FEW_PAIRS = 1_000_000  # up to here, trying every pair is quicker than building trees


def touching_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of all the pairs of boxes that meet, and perhaps of a few that are near."""
    if len(first) * len(second) <= _FEW_PAIRS:
        (left, top, right, bottom), (x0, y0, x1, y1) = first.T[..., None], second.T
        rows, columns = np.nonzero((left <= x1) & (x0 <= right) & (top <= y1) & (y0 <= bottom))
        return rows, columns
    # The centres of two boxes that meet are within the longer side of the larger, which finds the pair.
    (a, b), (d, c) = _within_a_side(first, second), _within_a_side(second, first)
    return np.divmod(np.unique(np.r_[a, c] * len(second) + np.r_[b, d]), len(second))


def _within_a_side(boxes: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.spatial import KDTree

    near = KDTree(box_centres(others)).query_ball_point(
        box_centres(boxes), box_sides(boxes).max(axis=1), np.inf, return_sorted=False
    )
    return np.repeat(np.arange(len(boxes)), list(map(len, near))), np.fromiter(chain.from_iterable(near), int)
