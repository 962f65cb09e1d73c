"""Learning and storing shapes. A shape is the examples of one label that have similar proportions."""

from collections.abc import Mapping
from itertools import cycle
from typing import NamedTuple

import numpy as np

from shapeext.core.scale_space import ScaleSpace
from shapeext.recognition import storage
from shapeext.recognition.category._windows import ORIENTATIONS
from shapeext.recognition.category.background import background
from shapeext.recognition.category.grouping import by_likeness, facing_away
from shapeext.recognition.category.recipe import Recipe
from shapeext.recognition.category.responses import REACH, Templates
from shapeext.recognition.category.templates import MAX_CELLS, Clutter, cell_grid, example_cells
from shapeext.recognition.category.verifier import Verifier
from shapeext.recognition.category.windows import CELL_SAMPLES, mirrored_cells
from shapeext.recognition.examples import Specimen

_CLUTTER_WINDOWS = 400
_LEAD_OF_ONE_EXAMPLE, _LARGEST_LEAD = 1.2, 4.0  # in deviations of clutter

SCHEMA: storage.Schema = {
    "example_shapes": ("i4", "examples"),
    "example_flipped": ("?", "examples"),
    "example_templates": ("i4", "examples"),
    "shape_clutter": ("f8", "shapes", 2),
    "template_sizes": ("i4", "shapes", 2, 3),  # coarse, then fine: count, rows and columns
    "templates": ("f4", "weights"),
}


class Shape(NamedTuple):
    """The templates of one shape, all facing the way its first example does."""

    flipped: np.ndarray  # per example: whether it faces the other way
    likeness: np.ndarray  # per example: its template
    coarse: np.ndarray  # (1, orientations, rows, columns)
    fine: np.ndarray  # (templates, orientations, rows, columns)
    clutter: np.ndarray  # the fine score that counts as no evidence, and its deviation on clutter


def shape_aspect(boxes: np.ndarray) -> float:
    """Return the geometric mean of the boxes' widths over heights."""
    return float(np.exp(np.log((boxes[:, 2] - boxes[:, 0]) / (boxes[:, 3] - boxes[:, 1])).mean()))


def learn_shape(specimens: list[Specimen], recipe: Recipe, decoys: np.ndarray | None = None) -> Shape:
    """Whiten the examples' cells against clutter, after taking away some of the `decoys`' mean cells."""
    aspect = shape_aspect(np.array([specimen.box for specimen in specimens]))
    grids = cell_grid(aspect, recipe.coarse_cells), cell_grid(aspect, recipe.fine_cells)
    spaces = (ScaleSpace(specimen.image.grey) for specimen in specimens)
    pairs = [
        [example_cells(s, space, *view, recipe) for view in zip(grids, _samples(recipe), strict=True)]
        for s, space in zip(specimens, spaces, strict=True)
    ]
    coarse, fine = (np.array(cells) for cells in zip(*pairs, strict=True))
    coarse_clutter, fine_clutter = (
        Clutter(cells.shape[2:], recipe.template_ridge) for cells in (coarse, fine)
    )

    sketches = coarse_clutter.discriminants(coarse)
    flipped = facing_away(coarse, sketches)
    for cells in (coarse, fine, sketches):
        cells[flipped] = mirrored_cells(cells[flipped])
    groups = by_likeness(sketches, recipe.templates_per_shape)
    likeness = np.empty(len(specimens), int)
    for number, rows in enumerate(groups):
        likeness[rows] = number

    means = np.array([fine[rows].mean(axis=0) for rows in groups])
    weights = fine_clutter.discriminants(means if decoys is None else means - recipe.negative_weight * decoys)
    templates = Templates(weights, background().cell_mean, recipe)
    scores = templates.scores(_clutter_windows(fine.shape[2:]), 0).mean(axis=1)
    mean, deviation = scores.mean(), max(scores.std(), 1e-3)
    # Look-alikes and half-found objects rise with the objects' own evidence, so where each example
    # stands far above clutter under the others' templates, the bar goes up too.
    lead = _LEAD_OF_ONE_EXAMPLE
    if len(groups) > 1:
        own = templates.scores(np.pad(fine, [(0, 0), (0, 0), (REACH, REACH), (REACH, REACH)]), 0)
        left_out = np.median((own.sum(axis=1) - own[np.arange(len(own)), likeness]) / (len(groups) - 1))
        lead = np.clip((left_out - mean) / deviation - recipe.even_odds, 0, _LARGEST_LEAD)
    mean += recipe.raised_bar * lead * deviation
    sketch = coarse_clutter.standardised(sketches.mean(axis=0, keepdims=True))
    return Shape(flipped, likeness, sketch, weights, np.array([mean, deviation]))


