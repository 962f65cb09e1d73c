"""Finding the entries whose files are gone."""

import os
from functools import cache
from pathlib import Path

from shapeext.io.images import image_size
from shapeext.io.pages import split_page
from shapeext.retrieval.index.keys import FileKey
from shapeext.retrieval.index.store import Store


def deleted_files(store: Store, whole_folders: bool) -> list[FileKey]:
    """List entries whose file is gone. A missing or empty folder may only be unmounted."""

    @cache
    def is_in_use(folder: Path) -> bool:
        try:
            with os.scandir(folder) as listing:
                return any(listing)
        except OSError:
            return False

    def is_deleted(path: Path) -> bool:
        named = split_page(path)
        try:
            named.file.lstat()
        except (FileNotFoundError, NotADirectoryError):
            return whole_folders or is_in_use(path.parent)
        except OSError:
            return False  # It may well be there.
        return named.page is not None and _is_past_the_end(path)

    return [key for key in store.files() if is_deleted(Path(store.home.path(key)))]


def _is_past_the_end(page: Path) -> bool:
    try:
        image_size(page)
    except (OSError, ValueError) as error:
        return isinstance(error, ValueError)
    return False
