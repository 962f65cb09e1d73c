"""COCO: one JSON file of images, categories and objects, with boxes as x, y, width, height."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from shapeext.io.annotation import DECIMALS, Annotation
from shapeext.io.formats import _parse, _store
from shapeext.io.formats._locate import ImageFinder, checked_size
from shapeext.io.outlines import Outline, Polygons, RunLengths


def read(files: list[Path], finder: ImageFinder) -> list[Annotation]:
    """Read COCO data set files."""
    return _parse.read_each(files, lambda file: _read_file(file, finder))


def write(path: Path, annotations: list[Annotation]) -> None:
    """Write a data set file."""
    image_ids, category_ids = _image_ids(annotations), _category_ids(annotations)
    images = [
        {"id": key, "file_name": _store.image_name(a.path, path), "width": a.size[0], "height": a.size[1]}
        for key, a in zip(image_ids, annotations, strict=True)
    ]
    categories = [{"id": key, "name": name} for name, key in category_ids.items()]
    objects = [{"id": key, **entry} for key, entry in enumerate(_entries(annotations), 1)]
    document = {"info": {}, "images": images, "categories": categories, "annotations": objects}
    _store.save({path: _store.json_bytes(document)})


def write_results(path: Path, annotations: list[Annotation]) -> None:
    """Write the bare list of detections that pycocotools scores against a data set file."""
    if any(annotation.scores is None and len(annotation) for annotation in annotations):
        raise ValueError("coco-results needs annotations with scores")
    if _image_ids(annotations) != [annotation.image_id for annotation in annotations]:
        raise ValueError("coco-results names images only by id, so each needs its own image_id: write coco")
    keys = ("image_id", "category_id", "bbox", "score")
    _store.save({path: _store.json_bytes([{key: e[key] for key in keys} for e in _entries(annotations)])})


def _read_file(file: Path, finder: ImageFinder) -> Iterator[Annotation]:
    document = _parse.read_json(file)
    if not isinstance(document, dict) or "images" not in document:
        raise ValueError("not a COCO data set, since it has no list of images")
    images = _by_id(document["images"], "image")
    categories = _by_id(document.get("categories") or [], "category")
    names = {key: _parse.text(entry["name"], "a category's name") for key, entry in categories.items()}
    objects: dict[str, list[_parse.Marked]] = {key: [] for key in images}
    used: dict[str, str] = {}
    for position, entry in enumerate(document.get("annotations") or [], 1):
        with _parse.reading(f"annotation {position}"):
            image, category = _key(entry["image_id"]), _key(entry["category_id"])
            if image not in images:
                raise ValueError(f"no image has the id {image}")
            if category not in names:
                raise ValueError(f"no category has the id {category}")
            # Exporters often repeat a name for an unused parent category.
            if used.setdefault(names[category], category) != category:
                raise ValueError(f"two categories are named {names[category]!r}: rename or merge them")
            objects[image].append(_read_object(entry, names[category], images[image]))
    keys = {name: key for key, name in names.items()} | used
    category_ids = {name: int(key) for name, key in keys.items() if key.removeprefix("-").isdecimal()}
    for key, entry in images.items():
        with _parse.reading(f"image {key}"):
            path = finder.find(file, _parse.text(entry["file_name"], "file_name"))
            size = checked_size(path, _parse.stated_size(entry.get("width"), entry.get("height")))
            image_id = entry["id"] if isinstance(entry["id"], str) else int(entry["id"])
            yield _parse.assemble(path, size, objects[key], image_id=image_id, category_ids=category_ids)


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


def _read_object(entry: dict[str, Any], label: str, image: dict[str, Any]) -> _parse.Marked:
    if not isinstance(entry["bbox"], list) or len(entry["bbox"]) != 4:
        raise ValueError(f"bbox must be [x, y, width, height], not {entry['bbox']!r:.80}")
    x, y, width, height = (_parse.number(value, "bbox") for value in entry["bbox"])
    return _parse.Marked(
        (x, y, x + width, y + height),
        label,
        ignored=_parse.flag(entry.get("iscrowd"), "iscrowd"),
        score=None if entry.get("score") is None else _parse.number(entry["score"], "score"),
        corners=entry.get("corners"),
        outline=_read_outline(entry.get("segmentation"), image),
    )


def _read_outline(segmentation: Any, image: dict[str, Any]) -> Outline | None:
    if not segmentation or segmentation == [[]]:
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
            entry = {
                "image_id": image_id,
                "category_id": category_ids[annotation.labels[index]],
                "bbox": [x0, y0, width, height],
                "area": width * height,
                "iscrowd": int(annotation.ignored[index]),
            }
            if annotation.scores is not None:
                entry["score"] = float(annotation.scores[index])
            if annotation.corners is not None:
                entry["corners"] = annotation.corners[index].tolist()
            outline = annotation.outlines[index]
            if isinstance(outline, Polygons):
                entry["segmentation"] = [part.ravel().tolist() for part in outline.parts]
            elif outline is not None:
                entry["segmentation"] = {"size": annotation.size[::-1], "counts": outline.counts}
            yield entry
