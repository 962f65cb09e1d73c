"""What the readers share: size limits, values, and errors that say where."""

import csv
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shapeext.io.outlines import Outline, bounds, coordinates
from shapeext.io.text import composed

MAX_DATASET_BYTES = 1024 * 2**20
MAX_SIDECAR_BYTES = 16 * 2**20
ENCODING_ADVICE = "save the file as UTF-8, or give its encoding, such as cp1252"

_FLAGS = {"": False, "0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}


@dataclass
class Marked:
    """One object, as a reader finds it."""

    box: Any
    label: str
    ignored: bool = False
    score: float | None = None
    corners: Any = None
    outline: Outline | None = None


def box_corners(box: Any) -> np.ndarray:
    """Return the four corners of an upright box, clockwise from the top left."""
    return coordinates(box, "a box")[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)


def turn(item: Marked, degrees: float) -> None:
    """Turn an object's box clockwise about its centre, as CVAT's ``rotation`` says."""
    if degrees % 360:
        corners = box_corners(item.box)
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        item.corners = (corners - corners.mean(axis=0)) @ [[cos, sin], [-sin, cos]] + corners.mean(axis=0)
        item.box = bounds(item.corners)


@contextmanager
def reading(where: object) -> Iterator[None]:
    """Report malformed content as a `ValueError` that starts with the place."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{where}: {error} is missing") from error
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{where}: byte {error.start} is not {error.encoding.upper()}: {ENCODING_ADVICE}"
        ) from error
    except (TypeError, AttributeError, LookupError, OverflowError, RecursionError) as error:
        raise ValueError(f"{where}: unexpected structure ({error})") from error
    except (ValueError, SyntaxError, csv.Error) as error:
        raise ValueError(f"{where}: {error}") from error


def read_bytes(file: Path, limit: int) -> bytes:
    """Read a file, unless it is longer than `limit`."""
    if file.stat().st_size > limit:
        raise ValueError(f"the file is above the limit of {limit // 2**20} MiB")
    return file.read_bytes()


def read_text(file: Path, limit: int, encoding: str | None = None) -> str:
    """Read and `decode` a file."""
    return decode(read_bytes(file, limit), encoding)


def decode(content: bytes, encoding: str | None) -> str:
    """Decode text in `encoding`, or else in UTF-8 or whichever form of Unicode a byte-order mark names."""
    return content.decode(encoding or json.detect_encoding(content)).removeprefix("\ufeff")


def number(value: Any, name: str) -> float:
    """Parse a finite number, given as such or as text with a decimal point or comma."""
    try:
        parsed = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        parsed = math.nan
    if not math.isfinite(parsed):
        raise ValueError(f"{name} must be a number, not {value!r:.60}")
    return parsed


def whole(value: Any, name: str) -> int:
    """Parse a whole number that is not negative, which may be spelled like 640.0."""
    parsed = number(value, name)
    if parsed < 0 or not parsed.is_integer():
        raise ValueError(f"{name} must be a whole number from 0, not {value!r:.60}")
    return int(parsed)


def stated_size(width: Any, height: Any) -> tuple[int, int] | None:
    """Parse an image's size. Labelling tools leave it out, blank or zero when they do not know it."""
    size = whole(width or 0, "the image's width"), whole(height or 0, "the image's height")
    return size if all(size) else None


def flag(value: Any, name: str) -> bool:
    """Parse a yes or no; nothing is no."""
    text = str(value or "").strip().lower().removesuffix(".0")
    if text not in _FLAGS:
        raise ValueError(f"{name} must be 0, 1, true or false, not {value!r:.60}")
    return _FLAGS[text]


def text(value: Any, name: str) -> str:
    """Return a label or a file name without surrounding spaces."""
    if not isinstance(value, str | int) or not str(value).strip():
        raise ValueError(f"{name} must be some text, not {value!r:.60}")
    return str(value).strip()


def label(value: Any, name: str) -> str:
    """Return a label as `text` does, with its accents composed."""
    return composed(text(value, name))
