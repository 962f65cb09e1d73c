"""Learning the HOG templates of one shape."""

from collections.abc import Sequence

import numpy as np

from shapeext.core.geometry import linear_parts
from shapeext.recognition.category._hog import CELL_SAMPLES
from shapeext.recognition.category.hog import cell_grid, hog_cells, mirrored_cells
from shapeext.recognition.category.parameters import CategoryParameters, TrainingSettings
from shapeext.recognition.category.responses import REACH, Templates
from shapeext.recognition.category.shapes import Shape, mean_aspect
from shapeext.recognition.category.training.background import background
from shapeext.recognition.category.training.grouping import by_likeness, facing_away
from shapeext.recognition.category.training.lda import HogCovariance
from shapeext.recognition.category.training.windows import evenly
from shapeext.recognition.examples import Specimen
from shapeext.recognition.frames import Frames

_MOST_EXAMPLES = 150  # more change the templates no further
_CLUTTER_WINDOWS = 400
_COARSE_SAMPLES, _FEWEST_SAMPLES = 6, 4
_SMALLEST_CELL = 2.5  # pixels; finer cells would hold nothing new


def learn_shape(
    specimens: Sequence[Specimen],
    frames: Frames,
    parameters: CategoryParameters,
    settings: TrainingSettings,
    hard_negatives: np.ndarray | None = None,
) -> Shape:
    """Whiten the examples' cells against clutter, less some of the hard negatives' mean cells."""
    aspect, size, used = mean_aspect(frames), np.median(frames.sizes), evenly(len(specimens), _MOST_EXAMPLES)
    fine_cells = np.clip(size / _SMALLEST_CELL, settings.coarse_cells, settings.fine_cells)
    samples = _COARSE_SAMPLES, int(np.clip(2 * size / fine_cells, _FEWEST_SAMPLES, CELL_SAMPLES))
    coarse, fine = (
        np.array([_example_cells(specimens[i], frames[i], grid, side, parameters, settings) for i in used])
        for grid, side in zip(
            (cell_grid(aspect, settings.coarse_cells), cell_grid(aspect, fine_cells)), samples, strict=True
        )
    )
    coarse_covariance, fine_covariance = (
        HogCovariance(cells.shape[2:], settings.template_ridge) for cells in (coarse, fine)
    )

    each_coarse = coarse_covariance.lda(coarse)
    flipped, likeness = np.zeros(len(specimens), bool), np.zeros(len(specimens), int)
    if not frames.angles.any():
        flipped[used] = facing_away(coarse, each_coarse)
    for cells in (coarse, fine, each_coarse):
        cells[flipped[used]] = mirrored_cells(cells[flipped[used]])
    groups = by_likeness(each_coarse, settings.templates_per_shape)
    for number, rows in enumerate(groups):
        likeness[used[rows]] = number

    means = np.array([fine[rows].mean(axis=0) for rows in groups])
    weights = fine_covariance.lda(
        means if hard_negatives is None else means - settings.negative_weight * hard_negatives
    )
    templates = Templates(weights, background().cell_mean, samples[1], parameters)
    scores = templates.scores(_clutter_windows(fine.shape[2:]), 0).mean(axis=1)
    mean, deviation = scores.mean(), max(scores.std(), 1e-3)
    held_out = np.empty(0)
    if len(groups) > 1:
        own = templates.scores(np.pad(fine, [(0, 0), (0, 0), (REACH, REACH), (REACH, REACH)]), 0)
        others = (own.sum(axis=1) - own[np.arange(len(own)), likeness[used]]) / (len(groups) - 1)
        held_out = (others - mean) / deviation
    template = coarse_covariance.standardised(each_coarse.mean(axis=0, keepdims=True))
    return Shape(flipped, likeness, template, weights, samples, np.array([mean, deviation]), held_out)


def _example_cells(
    specimen: Specimen,
    frame: Frames,
    grid: tuple[int, int],
    samples: int,
    parameters: CategoryParameters,
    settings: TrainingSettings,
) -> np.ndarray:
    """Return an example's cells, averaged over slight shifts. Cells away from its mask are zero."""
    shifts = settings.jitter * np.array([[0, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]]) / grid[::-1]
    frames, context = frame[np.zeros(len(shifts), int)].moved(shifts), parameters.context
    # One more ring gives the outer cells the neighbours that they have in a search.
    cells = hog_cells(
        specimen.image, frames, grid, context + 1, samples, background().cell_mean, parameters.faint
    )
    cells = cells.mean(axis=0)[:, 1:-1, 1:-1]
    if (mask := specimen.mask) is None:
        return cells
    from scipy.ndimage import maximum_filter

    y, x = ((np.arange(-4 * context, 4 * (count + context)) + 0.5) / (4 * count) - 0.5 for count in grid)
    quarter_cells = (
        np.stack(np.meshgrid(x, y), axis=-1) @ linear_parts(frame.angles, frame.mirrored, frame.sides)[0].T
    )
    columns, rows = (
        np.rint(quarter_cells + frame.centres).clip(0, np.subtract(mask.shape[::-1], 1)).astype(int).T
    )
    return cells * maximum_filter(mask[rows, columns].T, 8)[2::4, 2::4]


def _clutter_windows(shape: tuple[int, ...]) -> np.ndarray:
    sample = background().cell_sample
    # Steps of irrational length spread the windows evenly.
    places = np.arange(_CLUTTER_WINDOWS)[:, None] * (0.7548777, 0.5698403) % 1 * sample.shape[1:]
    y, x = (
        (places[:, i, None].astype(int) + np.arange(shape[i] + 2 * REACH)) % sample.shape[1 + i]
        for i in (0, 1)
    )
    return np.ascontiguousarray(sample[:, y[:, :, None], x[:, None, :]].swapaxes(0, 1))
