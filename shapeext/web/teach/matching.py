"""The model that a lesson gives, and its matches that the user has not answered."""

import threading
from collections import Counter, OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapeext.core.geometry import box_areas, box_corners, box_overlaps, intersections
from shapeext.core.records import Record
from shapeext.recognition.examples import SMALLEST_SIDE, Example
from shapeext.recognition.lessons import SAME_OBJECT, Lesson, Mark
from shapeext.recognition.model import Model
from shapeext.recognition.training import train
from shapeext.web.teach.pictures import Pictures

_BELOW_THRESHOLD = (
    0.6  # matches are sought down to this share of the threshold, for the slider and for review
)
_MOSTLY = 0.7  # of the smaller box: a match that shares this much with an object of its label is that object
_SAME_IMAGE = 0.03  # what each earlier question about its image adds to the margin of a match
# Questions aim this far above the threshold, where a yes is about as likely as a no.
_AIM = 0.05
_KEPT_SEARCHES = 256


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Record):
    """What the page needs of `Detections`."""

    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray
    corners: np.ndarray


NO_MATCHES = Matches(np.empty((0, 4)), np.empty(0), np.empty(0, str), np.empty((0, 4, 2)))


class Question(NamedTuple):
    """A match whose answer would teach much."""

    mark: Mark
    score: float


class Matcher:
    """Trains when the marks change, and searches each image once for each model."""

    def __init__(self, pictures: Pictures, workers: int | None = None) -> None:
        self._pictures, self._workers = pictures, workers
        self._trained: OrderedDict[Any, Model] = OrderedDict()
        self._searched: OrderedDict[Any, tuple[dict[str, float], Matches]] = OrderedDict()
        self._lock = threading.Lock()

    def model(self, lesson: Lesson) -> Model | None:
        """Return the lesson's model, with the user's thresholds, or None if it has no objects."""
        trained = self._train(lesson)
        return trained and lesson.with_own_thresholds(trained)

    def matches(self, lesson: Lesson, image: Path, window: Sequence[int] | None = None) -> Matches:
        """Return the unanswered matches in an image or a window of it, down to well below the thresholds."""
        if (trained := self._train(lesson)) is None:
            return NO_MATCHES
        own = lesson.thresholds.get(trained.method, {})
        floors = {
            label: min(_BELOW_THRESHOLD * level, own.get(label, 1))
            for label, level in trained.thresholds.items()
        }
        key = _teaching(lesson), lesson.settings, image
        searched, found = self._searched.get(key, ({}, NO_MATCHES))
        if any(searched.get(label, 2) > floor for label, floor in floors.items()):
            found = self._search(trained, lesson, image, window, floors)
            if window is None:
                _remember(self._searched, key, (floors, found), _KEPT_SEARCHES)
        return found[~_answered(found, [mark for mark in lesson.marks.values() if mark.image == image])]

    def counted(self, lesson: Lesson, image: Path) -> Matches:
        """Return an image's marked objects, with a score of 1, and the matches that reach the thresholds."""
        found, model = self.matches(lesson, image), self.model(lesson)
        found = found[found.scores >= _levels(model, found)]
        objects = [mark for mark in lesson.ordered(rejected=False) if mark.image == image]
        boxes = np.reshape([mark.box for mark in objects], (-1, 4))
        own = Matches(
            boxes, np.ones(len(boxes)), np.array([mark.label for mark in objects], str), box_corners(boxes)
        )
        return Matches.concatenate([own, found])

    def questions(self, lesson: Lesson, images: Iterable[Path], count: int) -> list[Question]:
        """Return doubtful matches (uncertainty sampling: Lewis and Gale, 1994).

        They come in turn from each label and either side of the aim, and from different images.
        """
        model, queues = self.model(lesson), dict[tuple[str, bool], list]()
        for image in images:
            found = self.matches(lesson, image)
            found = found[(found.boxes[:, 2:] - found.boxes[:, :2]).min(axis=1) > SMALLEST_SIDE]
            margins, taken = found.scores - _levels(model, found) - _AIM, Counter[tuple[str, bool]]()
            for row in np.argsort(abs(margins), kind="stable"):
                side = str(found.labels[row]), bool(margins[row] >= 0)
                if taken[side] < count:
                    question = Question(
                        Mark.checked(image, found.boxes[row], side[0]), float(found.scores[row])
                    )
                    queues.setdefault(side, []).append(
                        (abs(margins[row]) + _SAME_IMAGE * taken[side], question)
                    )
                    taken[side] += 1
        ranked = [(turn, item) for queue in queues.values() for turn, item in enumerate(sorted(queue))]
        return [question for _, (_, question) in sorted(ranked)[:count]]

    def _train(self, lesson: Lesson) -> Model | None:
        if all(mark.rejected for mark in lesson.marks.values()):
            return None
        with self._lock:
            if (key := _teaching(lesson)) not in self._trained:
                _remember(self._trained, key, lesson.train(cache(self._pictures.prepared), self._workers), 4)
            return self._trained[key]

    def _search(
        self,
        model: Model,
        lesson: Lesson,
        image: Path,
        window: Sequence[int] | None,
        floors: dict[str, float],
    ) -> Matches:
        prepared, origin = self._pictures.prepared(image), np.zeros(2)
        if window is not None:
            prepared, origin = prepared.crop(*window), np.array(window[:2])
        found = model.find(
            prepared, lesson.settings.rotation, lesson.settings.mirror, floors, workers=self._workers
        )
        return Matches(found.boxes + np.tile(origin, 2), found.scores, found.labels, found.corners + origin)


def warm_up() -> None:
    """Count some discs, so that the first drag does not wait for imports and the shipped statistics."""
    discs = np.tile(np.hypot(*np.mgrid[-20:20, -20:20]) < 12, (8, 8))
    train([Example(discs, (8, 8, 33, 33))]).find(discs, min_score=0)


def _teaching(lesson: Lesson) -> tuple[Any, ...]:
    """Return all that training depends on."""
    return lesson.settings.method, *lesson.ordered(rejected=False), *lesson.ordered(rejected=True)


def _levels(model: Model | None, found: Matches) -> np.ndarray:
    return np.array([model.thresholds[label] for label in found.labels] if model else [])


def _answered(found: Matches, marks: Sequence[Mark]) -> np.ndarray:
    answered = np.zeros(len(found), bool)
    for mark in marks:
        box, same_label = np.array(mark.box), found.labels == mark.label
        same_place = box_overlaps(box, found.boxes) >= SAME_OBJECT
        if mark.rejected:
            answered |= same_place & same_label
        else:
            smaller = np.minimum(box_areas(box), box_areas(found.boxes))
            answered |= same_place | same_label & (intersections(box, found.boxes) > _MOSTLY * smaller)
    return answered


def _remember(kept: OrderedDict, key: Any, value: Any, most: int) -> None:
    kept[key] = value
    if len(kept) > most:
        kept.popitem(last=False)
