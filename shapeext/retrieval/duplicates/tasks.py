"""Work on files, run on an executor and remembered in the index, so that none is done twice."""

import hashlib
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from typing import Any, NamedTuple

from shapeext.core.executors import in_order
from shapeext.retrieval.duplicates.files import Files
from shapeext.retrieval.index.store import Memo, Store

# Any change to sketches, marks or verdicts needs a new version, or stored ones would be taken for them.
VERSION = 4
_COMMIT_SECONDS = 1.0


class Task(NamedTuple):
    """``function(*paths, *options)``, for files by number. It returns bytes."""

    function: Callable[..., bytes]
    files: tuple[int, ...]
    options: tuple[Any, ...] = ()


class Tasks:
    def __init__(
        self,
        files: Files,
        stores: list[Store],
        executor: Executor,
        ahead: int,
        advance: Callable[[int], object],
    ) -> None:
        self._files, self._executor, self._ahead, self._advance = files, executor, ahead, advance
        self._readable = [[store] for store in stores]  # the last of each is written to
        self._failed: set[bytes] = set()

    def run(self, tasks: Sequence[Task]) -> list[bytes | None]:
        """Return each task's result, or None after a warning if a file could not be read."""
        names = [self._name(task) for task in tasks]
        results: dict[bytes, bytes | None] = dict.fromkeys(self._failed.intersection(names))
        for stores in self._readable:
            for store in stores:
                results |= store.recall([name for name in names if name not in results])
        new = {name: task for name, task in zip(names, tasks, strict=True) if name not in results}
        results |= self._compute(new)
        return [results[name] for name in names]

    def close(self) -> None:
        for stores in self._readable:
            for scratch in stores[1:]:
                scratch.close()

    def _compute(self, tasks: dict[bytes, Task]) -> Iterator[tuple[bytes, bytes | None]]:
        def submit(name: bytes) -> Future[bytes | str]:
            function, numbers, options = tasks[name]
            return self._executor.submit(
                _attempt, function, *(self._files.paths[n] for n in numbers), *options
            )

        memos: list[list[Memo]] = [[] for _ in self._readable]
        deadline = time.monotonic() + _COMMIT_SECONDS
        for name, result in in_order(submit, tasks, self._ahead):
            self._advance(1)
            if isinstance(result, str):
                self._failed.add(name)
                warnings.warn(f"not compared: {result}", stacklevel=1)
                yield name, None
                continue
            owner = tasks[name].files[0]
            memos[self._files.sides[owner]].append(Memo(name, int(self._files.ids[owner]), result))
            if time.monotonic() > deadline:
                self._remember(memos)
                deadline = time.monotonic() + _COMMIT_SECONDS
            yield name, result
        self._remember(memos)

    def _remember(self, memos: list[list[Memo]]) -> None:
        for stores, own in zip(self._readable, memos, strict=True):
            try:
                stores[-1].remember(own)
            except OSError:  # a read-only index, or a full disk, costs only the next run's time
                stores.append(Store(None, stores[0].recipe))
                stores[-1].remember(own)
            own.clear()

    def _name(self, task: Task) -> bytes:
        stamps = b"".join(self._files.stamps[number].tobytes() for number in task.files)
        return hashlib.blake2b(
            f"{VERSION} {task.function.__name__} {task.options}".encode() + stamps, digest_size=16
        ).digest()


def _attempt(function: Callable[..., bytes], *arguments: Any) -> bytes | str:
    try:
        return function(*arguments)
    except (OSError, ValueError, MemoryError) as error:
        return str(error) or f"no memory left for {arguments[0]}"