def pack_shapes(members: list[np.ndarray], shapes: list[Shape]) -> dict[str, np.ndarray]:
    """Return the arrays of `SCHEMA`, given the numbers of each shape's examples."""
    order = np.argsort(np.concatenate(members))
    templates = [weights for shape in shapes for weights in (shape.coarse, shape.fine)]
    return {
        "example_shapes": np.repeat(np.arange(len(shapes)), list(map(len, members)))[order],
        "example_flipped": np.concatenate([shape.flipped for shape in shapes])[order],
        "example_templates": np.concatenate([shape.likeness for shape in shapes])[order],
        "shape_clutter": np.array([shape.clutter for shape in shapes]),
        "template_sizes": np.array([(len(part), *part.shape[2:]) for part in templates]).reshape(-1, 2, 3),
        "templates": np.concatenate([part.ravel() for part in templates]),
    }


def unpack_shapes(arrays: Mapping[str, np.ndarray], recipe: Recipe) -> list[Verifier]:
    """Check a model's arrays, and return a verifier for each of its shapes."""
    sizes = arrays["template_sizes"].reshape(-1, 3).astype(np.int64)
    grids = sizes[:, 1:] - 2 * recipe.context
    if set(arrays["example_shapes"]) != set(range(len(sizes) // 2)):
        raise ValueError("example_shapes and template_sizes do not match")
    if (
        sizes[:, 0].min() < 1
        or grids.min() < 1
        or grids.max() > MAX_CELLS
        or arrays["shape_clutter"][:, 1].min() < 1e-9
    ):
        raise ValueError("template_sizes or shape_clutter is out of range")
    parts = np.split(arrays["templates"], np.cumsum(ORIENTATIONS * sizes.prod(axis=1))[:-1])
    templates = [
        Templates(part.reshape(count, ORIENTATIONS, rows, columns), arrays["cell_mean"], recipe, samples)
        for part, (count, rows, columns), samples in zip(
            parts, sizes.tolist(), cycle(_samples(recipe)), strict=False
        )
    ]
    verifiers = []
    for shape, clutter in enumerate(arrays["shape_clutter"]):
        examples = np.flatnonzero(arrays["example_shapes"] == shape)
        likeness, flipped = arrays["example_templates"][examples], arrays["example_flipped"][examples]
        storage.check_indexes("example_templates", likeness, sizes[2 * shape + 1, 0])
        aspect = shape_aspect(arrays["example_boxes"][examples])
        coarse, fine = templates[2 * shape : 2 * shape + 2]
        verifiers.append(Verifier(aspect, coarse, fine, clutter, examples, likeness, flipped))
    return verifiers


def _samples(recipe: Recipe) -> tuple[int, int]:
    return recipe.coarse_samples, CELL_SAMPLES


def _clutter_windows(shape: tuple[int, ...]) -> np.ndarray:
    sample = background().cell_sample
    # Steps of irrational length spread the windows evenly.
    places = np.arange(_CLUTTER_WINDOWS)[:, None] * (0.7548777, 0.5698403) % 1 * sample.shape[1:]
    y, x = (
        (places[:, i, None].astype(int) + np.arange(shape[i] + 2 * REACH)) % sample.shape[1 + i]
        for i in (0, 1)
    )
    return np.ascontiguousarray(sample[:, y[:, :, None], x[:, None, :]].swapaxes(0, 1))
