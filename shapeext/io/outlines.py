"""An object's outline, as polygons or run lengths, and the mask that it encloses."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

MAX_VERTICES = 100_000
MAX_COORDINATE = 1e9


def coordinates(values: Any, name: str) -> np.ndarray:
    """Return `values` as a new float64 array, if all are finite numbers of a plausible size."""
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be an array of numbers") from None
    if not (np.abs(array) <= MAX_COORDINATE).all():
        raise ValueError(f"{name} must be finite and at most {MAX_COORDINATE:g} in size")
    return array


def bounds(points: np.ndarray) -> list[float]:
    """Return the box (x0, y0, x1, y1) around (K, 2) points."""
    return [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()]


class Polygons:
    """The union of closed polygons, each given as (K, 2) or flat x, y coordinates on pixel edges."""

    def __init__(self, parts: Iterable[Any]) -> None:
        arrays = [coordinates(part, "a polygon") for part in parts]
        if not arrays or any(part.size % 2 or not part.size for part in arrays):
            raise ValueError("a polygon must be a list of x, y pairs")
        if sum(part.size for part in arrays) > 2 * MAX_VERTICES:
            raise ValueError(f"an outline is above the limit of {MAX_VERTICES} vertices")
        self.parts = tuple(part.reshape(-1, 2) for part in arrays)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Polygons):
            return NotImplemented
        return [part.tolist() for part in self.parts] == [part.tolist() for part in other.parts]

    def mask(self, width: int, height: int) -> np.ndarray:
        """Return the pixels whose centres are inside."""
        mask = np.zeros((height, width), bool)
        for part in self.parts:
            corners = np.ceil(np.reshape(bounds(part), (2, 2)) - 0.5).clip(0, (width, height))
            (left, top), (right, bottom) = corners.astype(int)
            mask[top:bottom, left:right] |= _fill(part - (left, top), right - left, bottom - top)
        return mask


@dataclass(frozen=True)
class RunLengths:
    """COCO's alternating runs of background and object, down the columns, as numbers or packed text."""

    counts: tuple[int, ...] | str

    def mask(self, width: int, height: int) -> np.ndarray:
        """Return the pixels of the object's runs."""
        runs = _unpack(self.counts) if isinstance(self.counts, str) else self.counts
        if not all(isinstance(run, int) and run >= 0 for run in runs) or sum(runs) != width * height:
            raise ValueError(f"the run lengths do not cover the {width}x{height} image")
        columns = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(width, height)
        return np.ascontiguousarray(columns.T)


Outline: TypeAlias = Polygons | RunLengths


def _fill(polygon: np.ndarray, width: int, height: int) -> np.ndarray:
    # Each edge flips the rest of every row that it crosses. Pillow would also paint the boundary,
    # which makes a mask one pixel wider and taller than its box.
    flips = np.zeros((height, width + 1), bool)
    points = (polygon - 0.5).tolist()
    for (x0, y0), (x1, y1) in zip(points, points[1:] + points[:1], strict=True):
        rows = np.arange(*np.ceil(sorted((y0, y1))).clip(0, height).astype(int))
        if rows.size:
            crossings = np.ceil(x0 + (rows - y0) / (y1 - y0) * (x1 - x0))
            flips[rows, crossings.clip(0, width).astype(int)] ^= True
    return np.logical_xor.accumulate(flips[:, :-1], axis=1)


def _unpack(text: str) -> list[int]:
    # A character holds five bits of a signed number, low bits first, and a sixth that says "more".
    # From the fourth on, a number is the difference from the run two before.
    runs: list[int] = []
    value = shift = 0
    for character in text:
        code = ord(character) - 48
        if not 0 <= code < 64 or shift > 60:
            raise ValueError("the packed run lengths are damaged")
        value |= (code & 31) << shift
        shift += 5
        if not code & 32:
            if code & 16:
                value -= 1 << shift
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
