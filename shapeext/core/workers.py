"""Ordinary threads for the kernels, which release the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from shapeext.core import checks

Item = TypeVar("Item")
Result = TypeVar("Result")

_OWN_GROUPS, _GROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def count_workers(workers: int | None) -> int:
    """Check `workers`; None stands for the cores that this process may really use."""
    if workers is not None:
        return checks.integer("workers", workers, 1)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _container_quota() or cores)


def useful_workers(workers: int, pixels: int, per_worker: int) -> int:
    """Return how many of the workers an image keeps busy, if a thread pays only from `per_worker` pixels."""
    return min(workers, 1 + pixels // per_worker)


@cache
def _container_quota() -> int | None:
    """Return the cores that the tightest of this process's control groups and their parents allows."""
    cores = []
    for files in _quota_files():
        with suppress(OSError, ValueError):  # no such controller, or "max"
            quota, period = map(int, " ".join(file.read_text() for file in files).split())
            cores += [-(-quota // period)] if quota > 0 and period > 0 else []
    return min(cores, default=None)


def _quota_files() -> Iterator[list[Path]]:
    try:
        lines = os.fsdecode(_OWN_GROUPS.read_bytes()).splitlines()
    except OSError:
        return
    for _, controllers, path in (line.split(":", 2) for line in lines):
        # A container may have its own group mounted as the root, which is the last of the parents.
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            if not controllers:  # version 2
                yield [_GROUP_ROOT / level / "cpu.max"]
            elif "cpu" in controllers.split(","):
                yield [_GROUP_ROOT / "cpu" / level / f"cpu.cfs_{name}_us" for name in ("quota", "period")]


class _Finished(Future[Result]):
    """A result that needs none of a future's locks, which would cost as much as a small level's search."""

    def __init__(self, value: Result) -> None:
        self._value = value

    def result(self, timeout: float | None = None) -> Result:
        return self._value

    def done(self) -> bool:
        return True

    def cancel(self) -> bool:
        return False

    __repr__ = object.__repr__


class _CallingThread(Executor):
    def submit(self, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        return _Finished(function(*args, **kwargs))


@contextmanager
def thread_pool(workers: int) -> Iterator[Executor]:
    """Start tasks in the order they are submitted. No thread outlives the call, so forking stays safe."""
    pool = ThreadPoolExecutor(workers, "shapeext") if workers > 1 else _CallingThread()
    try:
        yield pool
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C should not wait for the queue
        raise
    pool.shutdown()


def thread_map(function: Callable[[Item], Result], items: Iterable[Item], workers: int) -> list[Result]:
    """Return ``[function(item) for item in items]``, computed on up to `workers` threads."""
    items = list(items)
    if min(workers, len(items)) <= 1:
        return [function(item) for item in items]
    with thread_pool(workers) as pool:
        return list(pool.map(function, items))
