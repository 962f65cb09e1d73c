"""A progress bar, only for those who ask."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(total: int | None, shown: bool, unit: str = "image") -> Iterator[Callable[[int], object]]:
    """Yield a function that counts what is finished."""
    if not shown:
        yield lambda count: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, leave=False) as bar:
        yield bar.update
