"""Searching every image with one lesson, and the files that come of it."""

import io
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shapeext.io.annotation import Annotation
from shapeext.io.formats import coco, csv
from shapeext.io.formats._store import Target, as_text, image_name
from shapeext.io.images import image_size
from shapeext.io.tables import write_csv
from shapeext.recognition.lessons import Lesson
from shapeext.web.teach.matching import Matcher

EXPORTS = "counts.csv", "boxes.csv", "boxes.json"


class Run:
    """Starts at once, on a thread of its own."""

    def __init__(self, matcher: Matcher, lesson: Lesson, revision: int, images: Sequence[Path]) -> None:
        self.revision, self._images, self._stopped = revision, list(images), threading.Event()
        self._labels = list(dict.fromkeys(mark.label for mark in lesson.ordered(rejected=False)))
        self._results: list[Annotation | str] = []
        self._thread = threading.Thread(target=self._search, args=(matcher, lesson), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """End after the image in hand."""
        self._stopped.set()

    def progress(self) -> dict[str, Any]:
        """Return how far it is, and for each image so far its number of objects or its error."""
        running = self._thread.is_alive() and not self._stopped.is_set()
        results = [each if isinstance(each, str) else len(each) for each in self._results[:]]
        return {"revision": self.revision, "running": running, "total": len(self._images), "results": results}

    def export(self, name: str, beside: Path) -> bytes:
        """Return one of the `EXPORTS`, which names images as a file `beside` this one would."""
        if len(self._results) < len(self._images):
            raise ValueError("The run has not been through all the images.")
        if name != "counts.csv":
            annotations = [each for each in self._results if isinstance(each, Annotation)]
            encode = csv.encode if name.endswith(".csv") else coco.encode
            return encode(Target(beside, beside.parent, True), annotations)[beside]
        rows = []
        for image, result in zip(self._images, self._results, strict=True):
            counts = [
                None if isinstance(result, str) else int((result.labels == label).sum())
                for label in self._labels
            ]
            rows.append(
                [as_text(image_name(image, beside)), *counts, result if isinstance(result, str) else None]
            )
        write_csv(text := io.StringIO(), ["image", *self._labels, "error"], rows)
        return text.getvalue().encode(errors="backslashreplace")

    def _search(self, matcher: Matcher, lesson: Lesson) -> None:
        for image in self._images:
            if self._stopped.is_set():
                return
            try:
                found = matcher.counted(lesson, image)
                self._results.append(
                    Annotation(image, image_size(image), found.boxes, found.labels, scores=found.scores)
                )
            except (OSError, ValueError, MemoryError) as error:
                self._results.append(str(error) or type(error).__name__)
