"""Finding the image that an annotation file means."""

import filecmp
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from shapeext.io.files import IMAGE_SUFFIXES, fold
from shapeext.io.images import image_size
from shapeext.io.pages import split_page
from shapeext.io.plots import is_plot

_USUAL_FOLDERS = (".", "images", "JPEGImages", "..", "../images", "../JPEGImages")


class ImageFinder:
    """Looks for images in the folder `images`, or else around the annotations at `source`."""

    def __init__(self, source: Path, images: Path | None) -> None:
        self.source = source
        self.root = source if source.is_dir() else source.parent
        self.images = images
        self._folders: dict[Path, list[str]] = {}
        self._listings: dict[str, tuple[Path, dict[str, list[str]]]] = {}

    def find(self, file: Path, name: str) -> Path:
        """Return the image that `file` calls `name` if it exists, or else where it belongs."""
        return self._search(file, name) or Path(os.path.normpath((self.images or file.parent) / _path(name)))

    def find_own(self, file: Path, name: str, link: str) -> Path:
        """Return the image of a file that describes one, by its `name` and a `link`, if it has them.

        Links go stale when a set is copied and names when it is renamed, so what lies nearby comes first.
        """
        link_name = _path(link).name
        named = self._search(file, _path(name).name if _path(name).is_absolute() else name or link_name)
        if named is None or fold(file.stem) not in (fold(named.stem), fold(named.name)):
            namesake = self._search(file, file.stem) or self._search(file, link_name)
            if named and namesake and fold(named.stem) != fold(namesake.stem):
                raise ValueError(f"it could describe {named} or {namesake}: correct the names in it")
            named = named or namesake
        if self.images is None and link and not _path(link).is_absolute():
            linked = self.first([(file.parent / _path(link).parent, link_name)])
            if linked and named and linked != named:
                # A relative link moves with its set, so only an image beside the file casts doubt.
                if named.parent != Path(os.path.normpath(file.parent)):
                    return linked
                if not filecmp.cmp(split_page(named).file, split_page(linked).file, shallow=False):
                    raise ValueError(f"it could describe {named} or {linked}: correct the path in it")
        return named or self.find(file, link or name or file.stem)

    def first(self, candidates: Iterable[tuple[str | Path, str]]) -> Path | None:
        """Return the first (folder, name) that exists, in any letter case and with any extension."""
        for place, name in candidates:
            folder, listing = self._listing(place)
            matches = listing.get(fold(name), [])
            if name in matches:
                return folder / name
            if len(matches) > 1:
                raise ValueError(
                    f"{name} could be {folder / matches[0]} or {folder / matches[1]}: rename one"
                )
            if matches:
                return folder / matches[0]
            if "#" in name and (page := split_page(name)).file.name != name:
                if file := self.first([(place, page.file.name)]):
                    return page._replace(file=file).path
            elif "%" in name and (plain := unquote(name, errors="surrogateescape")) in listing.get(
                fold(plain), []
            ):
                return folder / plain
        return None

    def images_in(self, place: Path) -> set[Path]:
        """Return the images directly in a folder."""
        folder, listing = self._listing(place)
        paths = {folder / name for names in listing.values() for name in names if not name.startswith(".")}
        return {path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES and not is_plot(path)}

    def _search(self, file: Path, name: str) -> Path | None:
        if file not in self._folders:
            self._folders = {file: self._folders_around(file)}
        for spelling in dict.fromkeys([name, unquote(name, errors="surrogateescape")]):
            *parts, last = spelling.replace("\\", "/").split("/")
            # A path from another machine still ends in the right folders and name.
            tails = ["/".join([*parts[start:], ""]) for start in range(len(parts) + 1)[-32:]]
            if self.images is not None:  # What leads out of that folder comes last.
                tails.sort(key=lambda tail: "../" in tail or Path(tail).is_absolute())
            places = (os.path.join(folder, tail) for tail in tails for folder in self._folders[file])  # noqa: PTH118
            if found := self.first((place, last) for place in places):
                return found
        return None

    def _folders_around(self, file: Path) -> list[str]:
        if self.images is not None:
            return [str(self.images / file.parent.relative_to(self.root)), str(self.images)]
        # COCO keeps the images of annotations/instances_val2017.json in val2017/.
        split, parent = file.stem.rpartition("_")[2], str(file.parent)
        usual = (*_USUAL_FOLDERS, split, f"../{split}", f"images/{split}", f"../images/{split}")
        return [os.path.join(parent, folder) for folder in usual]  # noqa: PTH118 (several times as quick)

    def _listing(self, place: str | Path) -> tuple[Path, dict[str, list[str]]]:
        """Return a folder, and its files by their folded names, with and without an image's extension."""
        key = os.path.normpath(place)
        if key not in self._listings:
            by_name, documents = defaultdict(list), {}
            # Most of the usual folders do not exist.
            with suppress(OSError, ValueError), os.scandir(key) as entries:
                for name in sorted(entry.name for entry in entries if entry.is_file()):
                    stem, dot, suffix = (folded := fold(name)).rpartition(".")
                    by_name[folded].append(name)
                    if dot + suffix in IMAGE_SUFFIXES:
                        by_name[stem].append(name)
                    elif suffix == "pdf":  # An image of the same name was probably made from it.
                        documents[stem] = [name]
            self._listings[key] = Path(key), documents | by_name
        return self._listings[key]


def _path(name: str) -> Path:
    return Path(name.replace("\\", "/"))


def exists(image: Path) -> bool:
    """Say whether an image's file is there."""
    return os.path.isfile(split_page(image).file)  # noqa: PTH113 (the Path method raises on an overlong name)


def checked_size(image: Path, stated: tuple[int, int] | None) -> tuple[int, int]:
    """Return an image's size, from its file, its annotation, or both if they agree."""
    if not exists(image):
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
