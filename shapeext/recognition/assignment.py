"""Which detection found which object, by COCO's greedy rule (Lin et al., 2014)."""

from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import box_areas, box_overlaps, intersections
from shapeext.io.annotation import IGNORE_LABEL, Annotation
from shapeext.recognition.pairs import touching_pairs


class Assignment(NamedTuple):
    """Each object's detection, or -1, and whether a detection that found none lies on an ignored one."""

    finders: np.ndarray
    excused: np.ndarray


def assign(truth: Annotation, boxes: np.ndarray, labels: np.ndarray, iou: float) -> Assignment:
    """Give each detection, best first as they are given, the free object that it overlaps most."""
    found, marked = touching_pairs(boxes, truth.boxes)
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
