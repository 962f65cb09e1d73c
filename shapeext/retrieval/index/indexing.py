"""Reading new and changed files into a store."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapeext.core.executors import check_executor, in_order
from shapeext.core.workers import count_workers, thread_pool
from shapeext.io.pages import split_page
from shapeext.retrieval.index.keys import FileKey, Key
from shapeext.retrieval.index.results import Changes
from shapeext.retrieval.index.store import BLANK, Entry, Store, signature_entry
from shapeext.retrieval.progress import progress_bar

_COMMIT_SECONDS = 1.0  # the most work that a crash can undo, besides the files being read
_AHEAD_FOR_EXECUTORS = 1024  # their size is unknown, and a waiting task holds only a path


Describe = Callable[[str], np.ndarray]


class _Job(NamedTuple):
    key: FileKey
    label: str | None
    old: Entry | None


def add_files(
    store: Store,
    describe: Describe,
    files: Iterable[tuple[Path, str | None]],
    count: int,
    workers: int | None,
    executor: Executor | None,
    progress: bool,
) -> Changes:
    """Bring `count` (path, label) pairs up to date in the store. The options are those of `Index.add`."""
    executor = None if executor is None else check_executor(executor)
    workers = count_workers(workers)
    ahead = 4 * workers if executor is None else _AHEAD_FOR_EXECUTORS
    table = np.empty((count, 3), object)
    with thread_pool(workers) as pool, progress_bar(count, progress) as advance:
        for row, change in enumerate(
            _write(store, _readings(store, describe, files, executor or pool, ahead))
        ):
            table[row] = change
            advance(1)
    return Changes(*table.T)


def forget_split_files(store: Store, pages: Iterable[Path]) -> dict[Path, str | None]:
    """Remove the entry of each whole file that now has several pages, and return its label by the file."""
    files = dict.fromkeys(named.file for named in map(split_page, pages) if named.page is not None)
    entries = {file: entry for file in files if (entry := store.get(store.home.key(file)))}
    if entries:
        store.delete(entry.key for entry in entries.values())
    return {file: entry.label for file, entry in entries.items()}


def read_file(path: str, key: FileKey, describe: Describe) -> Entry:
    """Return a file's entry. It has no size if the fault may pass, so that the next run tries again."""
    entry = Entry(key)
    try:
        status = split_page(path).file.stat()  # first, so that a change during the reading shows next time
        entry = Entry(key, size=status.st_size, modified=status.st_mtime_ns)
        return signature_entry(entry, describe(path))
    except (OSError, ValueError, MemoryError) as error:
        # Damaged contents raise errors without a number; the system's own have one.
        may_pass = isinstance(error, MemoryError) or any(
            getattr(cause, "errno", None) for cause in (error, error.__cause__)
        )
        reason = str(error).replace(path, "the file") or type(error).__name__
        return (Entry(key) if may_pass else entry)._replace(problem=reason.encode(errors="replace").decode())


def _write(
    store: Store, readings: Iterable[tuple[_Job, Entry | None]]
) -> Iterator[tuple[Key, str, str | None]]:
    """Store the readings in order, and yield a row of `Changes` for each."""
    entries: list[Entry] = []
    labels: list[tuple[str, FileKey]] = []
    deadline = time.monotonic() + _COMMIT_SECONDS
    for (key, label, old), new in readings:
        if new is None or (new.size is None and old is not None and old.signature is not None):
            assert old is not None
            outcome = "kept" if new else "skipped" if old.problem else "unchanged"
            if label not in (None, old.label):
                labels.append((str(label), key))
        else:
            outcome = "skipped" if new.problem else "updated" if old and old.signature else "added"
            if old is None or new._replace(label=label or old.label) != old:
                entries.append(new._replace(label=label))
        if (entries or labels) and time.monotonic() > deadline:
            store.write(entries, labels)
            entries, labels, deadline = [], [], time.monotonic() + _COMMIT_SECONDS
        yield store.home.shown(key), outcome, (new or old or Entry(key)).problem
    if entries or labels:
        store.write(entries, labels)


def _readings(
    store: Store, describe: Describe, files: Iterable[tuple[Path, str | None]], executor: Executor, ahead: int
) -> Iterator[tuple[_Job, Entry | None]]:
    """Yield each file with its new entry, or None if it has not changed. At most `ahead` are under way."""
    unchanged = Future[Entry | None]()
    unchanged.set_result(None)

    def job(path: Path, label: str | None) -> _Job:
        key = store.home.key(path)
        return _Job(key, label, store.get(key))

    def submit(job: _Job) -> Future[Entry | None]:
        old, absolute = job.old, store.home.path(job.key)
        # A decoder may have been installed or mended since a file could not be read.
        if old and old.problem in (None, BLANK) and (old.size, old.modified) == _file_stamp(absolute):
            return unchanged
        return executor.submit(read_file, absolute, job.key, describe)

    return in_order(submit, starmap(job, files), ahead)


def _file_stamp(path: str) -> tuple[int, int]:
    """Return a file's size and time, or two values that no entry has."""
    try:
        status = split_page(path).file.stat()
    except OSError:
        return -1, -1
    return status.st_size, status.st_mtime_ns
