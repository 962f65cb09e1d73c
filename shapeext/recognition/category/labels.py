"""What a category model knows of each label as a whole, and how that is stored."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from shapeext.features.dense import DenseFeatures
from shapeext.recognition import storage
from shapeext.recognition.category._channels import CHANNELS
from shapeext.recognition.category.appearance import MOST_CELLS, MOVES, Discriminant
from shapeext.recognition.category.channels import RING, Channels, FigureGround
from shapeext.recognition.category.parameters import CategoryParameters
from shapeext.recognition.frames import Frames
from shapeext.recognition.hough import view_angles
from shapeext.recognition.options import SearchOptions

CUES = ("shape", "appearance", "figure", "network")
_GROWTH_REACH = 1.04  # in log size, either way
_MOST_ROOM = 5000
_FEW_ANGLES = 2
_RARE_ANGLE = 0.1  # of the commonest; each angle costs a search
_FARTHEST = 5.0  # deviations; beyond them the picture was probably taken at another zoom

SCHEMA: storage.Schema = {
    "label_trust": ("f8", "labels", len(CUES)),
    "label_bars": ("f8", "labels"),
    "label_widths": ("f8", "labels"),
    "label_priors": (
        "f8",
        "labels",
        2,
        2,
    ),  # of log size, then log aspect: the mean, and 1 over the deviation
    "label_roundness": ("f8", "labels"),
    "label_strong": ("f8", "labels"),
    "label_grids": ("i4", "labels", 2, 3),  # built-in, then network: rows, columns and the number of weights
    "channel_means": ("f4", "labels", CHANNELS),
    "discriminants": ("f4", 2, "coefficients"),  # for grey images, then colour ones
}
# The arrays that hold one field of each `Label`.
_FIELDS = {
    "trust": "label_trust",
    "bar": "label_bars",
    "width": "label_widths",
    "priors": "label_priors",
    "roundness": "label_roundness",
    "strong": "label_strong",
    "channel_mean": "channel_means",
}


class Appearance(NamedTuple):
    """A label's discriminants, for grey images or for colour ones."""

    channels: Discriminant
    figure: Discriminant
    network: Discriminant | None


@dataclass(frozen=True)
class Label:
    """One kind of object. Evidence is in standard deviations of what clutter gives."""

    frames: Frames  # of its examples
    trust: np.ndarray  # the weights of the CUES
    bar: float  # the evidence that scores 0.5
    width: float  # the evidence past the bar that scores 0.85
    priors: np.ndarray
    roundness: float
    strong: float  # the evidence of appearance from which a window is probably an object
    channel_mean: np.ndarray
    appearances: tuple[Appearance, ...]  # grey and colour; none if the label was learned by shape alone

    def prior(self, frames: Frames, parameters: CategoryParameters) -> np.ndarray:
        """Return the evidence of size and proportions: Student's t about the examples', and growth."""
        (size, size_precision), (aspect, aspect_precision) = self.priors
        larger, wider = np.log(frames.sizes) - size, np.log(frames.aspects) - aspect
        evidence = parameters.growth * larger.clip(-_GROWTH_REACH, _GROWTH_REACH)
        for weight, apart in (
            (parameters.size_weight, larger * size_precision),
            (parameters.aspect_weight, wider * aspect_precision),
        ):
            evidence -= weight * np.log1p(np.minimum(apart**2, _FARTHEST**2) / 2)
        return evidence

    def room(self, box: Sequence[float]) -> float:
        """Return how many objects a box has room for, up to a limit: weak hypotheses are budgeted by this."""
        return min((box[2] - box[0]) * (box[3] - box[1]) / self._area, _MOST_ROOM)

    def smallest_voted(self, options: SearchOptions, parameters: CategoryParameters) -> float:
        """Return the size below which sliding windows alone propose. Voting at many angles is dear."""
        turning = len(view_angles(*options.angles, self.base_angles(options))) > _FEW_ANGLES
        return parameters.smallest_voted * (1 + turning)

    def either_way(self, options: SearchOptions) -> bool:
        """Say whether objects may face both ways."""
        return options.mirror or bool(self.frames.mirrored.any())

    def base_angles(self, options: SearchOptions) -> np.ndarray:
        """Return the angles at which an object lies as one of the examples, or its mirror image, does."""
        return np.union1d(self._angles, -self._angles) if options.mirror else self._angles

    def allowed(self, frames: Frames, options: SearchOptions) -> Frames:
        """Turn each frame to the nearest angle that the search asks for."""
        if options.angles[1] - options.angles[0] >= math.tau:
            return frames
        bases = self.base_angles(options)
        turns, misses = nearest_within(frames.angles[:, None] - bases, options.angles)
        nearest = misses.argmin(axis=1)
        angles = bases[nearest] + turns[np.arange(len(frames)), nearest]
        return Frames(frames.centres, frames.sides, angles, frames.mirrored)

    @cached_property
    def _area(self) -> float:
        return float(np.median(self.frames.sizes)) ** 2

    @cached_property
    def _angles(self) -> np.ndarray:
        angles, counts = np.unique(self.frames.angles, return_counts=True)
        return angles[counts >= _RARE_ANGLE * counts.max()]


