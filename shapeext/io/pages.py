"""The name of one page of a file: ``plan.pdf#page=3&dpi=300``.

The fragment is the one that PDF viewers take (RFC 8118), so it counts from 1. Being a path, the name goes
wherever an image's does: into annotations, indexes, tables and other processes.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

DEFAULT_DPI = 200

_NUMBER = r"\d{1,9}(?:\.\d+)?"
_FRAGMENT = re.compile(rf"(.+)#(?:page=([1-9]\d{{0,8}})(?:&dpi=({_NUMBER}))?|dpi=({_NUMBER}))", re.DOTALL)


class Page(NamedTuple):
    """A file, the page that is meant, counted from 0, and the resolution at which a PDF is drawn.

    Examples
    --------
    >>> Page(Path("plan.pdf"), 2, 300).path.name
    'plan.pdf#page=3&dpi=300'
    >>> split_page("plan.pdf#page=3").page
    2
    """

    file: Path
    page: int | None = None
    dpi: float | None = None

    @property
    def path(self) -> Path:
        """The name by which any call that takes an image reads this page."""
        parts = [] if self.page is None else [f"page={self.page + 1}"]
        parts += [] if self.dpi is None else [f"dpi={self.dpi}".removesuffix(".0")]
        return self.file.with_name(f"{self.file.name}#{'&'.join(parts)}") if parts else self.file


def split_page(path: str | os.PathLike[str]) -> Page:
    """Take a page's name apart. Any other path, or a file that really has such a name, is only a file."""
    path = path if isinstance(path, Path) else Path(path)
    match = _FRAGMENT.fullmatch(path.name) if "#" in path.name else None
    if match is None or os.path.lexists(path):
        return Page(path)
    name, number, dpi = match[1], match[2], match[3] or match[4]
    return Page(path.parent / name, int(number) - 1 if number else None, float(dpi) if dpi else None)
