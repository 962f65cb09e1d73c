"""YOLO: a text file per image, with a class number and fractions of the image's size on each line."""

import os
from pathlib import Path

import numpy as np

from shapeext.io.annotation import Annotation
from shapeext.io.files import fold
from shapeext.io.formats import _parse, _store
from shapeext.io.formats._locate import ImageFinder, checked_size
from shapeext.io.outlines import Polygons, bounds, coordinates

_CLASS_FILES = ("classes.txt", "obj.names", "classes.names", "data.yaml", "data.yml", "dataset.yaml")
# What the data set's description and its lists of images are called.
_OTHER_STEMS = ("classes", "readme", "license", "train", "val", "valid", "test", "trainval")


def label_files(files: list[Path], folder: Path) -> list[Path]:
    """Pick the label files among the text files of a data set's folder."""

    def is_in_labels(file: Path) -> bool:
        return "labels" in map(fold, (folder.name, *file.relative_to(folder).parent.parts))

    def is_description(file: Path) -> bool:
        if fold(file.name).partition(".")[0] not in _OTHER_STEMS:
            return False
        # An image may be called train.jpg, and then its file is empty or starts with a class number.
        with file.open("rb") as stream:
            fields = stream.readline(1000).split()
        holds_labels = not fields or (len(fields) > 4 and fields[0].isdigit())
        return fold(file.name) == "classes.txt" or not holds_labels

    return [file for file in list(filter(is_in_labels, files)) or files if not is_description(file)]


def read(files: list[Path], finder: ImageFinder) -> list[Annotation]:
    """Read boxes, rotated boxes and polygons. In a folder, an image with no label file has no objects."""
    names = {folder: _class_names(folder) for folder in {file.parent for file in files}}
    annotations = []
    for file in files:
        with _parse.reading(file):
            path = _find_image(file, finder)
            size = checked_size(path, None)
            ids = {name: key for key, name in names[file.parent].items()}
            objects = _read_objects(file, size, names[file.parent])
            annotations.append(_parse.assemble(path, size, objects, category_ids=ids))
    if finder.source.is_dir():
        labelled = {annotation.path for annotation in annotations}
        nearby = {path for folder in {p.parent for p in labelled} for path in finder.images_in(folder)}
        ids = dict(annotations[0].category_ids)
        annotations += [Annotation(p, checked_size(p, None), category_ids=ids) for p in nearby - labelled]
    return sorted(annotations, key=lambda annotation: annotation.path)


def write(folder: Path, annotations: list[Annotation], rotated: bool = False) -> None:
    """Write a file per image, and classes.txt."""
    classes_file = folder / "classes.txt"
    classes = _numbered_classes(classes_file, annotations)
    contents = {classes_file: "".join(f"{name}\n" for name in classes).encode()}
    for file, annotation in zip(_store.sidecar_files(folder, annotations, ".txt"), annotations, strict=True):
        if fold(file.name) == classes_file.name:
            raise ValueError(f"the labels of {annotation.path} would be taken for the class names: rename it")
        lines = [_line(annotation, index, classes, rotated) for index in range(len(annotation))]
        contents[file] = "".join(lines).encode()
    _store.save(contents)


def write_rotated(folder: Path, annotations: list[Annotation]) -> None:
    """Write four corners for each object."""
    write(folder, annotations, rotated=True)


def _find_image(file: Path, finder: ImageFinder) -> Path:
    if finder.images is not None:
        parts = (*file.parent.relative_to(finder.root).parts, file.stem)
        candidates = [finder.images.joinpath(*parts[start:]) for start in range(len(parts))]
    else:
        parts = (*Path(os.path.normpath(file.parent.absolute())).parts, file.stem)
        labels = [position for position, part in enumerate(parts[:-1]) if fold(part) == "labels"]
        candidates = [file.with_suffix("")]
        for position in labels[-1:]:
            climb = [".."] * (len(parts) - 1 - position)
            candidates += [file.parent.joinpath(*climb, "images", *parts[position + 1 :])]
        candidates += [file.parent / "images" / file.stem, file.parent / "../images" / file.stem]
    return finder.first(candidates) or candidates[0]


