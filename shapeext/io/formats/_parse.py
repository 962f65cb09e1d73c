"""What the readers share: size limits, values, and errors that say where."""

import csv
import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shapeext.io.annotation import Annotation
from shapeext.io.outlines import Outline, coordinates

MAX_DATASET_BYTES = 1024 * 2**20
MAX_SIDECAR_BYTES = 16 * 2**20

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


def assemble(path: Path, size: tuple[int, int], objects: list[Marked], **ids: Any) -> Annotation:
    """Gather one image's objects into columns."""
    scores = [item.score for item in objects if item.score is not None]
    if 0 < len(scores) < len(objects):
        raise ValueError("some of the image's objects have a score and some have none")
    corners = None
    if any(item.corners is not None for item in objects):
        corners = [box_corners(item.box) if item.corners is None else item.corners for item in objects]
    return Annotation(
        path,
        size,
        boxes=[item.box for item in objects],
        labels=[item.label for item in objects],
        ignored=[item.ignored for item in objects],
        scores=scores or None,
        corners=corners,
        outlines=[item.outline for item in objects],
        **ids,
    )


def box_corners(box: Any) -> np.ndarray:
    """Return the four corners of an upright box, clockwise from the top left."""
    return coordinates(box, "a box")[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)


@contextmanager
def reading(where: object) -> Iterator[None]:
    """Report malformed content as a `ValueError` that starts with the place."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{where}: {error} is missing") from error
    except UnicodeDecodeError as error:
        raise ValueError(f"{where}: byte {error.start} is not UTF-8: save the file as UTF-8") from error
    except (TypeError, AttributeError, LookupError, OverflowError, RecursionError) as error:
        raise ValueError(f"{where}: unexpected structure ({error})") from error
    except (ValueError, SyntaxError, csv.Error) as error:
        raise ValueError(f"{where}: {error}") from error


def read_each(files: list[Path], read_file: Callable[[Path], Iterable[Annotation]]) -> list[Annotation]:
    """Gather the annotations of all the files, naming the file in any error."""
    annotations: list[Annotation] = []
    for file in files:
        with reading(file):
            annotations += read_file(file)
    return annotations


def read_bytes(file: Path, limit: int) -> bytes:
    """Read a file, unless it is longer than `limit`."""
    if file.stat().st_size > limit:
        raise ValueError(f"the file is above the limit of {limit // 2**20} MiB")
    return file.read_bytes()


def read_text(file: Path, limit: int) -> str:
    """Read UTF-8, with or without a byte-order mark."""
    return read_bytes(file, limit).decode("utf-8-sig")


def read_json(file: Path) -> Any:
    """Read a JSON file."""
    try:
        return json.loads(read_bytes(file, MAX_DATASET_BYTES))
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON: {error}") from None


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
