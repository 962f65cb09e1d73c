"""The two kinds of key: a name that the user chose, and a file."""

import os
from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple, TypeAlias

Key: TypeAlias = str | int  # as users see it: a name, or a file's absolute path


class FileKey(NamedTuple):
    """A file, by the bytes of its path from the index's home, with `/` between the folders."""

    route: bytes


StoredKey: TypeAlias = FileKey | str | int


def decode_path(stored: bytes) -> str:
    try:
        return os.fsdecode(stored)
    except UnicodeDecodeError:  # on Windows, a name from a system that allows any bytes
        return stored.decode(errors="surrogateescape")


@dataclass(frozen=True)
class Home:
    """The folder from which an index finds its files. `paths` holds the system's rules for them."""

    folder: str
    paths: ModuleType = os.path

    def key(self, path: str | os.PathLike[str]) -> FileKey:
        """Return the one key that all routes to a file share."""
        folder, name = self.paths.split(path)
        route = self.paths.join(self.paths.realpath(folder), name)
        # No relative path leads to another drive, or from a home that another system recorded.
        if self.paths.isabs(self.folder) and self._drive(route) == self._drive(self.folder):
            route = self.paths.relpath(route, self.folder)
        return FileKey(os.fsencode(route.replace(self.paths.sep, "/")))

    def path(self, key: FileKey) -> str:
        return self.paths.normpath(self.paths.join(self.folder, decode_path(key.route)))

    def shown(self, key: StoredKey) -> Key:
        return self.path(key) if isinstance(key, FileKey) else key

    def within(self, folder: str | os.PathLike[str], keys: list[FileKey]) -> list[FileKey]:
        """Return those of the keys that lie in a folder or below it, or are the pages of a file."""
        inside = self.paths.normcase(self.paths.join(self.paths.realpath(folder), ""))
        pages = self.paths.normcase(self.path(self.key(folder))) + "#page="
        return [key for key in keys if self.paths.normcase(self.path(key)).startswith((inside, pages))]

    def _drive(self, path: str) -> str:
        return self.paths.normcase(self.paths.splitdrive(path)[0])
