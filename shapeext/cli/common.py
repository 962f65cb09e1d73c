"""Options and output that commands share."""

import json
import math
import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from shapeext.cli.outputs import PLOT, add_output_path
from shapeext.io.pages import DEFAULT_DPI
from shapeext.io.tables import write_csv
from shapeext.io.text import printable


def add_workers(parser: ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="threads (default: one per usable core)")


def add_output(
    parser: ArgumentParser, plot: str = "draw the result in this PNG, SVG or PDF file", folder: bool = False
) -> None:
    """Add ``--json`` and ``--plot``, which with `folder` may name a folder."""
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")
    add_output_path(parser, "--plot", kind=PLOT, folder=folder, help=plot)


def add_dpi(parser: ArgumentParser) -> None:
    parser.add_argument("--dpi", type=float, help=f"of PDF pages (default: {DEFAULT_DPI})")


def images_in(given: list[Path], dpi: float | None = None) -> list[Path]:
    """Return the images in files and folders, page by page."""
    from shapeext.io.images import list_pages

    if not (paths := list_pages(given, dpi=dpi)):
        raise ValueError(f"there are no images in {', '.join(map(str, given))}")
    return paths


def json_text(value: Any) -> str:
    """Return one line of JSON; arrays become lists and paths strings."""
    return json.dumps(value, default=lambda item: item.tolist() if hasattr(item, "tolist") else str(item))


def print_json(value: Any) -> None:
    print(json_text(value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print aligned columns, with text on the left and numbers on the right."""
    rows = list(rows)
    lines = [list(header), *([cell_text(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligns = ["<" if isinstance(cell, str | Path) else ">" for cell in (rows[0] if rows else header)]
    for line in lines:
        print("  ".join(f"{text:{a}{w}}" for text, a, w in zip(line, aligns, widths, strict=True)).rstrip())


def print_rows(header: Sequence[str], rows: Iterable[Sequence[Any]], as_json: bool) -> None:
    """Print a table, or a JSON list with one object a row."""
    if as_json:
        print_json([dict(zip(header, row, strict=True)) for row in rows])
    else:
        print_table(header, rows)


def print_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print CSV. A file or a pipe gets UTF-8, and a file name that is not valid Unicode as its own bytes."""
    if not sys.stdout.isatty() and (reconfigure := getattr(sys.stdout, "reconfigure", None)):
        reconfigure(encoding="utf-8", errors="surrogateescape")
    write_csv(sys.stdout, header, rows)


def cell_text(cell: Any) -> str:
    """Round a number, show an undefined one as a dash, and make anything else printable."""
    if isinstance(cell, float):
        return "-" if math.isnan(cell) else f"{cell:.3f}"
    return printable(cell)
