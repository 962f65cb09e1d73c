"""CSV whose text stays text in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Number
from typing import Any, TextIO

# Leading apostrophes count too, which makes the escape reversible.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r\n])")
_OTHER_SEPARATORS = re.compile(r"[;\t\r]")


def write_csv(text_stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a table row by row, putting an apostrophe before text that would be run as a formula.

    Parameters
    ----------
    text_stream : text file
        Opened with ``newline=""``, if it is a file.
    header : sequence of str
    rows : iterable of sequences
        Numbers are written in full and never escaped. None is an empty cell; anything else is text.
    """
    plain = csv.writer(text_stream, lineterminator="\n")
    # A spreadsheet in another locale would start a new cell, or a formula, at an unquoted semicolon.
    quoted = csv.writer(text_stream, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in chain([header], rows):
        cells = [_escape_cell(cell) for cell in row]
        splits = any(isinstance(cell, str) and _OTHER_SEPARATORS.search(cell) for cell in cells)
        (quoted if splits else plain).writerow(cells)


def unescape_cell(text: str) -> str:
    """Return the text that `write_csv` was given for a cell."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _escape_cell(cell: Any) -> Any:
    if cell is None or isinstance(cell, Number):
        return cell
    text = str(cell)
    return "'" + text if _FORMULA.match(text) else text
