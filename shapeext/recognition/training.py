"""Making and loading models of any method."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from shapeext.core import checks
from shapeext.core.workers import count_workers
from shapeext.io.files import PathLike
from shapeext.io.images import ImageLike
from shapeext.io.preparing import prepare_image
from shapeext.recognition.category.model import CategoryModel
from shapeext.recognition.examples import Example, Specimen, load_specimen
from shapeext.recognition.jurie_schmid import JurieSchmidModel
from shapeext.recognition.model import Model
from shapeext.recognition.rigid.migration import from_format_1 as rigid_from_format_1
from shapeext.recognition.rigid.model import RigidModel
from shapeext.recognition.rigid.training import train_rigid
from shapeext.recognition.storage import read_model

Arrays = dict[str, np.ndarray]


class Method(NamedTuple):
    """A kind of model, how it is learned, and how a file of format 1 gives its arrays and parameters."""

    model: type[Model]
    train: Callable[[list[Specimen], list[Specimen], int], Model]
    from_format_1: Callable[[Arrays], tuple[Arrays, dict[str, Any]]]


METHODS = {
    "category": Method(CategoryModel, CategoryModel.fit, lambda arrays: (arrays, {})),
    "jurie-schmid": Method(JurieSchmidModel, JurieSchmidModel.fit, lambda arrays: (arrays, {})),
    "rigid": Method(RigidModel, train_rigid, rigid_from_format_1),
}


def train(
    examples: Iterable[Example] | Example,
    method: str = "category",
    negatives: Iterable[Example | ImageLike] = (),
    *,
    workers: int | None = None,
) -> Model:
    """Learn one model of all the examples' labels.

    Parameters
    ----------
    examples
        One or more per label.
    method
        "category" for objects that vary, "rigid" for parts and symbols that do not, or "jurie-schmid"
        for the 2004 paper as printed.
    negatives
        Images without the objects, or examples of look-alikes that should not be found.
    workers
        Threads; by default, one per usable core.
    """
    kind = METHODS[checks.choice("method", method, METHODS)]
    specimens = [
        load_specimen(item, f"examples[{i}]") for i, item in enumerate(_listed("examples", examples))
    ]
    if not specimens:
        raise ValueError("examples is empty")
    others = [
        _load_negative(item, f"negatives[{i}]") for i, item in enumerate(_listed("negatives", negatives))
    ]
    return kind.train(specimens, [other for other in others if other is not None], count_workers(workers))


def load_model(path: PathLike) -> Model:
    """Read a model that `Model.save` wrote. The file is checked, and no code in it can run."""
    header, arrays = read_model(path)
    try:
        kind = METHODS[checks.choice("method", header["method"], METHODS)]
        if header["version"] == 1:
            arrays, parameters = kind.from_format_1(arrays)
            header |= {"thresholds": header["threshold"], "parameters": parameters}
        checked = kind.model.parameter_type.from_stored(header["parameters"])
        return kind.model(header["labels"], header["thresholds"], arrays, checked)
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is a damaged model: {error}") from error


def _listed(name: str, items: Iterable | Example) -> list:
    if isinstance(items, Example):
        return [items]
    if isinstance(items, str | bytes) or hasattr(items, "__array__") or not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a list, not {type(items).__name__}")
    return list(items)


def _load_negative(negative: Example | ImageLike, name: str) -> Specimen | None:
    if isinstance(negative, Example):
        return load_specimen(negative, name)
    image = prepare_image(negative, name)
    # An empty background is a fair negative, with nothing to learn from it.
    return load_specimen(Example(image), name) if np.ptp(image.pixels, axis=(0, 1)).any() else None
