"""Options and output that commands share."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from shapeext.io.files import list_images

_OUTPUTS = "output", "plot", "export", "errors"
_MAKE_FOLDERS = "demo", "find"


def add_workers(parser: ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="threads (default: one per usable core)")


def add_output(parser: ArgumentParser, plot: str = "draw the result in this PNG, SVG or PDF file") -> None:
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")
    parser.add_argument("--plot", type=Path, metavar="PATH", help=plot)


def writes_files(arguments: Namespace) -> bool:
    return any(getattr(arguments, option, None) for option in _OUTPUTS)


def refuse_overwrites(arguments: Namespace) -> None:
    """Stop if a file that the command would write is one that it was given to read."""
    given = {name: value if isinstance(value, list) else [value] for name, value in vars(arguments).items()}
    files = [
        (name, path)
        for name, paths in given.items()
        for path in paths
        if isinstance(path, Path) and path.is_file()
    ]
    for option, output in (item for item in files if item[0] in _OUTPUTS):
        # Saving a model with a new threshold over itself loses nothing.
        inputs = [
            path for name, path in files if name not in _OUTPUTS and (option, name) != ("output", "model")
        ]
        if any(map(output.samefile, inputs)):
            raise ValueError(f"--{option} would overwrite {output}, which this command reads")


def check_outputs(arguments: Namespace) -> None:
    """Stop before the work, not after it, if a picture's format or a file's folder does not exist."""
    for option in ("output", "plot", "errors"):
        path = getattr(arguments, option, None)
        if path is None or path.is_dir():
            continue
        if option != "output" and path.suffix:
            from matplotlib.backend_bases import FigureCanvasBase

            if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
                raise ValueError(f"--{option} cannot draw {path}: use .png, .jpg, .svg or .pdf")
        if arguments.command not in _MAKE_FOLDERS and not path.parent.is_dir():
            raise ValueError(f"--{option} cannot write {path}: there is no folder {path.parent}")


def images_in(given: list[Path]) -> list[Path]:
    if not (paths := list_images(given)):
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


def cell_text(cell: Any) -> str:
    """Round a number; escape the control characters with which a file name could drive the terminal."""
    if isinstance(cell, float):
        return f"{cell:.3f}"
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(cell))
