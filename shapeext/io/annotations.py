"""Reading and writing annotations in any supported format."""

import codecs
import errno
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from shapeext.core import checks
from shapeext.io.annotation import Annotation
from shapeext.io.files import IMAGE_SUFFIXES, PathLike, as_path, atomic_write, check_writable, list_files
from shapeext.io.formats import coco, csv, labelme, masks, voc, yolo
from shapeext.io.formats._locate import ImageFinder
from shapeext.io.formats._parse import reading
from shapeext.io.formats._source import Source
from shapeext.io.formats._store import Target, common_folder, sidecar_files
from shapeext.io.formats.yolo import layout
from shapeext.io.formats.yolo.classes import YAML_SUFFIXES, read_classes

__all__ = ["READ_FORMATS", "WRITE_FORMATS", "Annotation", "read_annotations", "write_annotations"]

# The extension of each format's files, and its reader.
_READERS: dict[str, tuple[str, Callable[[list[Path], Source], list[Annotation]]]] = {
    "coco": (".json", coco.read),
    "voc": (".xml", voc.read),
    "voc-0-based": (".xml", partial(voc.read, origin=0)),
    "yolo": (".txt", yolo.read),
    "yolo-obb": (".txt", partial(yolo.read, task="obb")),
    "yolo-seg": (".txt", partial(yolo.read, task="segment")),
    "yolo-pose": (".txt", partial(yolo.read, task="pose")),
    "labelme": (".json", labelme.read),
    "csv": (".csv", csv.read),
    "masks": (".png", masks.read),
}
# The extension of each image's file, if the format is a folder, and its encoder.
_WRITERS: dict[str, tuple[str | None, Callable[[Target, list[Annotation]], dict[Path, bytes]]]] = {
    "coco": (None, coco.encode),
    "coco-results": (None, coco.encode_results),
    "voc": (".xml", voc.encode),
    "yolo": (".txt", yolo.encode),
    "yolo-obb": (".txt", partial(yolo.encode, rotated=True)),
    "labelme": (".json", labelme.encode),
    "csv": (None, csv.encode),
}
_FORMAT_OF_SUFFIX = {".xml": "voc", ".csv": "csv", ".tsv": "csv"} | dict.fromkeys(
    (".txt", *YAML_SUFFIXES), "yolo"
)

READ_FORMATS = tuple(_READERS)
WRITE_FORMATS = tuple(_WRITERS)


def read_annotations(
    path: PathLike,
    format: str | None = None,
    images: PathLike | None = None,
    *,
    encoding: str | None = None,
    label_column: str | None = None,
    split: str | None = None,
    skip_unusable: bool = False,
) -> list[Annotation]:
    """Read a COCO, Pascal VOC, YOLO, LabelMe or CSV file, a folder of them, or a folder of masks.

    Parameters
    ----------
    path : path
        A file, a YOLO data set's YAML, or a folder that is searched recursively.
    format : str, optional
        One of `READ_FORMATS`. By default the extension and the contents decide.
    images : path, optional
        The folder of the images, if they are not where the format usually has them.
    encoding : str, optional
        A legacy code page, such as "cp1252". Unicode needs none.
    label_column : str, optional
        The column of a CSV file that holds the labels, if its name does not say so, or "" if none does.
    split : {"train", "val", "test"}, optional
        The one part of a YAML's data set to read.
    skip_unusable : bool
        Warn of boxes that are inverted or outside their image and leave them out, in place of an error.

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

    Examples
    --------
    >>> _ = Path("nuts.csv").write_text("image,width,height,kind,x0,y0,x1,y1\\na.png,64,48,nut,8,8,30,20")
    >>> (annotation,) = read_annotations("nuts.csv", label_column="kind")
    >>> annotation.labels.tolist(), annotation.boxes.tolist()
    (['nut'], [[8.0, 8.0, 30.0, 20.0]])
    """
    path = as_path(path)
    folder = None if images is None else as_path(images, "images")
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, "No such file or folder", str(path))
    if folder is not None and not folder.is_dir():
        raise NotADirectoryError(f"images must be a folder, and {folder} is not")
    if split is not None and path.suffix.lower() not in YAML_SUFFIXES:
        raise ValueError(f"split needs the YAML of a YOLO data set, not {path}")
    source = Source(
        ImageFinder(path, folder), _checked_encoding(encoding), label_column, split, skip_unusable
    )
    format = _recognise(path, source) if format is None else checks.choice("format", format, READ_FORMATS)
    suffix, read = _READERS[format]
    files = _files_in(path, suffix) if path.is_dir() else [path]
    if not files:
        raise ValueError(f"{path} holds no {format} annotations (*{suffix})")
    annotations = read(files, source)
    with reading(path):
        _check_distinct(annotations)
    return annotations


