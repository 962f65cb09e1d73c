"""What the commands that read an index share."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from shapeext.cli.common import add_output, cell_text, print_csv, print_rows
from shapeext.cli.console import warn
from shapeext.retrieval.image_index import Index


def open_collection(path: Path, workers: int | None, executor: Executor | None = None) -> Index:
    """Open an index, or index a folder for the length of this command."""
    if not path.is_dir():
        return Index(path, create=False)
    index = Index()
    changes = index.add(path, workers=workers, executor=executor, progress=sys.stderr.isatty())
    for key, reason in zip(changes.keys, changes.reasons, strict=True):
        if reason:
            warn(f"skipped {key}: {reason}")
    return index


def add_formats(parser: ArgumentParser) -> None:
    add_output(parser, plot="draw a contact sheet in this PNG, SVG or PDF file")
    parser.add_argument("--csv", action="store_true", help="print CSV in place of a table")


def print_results(header: Sequence[str], rows: Iterable[Sequence[Any]], arguments: Namespace) -> None:
    if arguments.csv and not arguments.json:
        print_csv(header, rows)
    elif arguments.json:
        print_rows(header, rows, as_json=True)
    else:
        print_rows(header, [["" if cell is None else cell for cell in row] for row in rows], as_json=False)


def save_sheet(rows: Iterable[Iterable[tuple[Path | None, object, str]]], path: Path) -> None:
    """Draw rows of (file, key, note)."""
    from shapeext.plot.canvas import save_figure
    from shapeext.plot.sheets import plot_contact_sheet

    cells = [[(file, (cell_text(key), cell_text(note))) for file, key, note in row] for row in rows]
    save_figure(plot_contact_sheet(cells), path)
