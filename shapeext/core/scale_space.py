"""One image at any resolution."""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapeext._kernels import Plane
from shapeext.core._scale_space import contrast_and_noise, resample

# Enlarging an image multiplies its memory, and kernels hold positions in single precision.
MAX_LEVEL_PIXELS = 1_000_000_000
MAX_LEVEL_SIDE = 500_000
_LARGE_OCTAVE, _STRIP = 4_000_000, 32  # pixels, and the rows that are made at a time


class Grid(NamedTuple):
    """Samples at ``(x + column * step, y + row * step)`` in the image's own coordinates."""

    x: float
    y: float
    step: float
    width: int
    height: int

    def to_image(self, points: np.ndarray) -> np.ndarray:
        """Convert (N, 2) grid positions to image positions."""
        return points * self.step + (self.x, self.y)

    def from_image(self, points: np.ndarray) -> np.ndarray:
        """Convert (N, 2) image positions to grid positions."""
        return (points - (self.x, self.y)) / self.step

    def widened(self, margin: int) -> "Grid":
        """Return the grid with `margin` more samples on every side."""
        shift = margin * self.step
        return Grid(
            self.x - shift, self.y - shift, self.step, self.width + 2 * margin, self.height + 2 * margin
        )

    def part(self, low: Sequence[float], high: Sequence[float], margin: float = 0) -> "Grid":
        """Return the samples between two corners in the image, and `margin` more round them; at least one."""

        def along(origin: float, count: int, start: float, end: float) -> tuple[float, int]:
            first = min(max(round((start - origin) / self.step - margin), 0), count - 1)
            last = min(max(round((end - origin) / self.step + margin), first), count - 1)
            return origin + first * self.step, last - first + 1

        x, width = along(self.x, self.width, low[0], high[0])
        y, height = along(self.y, self.height, low[1], high[1])
        return Grid(x, y, self.step, width, height)


class Octave(NamedTuple):
    """The image at a step of ``2**number``."""

    grid: Grid
    plane: Plane
    number: int


class Pyramid:
    """One channel of an image, which can be sampled at any step.

    Each level comes straight from the nearest finer octave, so levels do not wait for each other and
    blur does not pile up from one to the next.
    """

    def __init__(self, plane: Plane) -> None:
        self.height, self.width = plane.pixels.shape
        self._octaves = {0: Octave(self.grid(1), plane, 0)}
        self._lock = threading.RLock()

    def grid(self, step: float) -> Grid:
        """Return the grid that covers the image. It is centred, so that flips and turns map it to itself."""
        width, height = math.ceil(self.width / step - 1e-6) or 1, math.ceil(self.height / step - 1e-6) or 1
        if width * height > MAX_LEVEL_PIXELS or max(width, height) > MAX_LEVEL_SIDE:
            raise ValueError(
                f"image would be searched at {width} x {height} pixels, past the limit of "
                f"{MAX_LEVEL_PIXELS:,} in all and {MAX_LEVEL_SIDE:,} a side"
            )
        x, y = (self.width - 1 - step * (width - 1)) / 2, (self.height - 1 - step * (height - 1)) / 2
        return Grid(x, y, step, width, height)

    def sample(self, grid: Grid) -> np.ndarray:
        """Return the float32 image on `grid`. Outside the image its border repeats."""
        return self.smoothed(grid, 0)[:, : grid.width]

    def smoothed(self, grid: Grid, pole: float) -> np.ndarray:
        """Return the padded rows of the image on `grid`, after Deriche's recursion."""
        plane, place = self.source(grid)
        return resample(plane, *place, pole)

    def source(self, grid: Grid, margin: int = 0) -> tuple[Plane, tuple[float, float, float, int, int]]:
        """Return the octave that `grid` is sampled from, and the grid, widened by `margin`, on it."""
        x, y, step, width, height = grid
        (left, top, unit, _, _), plane, _ = self.octave(max(0, math.ceil(math.log2(step) - 1e-9) - 1))
        x, y = (x - margin * step - left) / unit, (y - margin * step - top) / unit
        return plane, (x, y, step / unit, width + 2 * margin, height + 2 * margin)

    def octave(self, number: int) -> Octave:
        """Return the image at a step of ``2**number``."""
        if number in self._octaves:
            return self._octaves[number]
        with self._lock:
            if number not in self._octaves:
                grid = self.grid(2**number)
                self._octaves[number] = Octave(grid, self._stored(grid), number)
        return self._octaves[number]

    def _stored(self, grid: Grid) -> Plane:
        return Plane(self.sample(grid))


class BytePyramid(Pyramid):
    """A channel of bytes, read as ``(bytes - offset) * gain``, whose large octaves are bytes too.

    Floats would take more memory than the image, to hold less than a grey level.
    """

    def __init__(self, pixels: np.ndarray, offset: float, gain: float) -> None:
        super().__init__(Plane(pixels, offset, gain))
        self._offset, self._gain = offset, gain

    def _stored(self, grid: Grid) -> Plane:
        if grid.width * grid.height < _LARGE_OCTAVE:
            return super()._stored(grid)
        pixels = np.empty((grid.height, grid.width), np.uint8)
        for top in range(0, grid.height, _STRIP):
            rows = pixels[top : top + _STRIP]
            strip = self.sample(grid._replace(y=grid.y + top * grid.step, height=len(rows)))
            np.rint(strip / np.float32(self._gain) + np.float32(self._offset), out=rows, casting="unsafe")
        return Plane(pixels, self._offset, self._gain)


class ScaleSpace(Pyramid):
    """A grey image, rescaled to run from 0 to 1, with the statistics of the whole that the paper uses.

    Attributes
    ----------
    noise
        Standard deviation of the pixel noise, times `noise_share`.
    """

    def __init__(self, grey: np.ndarray, noise_share: float = 1) -> None:
        super().__init__(Plane.normalised(grey))
        contrast, noise = contrast_and_noise(self.octave(0).plane)
        self.noise, self._contrasts = noise_share * noise, {0: contrast}

    def contrast(self, step: float) -> float:
        """Return the standard deviation of the image at `step`. Thin lines fade as the step grows."""
        number, beyond = divmod(max(math.log2(step), 0), 1)
        finer = self._octave_contrast(int(number))
        return finer ** (1 - beyond) * self._octave_contrast(int(number) + 1) ** beyond if beyond else finer

    def _octave_contrast(self, number: int) -> float:
        if number not in self._contrasts:
            self._contrasts[number] = contrast_and_noise(self.octave(number).plane)[0]
        return self._contrasts[number]
