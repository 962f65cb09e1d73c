"""Finding the angles of examples that lie every way in upright boxes, by aligning them with each other.

This is congealing (Learned-Miller, 2006) over one angle an example, with LDA on HOG as the likeness.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapeext.recognition.category.hog import cell_grid, hog_cells, mirrored_cells
from shapeext.recognition.category.parameters import CategoryParameters, TrainingSettings
from shapeext.recognition.category.training.background import background
from shapeext.recognition.category.training.lda import HogCovariance
from shapeext.recognition.category.training.windows import evenly
from shapeext.recognition.examples import Specimen
from shapeext.recognition.frames import Frames

_ANGLES = ((np.arange(24) + 11) % 24 - 11) * math.pi / 12  # from 0
_REFERENCES, _WITNESSES = 4, 20
_SAMPLES, _SOLVER_STEPS = 4, 4  # rough templates will do
_MISFIT_COST = 3.0  # per squared log ratio of the proportions of the turned box and the given one
# In deviations of clutter. The best of all angles reaches about 3.5 by chance.
_CLEAR_MATCH, _CLEAR_GAIN = 5.0, 3.5
_ALIKE = 6.0  # what the median example must match, or a few clear matches are luck
_ROUND = 0.15  # a shape that keeps this share of its match at any angle has no angle to speak of
_FEWEST_TURNED = 0.12


class _Views(NamedTuple):
    """Examples seen at every angle, in boxes of one aspect."""

    cells: np.ndarray  # [example, angle, ...]
    costs: np.ndarray  # [example, angle]

    def responses(self, templates: np.ndarray) -> np.ndarray:
        """Return the responses to one template for all the examples, or to one for each."""
        return (self.cells * templates[:, None]).sum(axis=(2, 3, 4)) - self.costs


def example_frames(
    specimens: Sequence[Specimen], parameters: CategoryParameters, settings: TrainingSettings
) -> Frames:
    """Return the boxes of one label's examples, turned if a fair share clearly lie at other angles."""
    upright = Frames.of_boxes(np.array([specimen.box for specimen in specimens]))
    if len(specimens) < 2 or not settings.turn_examples:
        return upright

    def look(examples: Sequence[int], aspect: float) -> _Views:
        grid, mean = cell_grid(aspect, settings.coarse_cells), background().cell_mean
        frames, misfits = zip(*(_turned(upright[example], aspect) for example in examples), strict=True)
        cells = [
            hog_cells(specimens[example].image, own, grid, 1, _SAMPLES, mean, parameters.faint)
            for example, own in zip(examples, frames, strict=True)
        ]
        return _Views(np.array(cells), _MISFIT_COST * np.square(misfits))

    def lda(cells: np.ndarray) -> np.ndarray:
        return HogCovariance(cells.shape[2:], settings.template_ridge).lda(cells, _SOLVER_STEPS)

    # Align the witnesses with whichever example they resemble most.
    witnesses = evenly(len(specimens), _WITNESSES).tolist()
    trials = []
    for place in evenly(len(witnesses), _REFERENCES):
        views = look(witnesses, aspect := upright.aspects[witnesses[place]])
        responses = views.responses(lda(views.cells[place, :1]))
        trials.append(
            (np.delete(responses.max(axis=1), place).sum(), aspect, views, responses.argmax(axis=1))
        )
    _, aspect, views, steps = max(trials, key=lambda trial: trial[0])

    # Judge each by the mean of the others, in which what they share stands out.
    aligned = views.cells[np.arange(len(steps)), steps]
    templates = lda(aligned.sum(axis=0) - aligned)
    responses = views.responses(templates)
    best = responses.max(axis=1)
    unturned = np.maximum(responses[:, 0], views.responses(mirrored_cells(templates))[:, 0])
    turned = (best > _CLEAR_MATCH) & (best - unturned > _CLEAR_GAIN)
    is_round = np.median(responses.mean(axis=1)) > _ROUND * np.median(best)
    if is_round or np.median(best) < _ALIKE or turned.mean() < _FEWEST_TURNED:
        return upright

    # Where some are known to turn, the rest need only a weaker case.
    template, each = lda(aligned.mean(axis=0, keepdims=True)), dict(zip(witnesses, responses, strict=True))
    frames = []
    for example in range(len(specimens)):
        own = each[example] if example in each else look([example], aspect).responses(template)[0]
        frames.append(
            _turned(upright[example], aspect)[0][own.argmax() * (own.max() - own[0] > _CLEAR_GAIN / 2)]
        )
    return Frames.concatenate(frames)


def _turned(upright: Frames, aspect: float) -> tuple[Frames, np.ndarray]:
    """Return for each angle a box of about this aspect that fills `upright`, and how badly it does."""
    cos, sin = abs(np.cos(_ANGLES)), abs(np.sin(_ANGLES))
    scales = np.log(upright.sides / np.column_stack([aspect * cos + sin, aspect * sin + cos]))
    misfits = scales[:, 0] - scales[:, 1]
    # A box tells its object's proportions fully when that is upright or lying, and not at all between.
    stretches = np.exp(misfits / 2 * np.cos(2 * _ANGLES))
    sides = np.exp(scales.mean(axis=1))[:, None] * np.column_stack([aspect * stretches, 1 / stretches])
    centres = upright.centres.repeat(len(_ANGLES), axis=0)
    return Frames(centres, sides, _ANGLES, np.zeros(len(_ANGLES), bool)), misfits
