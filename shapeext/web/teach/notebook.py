"""A lesson and its file. Every edit is on the disk before it is acknowledged.

An edit is a list of changes, each saying what it expects to find and what it leaves. So edits from two tabs
merge, one that would override the other's is refused, and an undo is an edit with the two sides swapped.
"""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from shapeext.core import checks
from shapeext.io.files import atomic_write
from shapeext.io.images import image_size
from shapeext.recognition.examples import Example, load_specimen, read_examples
from shapeext.recognition.lessons import Lesson, Mark, Settings
from shapeext.web.teach.pictures import Pictures
from shapeext.web.teach.suggestions import Suggester


class Change(NamedTuple):
    """None stands for nothing there.

    A "mark" has its number as its key, or None if it is new; a "setting" its name, and a "threshold" its
    method and label.
    """

    kind: str
    key: Any
    before: Any
    after: Any


class Conflict(ValueError):
    """An edit that expected something other than what is there."""


class Notebook:
    """Keeps a lesson and its file alike."""

    def __init__(self, file: Path, pictures: Pictures) -> None:
        self.file, self._pictures, self._suggester = file, pictures, Suggester(pictures.prepared)
        self._lesson, self._content, self._revision = Lesson(), b"", 0
        self._lock = threading.RLock()
        self.read()

    def read(self) -> tuple[Lesson, int]:
        """Return the lesson, with any changes by another process, and a number that grows with each."""
        with self._lock:
            if self.file.exists() and (content := self.file.read_bytes()) and content != self._content:
                lesson = Lesson.decode(content, self.file)
                for image, size in lesson.sizes.items():
                    if image_size(image) != size:
                        raise ValueError(f"{image} has changed size since it was boxed in {self.file}")
                self._lesson, self._content, self._revision = lesson, content, self._revision + 1
            return self._lesson, self._revision

    def edit(self, changes: Sequence[Change]) -> list[Change]:
        """Make all the changes or none, and return them with the numbers of new marks."""
        with self._lock:
            lesson, made = self.read()[0], []
            for change in changes:
                if change.kind == "mark" and change.key is None:
                    change = change._replace(key=lesson.next_number)
                lesson = self._changed(lesson, change)
                made.append(change)
            objects = [mark for _, mark in sorted(lesson.marks.items()) if not mark.rejected]
            lesson = replace(lesson, suggested=self._suggester.suggest(objects))
            content = lesson.encode(self.file)
            with atomic_write(self.file) as stream:
                stream.write(content)
            self._lesson, self._content, self._revision = lesson, content, self._revision + 1
            return made

    def start_from(self, annotations: Path) -> None:
        """Copy the boxes of any annotations into a lesson that has none yet."""
        if self.read()[0].marks:
            raise ValueError(f"{self.file} has boxes already: leave out --start-from, or name a new file")
        boxed = [each for each in read_examples(annotations) if each.box is not None]
        marks = [Mark.checked(Path(str(each.image)), each.box, each.label) for each in boxed]
        self.edit([Change("mark", None, None, mark) for mark in dict.fromkeys(marks)])

    def _changed(self, lesson: Lesson, change: Change) -> Lesson:
        if checks.choice("kind", change.kind, ("mark", "setting", "threshold")) == "setting":
            name = checks.choice("setting", change.key, Settings._fields)
            return replace(lesson, chosen=_swapped(lesson.chosen, name, change))
        if change.kind == "threshold":
            method, label = change.key
            levels = _swapped(
                lesson.thresholds.get(method, {}), checks.choice("label", label, lesson.labels), change
            )
            return replace(lesson, thresholds={**lesson.thresholds, method: levels})
        number = checks.integer("a mark's number", change.key, 0, lesson.next_number)
        lesson = replace(
            lesson,
            marks=_swapped(lesson.marks, number, change),
            next_number=max(lesson.next_number, number + 1),
        )
        if (mark := change.after) is None:
            return lesson
        return self._with_room_for(lesson, mark)

    def _with_room_for(self, lesson: Lesson, mark: Mark) -> Lesson:
        if sum(other == mark for other in lesson.marks.values()) > 1:
            raise Conflict("That box is there already.")
        image = self._pictures.prepared(mark.image)
        load_specimen(Example(image, mark.box), mark.image.name)  # refuses a blank or tiny box
        sizes = {**lesson.sizes, mark.image: (image.width, image.height)}
        return replace(lesson, sizes=sizes, labels=tuple(dict.fromkeys([*lesson.labels, mark.label])))


def _swapped(items: Any, key: Any, change: Change) -> dict[Any, Any]:
    if items.get(key) != change.before:
        raise Conflict("That was changed in another tab, so it was left as it is.")
    return {name: value for name, value in {**items, key: change.after}.items() if value is not None}
