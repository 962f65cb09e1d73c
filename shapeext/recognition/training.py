"""Making and loading models of any method."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from shapeext.core import checks
from shapeext.core.workers import count_workers
from shapeext.features.dense import DenseFeatures
from shapeext.features.network import Network, checked_features
from shapeext.io.files import PathLike
from shapeext.io.images import ImageLike
from shapeext.io.preparing import prepare_image
from shapeext.recognition.category.migration import from_format_1 as category_from_format_1
from shapeext.recognition.category.model import CategoryModel
from shapeext.recognition.examples import Example, Prepared, Specimen, fit_usable, load_specimens
from shapeext.recognition.jurie_schmid.model import JurieSchmidModel
from shapeext.recognition.jurie_schmid.training import from_format_1 as jurie_schmid_from_format_1
from shapeext.recognition.jurie_schmid.training import train_jurie_schmid
from shapeext.recognition.model import Model
from shapeext.recognition.rigid.migration import from_format_1 as rigid_from_format_1
from shapeext.recognition.rigid.model import RigidModel
from shapeext.recognition.rigid.training import train_rigid
from shapeext.recognition.storage import read_model

Arrays = dict[str, np.ndarray]


class Method(NamedTuple):
    """A kind of model, how it is learned, and how a file of format 1 gives its arrays and parameters."""

    model: type[Model]
    train: Callable[..., Model]  # from specimens, negatives and workers, then features if it takes them
    from_format_1: Callable[[Arrays], tuple[Arrays, dict[str, Any]]]
    takes_features: bool = False


def _train_category(*arguments: Any) -> Model:
    # It brings SciPy, whose import would take longer than most searches.
    from shapeext.recognition.category.training.train import train_category

    return train_category(*arguments)


METHODS = {
    "category": Method(CategoryModel, _train_category, category_from_format_1, takes_features=True),
    "jurie-schmid": Method(JurieSchmidModel, train_jurie_schmid, jurie_schmid_from_format_1),
    "rigid": Method(RigidModel, train_rigid, rigid_from_format_1),
}


def train(
    examples: Iterable[Example] | Example,
    method: str = "category",
    negatives: Iterable[Example | ImageLike] = (),
    *,
    features: DenseFeatures | PathLike | None = None,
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
        Images without the objects, or examples of look-alikes that should not be found. One that bears
        a label of the examples speaks of that label alone.
    features
        For a category model, more features to verify with: the name of a pretrained network on the Hugging
        Face Hub, which is downloaded if need be, a folder that holds one, a `Network`, or your own
        `DenseFeatures`.
    workers
        Threads; by default, one per usable core.

    Examples
    --------
    >>> from skimage import data
    >>> coins = data.coins()
    >>> model = train([Example(coins, box) for box in [(305, 15, 365, 73), (21, 30, 68, 78)]])
    >>> len(model.find(coins))
    24
    """
    kind = METHODS[checks.choice("method", method, METHODS)]
    specimens, others = _load(_listed("examples", examples), _listed("negatives", negatives))
    extras = _feature_arguments(kind, method, features)
    return fit_usable(lambda usable: kind.train(usable, others, count_workers(workers), *extras), specimens)


def load_model(path: PathLike, *, features: DenseFeatures | PathLike | None = None) -> Model:
    """Read a model that `Model.save` wrote. The file is checked, and no code in it can run.

    A model that was trained with a network finds it by its name, and downloads nothing unless `features`
    names it again. `features` may also give it in another folder or on another device, or give your own.
    """
    header, arrays = read_model(path)
    with _damage(path):
        kind = METHODS[checks.choice("method", header["method"], METHODS)]
        if header["version"] == 1:
            arrays, parameters = kind.from_format_1(arrays)
            header |= {"thresholds": header["threshold"], "parameters": parameters}
        checked = kind.model.parameter_type.from_stored(header["parameters"])
        stored = [str(header["features"][key]) for key in ("name", "digest")] if "features" in header else []
    if not stored and features is not None:
        raise ValueError(f"{path} was trained without features, so it cannot use them")
    if stored and features is None:
        features = Network(stored[0], download=False)
    extras = [
        checked_features(each, *stored) for each in _feature_arguments(kind, header["method"], features)
    ]
    with _damage(path):
        return kind.model(header["labels"], header["thresholds"], arrays, checked, *extras)


@contextmanager
def _damage(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is a damaged model: {error}") from error


def _feature_arguments(
    kind: Method, method: str, features: DenseFeatures | PathLike | None
) -> list[DenseFeatures]:
    if features is None:
        return []
    if not kind.takes_features:
        raise ValueError(f"features are for category models, not for a {method} one")
    return [features if isinstance(features, DenseFeatures) else Network(features)]


def _listed(name: str, items: Iterable | Example) -> list:
    if isinstance(items, Example):
        return [items]
    if isinstance(items, str | bytes) or hasattr(items, "__array__") or not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a list, not {type(items).__name__}")
    return list(items)


def _load(
    examples: list[Example], negatives: list[Example | ImageLike]
) -> tuple[list[Specimen], list[Specimen]]:
    if not examples:
        raise ValueError("examples is empty")
    prepared: Prepared = {}  # a negative may lie in an example's image
    specimens, others = load_specimens(examples, prepared=prepared), []
    for place, negative in enumerate(negatives):
        if isinstance(negative, Example):
            others.append(negative)
        # An empty background is a fair negative, with nothing to learn from it.
        elif np.ptp((image := prepare_image(negative, f"negatives[{place}]")).pixels, axis=(0, 1)).any():
            others.append(Example(image, label=""))
    return specimens, load_specimens(others, "negatives", prepared)
