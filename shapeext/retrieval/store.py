"""The entries of an index, by key and by id."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from shapeext.retrieval.database import Database
from shapeext.retrieval.recipe import Recipe

# Users see a file as its absolute path. It is stored as the bytes of its path from the index's home,
# which also tells it from a name.
Key: TypeAlias = str | int
StoredKey: TypeAlias = bytes | str | int

_PAGE = 4096  # rows read at once: a reader keeps writers waiting


class Entry(NamedTuple):
    """A row of the table. It has either a `problem` or a `signature`."""

    key: StoredKey
    label: str | None = None
    size: int | None = None
    modified: int | None = None
    problem: str | None = None
    signature: bytes | None = None


_COLUMNS = ", ".join(Entry._fields)


class Store:
    """Ids only grow, and a signature never changes under its id, so a cache need only read the new ones."""

    def __init__(self, path: Path | None, new_recipe: Recipe | None) -> None:
        folder = "/" if path is None else os.path.realpath(path.parent)
        meta = {"recipe": new_recipe.to_text(), "home": os.fsencode(folder)} if new_recipe else None
        self.database = Database(path, meta)
        self.name = self.database.name
        self.stored_recipe = Recipe.from_text(self.database.meta["recipe"])
        self._home = self._find_home(folder, os.fsdecode(self.database.meta["home"]))

    @property
    def recipe(self) -> Recipe:
        if self.stored_recipe is None:
            raise ValueError(
                f"{self.name} holds signatures of another release ({self.database.meta['recipe']}): "
                "rebuild it with Index(new).migrate(old) or `shapeext index NEW --migrate OLD`"
            )
        return self.stored_recipe

    def _find_home(self, folder: str, recorded: str) -> str:
        """An index that has moved may have taken its images along or left them: look for some."""
        if folder == recorded:
            return folder
        stride = self.database.value("SELECT count(*) FROM entries WHERE key >= x''") // 64 + 1
        numbered = "SELECT key, row_number() OVER (ORDER BY key) AS number FROM entries WHERE key >= x''"
        keys = self.database.rows(f"SELECT key FROM ({numbered}) WHERE number % ? = 0", [stride])
        here, there = (
            sum(os.access(_joined(home, key), os.F_OK) for (key,) in keys) for home in (folder, recorded)
        )
        return folder if not keys or here >= max(there, 1) else recorded

    def file_key(self, path: str | os.PathLike[str]) -> bytes:
        """Return the one key that all routes to a file share."""
        folder, name = os.path.split(path)
        return os.fsencode(os.path.relpath(Path(os.path.realpath(folder), name), self._home))

    def shown(self, key: StoredKey) -> Key:
        return _joined(self._home, key) if isinstance(key, bytes) else key

    def path(self, key: bytes) -> Path:
        return Path(_joined(self._home, key))

    def __len__(self) -> int:
        skipped = "SELECT count(*) FROM entries WHERE problem IS NOT NULL"
        return self.database.value(f"SELECT (SELECT count(*) FROM entries) - ({skipped})")

    def get(self, key: StoredKey) -> Entry | None:
        rows = self.database.rows(f"SELECT {_COLUMNS} FROM entries WHERE key = ?", [key])
        return Entry(*rows[0]) if rows else None

    def find(self, key: Key) -> Entry | None:
        """Return the entry of that name, or else of the file at that path."""
        if isinstance(key, int) or "\0" in key:
            return self.get(key)
        # A path that is not valid Unicode cannot have been stored as a name.
        is_text = key.encode(errors="ignore").decode() == key
        return (self.get(key) if is_text else None) or self.get(self.file_key(key))

    def keys_under(self, folder: Path) -> list[bytes]:
        prefix = os.path.realpath(folder).rstrip("/") + "/"
        keys = self.database.rows("SELECT key FROM entries WHERE key >= x''")
        return [key for (key,) in keys if _joined(self._home, key).startswith(prefix)]

    def pages(self, columns: str, where: str = "problem IS NULL", after: int = 0) -> Iterator[list[Any]]:
        """Yield lists of (id, *columns), oldest first."""
        statement = f"SELECT id, {columns} FROM entries WHERE id > ? AND {where} ORDER BY id LIMIT {_PAGE}"
        while rows := self.database.rows(statement, [after]):
            yield rows
            after = rows[-1][0]

    def listing(self, column: str, where: str) -> list[tuple[StoredKey, Any]]:
        """Return each key with one column, oldest first."""
        return [(key, value) for rows in self.pages(f"key, {column}", where) for _, key, value in rows]

    def entries(self, where: str = "problem IS NULL") -> Iterator[Entry]:
        return (Entry(*row[1:]) for rows in self.pages(_COLUMNS, where) for row in rows)

    def vector_pages(self, after: int = 0) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield ids and their signatures."""
        for rows in self.pages("signature", after=after):
            ids, blobs = zip(*rows, strict=True)
            yield np.array(ids), self.vectors(blobs)

    def by_id(self, ids: np.ndarray) -> list[Entry]:
        """Return those of the entries that still exist, oldest first."""
        statement = f"SELECT {_COLUMNS} FROM entries WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
        return [Entry(*row) for row in self.database.rows(statement, [json.dumps(ids.tolist())])]

    def vectors(self, blobs: Sequence[Any]) -> np.ndarray:
        length = self.recipe.length
        try:
            vectors = np.frombuffer(b"".join(blobs), "<f4").reshape(len(blobs), length)
            return self.recipe.check_vectors("a signature", vectors)
        except (TypeError, ValueError):
            raise OSError(f"{self.name} is damaged: a signature is not {length} finite numbers") from None

    def write(self, entries: Iterable[Entry], labels: Iterable[tuple[str, StoredKey]] = ()) -> None:
        """Add or replace entries, which keep their label unless they bring one, and relabel others."""
        label = "coalesce(?, (SELECT label FROM entries WHERE key = ?))"
        with self.database.transaction() as connection:
            connection.execute("UPDATE meta SET value = ? WHERE name = 'home'", [os.fsencode(self._home)])
            connection.executemany(
                f"INSERT OR REPLACE INTO entries ({_COLUMNS}) VALUES (?, {label}, ?, ?, ?, ?)",
                ((key, label, key, *rest) for key, label, *rest in entries),
            )
            connection.executemany("UPDATE entries SET label = ? WHERE key = ?", labels)

    def delete(self, keys: Iterable[StoredKey]) -> int:
        with self.database.transaction() as connection:
            return connection.executemany("DELETE FROM entries WHERE key = ?", zip(keys)).rowcount


def signature_entry(entry: Entry, vector: np.ndarray) -> Entry:
    """Return `entry` with its signature, or marked as blank."""
    stored = vector.astype("<f4")
    if not stored.any():
        return entry._replace(problem="the image is blank")
    return entry._replace(signature=stored.tobytes())


def _joined(home: str, key: bytes) -> str:
    return os.path.normpath(f"{home.rstrip('/')}/{os.fsdecode(key)}")
