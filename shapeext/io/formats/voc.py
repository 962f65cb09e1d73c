"""Pascal VOC: an XML file per image, whose boxes count pixels from 1 and include the last."""

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from shapeext.io.annotation import DECIMALS, Annotation
from shapeext.io.formats import _parse, _store
from shapeext.io.formats._locate import ImageFinder, checked_size

_EDGES = ("xmin", "ymin", "xmax", "ymax")


class _PlainTree(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str | None, system: str | None) -> None:
        # Entities can expand a small file past any size limit.
        raise ValueError("a DOCTYPE is not allowed in a VOC file")


def read(files: list[Path], finder: ImageFinder, origin: int | None = None) -> list[Annotation]:
    """Read VOC files. They count from 1, unless a box that starts below 1 shows that they count from 0."""
    parsed = []
    for file in files:
        with _parse.reading(file):
            root = _read_tree(file)
            stated = _parse.whole(_text(root, "origin"), "origin") if _text(root, "origin") else None
            parsed.append((file, root, stated, [_read_object(item) for item in root.findall("object")]))
    if origin is None:
        starts = (min(item.box[:2]) for _, _, stated, objects in parsed if stated is None for item in objects)
        origin = int(min(starts, default=1) >= 1)
    annotations = []
    for file, root, stated, objects in parsed:
        shift = origin if stated is None else stated
        for item in objects:
            item.box = (item.box[0] - shift, item.box[1] - shift, *item.box[2:])
        with _parse.reading(file):
            # <path> is often stale, and <filename> too after a renaming.
            names = [name for name in (_text(root, "path"), _text(root, "filename"), file.stem) if name]
            path = finder.find(file, *names)
            size = _parse.stated_size(_text(root, "size/width"), _text(root, "size/height"))
            annotations.append(_parse.assemble(path, checked_size(path, size), objects))
    return annotations


def read_zero_based(files: list[Path], finder: ImageFinder) -> list[Annotation]:
    """Read VOC files whose coordinates are pixel edges."""
    return read(files, finder, origin=0)


def write(folder: Path, annotations: list[Annotation]) -> None:
    """Write a file per image."""
    contents = {}
    for file, annotation in zip(_store.sidecar_files(folder, annotations, ".xml"), annotations, strict=True):
        _store.check_owner(file, annotation.path, _read_image_name)
        contents[file] = _encode(annotation, file)
    folder.mkdir(parents=True, exist_ok=True)
    _store.save(contents)


def _read_tree(file: Path) -> Element:
    content = _parse.read_bytes(file, _parse.MAX_SIDECAR_BYTES)
    root = ElementTree.fromstring(content, ElementTree.XMLParser(target=_PlainTree()))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag != "annotation":
        raise ValueError(f"not a VOC file, since it starts with <{root.tag}> instead of <annotation>")
    return root


def _read_image_name(file: Path) -> str:
    root = _read_tree(file)
    return _text(root, "path") or _text(root, "filename")


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def _read_object(element: Element) -> _parse.Marked:
    box = [_parse.number(_text(element, f"bndbox/{edge}"), f"<{edge}> of <bndbox>") for edge in _EDGES]
    return _parse.Marked(
        box,
        _parse.text(_text(element, "name"), "an object's <name>"),
        ignored=_parse.flag(_text(element, "difficult"), "<difficult>"),
        score=_parse.number(_text(element, "score"), "<score>") if _text(element, "score") else None,
    )


def _add(parent: Element, tag: str, **children: object) -> Element:
    element = ElementTree.SubElement(parent, tag)
    _add_values(element, **children)
    return element


def _add_values(parent: Element, **values: object) -> None:
    for tag, value in values.items():
        text = str(value)
        if any(c < " " or "\ud800" <= c <= "\udfff" or c in "\ufffe\uffff" for c in text):
            raise ValueError(f"VOC cannot hold the control characters in {text!r}")
        ElementTree.SubElement(parent, tag).text = text


def _encode(annotation: Annotation, file: Path) -> bytes:
    root = Element("annotation")
    # Without <origin>, a box just over the border would make the file look 0-based.
    _add_values(root, filename=annotation.path.name, path=_store.image_name(annotation.path, file), origin=1)
    _add(root, "size", width=annotation.size[0], height=annotation.size[1], depth=3)
    for index, (x0, y0, x1, y1) in enumerate(annotation.boxes):
        item = _add(root, "object", name=annotation.labels[index], pose="Unspecified", truncated=0)
        _add_values(item, difficult=int(annotation.ignored[index]))
        if annotation.scores is not None:
            _add_values(item, score=annotation.scores[index])
        # Most readers call int() on these, so whole numbers get no decimal point.
        edges = [f"{value:.{DECIMALS}f}".rstrip("0").rstrip(".") for value in (x0 + 1, y0 + 1, x1, y1)]
        _add(item, "bndbox", **dict(zip(_EDGES, edges, strict=True)))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8") + b"\n"
