"""Hard negative mining in images where not every object is boxed.

The share of the strong detections that are boxed estimates how complete the boxes are, as in Elkan and Noto
(Learning Classifiers from Only Positive and Unlabeled Data, 2008).
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from shapeext.core.geometry import boxes_around
from shapeext.recognition.category.dense_proposer import DenseProposer
from shapeext.recognition.category.training.windows import (
    NEGATIVE_OVERLAP,
    SURROUNDINGS,
    Corpus,
    Windows,
    evenly,
)
from shapeext.recognition.options import Search
from shapeext.recognition.suppression import local_maxima

DOUBTFUL = 0.6  # an unboxed window with this share of the examples' evidence may well be an object
_COMPLETE = 0.6  # if this share of those with all of it is boxed, the unboxed ones are taken for mistakes
_MOST_SEARCHED = 20


def mine(
    corpus: Corpus,
    proposer: DenseProposer,
    evidence: Callable[[Windows], np.ndarray],
    typical: float,
    count: int,
) -> Windows:
    """Search the training images, and return up to `count` detections that are surely or probably false.

    `typical` is the `evidence` of an example that was not seen in training.
    """
    places, found = surrounding_boxes(corpus), [corpus.examples[:0]]
    for image, box in places:
        share = (2 * count + len(corpus.examples)) // len(places) + 1
        for hypotheses, _ in proposer.propose(replace(Search.of_whole(corpus.images[image]), extent=box)):
            found.append(Windows(np.full(len(hypotheses), image), hypotheses.frames)[:share])
    windows = Windows.concatenate(found)
    if not len(windows):
        return windows

    scores, unboxed = evidence(windows), windows.overlaps(corpus.examples) < NEGATIVE_OVERLAP
    sure = np.isin(windows.images, corpus.empty) | (windows.overlaps(corpus.rivals) > 0.5)
    likely = (scores > typical) & ~sure
    if likely.any() and (~unboxed[likely]).mean() < _COMPLETE:
        unboxed &= sure | (scores < DOUBTFUL * typical)
    rows = np.flatnonzero(unboxed)
    return windows[rows[np.argsort(-scores[rows], kind="stable")[:count]]]


def surrounding_boxes(corpus: Corpus) -> list[tuple[int, tuple[float, float, float, float]]]:
    """Return images and boxes in them: the surroundings of examples, and the images without objects."""
    examples, empty = corpus.examples, np.array(corpus.empty, int)
    limits = np.array([(image.width, image.height) * 2 for image in corpus.images])
    boxes = boxes_around(examples.frames.centres, 2 * SURROUNDINGS * examples.frames.sizes[:, None])
    boxes = boxes.clip(0, limits[examples.images])
    apart = local_maxima(boxes, np.zeros(len(boxes)), examples.images, covered=0.3)
    # An only example cannot tell which detections are of its kind.
    rows = apart[evenly(len(apart), _MOST_SEARCHED * (len(examples) > 1))]
    empty = empty[evenly(len(empty), _MOST_SEARCHED)]
    images, boxes = np.r_[examples.images[rows], empty], np.r_[boxes[rows], limits[empty] * (0, 0, 1, 1)]
    return [(image, tuple(box)) for image, box in zip(images.tolist(), boxes.tolist(), strict=True)]
