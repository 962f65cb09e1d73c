"""Where a YOLO data set keeps its label files and their images."""

import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shapeext.io.files import IMAGE_SUFFIXES, fold, list_files
from shapeext.io.formats import _parse
from shapeext.io.formats._locate import ImageFinder
from shapeext.io.formats._source import Source
from shapeext.io.plots import is_plot

SPLITS = "train", "val", "test"

# A class and then numbers, or only numbers; reading it says what may be wrong with it.
_LABEL_LINE = re.compile(rb"(?:\S+(?:[ \t]+[-+\d.,e]+){4,}|[-+\d.,e]+(?:[ \t,;]+[-+\d.,e]+){2,})[ \t]*")


def text_files(folder: Path) -> list[Path]:
    """Return the text files that could hold labels: those in ``labels`` folders, if there are any."""
    files = [file for file in list_files(folder, [".txt"]) if fold(file.name) != "classes.txt"]
    inside = [f for f in files if "labels" in map(fold, (folder.name, *f.relative_to(folder).parent.parts))]
    return inside or files


def holds_labels(file: Path) -> bool:
    """Tell a label file, which may be empty, from a README or a list of images, by its first line."""
    with file.open("rb") as stream:
        head = stream.read(200).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return not head or _LABEL_LINE.fullmatch(head.splitlines()[0]) is not None


def image_of(file: Path, finder: ImageFinder) -> Path | None:
    """Find a label file's image: beside it, or in the ``images`` twin of its ``labels`` folder."""
    if finder.images is not None:
        parts = file.parent.relative_to(finder.root).parts
        folders = [finder.images.joinpath(*parts[start:]) for start in range(len(parts) + 1)]
    else:
        twin = _twin(file.parent, "labels", "images")
        folders = [file.parent, *([twin] if twin else []), file.parent / "images", file.parent / "../images"]
    return finder.first((folder, file.stem) for folder in folders)


def listed_images(description: Path, settings: dict[str, Any], source: Source) -> Iterator[tuple[Path, Path]]:
    """Yield the images of a YAML's splits, each with the place of its label file."""
    splits = [split for split in SPLITS if settings.get(split)]
    if source.split is not None and source.split not in splits:
        raise ValueError(f"it has no {source.split} split, only {', '.join(splits)}")
    base = description.parent
    # `path` often names a folder of the machine on which the set was made.
    roots = [base / str(settings.get("path") or "").replace("\\", "/"), base]
    entries = [
        entry.replace("\\", "/")
        for split in ([source.split] if source.split else splits)
        for entry in (settings[split] if isinstance(settings[split], list) else [settings[split]])
    ]
    places = {entry: _existing(entry, roots) for entry in entries}
    missing = ", ".join(entry for entry, place in places.items() if place is None)
    if not any(places.values()):
        raise ValueError(f"cannot find {missing}")
    if missing:
        warnings.warn(f"{description} lists {missing}, which does not exist", stacklevel=2)
    images = (image for place in places.values() if place for image in _images_at(place, roots, source))
    for image in dict.fromkeys(images):
        name, twin = f"{image.stem}.txt", _twin(image.parent, "images", "labels")
        yield image, twin / name if twin and (twin / name).exists() else image.with_name(name)


def _images_at(place: Path, roots: list[Path], source: Source) -> list[Path]:
    if place.is_dir():
        return [image for image in list_files(place, IMAGE_SUFFIXES) if not is_plot(image)]
    images = []
    for line in _parse.read_text(place, _parse.MAX_DATASET_BYTES, source.encoding).splitlines():
        if name := line.strip().replace("\\", "/"):
            if (image := _existing(name, [place.parent, *roots])) is None:
                raise ValueError(f"cannot find the image {name}, which {place} lists")
            images.append(image)
    return images


def _existing(entry: str, roots: list[Path]) -> Path | None:
    """Find a path under one of the roots, dropping leading folders as needed."""
    parts = Path(entry).parts
    # Roboflow writes ../train/images for a folder beside the YAML.
    starts = [1, 0] if parts[:1] == ("..",) else [0, *range(1, len(parts) - 1)]
    candidates = (root.joinpath(*parts[start:]) for start in starts for root in roots)
    return next((Path(os.path.normpath(path)) for path in candidates if path.exists()), None)


def _twin(folder: Path, old: str, new: str) -> Path | None:
    """Return `folder` with the last `old` among its names replaced, as relative as it was given."""
    parts = Path(os.path.normpath(folder.absolute())).parts
    places = [place for place, part in enumerate(parts) if fold(part) == old]
    if not places:
        return None
    climb = [".."] * (len(parts) - places[-1])
    return Path(os.path.normpath(folder.joinpath(*climb, new, *parts[places[-1] + 1 :])))
