"""Finding the image that an annotation file means."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from shapeext.io.files import IMAGE_SUFFIXES, fold
from shapeext.io.images import image_size

_USUAL_FOLDERS = (".", "images", "JPEGImages", "..", "../images", "../JPEGImages")


class ImageFinder:
    """Looks for images in the folder `images`, or else around the annotations at `source`."""

    def __init__(self, source: Path, images: Path | None) -> None:
        self.source = source
        self.root = source if source.is_dir() else source.parent
        self.images = images
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, file: Path, *names: str) -> Path:
        """Return the first of the images `names` in `file` that exists, or else where the first belongs."""
        if self.images is not None:
            folders = [self.images / file.parent.relative_to(self.root), self.images]
        else:
            # COCO keeps the images of annotations/instances_val2017.json in val2017/.
            split = file.stem.rpartition("_")[2]
            usual = (*_USUAL_FOLDERS, split, f"../{split}", f"images/{split}", f"../images/{split}")
            folders = [file.parent / folder for folder in usual]
        paths = [Path(name.replace("\\", "/")) for name in names]
        for path in paths:
            # A path from another machine still ends in the right folders and name.
            tails = [Path(*path.parts[start:]) for start in range(len(path.parts))[-32:]]
            if self.images is not None:
                tails = [tail for tail in tails if not tail.is_absolute() and ".." not in tail.parts] + [path]
            if found := self.first(folder / tail for tail in tails for folder in folders):
                return found
        return Path(os.path.normpath((self.images or file.parent) / paths[0]))

    def first(self, candidates: Iterable[Path]) -> Path | None:
        """Return the first image that exists, allowing another letter case or a missing extension."""
        for candidate in candidates:
            folder = Path(os.path.normpath(candidate.parent))
            matches = self._listing(folder).get(fold(candidate.name), [])
            if folder / candidate.name in matches:
                return folder / candidate.name
            if len(matches) > 1:
                raise ValueError(f"{candidate.name} could be {matches[0]} or {matches[1]}: rename one")
            if matches:
                return matches[0]
        return None

    def images_in(self, folder: Path) -> set[Path]:
        """Return the images directly in `folder`."""
        paths = (path for matches in self._listing(folder).values() for path in matches)
        return {path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "."}

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            by_name: dict[str, list[Path]] = defaultdict(list)
            self._listings[folder] = by_name
            with suppress(OSError):  # Most of the usual folders do not exist.
                for path in sorted(filter(Path.is_file, folder.iterdir())):
                    by_name[fold(path.name)].append(path)
                    if path.suffix.lower() in IMAGE_SUFFIXES:
                        by_name[fold(path.stem)].append(path)
        return self._listings[folder]


def checked_size(image: Path, stated: tuple[int, int] | None) -> tuple[int, int]:
    """Return an image's size, from its file, its annotation, or both if they agree."""
    if not os.path.isfile(image):  # noqa: PTH113 (the Path method raises on an overlong name)
        if stated is None:
            raise ValueError(f"cannot find the image {image}, whose size is needed: give the images folder")
        return stated
    actual = image_size(image)
    if stated is not None and stated != actual:
        hint = " (was it annotated before being turned upright?)" if stated == actual[::-1] else ""
        raise ValueError(
            f"the annotation says {stated[0]}x{stated[1]}, but {image} is {actual[0]}x{actual[1]}{hint}"
        )
    return actual
