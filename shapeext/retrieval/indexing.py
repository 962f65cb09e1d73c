"""Reading new and changed files into a store, and finding the deleted ones."""

import os
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from shapeext._executors import in_order
from shapeext.retrieval.recipe import Recipe
from shapeext.retrieval.store import Entry, Store, signature_entry

_COMMIT_SECONDS = 1.0  # the most work that a crash can undo, besides the files being read


class Outcome(NamedTuple):
    key: str
    outcome: str
    reason: str | None


class _Job(NamedTuple):
    key: bytes
    label: str | None
    old: Entry | None


def read_file(path: str, key: bytes, recipe: Recipe) -> Entry:
    """Return a file's entry. It has no size if the fault may pass, so that the next run tries again."""
    entry = Entry(key)
    try:
        status = Path(path).stat()  # first, so that a change during the reading shows next time
        entry = Entry(key, size=status.st_size, modified=status.st_mtime_ns)
        return signature_entry(entry, recipe.describe(path))
    except (OSError, ValueError, MemoryError) as error:
        # Damaged contents raise errors without a number; the system's own have one.
        may_pass = isinstance(error, MemoryError) or any(
            getattr(cause, "errno", None) for cause in (error, error.__cause__)
        )
        reason = str(error).replace(path, "the file") or type(error).__name__
        return (Entry(key) if may_pass else entry)._replace(problem=reason.encode(errors="replace").decode())


def index_files(
    store: Store, files: Iterable[tuple[Path, str | None]], executor: Executor, ahead: int
) -> Iterator[Outcome]:
    """Store (path, label) pairs in order, with at most `ahead` of them under way."""
    entries: list[Entry] = []
    labels: list[tuple[str, bytes]] = []
    deadline = time.monotonic() + _COMMIT_SECONDS
    for (key, label, old), new in _readings(store, files, executor, ahead):
        if new is None or (new.size is None and old is not None and old.signature is not None):
            assert old is not None
            outcome = "kept" if new else "skipped" if old.problem else "unchanged"
            if label not in (None, old.label):
                labels.append((str(label), key))
        else:
            outcome = "skipped" if new.problem else "updated" if old and old.signature else "added"
            entries.append(new._replace(label=label))
        if (entries or labels) and time.monotonic() > deadline:
            store.write(entries, labels)
            entries, labels, deadline = [], [], time.monotonic() + _COMMIT_SECONDS
        yield Outcome(str(store.shown(key)), outcome, (new or old or Entry(key)).problem)
    if entries or labels:
        store.write(entries, labels)


def _readings(
    store: Store, files: Iterable[tuple[Path, str | None]], executor: Executor, ahead: int
) -> Iterator[tuple[_Job, Entry | None]]:
    """Yield each file with its new entry, or None if it has not changed."""
    recipe, unchanged = store.recipe, Future[Entry | None]()
    unchanged.set_result(None)

    def job(path: Path, label: str | None) -> _Job:
        key = store.file_key(path)
        return _Job(key, label, store.get(key))

    def submit(job: _Job) -> Future[Entry | None]:
        old, absolute = job.old, str(store.shown(job.key))
        if old is not None and (old.size, old.modified) == file_stamp(absolute):
            return unchanged
        return executor.submit(read_file, absolute, job.key, recipe)

    return in_order(submit, starmap(job, files), ahead)


def file_stamp(path: str) -> tuple[int, int]:
    """Return a file's size and time, or two values that no entry has."""
    try:
        status = Path(path).stat()
    except OSError:
        return -1, -1
    return status.st_size, status.st_mtime_ns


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
    return [key for key in keys if is_deleted(Path(str(store.shown(key))))]
