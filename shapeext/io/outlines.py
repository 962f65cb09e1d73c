"""An object's outline, as polygons or run lengths, and the mask that it encloses."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

MAX_VERTICES = 100_000
MAX_COORDINATE = 1e9


def coordinates(values: Any, name: str) -> np.ndarray:
    """Return `values` as a new float64 array, if all are finite numbers of a plausible size."""
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be an array of numbers") from None
    if array.size and not np.abs(array).max() <= MAX_COORDINATE:
        raise ValueError(f"{name} must be finite and at most {MAX_COORDINATE:g} in size")
    return array


def bounds(points: np.ndarray) -> list[float]:
    """Return the box (x0, y0, x1, y1) around (K, 2) points."""
    return [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()]


class Patch(NamedTuple):
    """The part of a mask that holds its object, and where in the image that begins."""

    pixels: np.ndarray
    left: int
    top: int

    @classmethod
    def around(cls, mask: np.ndarray, left: int = 0, top: int = 0) -> "Patch":
        """Cut a boolean array that begins at `left`, `top` down to its object."""
        columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
        if not len(rows):
            return cls(np.zeros((0, 0), bool), 0, 0)
        pixels = mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].copy()
        return cls(pixels, left + int(columns[0]), top + int(rows[0]))

    @property
    def box(self) -> tuple[int, int, int, int]:
        """The object's extent, on pixel edges."""
        return self.left, self.top, self.left + self.pixels.shape[1], self.top + self.pixels.shape[0]

    @property
    def window(self) -> tuple[slice, slice]:
        """The image's rows and columns that the patch covers."""
        left, top, right, bottom = self.box
        return slice(top, bottom), slice(left, right)

    def mask(self, width: int, height: int) -> np.ndarray:
        """Return the mask of the whole image."""
        mask = np.zeros((height, width), bool)
        mask[self.window] = self.pixels
        return mask

    def run_lengths(self, width: int, height: int) -> "RunLengths":
        """Encode the mask of the whole image."""
        columns, rows = np.nonzero(np.diff(self.pixels.T, axis=1, prepend=False, append=False))
        changes, times = np.unique((columns + self.left) * height + rows + self.top, return_counts=True)
        # A run that ends at the foot of a column and goes on at the head of the next has not changed.
        return RunLengths(tuple(np.diff(changes[times == 1], prepend=0, append=width * height).tolist()))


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

    def patch(self, width: int, height: int) -> Patch:
        """Return the pixels of a `width` x `height` image whose centres are inside."""
        boxes = np.ceil(np.array([bounds(part) for part in self.parts]) - 0.5)
        boxes = boxes.clip(0, (width, height, width, height)).astype(int)
        x, y = boxes[:, :2].min(axis=0).tolist()
        pixels = np.zeros((boxes[:, 3].max() - y, boxes[:, 2].max() - x), bool)
        for part, (left, top, right, bottom) in zip(self.parts, boxes, strict=True):
            filled = _fill(part - (left, top), right - left, bottom - top)
            pixels[top - y : bottom - y, left - x : right - x] |= filled
        return Patch.around(pixels, x, y)

    def mask(self, width: int, height: int) -> np.ndarray:
        """Return `patch` as a whole image."""
        return self.patch(width, height).mask(width, height)

    def area(self) -> float:
        """Return the sum of the polygons' areas, by the shoelace formula."""
        doubled = (x @ np.roll(y, 1) - y @ np.roll(x, 1) for x, y in (part.T for part in self.parts))
        return float(sum(map(abs, doubled)) / 2)


@dataclass(frozen=True)
class RunLengths:
    """COCO's alternating runs of background and object, down the columns, as numbers or packed text."""

    counts: tuple[int, ...] | str

    def patch(self, width: int, height: int) -> Patch:
        """Return the pixels of the object's runs, unpacking only the columns that they cross."""
        runs = self._runs()
        if sum(runs) != width * height:
            raise ValueError(f"the run lengths do not cover the {width}x{height} image")
        runs = runs[: len(runs) // 2 * 2] or [0, 0]
        left, runs[0] = divmod(runs[0], height)
        runs.append(-sum(runs) % height)
        return Patch.around(np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(-1, height).T, left)

    def mask(self, width: int, height: int) -> np.ndarray:
        """Return `patch` as a whole image."""
        return self.patch(width, height).mask(width, height)

    def area(self) -> float:
        """Count the object's pixels."""
        return float(sum(self._runs()[1::2]))

    def _runs(self) -> list[int]:
        runs = _unpack(self.counts) if isinstance(self.counts, str) else list(self.counts)
        if not all(isinstance(run, int) and 0 <= run < 2**62 for run in runs):
            raise ValueError("the run lengths do not cover an image: they must be whole numbers from 0")
        return runs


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
