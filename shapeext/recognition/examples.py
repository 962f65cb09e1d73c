"""What a model learns from."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from shapeext.core.geometry import box_centres
from shapeext.core.image import PreparedImage
from shapeext.io.annotations import Annotation, annotation_files, preferred_split, read_annotations
from shapeext.io.files import FOREIGN_SUFFIXES, PathLike, as_path
from shapeext.io.images import ImageLike, as_mask, list_pages
from shapeext.io.outlines import Outline, Patch
from shapeext.io.preparing import prepare_image
from shapeext.io.text import composed

Result = TypeVar("Result")

SMALLEST_SIDE = 4
# Annotators let boxes run a little over the border; a box that is mostly outside is a mistake.
_LEAST_INSIDE = 0.5


class _Undrawn(NamedTuple):
    """An annotated object's mask, which takes no memory until it is needed."""

    outline: Outline
    size: tuple[int, int]


class _DrawnOnDemand:
    """A field that reads as an array even while it holds an `_Undrawn` mask."""

    def __get__(self, example: Any, owner: type) -> Any:
        mask = None if example is None else vars(example)["mask"]
        return mask.outline.mask(*mask.size) if isinstance(mask, _Undrawn) else mask

    def __set__(self, example: Any, mask: Any) -> None:
        vars(example)["mask"] = mask


@dataclass(frozen=True, eq=False, repr=False)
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
    source
        The annotations or folder that it was read from. Training skips such an example with a warning if it
        can learn nothing from it, where any other is an error.
    """

    image: ImageLike | PreparedImage
    box: ArrayLike | None = None
    mask: Any = _DrawnOnDemand()
    label: str = "object"
    reference: ArrayLike | None = None
    source: Path | None = field(default=None, kw_only=True)

    def relabelled(self, label: str) -> "Example":
        """Return the same example under another label."""
        return replace(self, label=label, mask=vars(self)["mask"])

    def __repr__(self) -> str:
        return f"Example(box={self.box!r}, label={self.label!r}, reference={self.reference!r})"


class Specimen(NamedTuple):
    """An example that has been read and checked. Those of one image share its `image`."""

    name: str
    image: PreparedImage
    box: np.ndarray
    patch: Patch | None
    label: str
    reference: np.ndarray
    example: Example | None = None

    @property
    def mask(self) -> np.ndarray | None:
        """`patch` on the whole image, made afresh on each use."""
        return None if self.patch is None else self.patch.mask(self.image.width, self.image.height)


class SkippedExample(UserWarning):
    """Nothing could be learned from `example`, so the model's examples are numbered without it."""

    example: Example


def read_examples(
    path: PathLike, *, images: PathLike | None = None, format: str | None = None, **options: Any
) -> list[Example]:
    """Make an example of every object in annotations, or of every image in a folder of crops.

    The arguments are those of `read_annotations`, but a YAML gives only its ``train`` split by default, and
    unusable boxes are skipped with a warning. A folder without annotation files, or any folder with
    ``format="crops"``, holds crops; each is labelled with the name of the folder that it lies in.

    Examples
    --------
    >>> _ = Path("nuts.csv").write_text("image,width,height,label,x0,y0,x1,y1\\na.png,64,48,nut,8,8,30,20")
    >>> read_examples("nuts.csv")
    [Example(box=array([ 8.,  8., 30., 20.]), label='nut', reference=None)]
    """
    path = as_path(path)
    if format == "crops" or (format is None and path.is_dir() and not annotation_files(path)):
        examples = list(_crops(path))
    else:
        options = {
            "skip_unusable": True,
            **options,
            "split": options.get("split") or preferred_split(path, "train"),
        }
        examples = [
            example
            for annotation in read_annotations(path, format, images, **options)
            for example in _objects(annotation, path)
        ]
    if not examples:
        raise ValueError(f"{path} holds no examples")
    return examples


# The images prepared so far, by path or id. Holding on to an array keeps its id from being used again.
Prepared = dict[Any, tuple[Any, PreparedImage]]


def load_specimens(
    examples: Iterable[Example], name: str = "examples", prepared: Prepared | None = None
) -> list[Specimen]:
    """Read and check examples, preparing each image once. Errors call them ``name[0]`` and so on."""
    prepared = {} if prepared is None else prepared
    specimens, faults = [], []
    for place, example in enumerate(examples):
        title = f"{name}[{place}]"
        given = _checked(example, title).image
        key = os.fspath(given) if isinstance(given, str | os.PathLike) else id(given)
        if key not in prepared:
            prepared[key] = given, prepare_image(given, title)
        try:
            specimens.append(_specimen(example, prepared[key][1], title))
        except ValueError as error:
            _skip(example, error)
            faults.append(error)
    if faults and not specimens:
        raise faults[0]
    return specimens


def load_specimen(example: Example, name: str) -> Specimen:
    """Read an example's image, and refuse it by `name` if nothing can be learned from it."""
    return _specimen(example, prepare_image(_checked(example, name).image, name), name)


