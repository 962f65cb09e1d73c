"""Where two aligned planes differ by more than compression and resampling explain.

No fixed threshold can tell a changed digit from the noise of a coarse JPEG. But such noise is alike wherever
the picture is equally busy, and a change stands out from it. So each small cell's largest difference is
judged against the cells of similar contrast, up to a ceiling that keeps a change everywhere from excusing
itself.
"""

from typing import NamedTuple

import numpy as np

from shapeext.retrieval.duplicates._planes import CELL, block_means, cell_differences
from shapeext.retrieval.duplicates.layers import Layer, unturned, zoom_of

_CONTRAST_EDGES = np.array([2, 6, 15, 35, 70], np.float32)
_RIM = 3.0  # pixels beside a border, where the blur takes in what lies beyond it
_SPREAD = 0.9  # grey levels
_LONE, _FEW = 0.6, 10
_PATCH = 4  # cells along the side of a patch, whose mean no compression changes much


class Tolerance(NamedTuple):
    """In grey levels. `noise` and `drift` are multiples of the files' quantisation step."""

    floor: float
    noise: float
    outlier: float  # times the typical difference
    ceiling: float
    slope: float  # what the ceiling gains with a cell's contrast
    drift: float


BRIGHTNESS = Tolerance(floor=2.0, noise=0.2, outlier=2.0, ceiling=6, slope=0.15, drift=0.1)
COLOUR = Tolerance(floor=2.5, noise=0.45, outlier=2.0, ceiling=5, slope=0.25, drift=0.15)


class Differences(NamedTuple):
    """`excess` is each cell's difference over what is allowed there, and `typical` one in a busy cell.

    `spread` is the same ratio for the mean difference all over, which tells two exposures of one scene apart.
    """

    excess: np.ndarray
    cell: int  # pixels of the first picture
    typical: float
    spread: float = 0

    @property
    def peak(self) -> float:
        return float(self.excess.max())

    @property
    def lone_peak(self) -> float:
        """The peak, raised if it stands alone: noise comes near its own in many places, a letter in one."""
        if not _LONE < (peak := self.peak) <= 1 or self.excess.size <= _FEW:
            return peak
        return max(peak, _LONE * peak / max(np.partition(self.excess, -_FEW, None)[-_FEW], _LONE**2))

    @property
    def any(self) -> bool:
        return self.peak > 1

    def on_cells(self, shape: tuple[int, ...], cell: int) -> np.ndarray:
        """Return which cells of another grid differ."""
        rows, columns = (
            np.minimum(np.arange(n) * cell // self.cell, m - 1)
            for n, m in zip(shape, self.excess.shape, strict=True)
        )
        return self.excess[np.ix_(rows, columns)] > 1


def find_differences(
    first: Layer,
    second: Layer,
    pose: np.ndarray | None,
    blur: np.ndarray,
    tolerance: Tolerance,
    quantisation: float,
    sigma: float = 1,
    scale: float = 1,
) -> Differences:
    """Compare layers that are blurred by `sigma` of the first one's pixels. `scale` shrinks the floor.

    Without a pose their pixels coincide, and even the rims are compared.
    """
    if pose is None:
        moved = second.pixels
    else:
        rim = _RIM * sigma * first.step
        moved = second.on(first, _upright(pose, first), rim * zoom_of(pose))
        width = round(rim / first.step)
        moved[:width] = moved[-width:] = moved[:, :width] = moved[:, -width:] = np.nan
    largest, mean, *extremes = cell_differences(first.pixels, moved, *blur)
    inside = largest >= 0
    if not inside.any():
        return Differences(np.full(largest.shape, np.inf), CELL * first.step, np.inf)
    low_a, high_a, low_b, high_b = map(widened, extremes)
    # A mark that only one picture has must not raise its own allowance.
    contrast = np.minimum(high_a + low_a, high_b + low_b).clip(0)
    np.maximum(contrast, widened(contrast) / 4, out=contrast)  # JPEG's ringing fills a block of two cells
    if not inside.all():  # so does that of a border's edge
        contrast[widened(widened(~inside))] = _CONTRAST_EDGES[-1]
    kinds = np.searchsorted(_CONTRAST_EDGES, contrast)
    typical = np.zeros(len(_CONTRAST_EDGES) + 1, np.float32)
    for kind in range(len(typical)):
        if len(values := largest[inside & (kinds == kind)]):
            # The upper rank describes the noise better, but a change can reach it where little is busy.
            ranks = [int(share * (len(values) - 1)) for share in (0.67, 0.93)]
            middle, upper = np.partition(values, ranks)[ranks]
            typical[kind] = min(upper, 3 * middle)
    for kind in range(len(typical) - 2, 0, -1):  # few of the cells beside print have its ringing
        typical[kind] = max(typical[kind], typical[kind + 1] / 2)
    floor = scale * tolerance.floor + tolerance.noise * quantisation
    ceiling = scale * tolerance.ceiling + tolerance.noise * quantisation + tolerance.slope * contrast
    excess = largest / np.minimum(floor + tolerance.outlier * typical[kinds], ceiling)

    rows, columns = excess.shape
    leeway = scale * tolerance.floor + tolerance.drift * quantisation + 0.04 * block_means(contrast, _PATCH)
    if (drift := abs(block_means(mean, _PATCH)) / leeway).max() > 1:
        drift, leeway = (
            patches.repeat(_PATCH, 0).repeat(_PATCH, 1)[:rows, :columns] for patches in (drift, leeway)
        )
        excess = np.maximum(excess, np.minimum(drift, abs(mean) / leeway))
    allowed = _SPREAD * (scale * sigma**0.5 + tolerance.drift * quantisation * 0.6)
    spread = float(np.sqrt((block_means(mean, 2) ** 2).mean() / inside.mean())) / allowed
    busy = largest[inside & (kinds > 2)][::3]
    return Differences(excess, CELL * first.step, float(np.median(busy)) if len(busy) else 0, spread)


def _upright(pose: np.ndarray, first: Layer) -> np.ndarray:
    """Drop a turn that is too slight to be real, which makes the sampling several times as quick."""
    width, height = first.size
    if max(abs(pose[0, 1]) * height, abs(pose[1, 0]) * width) > 0.1 * zoom_of(pose):
        return pose
    return unturned(pose, first.size)


def widened(cells: np.ndarray) -> np.ndarray:
    """Return the greatest of each cell and its eight neighbours."""
    rows = cells.copy()
    np.maximum(rows[1:], cells[:-1], out=rows[1:])
    np.maximum(rows[:-1], cells[1:], out=rows[:-1])
    both = rows.copy()
    np.maximum(both[:, 1:], rows[:, :-1], out=both[:, 1:])
    np.maximum(both[:, :-1], rows[:, 1:], out=both[:, :-1])
    return both
