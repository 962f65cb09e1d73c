"""What a model learns from."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapeext.core.geometry import box_centres
from shapeext.core.image import PreparedImage
from shapeext.io.annotations import annotation_files, read_annotations
from shapeext.io.files import PathLike, as_path, list_images
from shapeext.io.images import ImageLike, as_mask
from shapeext.io.preparing import prepare_image

SMALLEST_SIDE = 4
# Annotators let boxes run a little over the border; a box that is mostly outside is a mistake.
_LEAST_INSIDE = 0.5


@dataclass(frozen=True, eq=False)
class Example:
    """One object in one image.

    Attributes
    ----------
    image
        An array, a path or a PIL image.
    box
        ``(x0, y0, x1, y1)`` on pixel edges. By default the mask's extent, or else the whole image.
    mask
        Nonzero on the object, and of the image's size.
    label
        The name that detections carry.
    reference
        The ``(x, y)`` that detections report as their position. By default the box's centre.
    """

    image: ImageLike | PreparedImage = field(repr=False)
    box: ArrayLike | None = None
    mask: ImageLike | None = field(default=None, repr=False)
    label: str = "object"
    reference: ArrayLike | None = None


class Specimen(NamedTuple):
    """An example that has been read and checked."""

    name: str
    image: PreparedImage
    box: np.ndarray
    mask: np.ndarray | None
    label: str
    reference: np.ndarray


def read_examples(
    path: PathLike, *, images: PathLike | None = None, format: str | None = None
) -> list[Example]:
    """Make an example of every object in annotations, or of every image in a folder of crops.

    The arguments are those of `read_annotations`. A folder without annotation files, or any folder with
    ``format="crops"``, holds crops; each is labelled with the name of the folder that it lies in.
    """
    if format == "crops" or (
        format is None and as_path(path).is_dir() and not annotation_files(as_path(path))
    ):
        examples = [Example(file, label=file.absolute().parent.name) for file in list_images(path)]
    else:
        examples = [
            Example(annotation.path, annotation.boxes[i], annotation.mask(i), str(annotation.labels[i]))
            for annotation in read_annotations(path, format=format, images=images)
            for i in map(int, np.flatnonzero(~annotation.ignored))
        ]
    if not examples:
        raise ValueError(f"{path} holds no examples")
    return examples


def load_specimen(example: Example, name: str) -> Specimen:
    """Read an example's image, and refuse it by `name` if nothing can be learned from it."""
    if not isinstance(example, Example):
        raise TypeError(f"{name} must be an Example, not {type(example).__name__}")
    image = prepare_image(example.image, name)
    grey = image.grey
    if isinstance(example.image, str | os.PathLike):
        name = f"{name} ({example.image})"
    if not isinstance(example.label, str):
        raise TypeError(f"the label of {name} must be a string, not {example.label!r}")
    mask = None if example.mask is None else as_mask(example.mask, grey.shape, f"the mask of {name}")
    if mask is not None and not mask.any():
        raise ValueError(f"the mask of {name} is empty")

    if example.box is not None:
        box = _numbers(f"the box of {name}", example.box, 4)
    elif mask is not None:
        columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
        box = np.array([columns[0], rows[0], columns[-1] + 1, rows[-1] + 1], float)
    else:
        box = np.array([0, 0, grey.shape[1], grey.shape[0]], float)
    _check_box(name, box, grey, mask)
    centre = box_centres(box)
    reference = (
        centre if example.reference is None else _numbers(f"the reference of {name}", example.reference, 2)
    )
    return Specimen(name, image, box, mask, str(example.label), reference)


def _check_box(name: str, box: np.ndarray, grey: np.ndarray, mask: np.ndarray | None) -> None:
    height, width = grey.shape
    shown = f"the box ({', '.join(f'{value:g}' for value in box)}) of {name}"
    if (box[2:] <= box[:2]).any():
        raise ValueError(f"{shown} is inverted or empty: a box is (x0, y0, x1, y1)")
    inside = box.clip(0, [width, height, width, height])
    if (inside[2:] - inside[:2]).prod() < _LEAST_INSIDE * (box[2:] - box[:2]).prod():
        raise ValueError(f"{shown} lies mostly outside its {width} x {height} image")
    if (inside[2:] - inside[:2]).min() < SMALLEST_SIDE:
        raise ValueError(f"{shown} is too small: each side needs {SMALLEST_SIDE} pixels")
    left, top, right, bottom = np.rint(inside).astype(int)
    if mask is not None and not mask[top:bottom, left:right].any():
        raise ValueError(f"{shown} misses its mask")
    # A tight box round a plain rectangle has its outline just outside.
    if np.ptp(grey[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2]) == 0:
        raise ValueError(f"{name} is blank")


def _numbers(name: str, values: ArrayLike, count: int) -> np.ndarray:
    try:
        numbers = np.array(values, float).reshape(count)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be {count} numbers, not {values!r}") from None
    if not (abs(numbers) < 1e9).all():
        raise ValueError(f"{name} must be finite pixel positions, not {values!r}")
    return numbers
