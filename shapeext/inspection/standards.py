"""What a rigid model's examples say of good parts. It is worked out on first use, and kept with the model."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from shapeext.core.geometry import box_sides, to_edges, to_points, transform_points
from shapeext.core.image import PreparedImage
from shapeext.inspection.rectifying import compose, invert, translation
from shapeext.inspection.reference import Reference
from shapeext.inspection.variation import Variation
from shapeext.recognition.examples import Example
from shapeext.recognition.rigid.model import RigidModel
from shapeext.recognition.training import train

_MOST_OTHERS = 32  # examples from which one example's variation is learned
_PADDING = 8

Value = TypeVar("Value")
_kept: WeakKeyDictionary[RigidModel, dict[tuple, Any]] = WeakKeyDictionary()
_lock = threading.RLock()


def reference(model: RigidModel, example: int) -> Reference:
    """Return an example, prepared for comparison."""
    box = model.arrays["example_boxes"][example]
    return keep(model, ("reference", example), lambda: Reference(model.example_patch(example), box))


def variation(model: RigidModel, example: int) -> Variation:
    """Return how parts may differ from an example, going by the others of its label."""

    def learn() -> Variation:
        own, labels, views = reference(model, example), model.arrays["example_labels"], []
        others = [other for other in np.flatnonzero(labels == labels[example]).tolist() if other != example]
        for other in others[:_MOST_OTHERS]:
            if (pose := pose_between(model, example, other)) is not None:
                patch = model.example_patch(other)
                views.append(own.view(PreparedImage(patch.pixels), compose(invert(patch.transform), pose)))
        return Variation(own, views)

    return keep(model, ("variation", example), learn)


def pose_between(model: RigidModel, source: int, target: int) -> np.ndarray | None:
    """Return the transform from one example's image to another's of its label, if they show the same part."""
    labels = model.arrays["example_labels"]
    if source == target:
        return translation(0, 0)
    # Going through the label's first example takes one search for each example, not for each pair.
    first = int(np.argmax(labels == labels[source]))
    to_source, to_target = (_located(model, first, each) for each in (source, target))
    if to_source is not None and to_target is not None:
        return compose(to_target, invert(to_source))
    return _located(model, source, target) if to_source is None and to_target is None else None


def _located(model: RigidModel, source: int, target: int) -> np.ndarray | None:
    def finder() -> Any:
        patch, box = model.example_patch(source), model.arrays["example_boxes"][source].reshape(2, 2)
        box = to_edges(transform_points(invert(patch.transform), to_points(box))).ravel()
        mask = None if patch.weights is None else patch.weights > 0.5
        return train([Example(patch.pixels, box, mask)], "rigid", workers=1)

    def locate() -> np.ndarray | None:
        own, other = model.example_patch(source), model.example_patch(target)
        sides = box_sides(model.arrays["example_boxes"][[source, target]]).max(axis=1)
        scale = sides[1] / sides[0] * own.transform[0, 0] / other.transform[0, 0]
        padded = np.pad(PreparedImage(other.pixels).grey, _PADDING, "edge")
        found = keep(model, ("finder", source), finder).find(
            padded, max_count=1, scale_range=(scale / 1.6, scale * 1.6), workers=1
        )
        if not len(found):
            return None
        to_other = compose(other.transform, translation(-_PADDING, -_PADDING))
        return compose(to_other, compose(found.transforms[0], invert(own.transform)))

    return translation(0, 0) if source == target else keep(model, ("pose", source, target), locate)


def keep(model: RigidModel, key: tuple, make: Callable[[], Value]) -> Value:
    """Return what `make` returned the first time that this model was asked for `key`."""
    with _lock:
        kept = _kept.setdefault(model, {})
        if key not in kept:
            kept[key] = make()
        return kept[key]
