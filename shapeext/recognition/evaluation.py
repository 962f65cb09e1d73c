"""Scoring detections against annotations."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from shapeext.core import checks
from shapeext.core.records import Record
from shapeext.io.annotations import Annotation, preferred_split, read_annotations
from shapeext.io.files import PathLike
from shapeext.recognition.assignment import assign
from shapeext.recognition.detections import Detections
from shapeext.recognition.model import Model
from shapeext.recognition.options import Thresholds

GOALS = "f1", "count"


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
    """What each threshold gives. Where nothing is found, precision is NaN."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    false_positives_per_image: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Report(Record):
    """How each label does at its threshold. A ratio of nothing to nothing is NaN.

    Attributes
    ----------
    labels : (N,) str
    thresholds, average_precision, precision, recall, f1 : (N,) float
    objects, found, correct : (N,) int
        How many are annotated, how many detections reach the threshold, and how many of those are right.
    count_error : (N,) float
        The mean over images of the absolute difference between the numbers found and annotated.
    """

    labels: np.ndarray
    thresholds: np.ndarray
    objects: np.ndarray
    found: np.ndarray
    correct: np.ndarray
    average_precision: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    count_error: np.ndarray

    def pooled(self) -> dict[str, float]:
        """Return precision, recall and F1 over the objects of all labels."""
        objects, found, correct = self.objects.sum(), self.found.sum(), self.correct.sum()
        ratios = _ratio([correct, correct, 2 * correct], [found, objects, found + objects])
        return dict(zip(("precision", "recall", "f1"), ratios.tolist(), strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The ranked `detections` and the annotated `objects` of the images at `paths`.

    `thresholds` are the model's, which apply wherever no other is given. One threshold serves all labels, and
    a mapping those that it names. Without a model, every detection counts.

    Examples
    --------
    >>> truth = Annotation("a.png", (99, 99), [[0, 0, 9, 9], [20, 0, 29, 9]], "nut")
    >>> found = truth.with_objects([[0, 0, 9, 9], [20, 0, 29, 9], [50, 0, 59, 9]], "nut", [1, 0.75, 0.25])
    >>> evaluation = score_detections([(truth, found)])
    >>> evaluation.report().f1, evaluation.report().count_error
    (array([0.8]), array([1.]))
    >>> evaluation.thresholds_for("f1")
    {'nut': 0.5}
    """

    paths: tuple[Path, ...]
    detections: Outcomes
    objects: Outcomes
    thresholds: Mapping[str, float] = field(default_factory=dict)

    @property
    def labels(self) -> list[str]:
        """The labels of the model, the objects and the detections, sorted."""
        return sorted({*self.thresholds, *self.objects.labels.tolist(), *self.detections.labels.tolist()})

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

    def only(self, label: str) -> "Evaluation":
        """Return the evaluation of one label."""
        detections, objects = (each[each.labels == label] for each in (self.detections, self.objects))
        return Evaluation(self.paths, detections, objects, {label: self.thresholds.get(label, -np.inf)})

    def curve(self, thresholds: Sequence[float] | None = None) -> Curve:
        """Pool all labels at the given thresholds, in their order, or at every score from the highest."""
        scores = self.detections.scores
        levels = np.unique(scores)[::-1] if thresholds is None else np.array(thresholds, float).reshape(-1)
        found = self._count_reaching(levels)
        correct = np.r_[0, np.cumsum(self.detections.correct)][found]
        false_positives = (found - correct) / len(self.paths)
        return Curve(levels, _ratio(correct, found), _ratio(correct, len(self.objects)), false_positives)

    def report(self, threshold: Thresholds | None = None) -> Report:
        """Score each label at its threshold."""
        levels, precisions, counts, errors = self._by_label(threshold), self.average_precisions, [], []
        for label, level in levels.items():
            own = self.only(label)
            found = own._count_reaching(level)
            counts.append((len(own.objects), found, own.detections.correct[:found].sum()))
            errors.append(own._count_errors()[found])
        objects, found, correct = np.transpose(counts)
        return Report(
            labels=np.array(list(levels)),
            thresholds=np.array(list(levels.values())),
            objects=objects,
            found=found,
            correct=correct,
            average_precision=np.array([precisions.get(label, np.nan) for label in levels]),
            precision=_ratio(correct, found),
            recall=_ratio(correct, objects),
            f1=_ratio(2 * correct, found + objects),
            count_error=np.array(errors),
        )

    def threshold_for(self, precision: float) -> float:
        """Return one threshold for all labels, which finds the most objects at this precision."""
        curve = self.curve()
        enough = np.flatnonzero(curve.precision >= checks.number("precision", precision, 0, 1))
        if not len(enough):
            best = curve.precision.max(initial=0)
            raise ValueError(f"no threshold reaches a precision of {precision:g}: the best is {best:.3f}")
        return _below(curve.thresholds, enough[curve.recall[enough].argmax()])

    def thresholds_for(self, goal: str | None = None, *, precision: float | None = None) -> dict[str, float]:
        """Choose each label's threshold, for `Model.with_threshold`.

        Parameters
        ----------
        goal
            "f1" for the highest F1, or "count" for the least count error. A label with no objects or no
            detections gives nothing to choose by, and is left out.
        precision
            In place of a goal: the most objects with at least this precision. A label that cannot reach it
            gets a warning, and a threshold above its detections; if none can, that is an error.
        """
        if (goal is None) == (precision is None):
            raise ValueError('give either a goal, "f1" or "count", or a precision')
        parts = {label: own for label in self.labels if len((own := self.only(label)).detections)}
        if precision is not None:
            return _thresholds_for_precision(parts, checks.number("precision", precision, 0, 1))
        goal = checks.choice("goal", goal, GOALS)
        return {label: own._best_threshold(goal) for label, own in parts.items() if len(own.objects)}

    def false_alarms(self, threshold: Thresholds | None = None) -> Outcomes:
        """Return the wrong detections that reach their threshold, the most confident first."""
        return self.detections[~self.detections.correct & self._reach(self.detections, threshold)]

    def misses(self, threshold: Thresholds | None = None) -> Outcomes:
        """Return the objects that are not found at their threshold, the lowest score first."""
        missed = self.objects[~(self.objects.correct & self._reach(self.objects, threshold))]
        return missed[np.argsort(missed.scores, kind="stable")]

    def _by_label(self, threshold: Thresholds | None) -> dict[str, float]:
        labels = self.labels
        if threshold is not None and not isinstance(threshold, Mapping):
            return dict.fromkeys(labels, float(threshold))
        for label in threshold or ():
            checks.choice("a label of threshold", label, labels)
        given = {**self.thresholds, **(threshold or {})}
        return {label: float(given.get(label, -np.inf)) for label in labels}

    def _reach(self, outcomes: Outcomes, threshold: Thresholds | None) -> np.ndarray:
        levels = self._by_label(threshold)
        return outcomes.scores >= [levels[label] for label in outcomes.labels.tolist()]

    def _count_reaching(self, levels: Any) -> Any:
        return np.searchsorted(-self.detections.scores, -levels, side="right")

    def _count_errors(self) -> np.ndarray:
        """Return the count error with none of the ranked detections, with the first, the first two..."""
        images = self.detections.images
        order = images.argsort(kind="stable")
        ranks = np.empty(len(images), int)
        ranks[order] = np.arange(len(images)) - np.searchsorted(images[order], images[order])
        # A detection brings its image's count nearer to the truth until that is reached, and then further.
        steps = np.where(ranks < np.bincount(self.objects.images, minlength=len(self.paths))[images], -1, 1)
        return np.cumsum(np.r_[len(self.objects), steps]) / len(self.paths)

    def _best_threshold(self, goal: str) -> float:
        levels = np.unique(self.detections.scores)[::-1]
        found = self._count_reaching(levels)
        f1 = 2 * np.cumsum(self.detections.correct)[found - 1] / (found + len(self.objects))
        # F1 settles ties between counts.
        return _below(
            levels, np.lexsort((-f1, self._count_errors()[found]))[0] if goal == "count" else f1.argmax()
        )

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
        A path for `read_annotations`, or what it returned. A YAML gives its ``val`` split.
    iou
        The intersection over union from which a detection is correct, one per object.
    **options
        Arguments of `Model.find`.
    """
    if isinstance(annotations, str | os.PathLike):
        annotations = read_annotations(annotations, split=preferred_split(annotations, "val"))
    pairs = ((truth, model.find(truth.path, **{"min_score": 0, **options})) for truth in annotations)
    return replace(score_detections(pairs, iou=iou, labels=model.labels), thresholds=dict(model.thresholds))


def score_detections(
    pairs: Iterable[tuple[Annotation, Detections | Annotation]],
    *,
    iou: float = 0.5,
    labels: Sequence[str] | None = None,
) -> Evaluation:
    """Score any detector's boxes, given for each image its truth and what was found, with scores.

    Only objects and detections with one of `labels` count, if those are given. A detection on an ignored
    object is neither right nor wrong.
    """
    iou = checks.number("iou", iou, 1e-6, 1)
    labels = [labels] if isinstance(labels, str) else labels
    paths, detections, objects, seen = [], list[Outcomes](), list[Outcomes](), set()
    for image, (truth, found) in enumerate(pairs):
        found_here, objects_here = _score_image(image, truth, found, iou)
        paths.append(truth.path)
        for kept, here in (detections, found_here), (objects, objects_here):
            kept.append(here if labels is None else here[np.isin(here.labels, list(labels))])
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
    if found.scores is None and len(found):
        raise ValueError(f"the detections of {truth.path} have no scores")
    scores = np.zeros(0) if found.scores is None else found.scores
    order = np.argsort(-scores, kind="stable")
    boxes, labels, scores = found.boxes[order], found.labels[order], scores[order]
    finders, excused = assign(truth, boxes, labels, iou)
    correct = np.zeros(len(found), bool)
    correct[finders[finders >= 0]] = True
    detections = Outcomes(np.full(len(found), image), boxes, labels, scores, correct)
    objects = Outcomes(
        np.full(len(truth), image), truth.boxes, truth.labels, np.append(scores, 0)[finders], finders >= 0
    )
    return detections[~excused], objects[~truth.ignored]


def _thresholds_for_precision(parts: Mapping[str, Evaluation], precision: float) -> dict[str, float]:
    chosen, failures = {}, []
    for label, own in parts.items():
        try:
            chosen[label] = own.threshold_for(precision)
        except ValueError as error:
            above = min(1.0, float(np.nextafter(own.detections.scores[0], np.inf)))
            chosen[label] = max(above, own.thresholds[label])
            failures.append(f"for {label}, {error}")
    if len(failures) == len(parts):
        raise ValueError(
            "; ".join(failures) or f"no threshold reaches a precision of {precision:g}: nothing was found"
        )
    for failure in failures:
        warnings.warn(failure, stacklevel=3)
    return chosen


def _below(levels: np.ndarray, row: Any) -> float:
    """Return a threshold midway to the next score down, which leaves a margin."""
    return float(levels[row : row + 2].mean())


def _ratio(part: Any, whole: Any) -> np.ndarray:
    return np.where(np.greater(whole, 0), part / np.maximum(whole, 1), np.nan)
