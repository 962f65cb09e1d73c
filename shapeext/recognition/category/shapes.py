"""Storing shapes. A shape is the examples of one label that have similar proportions."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from shapeext.recognition import storage
from shapeext.recognition.category._hog import CELL_SAMPLES, ORIENTATIONS
from shapeext.recognition.category.hog import MAX_CELLS
from shapeext.recognition.category.parameters import CategoryParameters
from shapeext.recognition.category.responses import Templates
from shapeext.recognition.category.shape_verifier import ShapeVerifier
from shapeext.recognition.frames import Frames

SCHEMA: storage.Schema = {
    "example_shapes": ("i4", "examples"),
    "example_flipped": ("?", "examples"),
    "example_templates": ("i4", "examples"),
    "cell_mean": ("f4", ORIENTATIONS),
    "shape_clutter": ("f8", "shapes", 2),
    "template_sizes": ("i4", "shapes", 2, 4),  # coarse, then fine: count, rows, columns and samples a cell
    "templates": ("f4", "weights"),
}


class Shape(NamedTuple):
    """The templates of one shape, all facing the way its first example does."""

    flipped: np.ndarray  # per example: whether it faces the other way
    likeness: np.ndarray  # per example: its template
    coarse: np.ndarray  # (1, orientations, rows, columns)
    fine: np.ndarray  # (templates, orientations, rows, columns)
    samples: tuple[int, int]  # along a side of a coarse cell, and of a fine one
    clutter: np.ndarray  # the mean and the deviation of the fine score on clutter
    held_out: np.ndarray  # the evidence of examples under the others' templates; none if there is but one


def mean_aspect(frames: Frames) -> float:
    """Return the geometric mean of the widths over heights."""
    return float(np.exp(np.log(frames.aspects).mean()))


def shape_labels(arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return the number of each shape's label."""
    return arrays["example_labels"][np.unique(arrays["example_shapes"], return_index=True)[1]]


def pack_shapes(
    members: list[np.ndarray], shapes: list[Shape], cell_mean: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the arrays of `SCHEMA`, given the numbers of each shape's examples."""
    order = np.argsort(np.concatenate(members))
    templates = [
        pair for shape in shapes for pair in zip((shape.coarse, shape.fine), shape.samples, strict=True)
    ]
    sizes = [(len(weights), *weights.shape[2:], samples) for weights, samples in templates]
    return {
        "example_shapes": np.repeat(np.arange(len(shapes)), list(map(len, members)))[order],
        "example_flipped": np.concatenate([shape.flipped for shape in shapes])[order],
        "example_templates": np.concatenate([shape.likeness for shape in shapes])[order],
        "cell_mean": cell_mean,
        "shape_clutter": np.array([shape.clutter for shape in shapes]),
        "template_sizes": np.reshape(sizes, (-1, 2, 4)),
        "templates": np.concatenate([weights.ravel() for weights, _ in templates]),
    }


def unpack_shapes(
    arrays: Mapping[str, np.ndarray], frames: Frames, parameters: CategoryParameters
) -> list[ShapeVerifier]:
    """Check a model's arrays, and return a verifier for each of its shapes."""
    sizes = arrays["template_sizes"].reshape(-1, 4).astype(np.int64)
    grids = sizes[:, 1:3] - 2 * parameters.context
    if set(arrays["example_shapes"]) != set(range(len(sizes) // 2)):
        raise ValueError("example_shapes and template_sizes do not match")
    if min(sizes.min(), grids.min()) < 1 or grids.max() > MAX_CELLS or sizes[:, 3].max() > CELL_SAMPLES:
        raise ValueError("template_sizes is out of range")
    if arrays["shape_clutter"][:, 1].min() < 1e-9:
        raise ValueError("shape_clutter is out of range")
    parts = np.split(arrays["templates"], np.cumsum(ORIENTATIONS * sizes[:, :3].prod(axis=1))[:-1])
    templates = [
        Templates(part.reshape(count, ORIENTATIONS, rows, columns), arrays["cell_mean"], samples, parameters)
        for part, (count, rows, columns, samples) in zip(parts, sizes.tolist(), strict=True)
    ]
    verifiers = []
    for shape, clutter in enumerate(arrays["shape_clutter"]):
        own = arrays["example_shapes"] == shape
        coarse, fine = templates[2 * shape : 2 * shape + 2]
        storage.check_indexes("example_templates", arrays["example_templates"][own], fine.count)
        if np.ptp(arrays["example_labels"][own]):
            raise ValueError("example_shapes mixes labels")
        verifiers.append(
            ShapeVerifier(mean_aspect(frames[own]), coarse, fine, clutter, parameters.second_look)
        )
    return verifiers
