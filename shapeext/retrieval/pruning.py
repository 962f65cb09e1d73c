"""Finding the entries whose files are gone."""

import os
from functools import cache
from pathlib import Path

from shapeext.retrieval.store import Store


def deleted_files(store: Store, whole_folders: bool) -> list[bytes]:
    """List entries whose file is gone. A missing or empty folder may only be unmounted."""

    @cache
    def is_in_use(folder: Path) -> bool:
        try:
            with os.scandir(folder) as listing:
                return any(listing)
        except OSError:
            return False

    def is_deleted(path: Path) -> bool:
        try:
            path.lstat()
        except (FileNotFoundError, NotADirectoryError):
            return whole_folders or is_in_use(path.parent)
        except OSError:
            pass  # It may well be there.
        return False

    keys = (key for rows in store.pages("key", "typeof(key) = 'blob'") for _, key in rows)
    return [key for key in keys if is_deleted(store.path(key))]
