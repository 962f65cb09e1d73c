"""Pascal VOC: an XML file per image, whose boxes count pixels from 1 and include the last."""

import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from shapeext.io.annotation import DECIMALS, Annotation
from shapeext.io.formats import _parse, _store
from shapeext.io.formats._locate import checked_size
from shapeext.io.formats._source import Source, in_pixels

_EDGES = ("xmin", "ymin", "xmax", "ymax")
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w.-]+)""")


class _PlainTree(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str | None, system: str | None) -> None:
        # Entities can expand a small file past any size limit.
        raise ValueError("a DOCTYPE is not allowed in a VOC file")


def read(files: list[Path], source: Source, origin: int | None = None) -> list[Annotation]:
    """Read VOC files. They count from 1, unless a box that starts below 1 shows that they count from 0."""
    parsed = []
    for file in files:
        with _parse.reading(file):
            root = _read_tree(file, source.encoding)
            stated = _parse.whole(_text(root, "origin"), "origin") if _text(root, "origin") else None
            parsed.append((file, root, stated, [_read_object(item) for item in root.findall("object")]))
    if origin is None:
        starts = (min(item.box[:2]) for _, _, stated, objects in parsed if stated is None for item in objects)
        origin = int(min(starts, default=1) >= 1)
    annotations = []
    for file, root, stated, objects in parsed:
        shift = origin if stated is None else stated
        with _parse.reading(file):
            for item, element in zip(objects, root.findall("object"), strict=True):
                item.box = (item.box[0] - shift, item.box[1] - shift, *item.box[2:])
                _parse.turn(item, _rotation(element))
            path = _find_image(file, root, source)
            size = _parse.stated_size(_text(root, "size/width"), _text(root, "size/height"))
            annotations.append(source.assemble(path, checked_size(path, size), objects))
    return in_pixels(annotations)


def encode(target: _store.Target, annotations: list[Annotation]) -> dict[Path, bytes]:
    """Encode a file per image."""
    files = _store.sidecar_files(target, annotations, ".xml")
    _store.check_owners(
        target, files, annotations, lambda old, source: _find_image(old, _read_tree(old), source)
    )
    return {file: _encode(annotation, file) for file, annotation in zip(files, annotations, strict=True)}


def _read_tree(file: Path, encoding: str | None = None) -> Element:
    content = _parse.read_bytes(file, _parse.MAX_SIDECAR_BYTES)
    # An editor that saves as UTF-16 leaves the declaration as it was, so a byte-order mark overrules that.
    declared = _DECLARED_ENCODING.match(content)
    text = _parse.decode(content, encoding or (declared[1].decode() if declared else None))
    root = ElementTree.fromstring(text.lstrip(), ElementTree.XMLParser(target=_PlainTree()))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag != "annotation":
        raise ValueError(f"not a VOC file, since it starts with <{root.tag}> instead of <annotation>")
    return root


def _find_image(file: Path, root: Element, source: Source) -> Path:
    return source.finder.find_own(file, _text(root, "filename"), _text(root, "path"))


def _rotation(element: Element) -> float:
    """Return the angle that CVAT lists among an object's attributes."""
    for attribute in element.iterfind("attributes/attribute"):
        if _text(attribute, "name") == "rotation":
            return _parse.number(_text(attribute, "value") or 0, "rotation")
    return 0


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def _read_object(element: Element) -> _parse.Marked:
    box = [_parse.number(_text(element, f"bndbox/{edge}"), f"<{edge}> of <bndbox>") for edge in _EDGES]
    return _parse.Marked(
        box,
        _parse.label(_text(element, "name"), "an object's <name>"),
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
    name, link = map(_store.as_text, (annotation.path.name, _store.image_name(annotation.path, file)))
    # Without <origin>, a box just over the border would make the file look 0-based.
    _add_values(root, filename=name, path=link, origin=1)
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
