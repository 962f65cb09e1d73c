"""What a user has taught: boxes, rejected detections and settings, in one COCO file.

The boxes are ordinary annotations. The rest is under the key "shapeext", which other programs pass over.
"""

import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapeext.core import checks
from shapeext.core.geometry import box_overlaps
from shapeext.io.annotation import MAX_LABEL_LENGTH
from shapeext.io.formats._store import image_name, json_bytes
from shapeext.io.text import composed
from shapeext.recognition.examples import Example
from shapeext.recognition.model import Model
from shapeext.recognition.training import train

METHODS = "category", "rigid"
SAME_OBJECT = 0.5  # intersection over union
_KEY, _VERSION = "shapeext", 1
_DECIMALS = 2
# A file with more than these was changed by another program, whose additions saving would lose.
_KEYS = {
    "images": {"id", "file_name", "width", "height"},
    "categories": {"id", "name"},
    "annotations": {"id", "image_id", "category_id", "bbox", "area", "iscrowd"},
}


class Mark(NamedTuple):
    """A box that is an object of this label or, if `rejected`, is not."""

    image: Path
    box: tuple[float, ...]
    label: str
    rejected: bool = False

    @classmethod
    def checked(cls, image: Path, box: Any, label: Any, rejected: Any = False) -> "Mark":
        """Make a mark whose numbers and text come back unchanged from its file."""
        if not isinstance(label, str) or not 0 < len(label.strip()) <= MAX_LABEL_LENGTH:
            raise ValueError(f"a label must have from 1 to {MAX_LABEL_LENGTH} characters")
        x0, y0, x1, y1 = (round(checks.number("a box's edge", edge), _DECIMALS) for edge in box)
        return cls(absolute(image), (x0, y0, x1, y1), composed(label.strip()), bool(rejected))


class Settings(NamedTuple):
    """The method of training, and the options of searching."""

    method: str = "category"
    rotation: bool = False
    mirror: bool = False


