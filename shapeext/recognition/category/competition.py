"""What hypotheses that overlap do to each other."""

from dataclasses import replace

import numpy as np

from shapeext.core.geometry import box_areas, box_overlaps, intersections
from shapeext.recognition.frames import Frames
from shapeext.recognition.pairs import touching_pairs

_SAME_BOX = 0.6  # intersection over union
_SAME_ANGLE = 0.9  # a cosine
_TEMPERATURE = 0.4  # in evidence
_INSIDE = 0.75  # the share of a box that another must cover to explain it


def fused_boxes(frames: Frames, evidence: np.ndarray) -> Frames:
    """Box voting (Gidaris and Komodakis, 2015): average each box with those that nearly equal it.

    Their weights are a softmax of their evidence, so a near tie no longer decides between two boxes.
    """
    boxes = frames.bounds()
    own, other = touching_pairs(boxes, boxes)
    turns = frames.angles[other] - frames.angles[own]
    alike = (box_overlaps(boxes[own], boxes[other]) - _SAME_BOX).clip(0) * (np.cos(turns) > _SAME_ANGLE)
    weights = alike * np.exp(((evidence[other] - evidence[own]) / _TEMPERATURE).clip(-30, 30))
    totals = np.bincount(own, weights, len(frames)) + 1e-30

    def mean(values: np.ndarray) -> np.ndarray:
        changes = (values[other] - values[own]).T * weights
        return values + np.column_stack([np.bincount(own, each, len(frames)) / totals for each in changes])

    return replace(frames, centres=mean(frames.centres), sides=mean(frames.sides))


def explained_away(boxes: np.ndarray, labels: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Return for each box how far the margin of an object of another label that contains it passes its own.

    A margin is evidence less its label's bar. A faint match on a part of something clear is seldom an object,
    while a clear one, such as a wheel on a car, loses nothing.
    """
    leads, found = np.zeros(len(boxes)), np.flatnonzero(margins > 0)
    inner, outer = touching_pairs(boxes, boxes[found])
    outer = found[outer]
    inside = intersections(boxes[inner], boxes[outer]) > _INSIDE * box_areas(boxes[inner])
    rivals = inside & (labels[inner] != labels[outer])
    np.maximum.at(leads, inner[rivals], (margins[outer] - margins[inner].clip(0))[rivals])
    return leads
