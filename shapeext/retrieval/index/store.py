"""The entries of an index, by key and by id. Every query of them is here."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapeext.io.pages import split_page
from shapeext.retrieval.index.database import MEMO_LAYOUT, Database
from shapeext.retrieval.index.keys import FileKey, Home, Key, StoredKey, decode_path
from shapeext.retrieval.index.vectors import VectorSpace

BLANK = "the image is blank"
_BATCH = 4096  # rows read at once: a reader keeps writers waiting
_MOST_PARAMETERS = 999  # of a statement, in any build of SQLite
_SEARCHABLE, _SKIPPED = "problem IS NULL", "problem IS NOT NULL"
_IS_FILE = "key >= x''"  # SQLite sorts blobs last, so this can use the keys' index


class Entry(NamedTuple):
    """A row of the table. It has either a `problem` or a `signature`."""

    key: StoredKey
    label: str | None = None
    size: int | None = None
    modified: int | None = None
    problem: str | None = None
    signature: bytes | None = None


class Memo(NamedTuple):
    """A result, under a name that covers all that it depends on. It goes when its entry does."""

    name: bytes
    entry: int
    value: bytes


_COLUMNS = ", ".join(Entry._fields)


class Store:
    """Ids only grow, and a signature never changes under its id, so a cache need only read the new ones.

    Attributes
    ----------
    recipe
        Text that says what made the vectors. A new file takes `new_recipe`, and None forbids making one.
    """

    def __init__(self, path: Path | None, new_recipe: str | None) -> None:
        folder = os.path.realpath(os.sep if path is None else path.parent)
        meta = {"recipe": new_recipe, "home": os.fsencode(folder)} if new_recipe else None
        self._database = Database(path, meta)
        self.name = self._database.name
        self.recipe: str = self._database.meta["recipe"]
        self.home = self._find_home(Home(folder), Home(decode_path(self._database.meta["home"])))

    def _find_home(self, current: Home, recorded: Home) -> Home:
        """An index that has moved may have taken its images along or left them: look for some."""
        if current == recorded:
            return current
        stride = self._database.value(f"SELECT count(*) FROM entries WHERE {_IS_FILE}") // 64 + 1
        numbered = f"SELECT key, row_number() OVER (ORDER BY key) AS number FROM entries WHERE {_IS_FILE}"
        keys = self._database.rows(f"SELECT key FROM ({numbered}) WHERE number % ? = 0", [stride])
        here, there = (
            sum(os.access(split_page(home.path(FileKey(key))).file, os.F_OK) for (key,) in keys)
            for home in (current, recorded)
        )
        return current if not keys or here >= max(there, 1) else recorded

    def close(self) -> None:
        self._database.close()

    def __len__(self) -> int:
        skipped = f"SELECT count(*) FROM entries WHERE {_SKIPPED}"
        return self._database.value(f"SELECT (SELECT count(*) FROM entries) - ({skipped})")

    def get(self, key: StoredKey) -> Entry | None:
        rows = self._database.rows(f"SELECT {_COLUMNS} FROM entries WHERE key = ?", [_to_column(key)])
        return _entry(*rows[0]) if rows else None

    def find(self, key: Key) -> Entry | None:
        """Return the entry of that name, or else of the file at that path."""
        if isinstance(key, int) or "\0" in key:
            return self.get(key)
        # A path that is not valid Unicode cannot have been stored as a name.
        is_text = key.encode(errors="ignore").decode() == key
        return (self.get(key) if is_text else None) or self.get(self.home.key(key))

    def by_id(self, ids: np.ndarray) -> list[Entry]:
        """Return those of the entries that still exist, oldest first."""
        statement = f"SELECT {_COLUMNS} FROM entries WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
        return [_entry(*row) for row in self._database.rows(statement, [json.dumps(ids.tolist())])]

    def entries(self, labelled: bool = False) -> Iterator[Entry]:
        """Yield the searchable entries, or those of them that have a label. All listings run oldest first."""
        where = f"{_SEARCHABLE} AND label IS NOT NULL" if labelled else _SEARCHABLE
        return (_entry(*row[1:]) for rows in self._batches(_COLUMNS, where) for row in rows)

    def ids(self) -> np.ndarray:
        return np.fromiter((row[0] for rows in self._batches("NULL", _SEARCHABLE) for row in rows), np.int64)

    def labels(self, skipped_too: bool = False) -> list[tuple[StoredKey, str | None]]:
        return self._listing("label", "TRUE" if skipped_too else _SEARCHABLE)

    def problems(self) -> list[tuple[StoredKey, str]]:
        return self._listing("problem", _SKIPPED)

    def files(self) -> list[FileKey]:
        return [key for key, _ in self._listing("NULL", "typeof(key) = 'blob'")]

    def vector_batches(self, space: VectorSpace, after: int = 0) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield ids and their signatures."""
        for rows in self._batches("signature", _SEARCHABLE, after):
            ids, blobs = zip(*rows, strict=True)
            yield np.array(ids), self.vectors(space, blobs)

    def keyed_batches(
        self, space: VectorSpace
    ) -> Iterator[tuple[Sequence[int], list[StoredKey], np.ndarray]]:
        """Yield ids, keys and signatures."""
        for rows in self._batches("key, signature", _SEARCHABLE):
            ids, keys, blobs = zip(*rows, strict=True)
            yield ids, list(map(_from_column, keys)), self.vectors(space, blobs)

    def vectors(self, space: VectorSpace, blobs: Sequence[Any]) -> np.ndarray:
        try:
            vectors = np.frombuffer(b"".join(blobs), "<f4").reshape(len(blobs), space.length)
            return space.check("a signature", vectors)
        except (TypeError, ValueError):
            raise OSError(
                f"{self.name} is damaged: a signature is not {space.length} finite numbers"
            ) from None

    def write(self, entries: Iterable[Entry], labels: Iterable[tuple[str, StoredKey]] = ()) -> None:
        """Add or replace entries, which keep their label unless they bring one, and relabel others."""
        label = "coalesce(?, (SELECT label FROM entries WHERE key = ?))"
        with self._database.transaction() as connection:
            connection.execute(
                "UPDATE meta SET value = ? WHERE name = 'home'", [os.fsencode(self.home.folder)]
            )
            connection.executemany(
                f"INSERT OR REPLACE INTO entries ({_COLUMNS}) VALUES (?, {label}, ?, ?, ?, ?)",
                ((_to_column(key), text, _to_column(key), *rest) for key, text, *rest in entries),
            )
            connection.executemany(
                "UPDATE entries SET label = ? WHERE key = ?",
                ((text, _to_column(key)) for text, key in labels),
            )

    def delete(self, keys: Iterable[StoredKey]) -> int:
        with self._database.transaction() as connection:
            rows = zip(map(_to_column, keys))
            return connection.executemany("DELETE FROM entries WHERE key = ?", rows).rowcount

    def recall(self, names: list[bytes]) -> dict[bytes, bytes]:
        """Return the values of those memos that there are."""
        found: dict[bytes, bytes] = {}
        if names and self._database.value("SELECT count(*) FROM sqlite_master WHERE name = 'memos'"):
            for start in range(0, len(names), _MOST_PARAMETERS):
                some = names[start : start + _MOST_PARAMETERS]
                statement = f"SELECT name, value FROM memos WHERE name IN ({','.join('?' * len(some))})"
                found.update(self._database.rows(statement, some))
        return found

    def remember(self, memos: list[Memo]) -> None:
        if memos:
            with self._database.transaction() as connection:
                for statement in MEMO_LAYOUT:
                    connection.execute(statement)
                connection.executemany("INSERT OR REPLACE INTO memos VALUES (?, ?, ?)", memos)

    def _batches(self, columns: str, where: str, after: int = 0) -> Iterator[list[Any]]:
        """Yield lists of (id, *columns)."""
        statement = f"SELECT id, {columns} FROM entries WHERE id > ? AND {where} ORDER BY id LIMIT {_BATCH}"
        while rows := self._database.rows(statement, [after]):
            yield rows
            after = rows[-1][0]

    def _listing(self, column: str, where: str) -> list[tuple[Any, Any]]:
        batches = self._batches(f"key, {column}", where)
        return [(_from_column(key), value) for rows in batches for _, key, value in rows]


def signature_entry(entry: Entry, vector: np.ndarray) -> Entry:
    """Return `entry` with its signature, or marked as blank."""
    stored = vector.astype("<f4")
    if not stored.any():
        return entry._replace(problem=BLANK)
    return entry._replace(signature=stored.tobytes())


def _entry(key: bytes | Key, *rest: Any) -> Entry:
    return Entry(_from_column(key), *rest)


def _to_column(key: Any) -> bytes | Key:
    """In the table, a key's type tells its kind: files are blobs."""
    return key.route if isinstance(key, FileKey) else key


def _from_column(value: bytes | Key) -> StoredKey:
    return FileKey(value) if isinstance(value, bytes) else value
