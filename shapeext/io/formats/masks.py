"""One mask file per object, in a ``masks`` folder beside an ``images`` folder.

A mask belongs to the image that its subfolder or the start of its name says: ``masks/a/1.png`` and
``masks/a_1.png`` to ``images/a.png``. Where there is one image, as in the 2018 Data Science Bowl, all do.
"""

import re
from pathlib import Path

import numpy as np

from shapeext.io.annotation import Annotation
from shapeext.io.files import IMAGE_SUFFIXES, fold, list_files
from shapeext.io.formats import _parse
from shapeext.io.formats._source import Source
from shapeext.io.images import as_mask, image_size, read_image
from shapeext.io.outlines import Patch
from shapeext.io.text import composed


def mask_files(folder: Path, anywhere: bool = False) -> list[Path]:
    """Return the masks under `folder`. Unless their images may be `anywhere`, those must lie beside them."""
    files = list_files(folder, IMAGE_SUFFIXES)
    homes = {parent: _masks_folder(parent, folder) for parent in {file.parent for file in files}}
    # A folder of crops may well have a class called masks.
    paired = {home for home in homes.values() if home and (anywhere or _images_folder(home))}
    return [file for file in files if homes[file.parent] in paired]


def read(files: list[Path], source: Source) -> list[Annotation]:
    """Read masks. A subfolder that does not name the image names the label."""
    objects: dict[Path, list[_parse.Marked]] = {}
    images_of: dict[Path, set[Path]] = {}
    for file in files:
        home = _masks_folder(file.parent, source.finder.root) or source.finder.root
        folder = source.finder.images or _images_folder(home) or home.parent
        if home not in images_of:
            images_of[home] = source.finder.images_in(folder)
            objects |= {image: objects.get(image, []) for image in images_of[home]}
        with _parse.reading(file):
            subfolders = file.parent.relative_to(home).parts
            names = [*subfolders, *_beginnings(file.stem)]
            image = source.finder.first((folder, name) for name in names)
            if image is None and len(images_of[home]) != 1:
                raise ValueError(f"no image in {folder} is named like the mask or its folder")
            image = image or next(iter(images_of[home]))
            labels = [name for name in subfolders if fold(name) not in (fold(image.stem), fold(image.name))]
            if item := _read_object(file, image, composed(labels[-1]) if labels else "object"):
                objects.setdefault(image, []).append(item)
    return [source.assemble(image, image_size(image), objects[image]) for image in sorted(objects)]


def _masks_folder(folder: Path, root: Path) -> Path | None:
    within = (each for each in (folder, *folder.parents) if each.is_relative_to(root))
    return next((each for each in within if fold(each.name) == "masks"), None)


def _images_folder(masks: Path) -> Path | None:
    return next(
        (each for each in masks.parent.iterdir() if fold(each.name) == "images" and each.is_dir()), None
    )


def _beginnings(stem: str) -> list[str]:
    """Return a name, and what precedes each of its separators, the longest first."""
    return [stem, *(stem[: match.start()] for match in reversed(list(re.finditer(r"(?<=.)[-_. ]", stem))))]


def _read_object(file: Path, image: Path, label: str) -> _parse.Marked | None:
    width, height = image_size(image)
    patch = Patch.around(as_mask(file, (height, width)))
    if not patch.pixels.size:
        return None
    values = np.unique(read_image(file)[patch.window][patch.pixels])
    # A soft edge rises to white, where the numbers of a label map stay low.
    if len(values) > 1 and values.dtype.kind in "iu" and values[-1] < np.iinfo(values.dtype).max // 2:
        raise ValueError(f"it is a map of {len(values)} objects or classes: save one mask for each object")
    return _parse.Marked(patch.box, label, outline=patch.run_lengths(width, height))