def fit_usable(fit: Callable[[list[Specimen]], Result], specimens: list[Specimen]) -> Result:
    """Return ``fit(specimens)``, without any from a file that it refuses by name in a `ValueError`."""
    while True:
        try:
            return fit(specimens)
        except ValueError as error:
            refused = [each for each in specimens if each.name in str(error)]
            if not 0 < len(refused) < len(specimens):
                raise
            for each in refused:
                _skip(each.example, error)
            specimens = [each for each in specimens if each.name not in str(error)]


def _crops(folder: Path) -> Iterator[Example]:
    for file in list_pages(folder):
        if tool := FOREIGN_SUFFIXES.get(file.suffix.lower()):
            warnings.warn(f"skipped {file}: install {tool} and convert it to PNG or TIFF", stacklevel=3)
        else:
            yield Example(file, label=composed(file.absolute().parent.name), source=folder)


def _objects(annotation: Annotation, source: Path) -> Iterator[Example]:
    for row in np.flatnonzero(~annotation.ignored).tolist():
        box, outline = annotation.boxes[row], annotation.outlines[row]
        try:
            _part_inside(box, annotation.size, annotation.path)
        except ValueError as error:
            warnings.warn(f"skipped an example: {error}", stacklevel=3)
        else:
            mask = None if outline is None else _Undrawn(outline, annotation.size)
            yield Example(annotation.path, box, mask, str(annotation.labels[row]), source=source)


def _skip(example: Example | None, error: ValueError) -> None:
    if example is None or example.source is None:
        raise error
    warning = SkippedExample(f"skipped an example: {error}")
    warning.example = example
    warnings.warn(warning, stacklevel=4)


def _checked(example: Example, name: str) -> Example:
    if not isinstance(example, Example):
        raise TypeError(f"{name} must be an Example, not {type(example).__name__}")
    return example


def _specimen(example: Example, image: PreparedImage, name: str) -> Specimen:
    if isinstance(example.image, str | os.PathLike):
        name = f"{name} ({example.image})"
    if not isinstance(example.label, str):
        raise TypeError(f"the label of {name} must be a string, not {example.label!r}")
    patch = _patch(vars(example)["mask"], image, f"the mask of {name}")
    if example.box is not None:
        box = _numbers(f"the box of {name}", example.box, 4)
    else:
        box = np.array((0, 0, image.width, image.height) if patch is None else patch.box, float)
    _check_contents(box, image, patch, name)
    centre = box_centres(box)
    reference = (
        centre if example.reference is None else _numbers(f"the reference of {name}", example.reference, 2)
    )
    return Specimen(name, image, box, patch, str(example.label), reference, example)


def _patch(mask: Any, image: PreparedImage, name: str) -> Patch | None:
    if mask is None:
        return None
    if isinstance(mask, _Undrawn):
        try:
            patch = mask.outline.patch(image.width, image.height)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    else:
        patch = Patch.around(as_mask(mask, image.shape, name))
    if not patch.pixels.size:
        raise ValueError(f"{name} is empty")
    return patch


def _part_inside(box: np.ndarray, size: tuple[int, int], name: object) -> np.ndarray:
    """Clip a box to its image, if enough of it is left."""
    if (box[2:] <= box[:2]).any():
        raise ValueError(f"{_shown(box, name)} is inverted or empty: a box is (x0, y0, x1, y1)")
    inside = box.clip(0, size * 2)
    if (inside[2:] - inside[:2]).prod() < _LEAST_INSIDE * (box[2:] - box[:2]).prod():
        raise ValueError(f"{_shown(box, name)} lies mostly outside its {size[0]} x {size[1]} image")
    if (inside[2:] - inside[:2]).min() < SMALLEST_SIDE:
        raise ValueError(f"{_shown(box, name)} is too small: each side needs {SMALLEST_SIDE} pixels")
    return inside


def _check_contents(box: np.ndarray, image: PreparedImage, patch: Patch | None, name: str) -> None:
    inside = np.rint(_part_inside(box, (image.width, image.height), name)).astype(int)
    if patch is not None:
        left, top, right, bottom = (inside - (patch.left, patch.top) * 2).clip(0)
        if not patch.pixels[top:bottom, left:right].any():
            raise ValueError(f"{_shown(box, name)} misses its mask")
    # A tight box round a plain rectangle has its outline just outside.
    left, top, right, bottom = (inside + np.array([-2, -2, 2, 2])).clip(0)
    pixels = image.pixels[top:bottom, left:right]
    if (pixels == pixels[0, 0]).all():
        raise ValueError(f"{_shown(box, name)} is blank")


def _shown(box: np.ndarray, name: object) -> str:
    return f"the box ({', '.join(f'{value:g}' for value in box)}) of {name}"


def _numbers(name: str, values: ArrayLike, count: int) -> np.ndarray:
    try:
        numbers = np.array(values, float).reshape(count)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be {count} numbers, not {values!r}") from None
    if not (abs(numbers) < 1e9).all():
        raise ValueError(f"{name} must be finite pixel positions, not {values!r}")
    return numbers
