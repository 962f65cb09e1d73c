"""Setting a label's bar by searching its own images, where there are enough examples for that to be fair."""

import numpy as np

from shapeext.core.geometry import box_centres, box_overlaps
from shapeext.recognition.category.model import CategoryModel
from shapeext.recognition.category.training.mining import surrounding_boxes
from shapeext.recognition.category.training.windows import Corpus, evenly

FEWEST_EXAMPLES = 25  # a model fits fewer so closely that they say little about new objects
_MOST_SEARCHED = 8
_CAUTION = 0.8  # the share of the change that is made, as new objects score a little less


def fitted_bar(model: CategoryModel, label: int, corpus: Corpus) -> float:
    """Return the evidence from which the label's examples are found with the best F1.

    Unboxed objects lower the precision alike at every score, so the best is still where the objects end.
    """
    places = surrounding_boxes(corpus._replace(empty=()))
    scores, correct, count = [], [], 0
    for image, box in (places[row] for row in evenly(len(places), _MOST_SEARCHED)):
        corner = np.rint(box).astype(int)
        found = model.find(corpus.images[image].crop(*corner), min_score=0, workers=1)
        found = found[found.labels == model.labels[label]]
        boxes = corpus.examples.frames[corpus.examples.images == image].bounds() - np.tile(corner[:2], 2)
        boxes = boxes[((box_centres(boxes) > 0) & (box_centres(boxes) < corner[2:] - corner[:2])).all(axis=1)]
        scores.append(found.scores)
        correct.append(box_overlaps(found.boxes[:, None], boxes).max(axis=1, initial=0) >= 0.5)
        count += len(boxes)
    bar, order = model.arrays["label_bars"][label], np.argsort(-np.concatenate(scores))
    f1 = np.cumsum(np.concatenate(correct)[order]) / (np.arange(1, len(order) + 1) + count)
    if not f1.any():
        return bar
    # The middle of the plateau, as far as the next score below it, is steadier than its peak.
    plateau = np.flatnonzero(f1 >= 0.97 * f1.max())
    ends = np.concatenate(scores)[order][[plateau[0], min(plateau[-1] + 1, len(order) - 1)]]
    signed = (2 * ends - 1).clip(-0.999, 0.999)
    margins = model.arrays["label_widths"][label] * signed / np.sqrt(1 - signed**2)
    return bar + _CAUTION * float(margins.mean())
