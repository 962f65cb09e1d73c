"""Which detection found which object, by COCO's greedy rule (Lin et al., 2014)."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import box_areas, box_centres, box_overlaps, box_sides, intersections
from shapeext.io.annotation import IGNORE_LABEL, Annotation

_FEW_PAIRS = 20_000  # up to here, trying every pair is quicker than building trees


class Assignment(NamedTuple):
    """Each object's detection, or -1, and whether a detection that found none lies on an ignored one."""

    finders: np.ndarray
    excused: np.ndarray


def assign(truth: Annotation, boxes: np.ndarray, labels: np.ndarray, iou: float) -> Assignment:
    """Give each detection, best first as they are given, the free object that it overlaps most."""
    found, marked = _touching_pairs(boxes, truth.boxes)
    same_label, ignored = labels[found] == truth.labels[marked], truth.ignored[marked]
    overlaps = box_overlaps(boxes[found], truth.boxes[marked])
    good = np.flatnonzero(same_label & ~ignored & (overlaps >= iou))
    good = good[np.lexsort((marked[good], -overlaps[good], found[good]))]
    finders, last = [-1] * len(truth), -1
    for detection, target in zip(found[good].tolist(), marked[good].tolist(), strict=True):
        if detection != last and finders[target] < 0:
            finders[target] = last = detection

    covering = ignored & (same_label | (truth.labels == IGNORE_LABEL)[marked])
    found, marked = found[covering], marked[covering]
    excused = np.zeros(len(boxes), bool)
    excused[found[intersections(boxes[found], truth.boxes[marked]) >= iou * box_areas(boxes[found])]] = True
    excused[[detection for detection in finders if detection >= 0]] = False
    return Assignment(np.array(finders, int), excused)


def _touching_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of all the pairs of boxes that meet, some twice, and perhaps of a few that are near."""
    if len(first) * len(second) <= _FEW_PAIRS:
        (left, top, right, bottom), (x0, y0, x1, y1) = first.T[..., None], second.T
        rows, columns = np.nonzero((left <= x1) & (x0 <= right) & (top <= y1) & (y0 <= bottom))
        return rows, columns
    # The centres of two boxes that meet are within the longer side of the larger, which finds the pair.
    (a, b), (d, c) = _within_a_side(first, second), _within_a_side(second, first)
    return np.r_[a, c], np.r_[b, d]


def _within_a_side(boxes: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.spatial import KDTree

    near = KDTree(box_centres(others)).query_ball_point(
        box_centres(boxes), box_sides(boxes).max(axis=1), np.inf, return_sorted=False
    )
    return np.repeat(np.arange(len(boxes)), list(map(len, near))), np.fromiter(chain.from_iterable(near), int)
