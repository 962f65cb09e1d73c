"""Hypotheses from sliding windows over a pyramid of channels, for objects that have no convex regions."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import box_areas, box_centres
from shapeext.core.image import PreparedImage
from shapeext.core.workers import thread_map
from shapeext.recognition.category._channels import CHANNELS, sliding_peaks
from shapeext.recognition.category.appearance import describe
from shapeext.recognition.category.channels import RING, Channels
from shapeext.recognition.category.filters import FilterBank, Views
from shapeext.recognition.category.hypotheses import Hypotheses, Proposal, tiles
from shapeext.recognition.category.labels import Label
from shapeext.recognition.category.parameters import CategoryParameters
from shapeext.recognition.frames import Frames
from shapeext.recognition.hough import view_angles
from shapeext.recognition.options import Search, SearchOptions
from shapeext.recognition.suppression import local_maxima

_BEYOND, _FEW = 1.0, 5  # octaves that are sought below the smallest of this many examples
_FEWEST_PIXELS = 6  # the size below which nothing is sought unasked
_TILE_SIDE = 200  # cells
_ANGLE_STEP = math.pi / 8
_ASPECT_STEP = math.log(1.42)
_SAME_OBJECT = 0.5  # intersection over union
_WINDOWS_PER_OBJECT = 2
_PRIOR_WEIGHT = 2  # appearance alone stands about twice as far above clutter as all the cues together


class _Peaks(NamedTuple):
    label: int
    frames: Frames
    evidence: np.ndarray


class DenseProposer:
    """Slides each label's appearance over the sizes round those of its examples."""

    def __init__(self, labels: Sequence[Label], parameters: CategoryParameters) -> None:
        self._labels, self._parameters = labels, parameters
        self._bank = lru_cache(4 * len(labels))(self._make_bank)

    def propose(self, search: Search[SearchOptions]) -> list[Proposal]:
        """Return the hypotheses of each label, best first."""
        image, options = search.image, search.options
        turning = SearchOptions(rotation=options.angles, mirror=options.mirror)
        banks = {}
        levels: dict[int, list[int]] = {}
        for number, label in enumerate(self._labels):
            if label.appearances and self._parameters.windows:
                banks[number] = self._bank(number, image.is_colour, turning)
                for level in self._levels(label, search):
                    levels.setdefault(level, []).append(number)

        def search_tile(job: tuple[float, list[int], np.ndarray]) -> list[_Peaks]:
            cell, numbers, box = job
            found = self._peaks(image, cell, box, {number: banks[number] for number in numbers})
            share = box_areas(box) / box_areas(np.array(search.extent))
            return [self._thinned(search, each, share) for each in found]

        cells = {2 ** (level / self._parameters.levels_per_octave): own for level, own in levels.items()}
        jobs = [(cell, own, box) for cell, own in cells.items() for box in tiles(search, _TILE_SIDE * cell)]
        peaks = [each for tile in thread_map(search_tile, jobs, search.workers) for each in tile]
        by_label = [[each for each in peaks if each.label == number] for number in banks]
        return [Proposal(self._choose(search, own)) for own in by_label if own]

    def _levels(self, label: Label, search: Search[SearchOptions]) -> range:
        """Return the levels on which the label's template has a size that is sought."""
        sizes = label.frames.sizes
        # Many examples show the whole range of sizes, and a few only its middle.
        beyond = _BEYOND * min(_FEW / len(sizes), 1) ** 0.4
        low = max(np.quantile(sizes, 0.02) / 2**beyond, min(_FEWEST_PIXELS, sizes.min()))
        high = max(3 * sizes.max(), voted := label.smallest_voted(search.options, self._parameters))
        if voted > self._parameters.smallest_object:
            low = min(low, self._parameters.smallest_object)
        if search.options.size_range is not None:
            elongation = label.frames.sides.max(axis=1) / sizes
            low, high = np.divide(search.options.size_range, (elongation.max(), elongation.min()))
            low = max(low, _FEWEST_PIXELS / 2)
        high = min(high, 1.1 * math.sqrt(search.image.width * search.image.height))
        cells = math.sqrt(math.prod(label.appearances[0].channels.grid))
        first, last = (
            round(self._parameters.levels_per_octave * math.log2(size / cells)) for size in (low, high)
        )
        return range(first, last + 1)

    def _make_bank(self, number: int, is_colour: bool, options: SearchOptions) -> FilterBank:
        label = self._labels[number]
        discriminant = label.appearances[is_colour].channels
        angles = view_angles(*options.angles, label.base_angles(options), _ANGLE_STEP)
        angles = angles[np.argsort(np.round(angles, 6) % round(math.pi, 6), kind="stable")]  # alike in extent
        # Box regression mends the proportions too, so many angles get by with fewer of those.
        logs = np.log(label.frames.aspects)
        spread = (
            np.quantile(logs, (0.1, 0.9))
            - logs.mean()
            + np.array([-1, 1]) * (len(angles) <= 4) * _ASPECT_STEP / 2
        )
        first, last = np.rint(spread / _ASPECT_STEP).clip(-4, 4)
        aspects = np.exp(logs.mean() + _ASPECT_STEP * np.arange(min(first, 0), max(last, 0) + 1))
        facings = [False, True] if label.either_way(options) else [False]
        angle, aspect, mirrored = (each.ravel() for each in np.meshgrid(angles, aspects, facings))
        sides = math.sqrt(math.prod(discriminant.grid)) * aspect[:, None].clip(1 / 64, 64) ** np.array(
            [0.5, -0.5]
        )
        return FilterBank(discriminant, label.channel_mean, Views(sides, angle, mirrored))

    def _peaks(
        self, image: PreparedImage, cell: float, box: np.ndarray, banks: dict[int, FilterBank]
    ) -> list[_Peaks]:
        """Return each label's local maxima on the cells of one size in one tile."""
        # All tiles share one grid. Cells that a filter reaches outside the image are left zero.
        reach = max(bank.reach for bank in banks.values())
        whole = np.ceil(np.array([image.width, image.height]) / cell).astype(int)
        start, end = np.floor(box[:2] / cell).astype(int), np.ceil(box[2:] / cell).astype(int)
        first, last = np.maximum(start - reach, 0), np.minimum(end + reach, whole)
        (wide, tall), (columns, rows) = (last - first).tolist(), (end - start).tolist()
        grid = max(tall - 2 * RING, 1), max(wide - 2 * RING, 1)  # the ring of cells makes up the rest
        inner = Frames.of_boxes(np.r_[first + RING, first + RING + grid[::-1]][None] * cell)
        maps = describe(image, inner, grid, [Channels()])[0][0]

        found = []
        for number, bank in banks.items():
            stride, height = columns + 2 * bank.reach, rows + 2 * bank.reach
            flat = np.zeros(CHANNELS * height * stride + 2 * bank.reach + 64, np.float32)
            corner = start - bank.reach
            low, high = np.maximum(first, corner), np.minimum(last, end + bank.reach)
            (x0, y0), (x1, y1), (u0, v0), (u1, v1) = low - corner, high - corner, low - first, high - first
            cells = flat[: CHANNELS * height * stride].reshape(CHANNELS, height, stride)
            np.subtract(maps[:, v0:v1, u0:u1], bank.mean[:, None, None], out=cells[:, y0:y1, x0:x1])
            least = self._parameters.least_response - bank.bias
            y, x, views, responses = sliding_peaks(
                flat, rows, columns, stride, bank.taps(height * stride, stride), least
            )
            corners = (np.column_stack([x, y]) + start + bank.offset) * cell
            centres = box_centres(np.c_[corners, corners + cell])
            frames = Frames(
                centres, bank.views.sides[views] * cell, bank.views.angles[views], bank.views.mirrored[views]
            )
            found.append(_Peaks(number, frames, responses + bank.bias))
        return found

    def _budget(
        self, search: Search[SearchOptions], label: Label, evidence: np.ndarray, share: float = 1
    ) -> int:
        """Return how many peaks a `share` of the image keeps: more the more room, and the more are strong."""
        weak = self._parameters.windows + self._parameters.windows_per_area * share * label.room(
            search.extent
        )
        return round(weak + _WINDOWS_PER_OBJECT * (evidence > label.strong).sum())

    def _thinned(self, search: Search[SearchOptions], peaks: _Peaks, share: float) -> _Peaks:
        """Add the prior, and drop the peaks of one tile that have no chance, which bounds the memory."""
        label = self._labels[peaks.label]
        evidence = peaks.evidence + _PRIOR_WEIGHT * label.prior(peaks.frames, self._parameters)
        allowed = np.flatnonzero(search.allows(peaks.frames.centres))
        best = allowed[
            np.argsort(-evidence[allowed], kind="stable")[: self._budget(search, label, evidence, share)]
        ]
        return _Peaks(peaks.label, peaks.frames[best], evidence[best])

    def _choose(self, search: Search[SearchOptions], peaks: list[_Peaks]) -> Hypotheses:
        """Return the best of a label's distinct peaks."""
        label, frames = self._labels[peaks[0].label], Frames.concatenate([each.frames for each in peaks])
        evidence = np.concatenate([each.evidence for each in peaks])
        ranked = local_maxima(frames.bounds(label.roundness), evidence, overlap=_SAME_OBJECT)
        frames = frames[ranked[: self._budget(search, label, evidence[ranked])]]
        return Hypotheses(frames, np.full(len(frames), peaks[0].label), np.zeros(len(frames), bool))
