"""What the writers share: naming images and files."""

import json
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from shapeext.io.annotation import Annotation
from shapeext.io.files import fold
from shapeext.io.formats._locate import ImageFinder, exists
from shapeext.io.formats._parse import reading
from shapeext.io.formats._source import Source
from shapeext.io.pages import split_page

_NOT_TEXT = "\x00-\x1f\x7f-\x9f\udc80-\udcff\ufffe\uffff"


class Target(NamedTuple):
    """The file or folder to write, the folder of images that it mirrors, and whether YOLO gets scores."""

    path: Path
    image_root: Path
    scores: bool


def common_folder(images: Iterable[Path]) -> Path:
    """Return the deepest folder that holds all the images."""
    folders = {os.path.normpath(image.absolute().parent) for image in images}
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:  # There are none, or they are on several drives.
        return Path()


def image_name(image: Path, file: Path) -> str:
    """Return how `file` refers to `image`: relatively, so that the two can move together."""
    image, folder = image.absolute(), file.parent.absolute()
    return Path(os.path.relpath(image, folder) if image.drive == folder.drive else image).as_posix()


def as_text(name: str) -> str:
    """Percent-encode a name that holds control characters or bytes that are not UTF-8. Reading undoes it."""
    if not re.search(f"[{_NOT_TEXT}]", name):
        return name
    return re.sub(f"[%{_NOT_TEXT}]", lambda match: quote(match[0], errors="surrogateescape"), name)


def sidecar_files(target: Target, annotations: list[Annotation], suffix: str) -> list[Path]:
    """Name a file for each image, mirroring the subfolders in which the images differ."""
    files = []
    owners: dict[str, Path] = {}
    for annotation in annotations:
        image = Path(os.path.normpath(annotation.path.absolute()))
        stem = image.stem if split_page(image).file == image else image.name
        file = target.path / image.parent.relative_to(target.image_root) / f"{stem}{suffix}"
        if (key := fold(str(file))) in owners:
            raise ValueError(
                f"{owners[key]} and {image} would share {file}: rename one, or write COCO or CSV"
            )
        owners[key] = image
        files.append(file)
    return files


def check_owners(
    target: Target, files: list[Path], annotations: list[Annotation], image_of: Callable[[Path, Source], Path]
) -> None:
    """Refuse to replace a file that describes another image."""
    source = Source(ImageFinder(target.path, None))
    for file, annotation in zip(files, annotations, strict=True):
        if file.exists():
            with reading(f"cannot replace {file}"):
                owner, image = image_of(file, source), annotation.path
                if exists(owner) and exists(image):
                    same = split_page(owner).file.samefile(split_page(image).file)
                else:
                    same = owner.name == image.name
                if not same:
                    raise ValueError(f"it describes {owner}, not {image}")


def json_bytes(document: Any) -> bytes:
    """Encode JSON as ASCII, which tools that open it in the local code page also read."""
    return json.dumps(document).encode() + b"\n"