def _class_names(folder: Path) -> dict[int, str]:
    # The deepest usual layout is labels/train/ or train/labels/ under the data set's root.
    for level in (".", "..", "../.."):
        for name in _CLASS_FILES:
            if (file := folder / level / name).is_file():
                return _read_class_names(file)
    return {}


def _read_class_names(file: Path) -> dict[int, str]:
    with _parse.reading(file):
        content = _parse.read_text(file, _parse.MAX_SIDECAR_BYTES)
        if file.suffix not in (".yaml", ".yml"):
            return {key: name.strip() for key, name in enumerate(content.strip().splitlines())}
        import yaml

        try:
            # This loader keeps every value as text, so a class called "no" is not False.
            names = yaml.load(content, yaml.BaseLoader)["names"]
        except yaml.YAMLError as error:
            raise ValueError(f"not valid YAML: {' '.join(str(error).split())}") from None
        pairs = list(enumerate(names) if isinstance(names, list) else names.items())
        if not all(isinstance(name, str) for _, name in pairs):
            raise ValueError("names must list a name for each class")
        return {_parse.whole(key, "a class number"): name.strip() for key, name in pairs}


def _read_objects(file: Path, size: tuple[int, int], names: dict[int, str]) -> list[_parse.Marked]:
    lines = [line.split() for line in _parse.read_text(file, _parse.MAX_SIDECAR_BYTES).splitlines()]
    # Four points are a rotated box, unless they are among polygons of other lengths.
    rotated = all(len(fields) in (0, 5, 6, 9, 10) for fields in lines)
    objects = []
    for position, fields in enumerate(lines, 1):
        if fields:
            with _parse.reading(f"line {position}"):
                objects.append(_read_object(fields, size, names, rotated))
    return objects


def _read_object(
    fields: list[str], size: tuple[int, int], names: dict[int, str], rotated: bool
) -> _parse.Marked:
    if len(fields) < 5:
        raise ValueError("expected a class, then centre x, centre y, width and height, or x y pairs")
    key = _parse.whole(fields[0], "the class")
    if names and not names.get(key):
        raise ValueError(f"class {key} is not among the {len(names)} class names")
    values = [_parse.number(field, "a coordinate") for field in fields[1:]]
    score = values.pop() if len(values) % 2 else None
    if max(values) >= 2:
        raise ValueError(f"coordinates must be fractions of the image's size, not {max(values):g}")
    points = coordinates(values, "coordinates").reshape(-1, 2) * size
    item = _parse.Marked(bounds(points), names.get(key, str(key)), score=score)
    if len(points) == 2:
        centre, extent = points
        item.box = [*(centre - extent / 2), *(centre + extent / 2)]
    elif rotated:
        item.corners = points
    else:
        item.outline = Polygons([points])
    return item


def _numbered_classes(classes_file: Path, annotations: list[Annotation]) -> dict[str, int]:
    # Label files that are already in the folder depend on the old numbers.
    names = list(_read_class_names(classes_file).values()) if classes_file.exists() else []
    if len(set(names)) < len(names):
        raise ValueError(f"{classes_file} repeats a name")
    known = {name: key for annotation in annotations for name, key in annotation.category_ids.items()}
    labels = {label for annotation in annotations for label in annotation.labels.tolist()}
    added = [*sorted(known, key=known.__getitem__), *sorted(labels)]
    for name in added:
        if name.strip().splitlines() != [name]:
            raise ValueError(f"YOLO cannot hold the line break or outer spaces of the label {name!r}")
    return {name: key for key, name in enumerate(dict.fromkeys(names + added))}


def _line(annotation: Annotation, index: int, classes: dict[str, int], rotated: bool) -> str:
    box = annotation.boxes[index]
    if not rotated:
        points = np.array([(box[:2] + box[2:]) / 2, box[2:] - box[:2]])
    else:
        points = _parse.box_corners(box) if annotation.corners is None else annotation.corners[index]
    values = [classes[annotation.labels[index]], *(points / annotation.size).ravel().tolist()]
    if annotation.scores is not None:
        values.append(float(annotation.scores[index]))
    return " ".join(map(str, values)) + "\n"
