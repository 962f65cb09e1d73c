"""What is kept of a picture to find its crops, and to dismiss unrelated pictures without reading them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapeext.core.geometry import to_edges
from shapeext.io.images import as_grey
from shapeext.retrieval.describing.signatures import LENGTH, signature
from shapeext.retrieval.describing.straighten import straightened
from shapeext.retrieval.duplicates.keypoints import (
    DESCRIPTOR_LENGTH,
    Keypoints,
    detect_keypoints,
    similarities,
)
from shapeext.retrieval.duplicates.layers import Layer, Size, overlap
from shapeext.retrieval.duplicates.pictures import resized, thumbnail

SIDE = 128  # of a square with a thumbnail's area
_MINIATURE, _WAVES = 32, 11  # a glance holds the lowest cosine waves of a miniature, as pHash does
GLANCE_LENGTH = _WAVES**2
LEAST_OVERLAP = 0.6, 0.2  # of the picture that is covered more, and of the other
_LEAST_GLANCE_CORRELATION, _SAME_FRAME = 0.5, 0.8
# A picture also searches with parts of itself, which resemble its crops. Each is a share of the longer and of
# the shorter side, and a place along the longer. The smallest drops the corners that turning adds.
_VIEWS = [(0.8, 0.8, 0.5), (0.6, 0.6, 0.5), (0.7, 0.85, 0), (0.7, 0.85, 1)]
_LEAST_MINIATURE_CORRELATION = 0.6
_KINDS = "<i4", "<f4", "<f2", "u1", "<f4", "i1", "<f2"  # of the parts of a stored sketch
_RIM = 2  # of a miniature, where a border shows through
_INNER = np.pad(np.ones((_MINIATURE - 2 * _RIM,) * 2, bool), _RIM)
_PLAIN = 0.04  # of the picture's range

# The eight ways of laying one frame on another, as matrices on the unit square.
FRAME_POSES = np.array(
    [
        np.array([[across, 0, across < 0], [0, down, down < 0], [0, 0, 1]]) @ axes
        for axes in (np.eye(3), np.eye(3)[[1, 0, 2]])
        for down in (1, -1)
        for across in (1, -1)
    ]
)
_ORDERS = np.arange(_WAVES)
_COSINES = np.cos(np.pi * np.outer(_ORDERS, to_edges(np.arange(_MINIATURE))) / _MINIATURE).astype(np.float32)
_WHITENING = np.hypot(_ORDERS, _ORDERS[:, None]).astype(np.float32)  # amplitudes fall as 1 / frequency
# Mirroring an axis negates its odd waves.
_SIGNS = np.array([np.outer(down**_ORDERS, across**_ORDERS) for down in (1, -1) for across in (1, -1)], "f4")


@dataclass(frozen=True)
class Sketch:
    """What is stored of a `Thumbnail`, with the signatures of its parts as `views`."""

    size: Size
    glances: np.ndarray
    frames: np.ndarray
    miniature: np.ndarray
    keypoints: Keypoints
    views: np.ndarray

    def to_bytes(self) -> bytes:
        counts = [*self.size, len(self.frames), len(self.keypoints.frames), len(self.views)]
        parts = counts, self.glances, self.frames, self.miniature, *self.keypoints, self.views
        return b"".join(np.asarray(part, kind).tobytes() for part, kind in zip(parts, _KINDS, strict=True))

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Sketch":
        width, height, frames, points, views = (counts := np.frombuffer(blob, _KINDS[0], 5)).tolist()
        shapes = (
            (frames, GLANCE_LENGTH),
            (frames, 4),
            (_MINIATURE,) * 2,
            (points, 4),
            (points, DESCRIPTOR_LENGTH),
            (views, LENGTH),
        )
        parts, start = [], counts.nbytes
        for shape, kind in zip(shapes, _KINDS[1:], strict=True):
            parts.append(np.ndarray(shape, kind, blob, start))
            start += parts[-1].nbytes
        glances, boxes, miniature, places, descriptors, vectors = parts
        return cls((width, height), glances, boxes, miniature, Keypoints(places, descriptors), vectors)

    def glance_queries(self) -> np.ndarray:
        """Mirroring is the one turn that often comes with a caption."""
        return np.concatenate([turned_glances(self.glances[0])[:2], self.glances[1:]])

    def may_match(self, other: "Sketch", edited: bool) -> bool:
        """Say whether the two might line up, and unless they are `edited`, look alike when they do."""
        scale, size = np.diag([_MINIATURE, _MINIATURE, 1]), (_MINIATURE, _MINIATURE)
        for _, pose in rough_poses(self, other):
            if edited:
                return True
            own = Layer(self.miniature.astype(np.float32), 1, size)
            moved = Layer(other.miniature.astype(np.float32), 1, size).on(
                own, scale @ pose / np.diag(scale), _RIM
            )
            inside = ~np.isnan(moved) & _INNER
            a, b = (
                plane[inside] - plane[inside].sum() / max(inside.sum(), 1) for plane in (own.pixels, moved)
            )
            if a @ b > _LEAST_MINIATURE_CORRELATION * np.sqrt((a @ a) * (b @ b)):
                return True
        return False


class Thumbnail:
    """A picture that is at hand, and whose keypoints may never be needed.

    Attributes
    ----------
    frames : (1 or 2, 4) float
        The whole, and then what lies within any plain border, as boxes in the unit square.
    glances : (1 or 2, GLANCE_LENGTH) float32
        One for each frame.
    """

    def __init__(self, plane: np.ndarray) -> None:
        self.pixels = thumbnail(plane, SIDE)
        self.size = self.pixels.shape[1], self.pixels.shape[0]
        self.miniature = resized(self.pixels, (_MINIATURE, _MINIATURE))
        self._inside = rows, columns = _inside_border(self.pixels)
        miniatures, frames = [self.miniature], [(0, 0, *self.size)]
        if (inner := self.pixels[rows, columns]).size < self.pixels.size:
            miniatures.append(resized(np.ascontiguousarray(inner), (_MINIATURE, _MINIATURE)))
            frames.append((columns.start, rows.start, columns.stop, rows.stop))
        self.glances, self.frames = np.array(list(map(_glance, miniatures))), np.divide(frames, self.size * 2)

    @cached_property
    def keypoints(self) -> Keypoints:
        rows, columns = self._inside  # a border's edge would take the best of them
        found = detect_keypoints(np.ascontiguousarray(self.pixels[rows, columns]))
        found.frames[:, :2] += columns.start, rows.start
        return found


def _glance(miniature: np.ndarray) -> np.ndarray:
    waves = (_COSINES @ miniature @ _COSINES.T * _WHITENING).ravel()
    waves /= 1 + abs(waves) / (math.sqrt(waves @ waves) / _WAVES + 1e-12)  # a caption's few must not rule
    return waves / (math.sqrt(waves @ waves) + 1e-12)


def read_sketch(path: str) -> bytes:
    grey = as_grey(path, at_least=SIDE)
    small = Thumbnail(grey.astype(np.float32))
    whole = straightened(small.pixels)
    inner = whole[_inside_border(whole)]
    parts = [] if inner.size > 0.95 * whole.size else [inner]
    wide = inner if inner.shape[1] >= inner.shape[0] else inner.T
    for along, across, place in _VIEWS:
        height, width = round(across * wide.shape[0]), round(along * wide.shape[1])
        top, left = (wide.shape[0] - height) // 2, int((wide.shape[1] - width) * place)
        parts.append(wide[top : top + height, left : left + width])
    views = np.array([view for part in parts if (view := signature(part)).any()]).reshape(-1, LENGTH)
    miniature = 255 * (small.miniature - small.miniature.min()) / (np.ptp(small.miniature) or 1)
    return Sketch(small.size, small.glances, small.frames, miniature, small.keypoints, views).to_bytes()


def turned_glances(glance: np.ndarray) -> np.ndarray:
    """Return the glance of a picture as seen through each of `FRAME_POSES`."""
    waves = glance.reshape(_WAVES, _WAVES) * _SIGNS
    return np.concatenate([waves, waves.swapaxes(1, 2)]).reshape(len(FRAME_POSES), -1)


def rough_poses(a: Sketch | Thumbnail, b: Sketch | Thumbnail) -> Iterator[tuple[bool, np.ndarray]]:
    """Yield whether two whole frames seem to coincide, and the pose, between two unit squares."""
    # Whole frames come first: they cost little, and need no keypoints, which a smooth picture lacks.
    correlations = np.array([a.glances @ turned_glances(glance).T for glance in b.glances])
    other, own = np.unravel_index(correlations.max(axis=2).argmax(), correlations.shape[:2])
    # Equal margins cancel, and whole frames are more exact.
    for i, j in dict.fromkeys([(0, 0), (int(own), int(other))]):
        if (best := (turns := correlations[j, i]).max()) > _LEAST_GLANCE_CORRELATION:
            for number in np.argsort(-turns, kind="stable"):
                if 1 - turns[number] < 0.05 + 1.2 * (1 - best):  # a symmetric picture has several
                    pose = _placing(b.frames[j]) @ FRAME_POSES[number] @ np.linalg.inv(_placing(a.frames[i]))
                    yield bool(best > _SAME_FRAME and i == j == 0), pose
    for _, pose in sorted(similarities(a.keypoints, b.keypoints), key=lambda found: -found[0]):
        if overlaps_enough(a.size, pose, b.size):
            yield False, np.diag([1 / b.size[0], 1 / b.size[1], 1]) @ pose @ np.diag([*a.size, 1])


def _placing(box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = box.tolist()
    return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])


def overlaps_enough(size: Size, pose: np.ndarray, other: Size) -> bool:
    if not 1e-6 < abs(np.linalg.det(pose)) < 1e6:
        return False
    shares = overlap(size, pose, other), overlap(other, np.linalg.inv(pose), size)
    return max(shares) >= LEAST_OVERLAP[0] and min(shares) >= LEAST_OVERLAP[1]


def _inside_border(pixels: np.ndarray) -> tuple[slice, slice]:
    """Return the rows and columns within any plain bars. The outermost of them are blends, and go too."""
    inside = []
    for ranges in (np.ptp(pixels, 1), np.ptp(pixels, 0)):
        busy = np.flatnonzero(ranges > _PLAIN * ranges.max())
        has_bars = 16 <= len(busy) < len(ranges)
        inside.append(slice(int(busy[0]) + 1, int(busy[-1])) if has_bars else slice(0, len(ranges)))
    return inside[0], inside[1]
