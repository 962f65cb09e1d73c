"""Setting a label's bar by a search: of its own images, or of the shipped clutter if those show none."""

import numpy as np

from shapeext.core.geometry import box_centres, box_overlaps
from shapeext.recognition.category.model import CategoryModel
from shapeext.recognition.category.parameters import TrainingSettings
from shapeext.recognition.category.training.mining import surrounding_boxes
from shapeext.recognition.category.training.windows import Corpus, evenly
from shapeext.recognition.detections import Detections

FEWEST_EXAMPLES = 25  # a model fits fewer so closely that they say little about new objects
_MOST_SEARCHED = 8
_CAUTION = 0.8  # the share of the change that is made, as new objects score a little less
_OVER_CLUTTER = 0.9  # in evidence: users' images together are larger than the mosaic
_UNDER_EXAMPLES, _LOWEST = 0.8, 0.6  # the highest bar as a share of their evidence, and the lowest of that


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
    return bar + _CAUTION * float(_margins(model, label, ends).mean())


def bar_over_mosaic(model: CategoryModel, label: int, found: Detections, settings: TrainingSettings) -> float:
    """Return the evidence that clears what was `found` in the clutter, but not that of held-out examples.

    Examples from one backdrop resemble each other more than objects in scenes will, so they set it too high.
    """
    bar = model.arrays["label_bars"][label]
    strongest = found.scores[found.labels == model.labels[label]].max(initial=0)
    held_out = (bar - settings.bar) / settings.raised_bar
    highest = max(_UNDER_EXAMPLES * held_out, settings.bar)
    cleared = bar + _margins(model, label, np.array(strongest)) + _OVER_CLUTTER
    return float(np.clip(cleared, _LOWEST * highest, highest))


def _margins(model: CategoryModel, label: int, scores: np.ndarray) -> np.ndarray:
    """Return how far above the bar the evidence of these scores lies."""
    signed = (2 * scores - 1).clip(-0.999, 0.999)
    return model.arrays["label_widths"][label] * signed / np.sqrt(1 - signed**2)