def write_annotations(
    path: PathLike, annotations: Iterable[Annotation], format: str, *, scores: bool = False
) -> None:
    """Write annotations or detections. Each file is replaced whole or not at all.

    Parameters
    ----------
    path : path
        A file for "coco", "coco-results" and "csv"; otherwise a folder, which gets a file per image.
    annotations : iterable of Annotation
        One for each image. It is used up and checked before anything is written.
    format : str
        One of `WRITE_FORMATS`.
    scores : bool
        End YOLO's lines with the score, which Ultralytics cannot train on. Other formats always keep it.

    Raises
    ------
    ValueError
        If two images would share a file, or the format cannot hold a label.
    """
    if not isinstance(annotations, Iterable):
        raise TypeError(f"annotations must be an iterable of Annotation, not {type(annotations).__name__}")
    annotations = list(annotations)
    for annotation in annotations:
        if not isinstance(annotation, Annotation):
            raise TypeError(f"annotations must hold Annotation objects, not {type(annotation).__name__}")
    Export(path, format, [annotation.path for annotation in annotations], scores).write(annotations)


class Export:
    """The annotations of these `images`, which can be checked before they exist."""

    def __init__(self, path: PathLike, format: str, images: Sequence[Path], scores: bool = False) -> None:
        self._suffix, self._encode = _WRITERS[checks.choice("format", format, WRITE_FORMATS)]
        self._target, self._images = Target(as_path(path), common_folder(images), scores), images

    def rehearse(self, labels: Sequence[str]) -> list[Path]:
        """Raise what writing objects of these labels would, and return the files that would hold them."""
        boxes = [[0, 0, 1, 1]] * len(labels)
        annotations = [Annotation(image, (1, 1)) for image in self._images]
        annotations[0] = annotations[0].with_objects(boxes, labels, [1] * len(labels))
        self._contents(annotations)
        return sidecar_files(self._target, annotations, self._suffix) if self._suffix else [self._target.path]

    def write(self, annotations: list[Annotation]) -> None:
        """Write the annotations of some or all of the images."""
        contents = self._contents(annotations)
        if self._suffix:
            self._target.path.mkdir(parents=True, exist_ok=True)
        for file, content in contents.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(file) as stream:
                stream.write(content)

    def _contents(self, annotations: list[Annotation]) -> dict[Path, bytes]:
        _check_distinct(annotations)
        contents = self._encode(self._target, annotations)
        for file in contents:
            check_writable(file)
        return contents


def preferred_split(path: PathLike, split: str) -> str | None:
    """Return `split` if `path` is a YAML that has it, to keep training and scoring apart."""
    path = as_path(path)
    if path.suffix.lower() not in YAML_SUFFIXES or not path.is_file():
        return None
    # Only the keys matter here, and those read the same in any code page.
    for encoding in (None, "latin-1"):
        with suppress(ValueError):
            return split if read_classes([path], encoding).settings.get(split) else None
    return None


def _checked_encoding(encoding: str | None) -> str | None:
    try:
        return None if encoding is None else codecs.lookup(encoding).name
    except (LookupError, TypeError):
        raise ValueError(
            f"encoding must name one that Python knows, such as cp1252, not {encoding!r}"
        ) from None


def _check_distinct(annotations: list[Annotation]) -> None:
    seen = set()
    for annotation in annotations:
        if annotation.path in seen:
            raise ValueError(f"the image {annotation.path} is annotated twice")
        seen.add(annotation.path)


def _files_in(folder: Path, suffix: str) -> list[Path]:
    if suffix == ".png":
        return masks.mask_files(folder, anywhere=True) or list_files(folder, IMAGE_SUFFIXES)
    return layout.text_files(folder) if suffix == ".txt" else list_files(folder, [suffix])


def annotation_files(folder: Path) -> list[Path]:
    """Return the first file of each kind under `folder` that could hold annotations, or else a mask."""
    firsts = [file for suffix in (".json", ".xml", ".csv") for file in _files_in(folder, suffix)[:1]]
    firsts += islice(filter(layout.holds_labels, _files_in(folder, ".txt")), 1)
    return firsts or masks.mask_files(folder)[:1]


def _recognise(path: Path, source: Source) -> str:
    if not path.is_dir():
        return _recognise_file(path, source)
    firsts = annotation_files(path)
    if not firsts:
        raise ValueError(f"{path} holds no COCO, VOC, YOLO, LabelMe or CSV annotations, and no masks")
    if len(firsts) > 1:
        examples = ", ".join(str(file.relative_to(path)) for file in firsts)
        raise ValueError(f"{path} holds several kinds of file ({examples}): give the format")
    return "masks" if firsts[0].suffix.lower() in IMAGE_SUFFIXES else _recognise_file(firsts[0], source)


def _recognise_file(file: Path, source: Source) -> str:
    suffix = file.suffix.lower()
    if suffix == ".json":
        with reading(file):
            document = source.json(file)
        return "labelme" if isinstance(document, dict) and "shapes" in document else "coco"
    if suffix not in _FORMAT_OF_SUFFIX:
        raise ValueError(f"{file} is not a .json, .xml, .txt, .yaml or .csv file: give the format")
    return _FORMAT_OF_SUFFIX[suffix]
