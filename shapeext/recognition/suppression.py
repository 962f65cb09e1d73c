"""Greedy non-maximum suppression of boxes."""

import math

import numpy as np

from shapeext.core.geometry import box_areas
from shapeext.recognition._suppression import survivors
from shapeext.recognition.detections import Detections

_SAME_BOX = 0.6  # intersection over union


def suppress_overlaps(found: Detections, max_overlap: float) -> Detections:
    """Rank the detections, and drop each box that shares more than `max_overlap` of the smaller one's
    area with a better box of its label, or is nearly the same as a better box of another."""
    labels = np.unique(found.labels, return_inverse=True)[1]
    between = max(max_overlap, _SAME_BOX)
    return found[local_maxima(found.boxes, found.scores, labels, covered=max_overlap, between=between)]


def local_maxima(
    boxes: np.ndarray,
    scores: np.ndarray,
    groups: np.ndarray | None = None,
    *,
    covered: float = 1,
    overlap: float = 1,
    between: float = 1,
) -> np.ndarray:
    """Return the rows, best first, of the boxes that overlap no better survivor by more than a limit.

    Within a group, `covered` limits the shared part of the smaller box and `overlap` the intersection over
    union. `between` limits the latter for boxes of different groups.
    """
    order = np.argsort(-scores, kind="stable")
    if len(order) < 2 or min(covered, overlap, between) >= 1:
        return order
    boxes = np.ascontiguousarray(boxes[order], float)
    corners = boxes - np.tile(boxes[:, :2].min(axis=0), 2)
    # Cells of the boxes' mean size, unless that would make far more cells than boxes.
    side = max(math.sqrt(box_areas(boxes).mean()), corners.max() / math.sqrt(16 * len(order)), 1e-9)
    spans = (corners / side).astype(np.int64).clip(0)
    spans[:, 2:] = np.maximum(spans[:, 2:], spans[:, :2])
    columns, rows = spans[:, 2:].max(axis=0) + 1
    kinds = np.zeros(len(order), np.int64) if groups is None else groups[order].astype(np.int64)
    return order[survivors(boxes, spans, columns, rows, kinds, covered, overlap, between)]