def nearest_within(angles: np.ndarray, limits: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest angles in a range, and how far those are."""
    middle = (limits[0] + limits[1]) / 2
    unwrapped = (angles - middle + math.pi) % math.tau - math.pi + middle
    nearest = unwrapped.clip(*limits)
    return nearest, abs(unwrapped - nearest)


def pack_labels(labels: Sequence[Label]) -> dict[str, np.ndarray]:
    """Return the arrays of `SCHEMA`."""

    def layout(discriminant: Discriminant | None) -> tuple[int, int, int]:
        return (0, 0, 0) if discriminant is None else (*discriminant.grid, discriminant.weights.shape[1])

    def weights(variant: int) -> np.ndarray:
        parts = [part for label in labels for part in label.appearances[variant] if part is not None]
        return np.concatenate([part.weights.ravel() for part in parts])

    return {
        **{name: np.array([getattr(label, field) for label in labels]) for field, name in _FIELDS.items()},
        "label_grids": np.array([list(map(layout, label.appearances[0][::2])) for label in labels]),
        "discriminants": np.array([weights(0), weights(1)]),
    }


def unpack_labels(
    arrays: Mapping[str, np.ndarray], frames: Frames, network: DenseFeatures | None
) -> list[Label]:
    """Check a model's arrays, and return its labels."""
    grids, remaining = arrays["label_grids"], arrays["discriminants"]
    if len(grids) != arrays["example_labels"].max() + 1:
        raise ValueError("label_grids and labels do not match")
    if grids.min() < 0 or grids[..., :2].max() > MOST_CELLS or (grids.any(axis=2) != grids.all(axis=2)).any():
        raise ValueError("label_grids is out of range")
    if (grids[:, 1].any(axis=1) != (network is not None)).any():
        raise ValueError("label_grids and features do not match")
    if (abs(arrays["label_roundness"] - 0.5) > 0.5).any() or arrays["label_widths"].min() < 1e-3:
        raise ValueError("label_roundness or label_widths is out of range")

    def take(features: DenseFeatures, grid: tuple[int, int], rows: int, length: int) -> list[Discriminant]:
        nonlocal remaining
        taken, remaining = np.split(remaining, [rows * length], axis=1)
        return [Discriminant(features, grid, weights.reshape(rows, length)) for weights in taken]

    labels = []
    for number, ((rows, columns, length), (*grid, network_length)) in enumerate(grids.tolist()):
        appearances: tuple[Appearance, ...] = ()
        if length:
            cells = (rows + 2 * RING) * (columns + 2 * RING)
            if length != CHANNELS * cells + 1:
                raise ValueError("label_grids has the wrong number of weights")
            channels = take(Channels(), (rows, columns), 1 + MOVES, length)
            figure = take(FigureGround(), (rows, columns), 1, 2 * cells + 1)
            learned = take(network, tuple(grid), 1 + MOVES, network_length) if network else (None, None)
            appearances = tuple(map(Appearance, channels, figure, learned))
        fields: dict[str, Any] = {field: arrays[name][number] for field, name in _FIELDS.items()}
        labels.append(Label(frames[arrays["example_labels"] == number], **fields, appearances=appearances))
    if remaining.size:
        raise ValueError("discriminants and label_grids do not match")
    return labels
