"""One reading of annotations: its options, its files' text, and the gathering of objects into columns."""

import json
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from shapeext.io.annotation import Annotation, box_faults
from shapeext.io.formats import _parse
from shapeext.io.formats._locate import ImageFinder
from shapeext.io.outlines import Polygons, coordinates

# Rounding takes a fraction a little past 1, and no real set has only boxes within its images' first pixel.
_LARGEST_FRACTION = 1.1


@dataclass
class Source:
    """The options of `read_annotations`. With `skip_unusable`, a bad box costs a warning and not the file."""

    finder: ImageFinder
    encoding: str | None = None
    label_column: str | None = None
    split: str | None = None
    skip_unusable: bool = False
    _last_json: dict[Path, Any] = field(default_factory=dict)

    def json(self, file: Path) -> Any:
        """Parse a JSON file; the one that showed the format is not parsed again."""
        if file not in self._last_json:
            try:
                text = _parse.read_text(file, _parse.MAX_DATASET_BYTES, self.encoding)
                self._last_json = {file: json.loads(text)}
            except json.JSONDecodeError as error:
                raise ValueError(f"not valid JSON: {error}") from None
        return self._last_json[file]

    def assemble(
        self, path: Path, size: tuple[int, int], objects: list[_parse.Marked], **ids: Any
    ) -> Annotation:
        """Make one image's annotation from its objects."""
        columns = {
            "boxes": [item.box for item in objects],
            "labels": [item.label for item in objects],
            "ignored": [item.ignored for item in objects],
            "scores": [item.score for item in objects],
            "corners": [item.corners for item in objects],
            "outlines": [item.outline for item in objects],
        }
        return self.from_columns(path, size, columns, **ids)

    def from_columns(
        self, path: Path, size: tuple[int, int], columns: dict[str, Any], **ids: Any
    ) -> Annotation:
        """Make one image's annotation from its columns, in which a missing score or corners are None."""
        boxes = coordinates(columns["boxes"], "boxes").reshape(-1, 4)
        scores, corners = columns["scores"], columns["corners"]
        if 0 < (unscored := scores.count(None)) < len(scores):
            raise ValueError("some of the image's objects have a score and some have none")
        if any(each is not None for each in corners):
            corners = [
                _parse.box_corners(box) if c is None else c for box, c in zip(boxes, corners, strict=True)
            ]
        else:
            corners = None
        columns = columns | {
            "boxes": boxes,
            "scores": None if unscored == len(scores) else scores,
            "corners": corners,
        }
        if self.skip_unusable and (faults := box_faults(boxes, size, columns["scores"] is not None)):
            for fault in faults.values():
                warnings.warn(f"skipped in {path}: {fault}", stacklevel=2)
            kept = [row for row in range(len(boxes)) if row not in faults]
            columns = {name: [rows[i] for i in kept] for name, rows in columns.items() if rows is not None}
        return Annotation(path, size, **columns, **ids)


def read_each(files: list[Path], read_file: Callable[[Path], Iterable[Annotation]]) -> list[Annotation]:
    """Gather the annotations of all the files, naming the file in any error."""
    annotations: list[Annotation] = []
    for file in files:
        with _parse.reading(file):
            annotations += read_file(file)
    return annotations


def in_pixels(annotations: Iterable[Annotation]) -> list[Annotation]:
    """Scale boxes up if all are fractions of their images' sizes, as those of Open Images are."""
    annotations = list(annotations)
    marked = [annotation for annotation in annotations if len(annotation)]
    if not marked or any(each.boxes.max() > _LARGEST_FRACTION or min(each.size) < 2 for each in marked):
        return annotations
    if all((each.boxes % 1 == 0).all() for each in marked):
        return annotations
    return [_scaled(annotation) for annotation in annotations]


def _scaled(annotation: Annotation) -> Annotation:
    size = np.array(annotation.size)
    outlines = [
        Polygons(part * size for part in each.parts)
        if isinstance(each, Polygons) and np.concatenate(each.parts).max() <= _LARGEST_FRACTION
        else each
        for each in annotation.outlines
    ]
    corners = None if annotation.corners is None else annotation.corners * size
    return replace(
        annotation, boxes=annotation.boxes * np.tile(size, 2), corners=corners, outlines=tuple(outlines)
    )
