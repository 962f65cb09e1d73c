"""Linear functions of a window's dense features: its evidence, and the move that fits it to its object."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapeext.core.image import PreparedImage
from shapeext.features.dense import DenseFeatures, Patches
from shapeext.recognition.category._patches import cut_patches
from shapeext.recognition.frames import Frames

MOST_CELLS = 24  # along one side of a box
MOVES = 5  # shifts along x and y, the logs of the stretches along them, and a turn
_LONGEST_MOVE = 0.3
_SAMPLES_AT_ONCE = 150_000  # their patches then stay in the cache


def describe(
    image: PreparedImage, frames: Frames, grid: tuple[int, int], features: Sequence[DenseFeatures]
) -> list[np.ndarray]:
    """Return (N, channels, rows, columns) maps from each of `features`, which share one layout of patch."""
    rows, columns = (side * features[0].cell_size for side in grid)
    height, width = rows + 2 * features[0].margin, columns + 2 * features[0].margin
    sampling, count = frames.sampling(rows, columns), max(_SAMPLES_AT_ONCE // (height * width), 1)
    batches = []
    for first in range(0, len(frames), count):
        patches = Patches(
            cut_patches(image.channels, sampling[first : first + count], height, width), width, grid
        )
        batches.append([each(patches) for each in features])
    return [maps[0] if len(maps) == 1 else np.concatenate(maps) for maps in zip(*batches, strict=True)]


@dataclass(frozen=True)
class Discriminant:
    """Rows of weights for the flattened maps of `features`, each ending in its bias.

    The first row gives the evidence, in deviations of clutter. Any others give the `MOVES`.
    """

    features: DenseFeatures
    grid: tuple[int, int]
    weights: np.ndarray

    def evidence(self, maps: np.ndarray) -> np.ndarray:
        """Return how far each window stands above clutter."""
        return self._apply(self.weights[:1], maps)[:, 0]

    def fitted(self, frames: Frames, maps: np.ndarray) -> Frames:
        """Take one step of box regression (Girshick et al., 2014)."""
        moves = self._apply(self.weights[1:], maps).clip(-_LONGEST_MOVE, _LONGEST_MOVE)
        return frames.moved(moves[:, :2], np.exp(moves[:, 2:4]), moves[:, 4])

    def _apply(self, weights: np.ndarray, maps: np.ndarray) -> np.ndarray:
        flat = maps.reshape(len(maps), -1)
        if flat.shape[1] != weights.shape[1] - 1:
            raise ValueError(f"the features {self.features.name!r} differ in size from those of training")
        # A BLAS would round differently for each number of windows.
        return np.einsum("nd,kd->nk", flat, weights[:, :-1]).astype(float) + weights[:, -1]
