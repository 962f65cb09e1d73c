"""What the writers share: naming images and files, and saving them."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from shapeext.io.annotation import Annotation
from shapeext.io.files import atomic_write, fold
from shapeext.io.formats._parse import reading


def image_name(image: Path, file: Path) -> str:
    """Return how `file` refers to `image`: relatively, so that the two can move together."""
    image, folder = image.absolute(), file.parent.absolute()
    return Path(os.path.relpath(image, folder) if image.drive == folder.drive else image).as_posix()


def sidecar_files(folder: Path, annotations: list[Annotation], suffix: str) -> list[Path]:
    """Name a file in `folder` for each image, mirroring the subfolders in which the images differ."""
    images = [Path(os.path.normpath(annotation.path.absolute())) for annotation in annotations]
    common = os.path.commonpath([image.parent for image in images]) if images else ""
    files = [folder / image.relative_to(common).with_suffix(suffix) for image in images]
    owners: dict[str, Path] = {}
    for file, image in zip(files, images, strict=True):
        if (key := fold(str(file))) in owners:
            raise ValueError(
                f"{owners[key]} and {image} would share {file}: rename one, or write COCO or CSV"
            )
        owners[key] = image
    return files


def check_owner(file: Path, image: Path, read_image_name: Callable[[Path], str]) -> None:
    """Refuse to replace a file that describes another image than `image`."""
    if not file.exists():
        return
    with reading(f"cannot replace {file}"):
        owner = file.parent / read_image_name(file).replace("\\", "/")
        same = owner.samefile(image) if owner.exists() and image.exists() else owner.name == image.name
        if not same:
            raise ValueError(f"it describes {owner}, not {image}")


def json_bytes(document: Any) -> bytes:
    """Encode JSON as ASCII, which tools that open it in the local code page also read."""
    return json.dumps(document).encode() + b"\n"


def save(contents: Mapping[Path, bytes]) -> None:
    """Write each file atomically, making its folder."""
    for file, content in contents.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(file) as stream:
            stream.write(content)
