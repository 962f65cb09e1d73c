"""Keeps linear algebra on the threads that call it.

NumPy and SciPy each bring a BLAS whose idle threads spin, and so slow the other one and our own workers.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@lru_cache(1)
def _libraries(has_scipy: bool) -> ThreadpoolController:
    """Finding them takes milliseconds, so that is done again only once SciPy has loaded its own."""
    return ThreadpoolController().select(user_api="blas")


class _SharedLimit:
    """The limit is the whole process's, so the first to need it sets it and the last lifts it."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_libraries("scipy.linalg" in sys.modules).limit(limits=1))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


serial_blas = _SharedLimit()
