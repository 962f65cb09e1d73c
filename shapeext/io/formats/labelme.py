"""LabelMe: a JSON file of shapes per image."""

from pathlib import Path
from typing import Any

import numpy as np

from shapeext.io.annotation import DECIMALS, Annotation
from shapeext.io.formats import _parse, _store
from shapeext.io.formats._locate import ImageFinder, checked_size
from shapeext.io.outlines import Polygons, bounds, coordinates

_WITHOUT_AREA = ("point", "points", "line", "linestrip")
_CIRCLE_VERTICES = 64


def read(files: list[Path], finder: ImageFinder) -> list[Annotation]:
    """Read LabelMe files."""
    return _parse.read_each(files, lambda file: [_read_file(file, finder)])


def write(folder: Path, annotations: list[Annotation]) -> None:
    """Write a file per image."""
    contents = {}
    for file, annotation in zip(_store.sidecar_files(folder, annotations, ".json"), annotations, strict=True):
        _store.check_owner(file, annotation.path, lambda old: _parse.read_json(old)["imagePath"])
        document: dict[str, Any] = {
            "version": "5.0.0",
            "flags": {},
            "shapes": [shape for index in range(len(annotation)) for shape in _shapes(annotation, index)],
            "imagePath": _store.image_name(annotation.path, file),
            "imageData": None,
            "imageWidth": annotation.size[0],
            "imageHeight": annotation.size[1],
        }
        contents[file] = _store.json_bytes(document)
    folder.mkdir(parents=True, exist_ok=True)
    _store.save(contents)


def _read_file(file: Path, finder: ImageFinder) -> Annotation:
    document = _parse.read_json(file)
    objects = _read_objects(document["shapes"])
    path = finder.find(file, _parse.text(document["imagePath"], "imagePath"), file.stem)
    size = _parse.stated_size(document.get("imageWidth"), document.get("imageHeight"))
    return _parse.assemble(path, checked_size(path, size), objects)


def _read_objects(shapes: Any) -> list[_parse.Marked]:
    groups: dict[Any, list[_parse.Marked]] = {}
    for position, shape in enumerate(shapes, 1):
        with _parse.reading(f"shape {position}"):
            kind = (shape.get("shape_type") or "polygon").strip().lower()
            if kind not in _WITHOUT_AREA:
                item, group = _read_shape(shape, kind), shape.get("group_id")
                groups.setdefault(position if group is None else (item.label, group), []).append(item)
    return [_merge(parts) for parts in groups.values()]


def _merge(parts: list[_parse.Marked]) -> _parse.Marked:
    """Join the shapes that share a label and a group, such as the halves of an occluded object."""
    first = parts[0]
    if len(parts) == 1:
        return first
    polygons = [polygon for p in parts if isinstance(p.outline, Polygons) for polygon in p.outline.parts]
    box = bounds(np.reshape([part.box for part in parts], (-1, 2)))
    outline = Polygons(polygons) if polygons else None
    return _parse.Marked(box, first.label, first.ignored, first.score, outline=outline)


def _read_shape(shape: dict[str, Any], kind: str) -> _parse.Marked:
    points = coordinates(shape["points"], "points")
    if points.shape[1:] != (2,) or len(points) < 2:
        raise ValueError("points must be two or more [x, y] pairs")
    if kind == "circle":
        angles = np.linspace(0, 2 * np.pi, _CIRCLE_VERTICES, endpoint=False)
        radius = np.linalg.norm(points[1] - points[0])
        points = points[0] + radius * np.column_stack([np.cos(angles), np.sin(angles)])
    flags = shape.get("flags") or {}
    item = _parse.Marked(bounds(points), _parse.text(shape["label"], "label"))
    item.ignored = _parse.flag(flags.get("ignored") or shape.get("difficult"), "ignored")
    item.score = None if shape.get("score") is None else _parse.number(shape["score"], "score")
    if kind in ("rotation", "oriented_rectangle") or (flags.get("rotated") and len(points) == 4):
        item.corners = points
    elif kind in ("polygon", "circle"):
        item.outline = Polygons([points])
    elif kind not in ("rectangle", "mask"):
        raise ValueError(f"the shape_type {kind!r:.60} is not known")
    return item


def _shapes(annotation: Annotation, index: int) -> list[dict[str, Any]]:
    box, outline = annotation.boxes[index], annotation.outlines[index]
    flags = {"ignored": True} if annotation.ignored[index] else {}
    kind, parts = "rectangle", [box.reshape(2, 2)]
    # A polygon's box is its bounds, so one that would change the box is left out.
    if isinstance(outline, Polygons) and _spans(np.concatenate(outline.parts), box):
        kind, parts = "polygon", list(outline.parts)
    elif annotation.corners is not None and _spans(annotation.corners[index], box):
        kind, parts = "polygon", [annotation.corners[index]]
        flags["rotated"] = True
    shared = {
        "label": str(annotation.labels[index]),
        "shape_type": kind,
        "group_id": index if len(parts) > 1 else None,
        "flags": flags,
    }
    score = {} if annotation.scores is None else {"score": float(annotation.scores[index])}
    return [{**shared, **score, "points": part.tolist()} for part in parts]


def _spans(points: np.ndarray, box: np.ndarray) -> bool:
    return np.array_equal(np.round(bounds(points), DECIMALS), box)
