"""Thinning out poses that crowd round one place."""

import numpy as np

from shapeext.recognition.rigid.poses import FLIP

_CELL = 14  # in level pixels: about half a part's radius
_BEHIND = 0.7  # of the support of a cell's best pose


def leaders(poses: np.ndarray, supports: np.ndarray, least: float, step: float, kept: int) -> np.ndarray:
    """Return the rows with `least` support that are among the `kept` best of their cells, and not far behind.

    Poses that have converged count once.
    """
    rows = np.flatnonzero(supports >= least)
    rows = rows[np.argsort(-supports[rows], kind="stable")]
    rounded = np.rint(poses[rows, :4] / (2 * step, 2 * step, 0.1, 2 * step))
    rows = rows[np.sort(np.unique(_keys(rounded, poses[rows, FLIP]), return_index=True)[1])]
    cells = _keys(poses[rows, :2] // (_CELL * step), poses[rows, FLIP])
    order = np.argsort(cells, kind="stable")
    rows, first = rows[order], np.searchsorted(cells[order], cells[order])
    return rows[(np.arange(len(rows)) - first < kept) & (supports[rows] >= _BEHIND * supports[rows[first]])]


def _keys(cells: np.ndarray, flips: np.ndarray) -> np.ndarray:
    """Pack up to four whole numbers, which span less than 2^15 within a tile, and a sign."""
    return cells.astype(np.int64) % (1 << 15) @ (2 << 15 * np.arange(cells.shape[1])) + (flips < 0)
