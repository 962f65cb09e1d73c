"""What the templates and the thresholds learn from images without objects, and from look-alikes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import box_areas, box_overlaps, box_sides
from shapeext.core.image import PreparedImage
from shapeext.core.workers import thread_map
from shapeext.recognition.category.model import CategoryModel
from shapeext.recognition.category.training.windows import evenly
from shapeext.recognition.detections import Detections
from shapeext.recognition.examples import Specimen
from shapeext.recognition.frames import Frames

_HARDEST, _MOST_CHECKED = 20, 10
_MARGIN = 0.15  # of the way from the best negative to the worst example
_SAME_BOX = 0.7  # intersection over union; a wrong box may lie on a true object


class Mistakes(NamedTuple):
    """What a model found in an image where there is nothing to find."""

    image: PreparedImage
    found: Detections


def is_whole(specimen: Specimen) -> bool:
    """Say whether a negative is a whole image rather than a box in one."""
    return bool(box_areas(specimen.box) >= specimen.image.width * specimen.image.height)


def denies(negative: Specimen, label: str, labels: Sequence[str]) -> bool:
    """A negative that bears one of the model's labels speaks of that label alone."""
    return negative.label == label or negative.label not in labels


def mistakes(model: CategoryModel, negatives: Sequence[Specimen], workers: int) -> list[Mistakes]:
    """Search the negatives that are whole images."""

    def search(negative: Specimen) -> Mistakes:
        found = model.find(negative.image, min_score=0, workers=1)
        return Mistakes(
            negative.image,
            found[np.array([denies(negative, label, model.labels) for label in found.labels], bool)],
        )

    return thread_map(search, filter(is_whole, negatives), workers)


def hard_negative_cells(
    model: CategoryModel, negatives: Sequence[Specimen], found: list[Mistakes]
) -> list[np.ndarray | None]:
    """Return, for each shape, the mean cells of its boxed negatives and of what was most taken for it."""
    means: list[np.ndarray | None] = []
    for shape, verifier in enumerate(model.shapes):
        label = model.labels[model.arrays["example_labels"][model.voter.shapes == shape][0]]
        boxed = [each for each in negatives if not is_whole(each) and denies(each, label, model.labels)]
        wrong = [(model.threshold, each.image, Frames.of_boxes(each.box[None])) for each in boxed]
        for image, hits in found:
            hits = hits[model.voter.shapes[hits.examples] == shape][:_HARDEST]
            wrong += [
                (score, image, frame) for score, frame in zip(hits.scores, model.frames(hits), strict=True)
            ]
        hardest = sorted(wrong, key=lambda each: -each[0])[:_HARDEST]
        cells = [verifier.cells(image, frame)[0] for _, image, frame in hardest]
        means.append(
            np.average(cells, axis=0, weights=[each[0] + 1e-9 for each in hardest]) if cells else None
        )
    return means


def raised_thresholds(
    model: CategoryModel,
    specimens: Sequence[Specimen],
    before: list[Mistakes],
    after: list[Mistakes],
    workers: int,
) -> dict[str, float]:
    """Return thresholds a little above what whole negatives score, unless the examples score less."""
    thresholds = dict(model.thresholds)
    for label, least in model.thresholds.items():
        # Unseen look-alikes will score between what these did before and after they were learned.
        worst = [
            max(found.scores[found.labels == label].max(initial=0) for _, found in each)
            for each in (before, after)
        ]
        own = [specimen for specimen in specimens if specimen.label == label]
        scores = thread_map(
            lambda each: _own_score(model, each), [own[i] for i in evenly(len(own), _MOST_CHECKED)], workers
        )
        wrong, right = np.mean(worst), min(scores)
        thresholds[label] = max(least, min(wrong + _MARGIN * (right - wrong), right))
    return thresholds


def _own_score(model: CategoryModel, specimen: Specimen) -> float:
    """Return the score with which an example is found in its close surroundings, or 1 if it is not."""
    reach = box_sides(specimen.box).max() * np.array([-1, -1, 1, 1])
    window = np.rint(specimen.box + reach).clip(0).astype(int)
    found = model.find(specimen.image.crop(*window), min_score=0, workers=1)
    own = box_overlaps(found.boxes + np.tile(window[:2], 2), specimen.box) > _SAME_BOX
    return float(found.scores[own].max()) if own.any() else 1.0
