"""Raising thresholds above what the negatives still score once they have been learned."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from shapeext.core.geometry import box_overlaps, box_sides
from shapeext.core.workers import thread_map
from shapeext.recognition.category.model import CategoryModel
from shapeext.recognition.category.training.negatives import Mistakes, wrong_boxes
from shapeext.recognition.category.training.windows import evenly
from shapeext.recognition.examples import Specimen

_MOST_EXAMPLES, _MOST_BOXES = 8, 24  # that are searched for
_MARGIN = 0.2  # of the way from the negatives to the examples
_HIGH_QUANTILE = 0.9
_SAME_BOX = 0.6  # intersection over union
_SIZE_SLACK = 1.4


def raised_thresholds(
    model: CategoryModel,
    specimens: Sequence[Specimen],
    negatives: Sequence[Specimen],
    before: list[Mistakes],
    after: list[Mistakes],
    workers: int,
) -> dict[str, float]:
    """Return thresholds a little above what the negatives score, unless the examples score less.

    `before` and `after` are the mistakes in whole negatives, without and with what those taught.
    """

    def scores(label: str, boxes: Sequence[Specimen], most: int) -> np.ndarray:
        chosen = [boxes[row] for row in evenly(len(boxes), most)]
        return np.sort(thread_map(partial(_score_of_box, model, label), chosen, workers))

    thresholds = dict(model.thresholds)
    for label in model.labels:
        boxes = wrong_boxes(negatives, label, model.labels)
        if not before and len(boxes) < 2:
            continue
        own = scores(label, [each for each in specimens if each.label == label], _MOST_EXAMPLES)
        if not len(own := own[own > 0]):
            continue
        bounds = []
        if before:
            # Unseen look-alikes will score between what these did before and after they were learned.
            bounds.append((np.mean([_worst(each, label) for each in (before, after)]), own[0]))
        if len(boxes) >= 2:
            # The best of the wrong boxes often lies half on an object, or on one that was overlooked.
            wrong = np.quantile(scores(label, boxes, _MOST_BOXES)[:-1], _HIGH_QUANTILE)
            bounds.append((wrong, np.median(own)))
        for wrong, right in bounds:
            thresholds[label] = max(thresholds[label], min(wrong + _MARGIN * (right - wrong), right))
    return thresholds


def _worst(mistakes: list[Mistakes], label: str) -> float:
    return max(found.scores[found.labels == label].max(initial=0) for _, found in mistakes)


def _score_of_box(model: CategoryModel, label: str, specimen: Specimen) -> float:
    """Return the score with which a box is found in its close surroundings, or 0 if it is not."""
    side = float(box_sides(specimen.box).max())
    window = np.rint(specimen.box + side / 2 * np.array([-1, -1, 1, 1])).clip(0).astype(int)
    sizes = side / _SIZE_SLACK, side * _SIZE_SLACK
    found = model.find(specimen.image.crop(*window), min_score=0, size_range=sizes, workers=1)
    same = box_overlaps(found.boxes + np.tile(window[:2], 2), specimen.box) > _SAME_BOX
    return float(found.scores[same & (found.labels == label)].max(initial=0))
