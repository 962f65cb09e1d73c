"""YOLO: a text file per image, with a class number and fractions of the image's size on each line."""

import os
from itertools import count
from pathlib import Path

from shapeext.io.annotation import IGNORE_LABEL, Annotation
from shapeext.io.files import fold
from shapeext.io.formats import _parse, _store
from shapeext.io.formats._locate import checked_size
from shapeext.io.formats._source import Source
from shapeext.io.formats.yolo import layout
from shapeext.io.formats.yolo.classes import (
    MAX_CLASSES,
    YAML_SUFFIXES,
    Classes,
    class_number,
    extended,
    find_classes,
    is_within_labels,
    read_classes,
)
from shapeext.io.formats.yolo.lines import format_lines, infer_dialect, parse_line
from shapeext.io.images import pages_of
from shapeext.io.pages import split_page
from shapeext.io.text import composed


def read(files: list[Path], source: Source, task: str | None = None) -> list[Annotation]:
    """Read label files, or the data set that a YAML describes. An image with no label file has no objects."""
    described = None
    if files[0].suffix.lower() in YAML_SUFFIXES:
        described = read_classes(files[:1], source.encoding)
        if any(map(described.settings.get, layout.SPLITS)):
            with _parse.reading(files[0]):
                listed = list(layout.listed_images(files[0], described.settings, source))
            labelled = {file: image for image, file in listed if file.exists()}
            if not labelled:
                raise ValueError(f"{files[0]}: none of its {len(listed)} images has a label file")
            others = {image for image, file in listed if file not in labelled}
            return _read_set(labelled, others, described, source, task)
        files = layout.text_files(files[0].parent)

    finder, labelled = source.finder, {}
    is_whole_set = finder.source.is_dir() or described is not None
    for file in files:
        with _parse.reading(file):
            if image := layout.image_of(file, finder):
                labelled[file] = image
            elif not is_whole_set or (layout.holds_labels(file) and _lines(file, source.encoding)):
                raise ValueError(
                    f"cannot find the image {file.stem}, whose size is needed: give the images folder"
                )
    if not labelled:
        raise ValueError(f"{finder.source} holds no YOLO labels whose images can be found")
    folders = {image.parent for image in labelled.values()} if is_whole_set else set()
    others = {image for folder in folders for image in finder.images_in(folder)}
    others -= {split_page(image).file for image in labelled.values()}
    return _read_set(labelled, others, described, source, task)


def encode(target: _store.Target, annotations: list[Annotation], rotated: bool = False) -> dict[Path, bytes]:
    """Encode a file per image, after any class file that has to be made or to grow."""
    files = _store.sidecar_files(target, annotations, ".txt")
    numbers, contents = _number_classes(target.path, annotations)
    for file, annotation in zip(files, annotations, strict=True):
        if fold(file.name) == "classes.txt":
            raise ValueError(f"the labels of {annotation.path} would be taken for the class names: rename it")
        if file.is_file() and not layout.holds_labels(file):
            raise ValueError(f"the labels of {annotation.path} would replace {file}, which holds none")
        contents[file] = format_lines(annotation, numbers, rotated, target.scores).encode()
    # A subfolder's own list would give these numbers other meanings.
    for folder in {file.parent for file in files} - {target.path}:
        inner = find_classes(folder)
        if inner.files and inner.files[0].is_relative_to(
            _absolute(target.path / folder.relative_to(target.path).parts[0])
        ):
            raise ValueError(f"{folder} has its own classes, in {inner.files[0]}: write into it by itself")
    return contents


def _read_set(
    labelled: dict[Path, Path], others: set[Path], described: Classes | None, source: Source, task: str | None
) -> list[Annotation]:
    """Read label files, given with their images, and add the `others` as images without objects."""
    folders = dict.fromkeys(file.parent for file in labelled)
    classes = {folder: described or find_classes(folder, source.encoding) for folder in folders}
    sizes, lines = {}, {}
    for file, image in labelled.items():
        with _parse.reading(file):
            sizes[file], lines[file] = checked_size(image, None), _lines(file, source.encoding)
    first = next(iter(classes.values()))
    with _parse.reading(source.finder.source):
        everything = [(fields, sizes[file]) for file in lines for fields in lines[file].values()]
        dialect = infer_dialect(everything, task, first.settings)
    numbers = {folder: each.numbers for folder, each in classes.items()}
    annotations = []
    for file, image in labelled.items():
        with _parse.reading(file):
            objects = []
            for position, fields in lines[file].items():
                with _parse.reading(f"line {position}"):
                    objects.append(parse_line((fields, sizes[file]), classes[file.parent].names, dialect))
            annotations.append(
                source.assemble(image, sizes[file], objects, category_ids=numbers[file.parent])
            )
    ids = annotations[0].category_ids
    pages = (page for image in others for page in pages_of(image))
    annotations += [Annotation(page, checked_size(page, None), category_ids=ids) for page in pages]
    return sorted(annotations, key=lambda annotation: annotation.path)


def _lines(file: Path, encoding: str | None = None) -> dict[int, list[str]]:
    """Return the fields of the lines that have any, by line number."""
    lines = _parse.read_text(file, _parse.MAX_SIDECAR_BYTES, encoding).splitlines()
    return {position: line.split() for position, line in enumerate(lines, 1) if line.strip()}


def _number_classes(folder: Path, annotations: list[Annotation]) -> tuple[dict[str, int], dict[Path, bytes]]:
    """Return each label's number, which no existing one gives way to, and the class files to write."""
    classes = find_classes(folder)
    old_files = list(filter(layout.holds_labels, layout.text_files(folder))) if folder.is_dir() else []
    labels = sorted(
        {label for annotation in annotations for label in annotation.labels.tolist()} - {IGNORE_LABEL}
    )
    known = {name: key for annotation in annotations for name, key in annotation.category_ids.items()}
    names = dict(classes.names)
    if not {*labels, *known} <= set(names.values()):
        # A number that is in use without a name is its own label.
        names = {key: str(key) for key in _used_numbers(old_files)} | names
    if (
        not classes.names
        and not known
        and all(label.isdecimal() and str(int(label)) == label for label in labels)
    ):
        names |= {int(label): label for label in labels if int(label) < MAX_CLASSES}
    taken = set(names.values())
    added = [
        name
        for name in dict.fromkeys(map(composed, [*sorted(known, key=known.__getitem__), *labels]))
        if name not in taken
    ]
    for name in added:
        if name.strip().splitlines() != [name]:
            raise ValueError(f"YOLO cannot hold the line break or outer spaces of the label {name!r}")
    names |= zip(count(max(names, default=-1) + 1), added)

    # A list further up may belong to another data set, and is then only copied.
    home = classes.files[0].parent if classes.files else None
    if home and (old_files or home == _absolute(folder) or is_within_labels(_absolute(folder), home)):
        files = classes.files if names != classes.names else []
    else:
        files = [folder / "classes.txt"]
    return Classes(names).numbers, {file: extended(file, names) for file in files}


def _used_numbers(files: list[Path]) -> set[int]:
    numbers = set()
    for file in files:
        with _parse.reading(file):
            numbers |= {class_number(fields[0]) for fields in _lines(file).values()}
    return numbers


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
