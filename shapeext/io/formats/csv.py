"""CSV: a row per object, under a header that names the columns."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shapeext.io.annotation import POSE_COLUMNS, Annotation
from shapeext.io.formats import _parse, _store
from shapeext.io.formats._locate import checked_size
from shapeext.io.formats._source import Source, in_pixels, read_each
from shapeext.io.tables import unescape_cell, write_csv

# Column names are compared in lower case, by their letters and digits.
_SPELLINGS = {
    "image": ("image", "filename", "file", "path", "imagepath", "filepath", "imagename", "imageid"),
    # Names come before numbers.
    "label": (
        *("label", "class", "classname", "labelname", "category", "name", "labels", "classes", "categories"),
        *("categoryname", "classlabel", "classnames", "objectclass", "objectname", "tag", "tagname"),
        *("classid", "categoryid", "labelid", "cls", "classindex", "classidx"),
    ),
    "score": ("score", "confidence", "conf"),
    "ignored": ("ignored", "ignore", "difficult", "iscrowd", "isgroupof"),
    "width": ("imagewidth", "width"),
    "height": ("imageheight", "height"),
}
_EDGE_COLUMNS = [
    ("x0", "y0", "x1", "y1"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("x1", "y1", "x2", "y2"),
    ("left", "top", "right", "bottom"),
]
_EXTENT_COLUMNS = [
    ("x", "y", "w", "h"),
    ("x", "y", "width", "height"),
    ("left", "top", "width", "height"),
    ("bboxx", "bboxy", "bboxwidth", "bboxheight"),
]
_CENTRE_COLUMNS = [
    (*centre, *sides)
    for centre in [
        ("xcenter", "ycenter"),
        ("xcentre", "ycentre"),
        ("centerx", "centery"),
        ("cx", "cy"),
        ("xc", "yc"),
    ]
    for sides in [("w", "h"), ("width", "height")]
]
# What tools add to a table, and no one would take for a label.
_OTHER_COLUMNS = {
    *(
        "",
        "id",
        "index",
        "unnamed0",
        "area",
        "frame",
        "split",
        "source",
        "date",
        "notes",
        "comment",
        "annotator",
    ),
    *("truncated", "occluded", "istruncated", "isoccluded", "isdepiction", "isinside", "pose", "depth"),
    *POSE_COLUMNS,
}
_CORNER_COLUMNS = [f"corner{corner}_{axis}" for corner in range(4) for axis in "xy"]
_MAX_TITLE_LINES = 50
_NO_SEPARATORS = "save the numbers without thousands separators"
_FRACTIONAL = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*(?:e[+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def read(files: list[Path], source: Source) -> list[Annotation]:
    """Read tables separated by commas, semicolons or tabs."""
    return read_each(files, lambda file: in_pixels(_read_file(file, source)))


def encode(target: _store.Target, annotations: list[Annotation]) -> dict[Path, bytes]:
    """Encode one table. An image with no objects gets a row with no box."""
    header = ["image", "image_width", "image_height", "label", "x0", "y0", "x1", "y1", "ignored"]
    for field, columns in ("scores", ["score"]), ("corners", _CORNER_COLUMNS), ("poses", POSE_COLUMNS):
        if any(getattr(annotation, field) is not None for annotation in annotations):
            header += columns
    rows = (row for annotation in annotations for row in _rows(annotation, target.path))
    stream = io.StringIO()
    write_csv(stream, header, ([row.get(column) for column in header] for row in rows))
    return {target.path: stream.getvalue().encode(errors="backslashreplace")}


def _rows(annotation: Annotation, path: Path) -> Iterator[dict[str, Any]]:
    width, height = annotation.size
    name = _store.as_text(_store.image_name(annotation.path, path))
    image = {"image": name, "image_width": width, "image_height": height}
    if not len(annotation):
        yield image
    for index, box in enumerate(annotation.boxes.tolist()):
        row = image | dict(zip(_EDGE_COLUMNS[0], box, strict=True))
        row |= {"label": annotation.labels[index], "ignored": int(annotation.ignored[index])}
        if annotation.scores is not None:
            row["score"] = float(annotation.scores[index])
        if annotation.corners is not None:
            row |= zip(_CORNER_COLUMNS, annotation.corners[index].ravel().tolist(), strict=True)
        if annotation.poses is not None:
            row |= zip(POSE_COLUMNS, annotation.poses[index].tolist(), strict=True)
            row["mirrored"] = int(row["mirrored"] != 0)
        yield row


def _simplified(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


class _Layout:
    """What the header says that each column holds."""

    def __init__(self, titles: list[str], box: tuple[str, ...], delimiter: str, label: str | None) -> None:
        header = list(map(_simplified, titles))
        self.header, self.box, self.delimiter = header, box, delimiter
        self.columns = {
            role: next((name for name in spellings if name in header and name not in box), None)
            for role, spellings in _SPELLINGS.items()
        }
        if label is not None:
            if label and _simplified(label) not in header:
                raise ValueError(f"there is no column {label}, only {', '.join(titles)}")
            self.columns["label"] = _simplified(label) or None
        known = {*box, *_OTHER_COLUMNS, *map(_simplified, _CORNER_COLUMNS)}.union(*_SPELLINGS.values())
        is_unlabelled = label is None and self.columns["label"] is None
        self.unknown = {n: t for n, t in zip(header, titles, strict=True) if is_unlabelled and n not in known}
        for name in (*box, *self.columns.values()):
            if name is not None and header.count(name) > 1:
                raise ValueError(f"the column {name} appears twice")
        if {"x3", "y3"} <= set(header):
            raise ValueError(f"the corners of rotated boxes go in {', '.join(_CORNER_COLUMNS[:3])}, ...")

    def check_unlabelled(self, rows: list[dict[str, str]]) -> None:
        """Refuse to give all objects one label while a column of text or whole numbers could hold theirs."""
        for name, title in self.unknown.items():
            values = {row.get(name, "") for row in rows} - {""}
            if values and not any(map(_FRACTIONAL.fullmatch, values)):
                raise ValueError(
                    f"no column is called label: rename {title.strip()} if it holds the labels, "
                    'or give the label column\'s name, which is "" for none'
                )

    def cells(self, row: list[str]) -> dict[str, str]:
        """Return a row's cells by column name and by role."""
        if any(cell.strip() for cell in row[len(self.header) :]):
            raise ValueError(f"it has {len(row)} cells for {len(self.header)} columns: quote any with commas")
        cells = {name: cell.strip() for name, cell in zip(self.header, row, strict=False)}
        return (
            cells
            | {role: cells.get(name, "") if name else "" for role, name in self.columns.items()}
            | {f"box{position}": cells.get(name, "") for position, name in enumerate(self.box)}
        )


