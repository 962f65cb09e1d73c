"""What the templates learn from images without objects, and from look-alikes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import box_areas
from shapeext.core.image import PreparedImage
from shapeext.core.workers import thread_map
from shapeext.recognition.category.model import CategoryModel
from shapeext.recognition.detections import Detections
from shapeext.recognition.examples import Specimen
from shapeext.recognition.frames import Frames

_HARDEST = 20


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


def wrong_boxes(negatives: Sequence[Specimen], label: str, labels: Sequence[str]) -> list[Specimen]:
    """Return the negatives that are boxes, and speak of this label."""
    return [each for each in negatives if not is_whole(each) and denies(each, label, labels)]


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
        boxed = wrong_boxes(negatives, label, model.labels)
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
