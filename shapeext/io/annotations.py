"""Reading and writing annotations in any supported format."""

import errno
from collections.abc import Iterable
from pathlib import Path

from shapeext.core import checks
from shapeext.io.annotation import Annotation
from shapeext.io.files import PathLike, as_path, list_files
from shapeext.io.formats import coco, csv, labelme, voc, yolo
from shapeext.io.formats._locate import ImageFinder
from shapeext.io.formats._parse import read_json, reading

__all__ = ["READ_FORMATS", "WRITE_FORMATS", "Annotation", "read_annotations", "write_annotations"]

_READERS = {
    "coco": (".json", coco.read),
    "voc": (".xml", voc.read),
    "voc-0-based": (".xml", voc.read_zero_based),
    "yolo": (".txt", yolo.read),
    "yolo-obb": (".txt", yolo.read),
    "labelme": (".json", labelme.read),
    "csv": (".csv", csv.read),
}
_WRITERS = {
    "coco": coco.write,
    "coco-results": coco.write_results,
    "voc": voc.write,
    "yolo": yolo.write,
    "yolo-obb": yolo.write_rotated,
    "labelme": labelme.write,
    "csv": csv.write,
}
_FORMAT_OF_SUFFIX = {".xml": "voc", ".txt": "yolo", ".csv": "csv", ".tsv": "csv"}

READ_FORMATS = tuple(_READERS)
WRITE_FORMATS = tuple(_WRITERS)


def read_annotations(
    path: PathLike, format: str | None = None, images: PathLike | None = None
) -> list[Annotation]:
    """Read a COCO, Pascal VOC, YOLO, LabelMe or CSV file, or a folder of them.

    Parameters
    ----------
    path : path
        A file, or a folder that is searched recursively.
    format : str, optional
        One of `READ_FORMATS`. By default the extension and the contents decide.
    images : path, optional
        The folder of the images, if they are not where the format usually has them.

    Returns
    -------
    list of Annotation
        One for each image, including images with no objects.

    Raises
    ------
    ValueError
        If a file is malformed, ambiguous or too large, or disagrees with an image's size.
    OSError
        If a file cannot be read.
    """
    path = as_path(path)
    folder = None if images is None else as_path(images, "images")
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, "No such file or folder", str(path))
    if folder is not None and not folder.is_dir():
        raise NotADirectoryError(f"images must be a folder, and {folder} is not")
    format = _recognise(path) if format is None else checks.choice("format", format, READ_FORMATS)
    suffix, read = _READERS[format]
    files = _files_in(path, suffix) if path.is_dir() else [path]
    if not files:
        raise ValueError(f"{path} holds no {format} annotations (*{suffix})")
    annotations = read(files, ImageFinder(path, folder))
    with reading(path):
        _check_distinct(annotations)
    return annotations


def write_annotations(path: PathLike, annotations: Iterable[Annotation], format: str) -> None:
    """Write annotations or detections. Each file is replaced whole or not at all.

    Parameters
    ----------
    path : path
        A file for "coco", "coco-results" and "csv"; otherwise a folder, which gets a file per image.
    annotations : iterable of Annotation
        One for each image. It is used up and checked before anything is written.
    format : str
        One of `WRITE_FORMATS`.

    Raises
    ------
    ValueError
        If two images would share a file, or the format cannot hold a label.
    """
    path = as_path(path)
    write = _WRITERS[checks.choice("format", format, WRITE_FORMATS)]
    if not isinstance(annotations, Iterable):
        raise TypeError(f"annotations must be an iterable of Annotation, not {type(annotations).__name__}")
    annotations = list(annotations)
    for annotation in annotations:
        if not isinstance(annotation, Annotation):
            raise TypeError(f"annotations must hold Annotation objects, not {type(annotation).__name__}")
    _check_distinct(annotations)
    write(path, annotations)


def _check_distinct(annotations: list[Annotation]) -> None:
    seen = set()
    for annotation in annotations:
        if annotation.path in seen:
            raise ValueError(f"the image {annotation.path} is annotated twice")
        seen.add(annotation.path)


def _files_in(folder: Path, suffix: str) -> list[Path]:
    files = list_files(folder, [suffix])
    return yolo.label_files(files, folder) if suffix == ".txt" else files


def annotation_files(folder: Path) -> list[Path]:
    """Return the first file of each kind under `folder` that could hold annotations."""
    return [files[0] for suffix in (".json", ".xml", ".txt", ".csv") if (files := _files_in(folder, suffix))]


def _recognise(path: Path) -> str:
    if not path.is_dir():
        return _recognise_file(path)
    firsts = annotation_files(path)
    if not firsts:
        raise ValueError(f"{path} holds no COCO, VOC, YOLO, LabelMe or CSV annotations")
    if len(firsts) > 1:
        examples = ", ".join(str(file.relative_to(path)) for file in firsts)
        raise ValueError(f"{path} holds several kinds of file ({examples}): give the format")
    return _recognise_file(firsts[0])


def _recognise_file(file: Path) -> str:
    suffix = file.suffix.lower()
    if suffix == ".json":
        with reading(file):
            document = read_json(file)
        return "labelme" if isinstance(document, dict) and "shapes" in document else "coco"
    if suffix not in _FORMAT_OF_SUFFIX:
        raise ValueError(f"{file} is not a .json, .xml, .txt or .csv file: give the format")
    return _FORMAT_OF_SUFFIX[suffix]
