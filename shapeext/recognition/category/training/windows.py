"""The windows that a label's appearance is learned from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import box_overlaps, boxes_around
from shapeext.core.image import PreparedImage
from shapeext.core.records import Record
from shapeext.features.dense import DenseFeatures
from shapeext.recognition.category.appearance import describe
from shapeext.recognition.frames import Frames

NEGATIVE_OVERLAP = 0.3  # with an example, up to which a window may be a negative
_RIVAL_WINDOWS, _MOST_RIVAL_WINDOWS = 25, 150
SURROUNDINGS = 15  # how far an example's background reaches, in its sizes
# Deviations of the shifts, log stretches and turn of a jittered box, and of its log size.
_JITTER, _SIZE_JITTER = np.array([0.15, 0.15, 0.12, 0.12, 0.12]), 0.2
_SLIGHT, _WIDE = 0.3, 1.3
_CLUTTER_SIZES = (30, 200)


@dataclass(frozen=True, eq=False, repr=False)
class Windows(Record):
    """Boxes in the training images, each with the number of its image."""

    images: np.ndarray
    frames: Frames

    def describe(
        self, images: Sequence[PreparedImage], grid: tuple[int, int], features: Sequence[DenseFeatures]
    ) -> list[np.ndarray]:
        """Return the maps of one or more windows, from each of `features`."""
        groups = [np.flatnonzero(self.images == image) for image in np.unique(self.images)]
        parts = [describe(images[self.images[rows[0]]], self.frames[rows], grid, features) for rows in groups]
        order = np.argsort(np.concatenate(groups))
        return [np.concatenate(maps)[order] for maps in zip(*parts, strict=True)]

    def overlaps(self, others: "Windows") -> np.ndarray:
        """Return each window's greatest intersection over union with one of `others`."""
        greatest, own, theirs = np.zeros(len(self)), self.frames.bounds(), others.frames.bounds()
        for image in np.intersect1d(self.images, others.images):
            rows = self.images == image
            greatest[rows] = box_overlaps(own[rows, None], theirs[others.images == image]).max(axis=1)
        return greatest

    def moved(self, moves: np.ndarray) -> "Windows":
        """Apply rows of shifts, log stretches and a turn."""
        return Windows(self.images, self.frames.moved(moves[:, :2], np.exp(moves[:, 2:4]), moves[:, 4]))

    def transformed(self, eighths: np.ndarray, mirrored: np.ndarray) -> "Windows":
        """Turn by eighths of a turn and mirror. Quarter turns keep a box's outline where it was."""
        frames = self.frames
        sides = np.where((eighths % 4 == 2)[:, None], frames.sides[:, ::-1], frames.sides)
        angles = frames.angles + eighths * math.pi / 4
        return Windows(self.images, Frames(frames.centres, sides, angles, frames.mirrored ^ mirrored))


class Corpus(NamedTuple):
    """What one label is learned from. The last of `images` is the shipped clutter."""

    images: Sequence[PreparedImage]
    examples: Windows
    rivals: Windows  # other labels' examples, and look-alikes
    empty: Sequence[int]  # images that hold no object


def evenly(count: int, most: int) -> np.ndarray:
    """Return up to `most` of the numbers below `count`, evenly spread."""
    return np.linspace(0, count, min(count, most), endpoint=False, dtype=int)


def jitters(count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return slight moves and wide ones, and the overlap that a box keeps under each."""
    moves = random.normal(size=(count, len(_JITTER))) * _JITTER
    moves[:, 2:4] += random.normal(0, _SIZE_JITTER, (count, 1))
    moves *= random.choice([_SLIGHT, _WIDE], (count, 1))
    return moves, box_overlaps(
        boxes_around(moves[:, :2], np.exp(moves[:, 2:4])), boxes_around(np.zeros(2), np.ones(2))
    )


def undoing(moves: np.ndarray) -> np.ndarray:
    """Return the moves that take boxes back."""
    return -np.c_[moves[:, :2] / np.exp(moves[:, 2:4]), moves[:, 2:]]


def sure_negatives(corpus: Corpus, count: int, random: np.random.Generator) -> Windows:
    """Return `count` wrong boxes on the examples, and some boxes on their rivals."""
    windows, rivals = [_parts_and_wholes(corpus.examples, count, random)], corpus.rivals
    if len(rivals):
        count = min(_RIVAL_WINDOWS * len(rivals), _MOST_RIVAL_WINDOWS)
        windows.append(
            rivals[np.resize(random.permutation(len(rivals)), count)].moved(jitters(count, random)[0] / 2)
        )
        # An object may lie on a rival, but seldom fits a random part of it.
        windows.append(_parts_and_wholes(rivals, count, random))
    return _unboxed(Windows.concatenate(windows), corpus)


def _unboxed(windows: Windows, corpus: Corpus) -> Windows:
    return windows[windows.overlaps(corpus.examples) < NEGATIVE_OVERLAP]


def _parts_and_wholes(examples: Windows, count: int, random: np.random.Generator) -> Windows:
    """Return boxes much smaller or larger than the examples that they lie on, which are surely wrong."""
    moves = np.zeros((count, len(_JITTER)))
    moves[:, :2] = random.uniform(-0.4, 0.4, (count, 2))
    moves[:, 2:4] = random.uniform(-1.4, -0.5, (count, 1)) + random.normal(0, 0.12, (count, 2))
    moves[::4, 2:4] *= -0.8
    return examples[random.integers(len(examples), size=count)].moved(moves)


def surroundings(corpus: Corpus, count: int, random: np.random.Generator) -> Windows:
    """Return boxes like the examples', at random in their own images. Some will hold objects."""
    images, examples = corpus[:2]
    near = examples[random.integers(len(examples), size=count)]
    like = examples.frames[random.integers(len(examples), size=count)]
    limits = np.array([(image.width, image.height) for image in images])[near.images]
    sides = like.sides * np.exp(random.normal(-0.1, 0.35, (count, 1)))
    sides *= np.minimum((limits / sides).min(axis=1, keepdims=True), 1)
    reach = SURROUNDINGS * near.frames.sizes[:, None]
    low = np.maximum(near.frames.centres - reach, 0.3 * sides)
    high = np.minimum(near.frames.centres + reach, limits - 0.3 * sides)
    centres = low + random.random((count, 2)) * (high - low)
    return _unboxed(
        Windows(near.images, Frames(centres, sides, like.angles, random.random(count) < 0.5)), corpus
    )


def clutter(corpus: Corpus, count: int, random: np.random.Generator) -> Windows:
    """Return boxes of the examples' proportions and of many sizes, at random in the shipped clutter."""
    examples, image, number = corpus.examples, corpus.images[-1], len(corpus.images) - 1
    poses = np.column_stack(
        [
            random.uniform(0, (image.width, image.height), (count, 2)),
            random.uniform(math.log(_CLUTTER_SIZES[0]), math.log(_CLUTTER_SIZES[1]), count),
            random.choice([0, 0, 0, math.pi / 2], count),
        ]
    )
    aspects = random.choice(examples.frames.aspects, count)
    return Windows(np.full(count, number), Frames.of_poses(poses, aspects, random.random(count) < 0.5))
