"""An index's SQLite file: its layout, its transactions and its errors. See docs/index-format.md."""

import errno
import logging
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

APPLICATION_ID = int.from_bytes(b"SXix")
FORMAT = 1
_WAIT_SECONDS = 600  # for another writer's transaction
_TRY_SECONDS = 0.2  # SQLite sleeps through Ctrl-C, so it may wait only this long at a time
_QUIET_SECONDS = 1.0
_LAYOUT = (
    "CREATE TABLE meta (name TEXT PRIMARY KEY, value NOT NULL)",
    """CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        key NOT NULL UNIQUE,
        label TEXT,
        size INTEGER,
        modified INTEGER,
        problem TEXT,
        signature BLOB,
        CHECK ((problem IS NULL) != (signature IS NULL))
    )""",
    "CREATE INDEX skipped ON entries (id) WHERE problem IS NOT NULL",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
# Made by the first memo. A file is whole without them, so they do not change its format.
MEMO_LAYOUT = (
    "CREATE TABLE IF NOT EXISTS memos (name BLOB PRIMARY KEY, entry INTEGER NOT NULL, value BLOB NOT NULL)",
    "CREATE INDEX IF NOT EXISTS memo_entries ON memos (entry)",
    """CREATE TRIGGER IF NOT EXISTS forget AFTER DELETE ON entries
        BEGIN DELETE FROM memos WHERE entry = old.id; END""",
)


class Database:
    """One connection, which threads take turns to use.

    Attributes
    ----------
    name
        What errors call the index.
    meta
        The settings that the file records; a new file takes `new_meta`, and None forbids making one.
    """

    def __init__(self, path: Path | None, new_meta: dict[str, Any] | None) -> None:
        self.name = "the index" if path is None else f"index {path}"
        self._lock = threading.RLock()
        if path is not None and not (path.exists() or (new_meta and path.parent.is_dir())):
            missing = "No such index folder" if new_meta else "No such index"
            raise FileNotFoundError(errno.ENOENT, missing, str(path))
        with self._guarded():
            # A nameless database lives in memory, and spills to a temporary file once it outgrows its cache.
            self._connection = sqlite3.connect(
                "" if path is None else path.absolute(),
                timeout=_TRY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        # An index need not be closed, but from Python 3.13 a connection warns if it was not.
        weakref.finalize(self, self._connection.close).atexit = False
        try:
            self._open(new_meta, path)
        except BaseException:
            self.close()
            raise

    def _open(self, new_meta: dict[str, Any] | None, path: Path | None) -> None:
        self.rows("PRAGMA trusted_schema = OFF")
        self.rows("PRAGMA recursive_triggers = ON")  # so that replacing an entry counts as deleting it
        self.rows("PRAGMA page_size = 8192")
        self.rows("PRAGMA cache_size = -65536")
        # SQLite takes a file of one byte for an empty database.
        if new_meta and self._is_empty() and (path is None or path.stat().st_size != 1):
            with self.transaction() as connection:
                if self._is_empty():  # unless another process was quicker
                    for statement in _LAYOUT:
                        connection.execute(statement)
                    connection.executemany("INSERT INTO meta VALUES (?, ?)", new_meta.items())
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise ValueError(f"{path} is not a shapeext index")
        if (version := self.value("PRAGMA user_version")) != FORMAT:
            raise ValueError(f"{self.name} has format {version}, which needs a newer shapeext")
        self.meta = dict(self.rows("SELECT name, value FROM meta"))
        if not (isinstance(self.meta.get("recipe"), str) and isinstance(self.meta.get("home"), bytes)):
            raise OSError(f"{self.name} is damaged: its settings are missing")

    def _is_empty(self) -> bool:
        return not (self.value("PRAGMA application_id") or self.value("SELECT count(*) FROM sqlite_master"))

    def rows(self, statement: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """Run one statement to its end, so that it holds no lock afterwards. Wait for others' locks."""
        with self._guarded():
            start, has_told = time.monotonic(), False
            while True:
                try:
                    return self._connection.execute(statement, parameters).fetchall()
                except sqlite3.OperationalError as error:
                    waited = time.monotonic() - start
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or waited > _WAIT_SECONDS:
                        raise
                if waited > _QUIET_SECONDS and not has_told:
                    logging.getLogger("shapeext").warning(
                        "waiting for %s: another program has locked it", self.name
                    )
                    has_told = True

    def value(self, statement: str, parameters: Sequence[Any] = ()) -> Any:
        return self.rows(statement, parameters)[0][0]

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Write all of the block's changes, or none."""
        with self._guarded(), self._connection:
            self.rows("BEGIN EXCLUSIVE")  # then nothing later has to wait for a reader
            yield self._connection

    def close(self) -> None:
        with self._guarded():
            self._connection.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.ProgrammingError as error:
            raise ValueError(f"cannot use {self.name}: {error}") from None
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                raise OSError(errno.ENOSPC, f"cannot write {self.name}: the disk is full") from None
            raise OSError(f"cannot use {self.name}: {error}") from None
