"""How much of a contour the image's edges support, beyond what chance would."""

import numpy as np

from shapeext.recognition.rigid._alignment import Aligner

_TOLERANCE = 1.2  # in level pixels: the distance at which an edge no longer counts
_FREE_PIECES = 1.5  # a free pose can lay about this many straight pieces on edges almost anywhere


def edge_scores(aligner: Aligner, poses: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each pose's score, and which of its first points are supported.

    `weights` has a row for each pose, as `Contour.weights_at` gives them.
    """
    pieces = weights.sum(axis=1)
    support = aligner.support(poses, weights.shape[1], _TOLERANCE)
    clutter = aligner.support(poses, weights.shape[1], _TOLERANCE, displaced=True)
    supported, by_clutter = ((values * weights).sum(axis=1) / pieces for values in (support, clutter))
    by_fitting = np.minimum(_FREE_PIECES / pieces, 0.5)
    return 1 - (1 - supported) / np.maximum((1 - by_clutter) * (1 - by_fitting), 1e-6), support > 0