def _find_layout(stream: io.StringIO, label: str | None) -> tuple[_Layout, int]:
    """Read past any title, up to and including the header; return it and its line number."""
    for position in range(1, _MAX_TITLE_LINES + 2):
        line = stream.readline()
        for delimiter in ",;\t":
            titles = next(csv.reader([line], delimiter=delimiter), [])
            header = list(map(_simplified, titles))
            for box in _EDGE_COLUMNS + _EXTENT_COLUMNS + _CENTRE_COLUMNS:
                if set(box) <= set(header) and set(_SPELLINGS["image"]) & set(header):
                    return _Layout(titles, box, delimiter, label), position
    raise ValueError("no header names the columns, such as image,label,x0,y0,x1,y1")


def _read_file(file: Path, source: Source) -> Iterator[Annotation]:
    stream = io.StringIO(_parse.read_text(file, _parse.MAX_DATASET_BYTES, source.encoding), newline="")
    layout, header_line = _find_layout(stream, source.label_column)
    reader = csv.reader(stream, delimiter=layout.delimiter, skipinitialspace=True)
    numbers = _Numbers(layout.delimiter)
    paths: dict[str, Path] = {}
    images: dict[Path, tuple[set[tuple[int, int] | None], list[_parse.Marked]]] = {}
    unlabelled = []
    for row in reader:
        if not any(cell.strip() for cell in row) or list(map(_simplified, row)) == layout.header:
            continue
        with _parse.reading(f"line {header_line + reader.line_num}"):
            cells = layout.cells(row)
            name = _parse.text(unescape_cell(cells["image"]), "the image's name")
            if name not in paths:
                paths[name] = source.finder.find(file, name)
            sizes, objects = images.setdefault(paths[name], (set(), []))
            sizes.add(_parse.stated_size(*(numbers.side(cells[key], key) for key in ("width", "height"))))
            if len(sizes - {None}) > 1:
                raise ValueError(f"an earlier line gives {name} another size")
            if any(cells[f"box{position}"] for position in range(4)):
                objects.append(_read_object(cells, layout, numbers))
                unlabelled.append({name: cells.get(name, "") for name in layout.unknown})
    layout.check_unlabelled(unlabelled)
    numbers.check_consistent()
    for path, (sizes, objects) in images.items():
        with _parse.reading(path.name):
            yield source.assemble(path, checked_size(path, next(filter(None, sizes), None)), objects)


class _Numbers:
    """Parses a table's numbers, noting any mark that could separate thousands as well as decimals."""

    def __init__(self, delimiter: str) -> None:
        self.usual_mark = "," if delimiter == ";" else "."
        self.decimal_marks: set[str] = set()
        self.doubtful: dict[str, str] = {}

    def __call__(self, cell: str, name: str) -> float:
        if _THOUSANDS.fullmatch(cell):
            self.doubtful[cell[-4]] = cell
        else:
            self.decimal_marks.update(mark for mark in ".," if mark in cell)
        return _parse.number(cell, name)

    def side(self, cell: str, name: str) -> float:
        """Parse an image's width or height, which is 0 if it is not given."""
        value = self(cell or "0", name)
        if _THOUSANDS.fullmatch(cell) and not value.is_integer():
            raise ValueError(f"the {name} {cell} is not whole: {_NO_SEPARATORS}")
        return value

    def check_consistent(self) -> None:
        """Refuse a number such as 1,234 unless the table's other numbers or its separator settle it."""
        for mark, cell in self.doubtful.items():
            if mark not in (self.decimal_marks or {self.usual_mark}):
                raise ValueError(f"{cell} is ambiguous: {_NO_SEPARATORS}")


def _read_object(cells: dict[str, str], layout: _Layout, numbers: _Numbers) -> _parse.Marked:
    box = [numbers(cells[f"box{position}"], name) for position, name in enumerate(layout.box)]
    if layout.box in _EXTENT_COLUMNS:
        box[2:] = box[0] + box[2], box[1] + box[3]
    elif layout.box in _CENTRE_COLUMNS:
        x, y, width, height = box
        box = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    label = _parse.label(unescape_cell(cells["label"]), "the label") if layout.columns["label"] else "object"
    # Open Images has -1 for unknown.
    item = _parse.Marked(box, label, cells["ignored"] != "-1" and _parse.flag(cells["ignored"], "ignored"))
    if cells["score"]:
        item.score = numbers(cells["score"], "the score")
    corners = {name: cells.get(_simplified(name), "") for name in _CORNER_COLUMNS}
    if any(corners.values()):
        values = [numbers(cell, name) for name, cell in corners.items()]
        item.corners = list(zip(values[::2], values[1::2], strict=True))
    return item
