"""Feeding any `concurrent.futures` executor, in order and with bounded memory."""

import operator
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any, TypeVar

from shapeext.core.workers import count_workers

Item = TypeVar("Item")
Result = TypeVar("Result")

_TASKS_PER_THREAD = 4


def check_executor(executor: Executor) -> Executor:
    """Return `executor`, or that of a Dask client."""
    distributed = sys.modules.get("distributed")
    if distributed is not None and isinstance(executor, distributed.Client):
        return executor.get_executor(pure=False)
    if not hasattr(executor, "submit"):
        raise TypeError(f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}")
    return executor


def in_order(
    submit: Callable[[Item], Future[Result]], items: Iterable[Item], ahead: int
) -> Iterator[tuple[Item, Result]]:
    """Yield each item with its result, with at most `ahead` under way. Stopping early cancels those."""
    waiting: deque[tuple[Item, Future[Result]]] = deque()

    def oldest() -> tuple[Item, Result]:
        result = waiting[0][1].result()
        return waiting.popleft()[0], result

    try:
        for item in items:
            waiting.append((item, submit(item)))
            while waiting and (len(waiting) >= ahead or waiting[0][1].done()):
                yield oldest()
        while waiting:
            yield oldest()
    finally:
        for _, future in waiting:
            future.cancel()


def lookahead(executor: Executor) -> int:
    """Return how many tasks keep `executor` busy."""
    client = _dask_client(executor)
    threads = sum(client.nthreads().values()) if client else getattr(executor, "_max_workers", 0)
    return _TASKS_PER_THREAD * (threads or count_workers(None))


def submitter(executor: Executor, function: Callable[..., Result]) -> Callable[..., Future[Result]]:
    """Return ``partial(executor.submit, function)``, for a function that carries much data."""
    client = _dask_client(executor)
    if client is None:
        return partial(executor.submit, function)
    # Each worker fetches a task's result once. Unlike scattered data, it is made again if they all die.
    shared = client.submit(partial(_same, function), pure=False)
    return partial(executor.submit, operator.call, shared, pure=False)


def _dask_client(executor: Executor) -> Any:
    module = sys.modules.get("distributed.cfexecutor")
    return vars(executor)["_client"] if module and isinstance(executor, module.ClientExecutor) else None


def _same(value: Item) -> Item:
    return value
