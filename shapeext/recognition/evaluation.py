"""Scoring detections against annotations."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shapeext.core import checks
from shapeext.core.geometry import box_areas, box_overlaps, intersections
from shapeext.core.records import Record
from shapeext.io.annotations import Annotation, read_annotations
from shapeext.io.files import PathLike
from shapeext.recognition.detections import Detections
from shapeext.recognition.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class Outcomes(Record):
    """Boxes from many images, and how each fared.

    Attributes
    ----------
    images : (N,) int
        Places in `Evaluation.paths`.
    boxes : (N, 4) float
    labels : (N,) str
    scores : (N,) float
        For an annotated object, the score of the detection that found it, or 0.
    correct : (N,) bool
        Whether a detection found an object, or an object was found at any score.
    """

    images: np.ndarray
    boxes: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    correct: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Curve(Record):
    """What each threshold gives, from the highest down."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    false_positives_per_image: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The ranked `detections` and the annotated `objects` of the images at `paths`."""

    paths: tuple[Path, ...]
    detections: Outcomes
    objects: Outcomes

    @property
    def average_precisions(self) -> dict[str, float]:
        """All-point interpolated average precision of each annotated label."""
        precisions = {}
        for label, count in zip(*np.unique(self.objects.labels, return_counts=True), strict=True):
            correct = self.detections.correct[self.detections.labels == label]
            precision = np.cumsum(correct) / np.arange(1, len(correct) + 1)
            precisions[str(label)] = float(
                np.maximum.accumulate(precision[::-1])[::-1][correct].sum() / count
            )
        return precisions

    @property
    def average_precision(self) -> float:
        """The mean of `average_precisions`."""
        return float(np.mean(list(self.average_precisions.values())))

    def curve(self, thresholds: Sequence[float] | None = None) -> Curve:
        """Pool all labels at the given thresholds, or at every score. Finding nothing has precision 1."""
        scores = self.detections.scores
        levels = np.unique(scores if thresholds is None else thresholds)[::-1]
        found = np.searchsorted(-scores, -levels, side="right")
        correct = np.r_[0, np.cumsum(self.detections.correct)][found]
        precision = np.where(found > 0, correct / np.maximum(found, 1), 1)
        return Curve(levels, precision, correct / len(self.objects), (found - correct) / len(self.paths))

    def threshold_for(self, precision: float) -> float:
        """Return the threshold that finds the most objects with at least this precision."""
        curve = self.curve()
        enough = np.flatnonzero(curve.precision >= checks.number("precision", precision, 0, 1))
        if not len(enough):
            best = curve.precision.max(initial=0)
            raise ValueError(f"no threshold reaches a precision of {precision:g}: the best is {best:.3f}")
        row = enough[curve.recall[enough].argmax()]
        return float(curve.thresholds[row : row + 2].mean())  # midway to the next score leaves a margin

    def false_alarms(self, threshold: float) -> Outcomes:
        """Return the wrong detections that reach `threshold`, the most confident first."""
        return self.detections[~self.detections.correct & (self.detections.scores >= threshold)]

    def misses(self, threshold: float) -> Outcomes:
        """Return the objects that are not found at `threshold`, the lowest score first."""
        missed = self.objects[~self.objects.correct | (self.objects.scores < threshold)]
        return missed[np.argsort(missed.scores, kind="stable")]

    def __repr__(self) -> str:
        return f"<Evaluation on {len(self.paths)} images: AP {self.average_precision:.3f}>"


def evaluate(
    model: Model, annotations: PathLike | Iterable[Annotation], *, iou: float = 0.5, **options: Any
) -> Evaluation:
    """Search annotated images, and score the whole ranked list for the model's labels.

    Parameters
    ----------
    model
    annotations
        A path for `read_annotations`, or what it returned.
    iou
        The intersection over union from which a detection is correct, one per object.
    **options
        Arguments of `Model.find`.
    """
    truths = read_annotations(annotations) if isinstance(annotations, str | os.PathLike) else annotations
    pairs = ((truth, model.find(truth.path, **{"min_score": 0, **options})) for truth in truths)
    return score_detections(pairs, iou=iou, labels=model.labels)


def score_detections(
    pairs: Iterable[tuple[Annotation, Detections | Annotation]],
    *,
    iou: float = 0.5,
    labels: Sequence[str] | None = None,
) -> Evaluation:
    """Score any detector's boxes, given for each image its truth and what was found, with scores.

    Only objects with one of `labels` count, if those are given. A detection on an ignored object is
    neither right nor wrong.
    """
    iou = checks.number("iou", iou, 1e-6, 1)
    paths, detections, objects, seen = [], [], [], set()
    for image, (truth, found) in enumerate(pairs):
        found_here, objects_here = _score_image(image, truth, found, iou)
        paths.append(truth.path)
        detections.append(found_here)
        objects.append(objects_here if labels is None else objects_here[np.isin(objects_here.labels, labels)])
        seen.update(truth.labels.tolist())
    if not sum(map(len, objects)):
        wanted = "" if labels is None else f" labelled {sorted(labels)}; their labels are {sorted(seen)}"
        raise ValueError(f"annotations hold no objects{wanted}")
    pooled = Outcomes.concatenate(detections)
    return Evaluation(
        tuple(paths), pooled[np.argsort(-pooled.scores, kind="stable")], Outcomes.concatenate(objects)
    )


def _score_image(
    image: int, truth: Annotation, found: Detections | Annotation, iou: float
) -> tuple[Outcomes, Outcomes]:
    if found.scores is None:
        raise ValueError(f"the detections of {truth.path} have no scores")
    same_label = found.labels[:, None] == truth.labels
    overlaps = box_overlaps(found.boxes[:, None], truth.boxes) * (same_label & ~truth.ignored)
    correct, finders = np.zeros(len(found), bool), np.full(len(truth), len(found))
    for row in np.argsort(-found.scores, kind="stable"):
        if overlaps[row].max(initial=0) >= iou:
            target = overlaps[row].argmax()
            correct[row], finders[target], overlaps[:, target] = True, row, 0
    inside = intersections(found.boxes[:, None], truth.boxes) >= iou * box_areas(found.boxes)[:, None]
    excused = (inside & same_label & truth.ignored).any(axis=1) & ~correct
    detections = Outcomes(np.full(len(found), image), found.boxes, found.labels, found.scores, correct)
    scores = np.r_[found.scores, 0][finders]
    objects = Outcomes(np.full(len(truth), image), truth.boxes, truth.labels, scores, finders < len(found))
    return detections[~excused], objects[~truth.ignored]