@dataclass(frozen=True)
class Lesson:
    """Marks by their numbers, which are never used twice, and how to train on them.

    Attributes
    ----------
    sizes
        Width and height of at least the images that have marks.
    labels
        In order of first use, which gives each its number and colour.
    suggested, chosen
        The settings that fit the marks, and those that the user put in their place.
    thresholds
        Those that the user set, by method and then by label.
    """

    marks: Mapping[int, Mark] = field(default_factory=dict)
    sizes: Mapping[Path, tuple[int, int]] = field(default_factory=dict)
    labels: tuple[str, ...] = ()
    suggested: Settings = field(default_factory=Settings)
    chosen: Mapping[str, Any] = field(default_factory=dict)
    thresholds: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    next_number: int = 1

    def __post_init__(self) -> None:
        for settings in self.suggested, self.settings:
            checks.choice("method", settings.method, METHODS)
            if not isinstance(settings.rotation, bool) or not isinstance(settings.mirror, bool):
                raise ValueError("rotation and mirror must be true or false")
        for method, levels in self.thresholds.items():
            checks.choice("method", method, METHODS)
            for level in levels.values():
                checks.number("threshold", level, 0, 1)

    @property
    def settings(self) -> Settings:
        """The settings that apply."""
        return self.suggested._replace(**self.chosen)

    def ordered(self, rejected: bool) -> list[Mark]:
        """Return the objects or the rejections, image by image as any reader of the file lists them."""
        places = self._image_ids()
        marks = [mark for _, mark in sorted(self.marks.items()) if mark.rejected == rejected]
        return sorted(marks, key=lambda mark: places[mark.image])

    def negatives(self, read: Callable[[Path], Any] = Path) -> list[Example]:
        """Return the rejections, but not one that was then boxed under its right label."""
        objects = self.ordered(rejected=False)

        def is_object(mark: Mark) -> bool:
            boxes = np.reshape([each.box for each in objects if each.image == mark.image], (-1, 4))
            return bool((box_overlaps(np.array(mark.box), boxes) >= SAME_OBJECT).any())

        rejections = [mark for mark in self.ordered(rejected=True) if not is_object(mark)]
        return [Example(read(mark.image), mark.box, label=mark.label) for mark in rejections]

    def train(self, read: Callable[[Path], Any] = Path, workers: int | None = None) -> Model:
        """Train on the marks, with the method's own thresholds. `read` may supply images from a cache."""
        # With a source, an unusable box is skipped just as when the file is trained on.
        examples = [
            Example(read(mark.image), mark.box, label=mark.label, source=mark.image)
            for mark in self.ordered(rejected=False)
        ]
        return train(examples, self.settings.method, self.negatives(read), workers=workers)

    def with_own_thresholds(self, model: Model) -> Model:
        """Return the model with the thresholds that the user set for its method."""
        levels = self.thresholds.get(model.method, {})
        return model.with_threshold({label: levels[label] for label in model.labels if label in levels})

    def encode(self, file: Path) -> bytes:
        """Return the contents of the lesson's file, which names its images relative to itself."""
        image_ids, entries = self._image_ids(), dict[bool, list]({False: [], True: []})
        for number, (image, (x0, y0, x1, y1), label, rejected) in sorted(self.marks.items()):
            width, height = round(x1 - x0, _DECIMALS), round(y1 - y0, _DECIMALS)
            entries[rejected].append(
                {
                    "id": number,
                    "image_id": image_ids[image],
                    "category_id": self.labels.index(label) + 1,
                    "bbox": [x0, y0, width, height],
                    "area": round(width * height, 2 * _DECIMALS),
                    "iscrowd": 0,
                }
            )
        images = [
            {
                "id": key,
                "file_name": image_name(image, file),
                "width": self.sizes[image][0],
                "height": self.sizes[image][1],
            }
            for image, key in image_ids.items()
        ]
        own = {
            "version": _VERSION,
            "suggested": self.suggested._asdict(),
            "chosen": self.chosen,
            "thresholds": self.thresholds,
            "next_id": self.next_number,
            "rejected": entries[True],
        }
        categories = [{"id": key, "name": label} for key, label in enumerate(self.labels, 1)]
        return json_bytes(
            {"info": {}, _KEY: own, "images": images, "categories": categories, "annotations": entries[False]}
        )

    @classmethod
    def decode(cls, content: bytes, file: Path, to_edit: bool = True) -> "Lesson":
        """Read what `encode` returned, or raise a `ValueError` that says why it is no lesson."""
        try:
            document = json.loads(content)
            if not isinstance(document, dict) or _KEY not in document:
                raise ValueError("it was not written by shapeext teach")
            own = document[_KEY]
            if own["version"] != _VERSION:
                raise ValueError("it was written by a newer shapeext")
            foreign = any(set(entry) - keys for name, keys in _KEYS.items() for entry in document[name])
            foreign |= any(entry.get("iscrowd") for entry in document["annotations"])
            if to_edit and (foreign or document.get("info") or set(document) - {"info", _KEY, *_KEYS}):
                raise ValueError("another program has added to it")
            images = {entry["id"]: absolute(file.parent / entry["file_name"]) for entry in document["images"]}
            sizes = {images[entry["id"]]: (entry["width"], entry["height"]) for entry in document["images"]}
            labels = {entry["id"]: composed(entry["name"].strip()) for entry in document["categories"]}
            marks = {}
            for rejected, entries in (False, document["annotations"]), (True, own["rejected"]):
                for entry in entries:
                    (x, y, width, height), image = entry["bbox"], images[entry["image_id"]]
                    if checks.integer("an id", entry["id"]) in marks:
                        raise ValueError(f"the id {entry['id']} is used twice")
                    box = x, y, x + width, y + height
                    marks[entry["id"]] = Mark.checked(image, box, labels[entry["category_id"]], rejected)
            settings = Settings(**own["suggested"]), own["chosen"], own["thresholds"]
            return cls(
                marks,
                sizes,
                tuple(labels.values()),
                *settings,
                max(own["next_id"], max(marks, default=0) + 1),
            )
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            reason = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(f"cannot resume from {file}: {reason}") from None

    def _image_ids(self) -> dict[Path, int]:
        images = dict.fromkeys(mark.image for _, mark in sorted(self.marks.items()))
        return {image: key for key, image in enumerate(images, 1)}


def lesson_in(path: Path) -> Lesson | None:
    """Return the lesson in a file, or None if it is any other source of examples."""
    content = path.read_bytes() if path.suffix.lower() == ".json" and path.is_file() else b""
    return Lesson.decode(content, path, to_edit=False) if re.search(rb'"shapeext"\s*:\s*{', content) else None


def absolute(path: Path) -> Path:
    """Return the one spelling of a path. Links keep their names."""
    return Path(os.path.abspath(path))  # noqa: PTH100
