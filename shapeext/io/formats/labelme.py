"""LabelMe: a JSON file of shapes per image."""

from pathlib import Path
from typing import Any

import numpy as np

from shapeext.io.annotation import DECIMALS, IGNORE_LABEL, Annotation
from shapeext.io.formats import _parse, _store
from shapeext.io.formats._locate import ImageFinder, checked_size, exists
from shapeext.io.formats._source import Source, read_each
from shapeext.io.outlines import Polygons, bounds, coordinates

_WITHOUT_AREA = ("point", "points", "line", "linestrip")
_CIRCLE_VERTICES = 64


def read(files: list[Path], source: Source) -> list[Annotation]:
    """Read LabelMe files."""
    return read_each(files, lambda file: [_read_file(file, source)])


def encode(target: _store.Target, annotations: list[Annotation]) -> dict[Path, bytes]:
    """Encode a file per image. An image that exists only inside a LabelMe file goes along."""
    files = _store.sidecar_files(target, annotations, ".json")
    _store.check_owners(target, files, annotations, _find_image)
    contents = {}
    for file, annotation in zip(files, annotations, strict=True):
        document: dict[str, Any] = {
            "version": "5.0.0",
            "flags": {},
            "shapes": [shape for index in range(len(annotation)) for shape in _shapes(annotation, index)],
            "imagePath": _store.image_name(annotation.path, file),
            "imageData": None,
            "imageWidth": annotation.size[0],
            "imageHeight": annotation.size[1],
        }
        if annotation.path.suffix.lower() == ".json":
            holder = Source(ImageFinder(annotation.path, None)).json(annotation.path)
            document |= {key: holder[key] for key in ("imagePath", "imageData")}
        contents[file] = _store.json_bytes(document)
    return contents


def _read_file(file: Path, source: Source) -> Annotation:
    document, path = source.json(file), _find_image(file, source)
    size = checked_size(path, _parse.stated_size(document.get("imageWidth"), document.get("imageHeight")))
    return source.assemble(path, size, _read_objects(document["shapes"]))


def _find_image(file: Path, source: Source) -> Path:
    """Return the image's file, or else this one if it holds a copy."""
    document = source.json(file)
    is_embedded = bool(document.get("imageData"))
    link = (
        ""
        if is_embedded and not document.get("imagePath")
        else _parse.text(document["imagePath"], "imagePath")
    )
    path = source.finder.find_own(file, "", link)
    return file if is_embedded and not exists(path) else path


def _read_objects(shapes: Any) -> list[_parse.Marked]:
    groups: dict[Any, list[_parse.Marked]] = {}
    for position, shape in enumerate(shapes, 1):
        with _parse.reading(f"shape {position}"):
            kind = (shape.get("shape_type") or "polygon").strip().lower()
            if kind not in _WITHOUT_AREA and shape.get("label") != "_background_":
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
    item = _parse.Marked(bounds(points), _parse.label(shape["label"], "label"))
    item.ignored = _parse.flag(flags.get("ignored") or shape.get("difficult"), "ignored")
    item.ignored |= item.label == IGNORE_LABEL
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
