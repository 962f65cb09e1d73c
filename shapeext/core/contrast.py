"""Contrast and noise at each place of an image, measured in cells and made robust by a rank filter.

Noise is Immerkaer's estimate (Fast Noise Variance Estimation, 1996), at a spacing of two pixels because
cameras and JPEG correlate neighbours.
"""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapeext.core._image import CELL, cell_statistics, halved, mean_steps, rank_filter
from shapeext.core.geometry import to_edges
from shapeext.core.scale_space import Grid, Pyramid

# Ranks among five. A border or a speck fills at most two cells of five, so the median does not see it.
# Edges and texture only ever add to the estimate of noise, so a lower rank is nearer the truth.
_MEDIAN, _NOISE_RANK, _GREATEST = 2, 1, 4
_NOISE_BIAS = 0.87  # what that rank gives for pure noise
_BOX_CELLS = 8  # along a box, at most


class Cells(NamedTuple):
    """Float32 maps whose cells are `CELL` pixels of `grid` wide, on the scale of the channels.

    Attributes
    ----------
    steps
        For each channel, the greatest difference over two pixels. Slow changes of light add little to it.
    contrast
        The typical step, in any channel, of the 5 x 5 cells around.
    busiest
        The greatest `contrast` in the 9 x 9 cells around, which an object lends to its plain surroundings.
    noise, chroma_noise
        The deviation of the noise in the image's own pixels. A grey image has None for the second.
    """

    grid: Grid
    steps: np.ndarray
    contrast: np.ndarray
    busiest: np.ndarray
    noise: np.ndarray
    chroma_noise: np.ndarray | None

    def places(self, points: np.ndarray) -> np.ndarray:
        """Convert (..., 2) image positions to columns and rows, whose whole parts number the cells."""
        return to_edges(self.grid.from_image(points)) / CELL


class LocalStatistics:
    """The cells of each octave, measured when they are first needed."""

    def __init__(self, channels: Sequence[Pyramid]) -> None:
        self._channels = channels
        self._octaves: dict[int, Cells] = {}
        self._lock = threading.RLock()

    def cells(self, step: float) -> Cells:
        """Return the cells of the octave that is nearest `step`. Thin lines fade as the step grows."""
        return self._octave(max(round(math.log2(step) - 1e-6), 0))

    def box_contrasts(self, centres: np.ndarray, sides: np.ndarray) -> np.ndarray:
        """Return (N, channels) float32: the mean step in upright boxes, at a resolution that suits each."""
        rows = np.concatenate([centres, sides], axis=1, dtype=float)
        return mean_steps(self._octave, rows, len(self._channels), _BOX_CELLS)

    def _octave(self, number: int) -> Cells:
        if number not in self._octaves:
            with self._lock:
                if number not in self._octaves:
                    self._octaves[number] = self._measure(number)
        return self._octaves[number]

    def _measure(self, number: int) -> Cells:
        octaves = [channel.octave(number) for channel in self._channels]
        steps, deviations = cell_statistics([octave.plane for octave in octaves], number == 0)
        is_colour = len(steps) > 1
        if number == 0:
            noise, chroma_noise = (
                _noise(deviations[0]),
                _noise(deviations[1:].max(axis=0)) if is_colour else None,
            )
        else:  # Coarse octaves hold more texture than noise.
            finer = self._octave(number - 1)
            noise, chroma_noise = halved(finer.noise), halved(finer.chroma_noise) if is_colour else None
        contrast = rank_filter(steps.max(axis=0), _MEDIAN)
        busiest = rank_filter(rank_filter(contrast, _GREATEST), _GREATEST)
        return Cells(octaves[0].grid, steps, contrast, busiest, noise, chroma_noise)


def _noise(deviations: np.ndarray) -> np.ndarray:
    return rank_filter(deviations, _NOISE_RANK) / np.float32(_NOISE_BIAS)
