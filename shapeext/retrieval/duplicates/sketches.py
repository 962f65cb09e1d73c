"""What is kept of a picture to find its crops, and to dismiss unrelated pictures without reading them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapeext.core.geometry import to_edges
from shapeext.io.images import as_grey
from shapeext.retrieval.describing.signatures import LENGTH, signature
from shapeext.retrieval.describing.straighten import straightened
from shapeext.retrieval.duplicates.keypoints import Keypoints, detect_keypoints, similarities
from shapeext.retrieval.duplicates.layers import Size, overlap
from shapeext.retrieval.duplicates.pictures import resized, thumbnail

SIDE = 128  # of a square with a thumbnail's area
_MINIATURE, _WAVES = 32, 11  # a glance holds the lowest cosine waves of a miniature, as pHash does
GLANCE_LENGTH = _WAVES**2
LEAST_OVERLAP = 0.6, 0.2  # of the picture that is covered more, and of the other
_LEAST_GLANCE_CORRELATION = 0.5
# A picture also searches with these parts of itself, as (side, left, top) in shares of its size and of the
# room to spare. They resemble its cropped copies; the last drops the corners that turning adds.
_VIEWS = [(0.8, 0, 0), (0.8, 0, 1), (0.8, 1, 0), (0.8, 1, 1), (0.8, 0.5, 0.5), (0.6, 0.5, 0.5)]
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
    """`size` is that of the thumbnail in which the keypoints lie, and `views` are signatures of its parts."""

    size: Size
    glance: np.ndarray
    keypoints: Keypoints
    views: np.ndarray

    def to_bytes(self) -> bytes:
        counts = np.array([*self.size, len(self.keypoints.frames), len(self.views)], "<i4")
        halves = np.concatenate([self.glance, self.views.ravel()]).astype("<f2")
        frames, descriptors = self.keypoints
        return b"".join(part.tobytes() for part in (counts, frames.astype("<f4"), halves, descriptors))

    @classmethod
    def from_bytes(cls, blob: bytes) -> "Sketch":
        width, height, count, views = np.frombuffer(blob, "<i4", 4).tolist()
        frames = np.frombuffer(blob, "<f4", 4 * count, 16).reshape(count, 4)
        halves = np.frombuffer(blob, "<f2", GLANCE_LENGTH + views * LENGTH, 16 + frames.nbytes)
        descriptors = np.frombuffer(blob, np.int8, offset=16 + frames.nbytes + halves.nbytes)
        keypoints = Keypoints(frames, descriptors.reshape(count, -1 if count else 0))
        glance = halves[:GLANCE_LENGTH].astype(np.float32)
        return cls((width, height), glance, keypoints, halves[GLANCE_LENGTH:].reshape(views, LENGTH))


class Thumbnail:
    """A sketch without views, of a picture that is at hand, and whose keypoints may never be needed."""

    def __init__(self, plane: np.ndarray) -> None:
        self.pixels = thumbnail(plane, SIDE)
        self.size = self.pixels.shape[1], self.pixels.shape[0]
        glance = (_COSINES @ resized(self.pixels, (_MINIATURE, _MINIATURE)) @ _COSINES.T * _WHITENING).ravel()
        glance /= 1 + abs(glance) / (
            glance.std() + np.float32(1e-12)
        )  # a caption's few strong waves must not rule
        self.glance = glance / (np.linalg.norm(glance) + np.float32(1e-12))

    @cached_property
    def keypoints(self) -> Keypoints:
        return detect_keypoints(self.pixels)


def read_sketch(path: str) -> bytes:
    grey = as_grey(path, at_least=SIDE)
    small = Thumbnail(grey.astype(np.float32))
    whole = straightened(small.pixels)
    inner = _without_border(whole)
    parts = [] if inner.size > 0.95 * whole.size else [inner]
    height, width = inner.shape
    for side, left, top in _VIEWS:
        x, y = int((1 - side) * width * left), int((1 - side) * height * top)
        parts.append(inner[y : y + round(side * height), x : x + round(side * width)])
    views = np.array([view for part in parts if (view := signature(part)).any()]).reshape(-1, LENGTH)
    return Sketch(small.size, small.glance, small.keypoints, views).to_bytes()


def turned_glances(glance: np.ndarray) -> np.ndarray:
    """Return the glance of a picture as seen through each of `FRAME_POSES`."""
    waves = glance.reshape(_WAVES, _WAVES) * _SIGNS
    return np.concatenate([waves, waves.swapaxes(1, 2)]).reshape(len(FRAME_POSES), -1)


def rough_poses(a: Sketch | Thumbnail, b: Sketch | Thumbnail) -> Iterator[tuple[bool, np.ndarray]]:
    """Yield whether a pose lays whole frames on each other, and the pose, between two unit squares."""
    # Whole frames come first: they cost little, and need no keypoints, which a smooth picture lacks.
    correlations = turned_glances(b.glance) @ a.glance
    if (best := correlations.max()) > _LEAST_GLANCE_CORRELATION:
        for number in np.argsort(-correlations, kind="stable"):
            if 1 - correlations[number] < 0.05 + 1.2 * (1 - best):  # a symmetric picture has several
                yield True, FRAME_POSES[number]
    for _, pose in sorted(similarities(a.keypoints, b.keypoints), key=lambda found: -found[0]):
        if overlaps_enough(a.size, pose, b.size):
            yield False, np.diag([1 / b.size[0], 1 / b.size[1], 1]) @ pose @ np.diag([*a.size, 1])


def overlaps_enough(size: Size, pose: np.ndarray, other: Size) -> bool:
    if not 1e-6 < abs(np.linalg.det(pose)) < 1e6:
        return False
    shares = overlap(size, pose, other), overlap(other, np.linalg.inv(pose), size)
    return max(shares) >= LEAST_OVERLAP[0] and min(shares) >= LEAST_OVERLAP[1]


def _without_border(pixels: np.ndarray) -> np.ndarray:
    plain = _PLAIN * np.ptp(pixels)
    rows, columns = (np.flatnonzero(np.ptp(pixels, axis) > plain) for axis in (1, 0))
    if min(len(rows), len(columns)) < 16:
        return pixels
    # The outermost line that is left is a blend with the border.
    return (
        pixels[rows[0] + 1 : rows[-1], columns[0] + 1 : columns[-1]]
        if len(rows) * len(columns) < pixels.size
        else pixels
    )
