"""COCO: one JSON file of images, categories and objects, with boxes as x, y, width, height."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from shapeext.io.annotation import DECIMALS, Annotation
from shapeext.io.formats import _parse, _store
from shapeext.io.formats._locate import checked_size
from shapeext.io.formats._source import Source, in_pixels, read_each
from shapeext.io.outlines import MAX_COORDINATE, Outline, Polygons, RunLengths, coordinates


def read(files: list[Path], source: Source) -> list[Annotation]:
    """Read COCO data set files."""
    return read_each(files, lambda file: in_pixels(_read_file(file, source)))


def encode(target: _store.Target, annotations: list[Annotation]) -> dict[Path, bytes]:
    """Encode a data set file."""
    path, image_ids, category_ids = target.path, _image_ids(annotations), _category_ids(annotations)
    images = [
        {"id": key, "file_name": _store.image_name(a.path, path), "width": a.size[0], "height": a.size[1]}
        for key, a in zip(image_ids, annotations, strict=True)
    ]
    categories = [{"id": key, "name": name} for name, key in category_ids.items()]
    objects = [{"id": key, **entry} for key, entry in enumerate(_entries(annotations), 1)]
    document = {"info": {}, "images": images, "categories": categories, "annotations": objects}
    return {path: _store.json_bytes(document)}


def encode_results(target: _store.Target, annotations: list[Annotation]) -> dict[Path, bytes]:
    """Encode the bare list of detections that pycocotools scores against a data set file."""
    if any(annotation.scores is None and len(annotation) for annotation in annotations):
        raise ValueError("coco-results needs annotations with scores")
    if _image_ids(annotations) != [annotation.image_id for annotation in annotations]:
        raise ValueError("coco-results names images only by id, so each needs its own image_id: write coco")
    keys = ("image_id", "category_id", "bbox", "score")
    return {target.path: _store.json_bytes([{key: e[key] for key in keys} for e in _entries(annotations)])}


def _read_file(file: Path, source: Source) -> Iterator[Annotation]:
    document = source.json(file)
    if not isinstance(document, dict) or "images" not in document:
        raise ValueError("not a COCO data set, since it has no list of images")
    images = _by_id(document["images"], "image")
    categories = _by_id(document.get("categories") or [], "category")
    names = {key: _parse.label(entry["name"], "a category's name") for key, entry in categories.items()}
    places = {key: place for place, key in enumerate(images)}
    used: dict[str, str] = {}

    def place_of(image: Any) -> int:
        if _key(image) not in places:
            raise ValueError(f"no image has the id {_key(image)}")
        return places[_key(image)]

    def label_of(category: Any) -> str:
        if (key := _key(category)) not in names:
            raise ValueError(f"no category has the id {key}")
        # Exporters often repeat a name for an unused parent category.
        if used.setdefault(names[key], key) != key:
            raise ValueError(f"two categories are named {names[key]!r}: rename or merge them")
        return names[key]

    entries = document.get("annotations") or []
    owners = np.array(_column(entries, "image_id", place_of), int)
    columns = {"labels": _column(entries, "category_id", label_of), **_columns(entries, images)}
    if (owners[1:] < owners[:-1]).any():
        order = owners.argsort(kind="stable").tolist()
        columns = {name: [column[row] for row in order] for name, column in columns.items()}
    ends = np.bincount(owners, minlength=len(images)).cumsum().tolist()
    keys = {name: key for key, name in names.items()} | used
    category_ids = {name: int(key) for name, key in keys.items() if key.removeprefix("-").isdecimal()}
    for (key, entry), start, end in zip(images.items(), [0, *ends], ends, strict=False):
        with _parse.reading(f"image {key}"):
            path = source.finder.find(file, _parse.text(entry["file_name"], "file_name"))
            size = checked_size(path, _parse.stated_size(entry.get("width"), entry.get("height")))
            image_id = entry["id"] if isinstance(entry["id"], str) else int(entry["id"])
            own = {name: column[start:end] for name, column in columns.items()}
            yield source.from_columns(path, size, own, image_id=image_id, category_ids=category_ids)


def _columns(entries: list[dict[str, Any]], images: dict[str, Any]) -> dict[str, Any]:
    """Read the objects column by column, which keeps the work on each out of Python."""
    present = set().union(*entries)
    columns: dict[str, Any] = {name: [None] * len(entries) for name in ("scores", "corners", "outlines")}
    columns["boxes"] = _boxes(entries)
    columns["ignored"] = _column(entries, "iscrowd", lambda value: _parse.flag(value, "iscrowd"))
    if "score" in present:
        columns["scores"] = _column(
            entries, "score", lambda v: None if v is None else _parse.number(v, "score")
        )
    row = 0
    try:
        for row, entry in enumerate(entries if present & {"corners", "segmentation", "attributes"} else ()):
            columns["corners"][row] = entry.get("corners")
            if segmentation := entry.get("segmentation"):
                columns["outlines"][row] = _read_outline(segmentation, images[_key(entry["image_id"])])
            if isinstance(attributes := entry.get("attributes"), dict) and attributes.get("rotation"):
                item = _parse.Marked(columns["boxes"][row], "")
                _parse.turn(item, _parse.number(attributes["rotation"], "rotation"))
                columns["boxes"][row], columns["corners"][row] = item.box, item.corners
    except Exception:
        with _parse.reading(f"annotation {row + 1}"):
            raise
    return columns


def _column(entries: list[dict[str, Any]], key: str, parse: Callable[[Any], Any]) -> list[Any]:
    """Parse one key of all the objects, and each distinct value only once."""
    values, parsed = [entry.get(key) for entry in entries], {}
    for value in dict.fromkeys(values):
        try:
            parsed[value] = parse(value)
        except ValueError as error:
            reason = f"{key!r} is missing" if value is None else error
            raise ValueError(f"annotation {values.index(value) + 1}: {reason}") from None
    return list(map(parsed.__getitem__, values))


def _boxes(entries: list[dict[str, Any]]) -> np.ndarray:
    values: list[Any] = [entry.get("bbox") for entry in entries]
    boxes = np.full((len(values), 4), np.nan)
    if set(map(type, values)) == {list} and set(map(len, values)) == {4}:
        with suppress(TypeError, ValueError, OverflowError):
            boxes = np.fromiter(chain.from_iterable(values), float, boxes.size).reshape(-1, 4)
    # What is left is wrong, or is text with a decimal comma.
    for row in np.flatnonzero(~(abs(boxes) <= MAX_COORDINATE).all(axis=1)):
        with _parse.reading(f"annotation {row + 1}"):
            if not isinstance(values[row], list) or len(values[row]) != 4:
                raise ValueError(f"bbox must be [x, y, width, height], not {values[row]!r:.80}")
            boxes[row] = coordinates([_parse.number(value, "bbox") for value in values[row]], "bbox")
    boxes[:, 2:] += boxes[:, :2]
    return boxes


def _key(identifier: Any) -> str:
    """Make 7, 7.0 and "7" the same id."""
    return str(int(identifier) if isinstance(identifier, float) and identifier.is_integer() else identifier)


def _by_id(entries: Any, kind: str) -> dict[str, Any]:
    found = {}
    for entry in entries:
        if (key := _key(entry["id"])) in found:
            raise ValueError(f"the {kind} id {key} is used twice")
        found[key] = entry
    return found


def _read_outline(segmentation: Any, image: dict[str, Any]) -> Outline | None:
    if segmentation == [[]]:
        return None
    if isinstance(segmentation, list):
        return Polygons(segmentation if isinstance(segmentation[0], list) else [segmentation])
    height, width = segmentation["size"]
    if _parse.stated_size(image.get("width"), image.get("height")) not in (None, (width, height)):
        raise ValueError(f"its mask is {width}x{height}, which is not the size of its image")
    counts = segmentation["counts"]
    return RunLengths(counts if isinstance(counts, str) else tuple(counts))


def _image_ids(annotations: list[Annotation]) -> list[int | str]:
    given = [annotation.image_id for annotation in annotations if annotation.image_id is not None]
    taken = set(given)
    if len(taken) < len(given):  # The images come from several files.
        return list(range(1, len(annotations) + 1))
    unused = (key for key in count(1) if key not in taken)
    return [next(unused) if a.image_id is None else a.image_id for a in annotations]


def _category_ids(annotations: list[Annotation]) -> dict[str, int]:
    ids: dict[str, int] = {}
    labels = {label for annotation in annotations for label in annotation.labels.tolist()}
    for annotation in annotations:
        for name, key in annotation.category_ids.items():
            if name not in ids and key not in ids.values():
                ids[name] = int(key)
    return ids | dict(zip(sorted(labels - set(ids)), count(max(ids.values(), default=0) + 1)))


def _entries(annotations: list[Annotation]) -> Iterator[dict[str, Any]]:
    category_ids = _category_ids(annotations)
    for image_id, annotation in zip(_image_ids(annotations), annotations, strict=True):
        for index, (x0, y0, x1, y1) in enumerate(annotation.boxes.tolist()):
            width, height = round(x1 - x0, DECIMALS), round(y1 - y0, DECIMALS)
            outline = annotation.outlines[index]
            entry = {
                "image_id": image_id,
                "category_id": category_ids[annotation.labels[index]],
                "bbox": [x0, y0, width, height],
                "area": width * height if outline is None else outline.area(),
                "iscrowd": int(annotation.ignored[index]),
            }
            if annotation.scores is not None:
                entry["score"] = float(annotation.scores[index])
            if annotation.corners is not None:
                entry["corners"] = annotation.corners[index].tolist()
            if isinstance(outline, Polygons):
                entry["segmentation"] = [part.ravel().tolist() for part in outline.parts]
            elif outline is not None:
                entry["segmentation"] = {"size": annotation.size[::-1], "counts": outline.counts}
            yield entry
