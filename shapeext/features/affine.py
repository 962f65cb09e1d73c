"""Regions upgraded from circles to ellipses by local optimisation, as Jurie and Schmid propose.

On a level, an ellipse is a circle's row of x, y, radius and angle with two more columns, p and q. It is
that circle deformed by [[m + p, q], [q, m - p]], where m gives a determinant of 1.
"""

import numpy as np


def shape_matrices(rows: np.ndarray) -> np.ndarray:
    """Return the (N, 2, 2) deformations of a level's circles or ellipses."""
    if rows.shape[1] == 4:
        return np.broadcast_to(np.eye(2), (len(rows), 2, 2))
    p, q = rows[:, 4:].T
    m = np.sqrt(1 + p * p + q * q)
    return np.stack([m + p, q, q, m - p], axis=1).reshape(-1, 2, 2)
