"""Which mirror images and turns of the examples are fair examples too."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shapeext.recognition.category.parameters import TrainingSettings
from shapeext.recognition.category.shapes import mean_aspect
from shapeext.recognition.category.training.windows import Windows

_SQUARE = math.log(1.4)  # proportions within this may have the symmetry of a square
_PLAIN_ROUNDNESS = 0.3  # most things have blunter corners than their boxes


class Symmetry(NamedTuple):
    """Under which changes an object still looks like its kind."""

    mirror: bool = False
    turns: int = 1  # in a whole turn
    roundness: float = _PLAIN_ROUNDNESS  # from 0 for a rectangle to 1 for an ellipse

    def apply(self, windows: Windows, random: np.random.Generator) -> Windows:
        """Change each window at random."""
        eighths = random.integers(self.turns, size=len(windows)) * (8 // self.turns)
        return windows.transformed(eighths, random.random(len(windows)) < self.mirror / 2)


def find_symmetry(
    examples: Windows, evidence: Callable[[Windows], float], settings: TrainingSettings
) -> Symmetry:
    """See what share of their mean `evidence` the examples keep when they are mirrored or turned."""
    plain = max(evidence(examples), 1)

    def kept(eighths: int, mirrored: bool = False) -> float:
        changed = examples.transformed(np.full(len(examples), eighths), np.full(len(examples), mirrored))
        return evidence(changed) / plain

    mirror, turns = kept(0, True) >= settings.mirror_symmetry, 1 + (kept(4) >= settings.turn_symmetry)
    if abs(math.log(mean_aspect(examples.frames))) > _SQUARE:
        return Symmetry(mirror, turns)
    turns *= 1 + (turns == 2 and kept(2) >= settings.turn_symmetry)
    return Symmetry(mirror, turns, float(np.clip(2 * kept(1) - 0.8, _PLAIN_ROUNDNESS, 1)))
