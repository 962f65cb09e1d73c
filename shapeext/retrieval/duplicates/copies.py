"""Whether one picture is a copy of another: shape features propose an alignment, and pixels confirm it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from shapeext.core.scale_space import ScaleSpace
from shapeext.features.descriptors import Annulus, Features, extract_features
from shapeext.features.matching import match_features
from shapeext.io.images import ImageLike, as_grey
from shapeext.retrieval.describing.filters import gaussian, warped
from shapeext.retrieval.describing.straighten import straightened

_SIDE = 224  # of a square with a thumbnail's area
_MOST_ENLARGED = 3.0
_FEATURES = 300
_MATCHES = 120
_LEAST_INLIERS = 5
_GLANCE = 16  # side of the miniature that tells how two whole frames would line up
_LEAST_GLANCE_CORRELATION = 0.9
_LEAST_OVERLAP = 0.6, 0.25  # of the picture that is covered more, and of the other
_LEAST_CORRELATION = 0.95
_MOST_LOCAL_DIFFERENCE = 0.2
_BLURRED, _COARSEST = 1.5, 3.0  # a ratio of sharpness, and the widest grain that it may stand for
_REFINEMENTS = 3
_WORTH_REFINING = 0.5  # a correlation

_RINGS, _SECTORS = Annulus().rings, Annulus().sectors
# Sectors count from a region's own angle, so a mirror only reverses them.
_MIRRORED_BINS = np.arange(_RINGS * _SECTORS).reshape(_RINGS, _SECTORS)[:, -np.arange(_SECTORS)].ravel()


class Thumbnail(NamedTuple):
    """A picture at a standard size; `grain` is how wide one of its original pixels has become."""

    pixels: np.ndarray
    grain: float
    sharpness: float
    extent: np.ndarray  # (height, width) of the picture, which the pixels overhang slightly
    glance: np.ndarray
    features: Features


def thumbnail(image: ImageLike) -> Thumbnail:
    space = ScaleSpace(straightened(as_grey(image, at_least=_SIDE)))
    step = max((space.width * space.height) ** 0.5 / _SIDE, 1 / _MOST_ENLARGED)
    pixels = np.ascontiguousarray(space.sample(space.grid(step)))
    cells = np.array(pixels.shape) / _GLANCE
    averaged = ndimage.uniform_filter(pixels, 2 * (cells // 2).astype(int) + 1)
    glance = ndimage.affine_transform(averaged, cells, (cells - 1) / 2, (_GLANCE, _GLANCE), order=1)
    glance -= glance.mean()
    features = extract_features(pixels, oriented=True, max_count=_FEATURES, workers=1)
    extent = np.array([space.height, space.width]) / step
    glance /= np.linalg.norm(glance) + 1e-12
    return Thumbnail(pixels, 1 / step, _sharpness(pixels), extent, glance, features)


def is_copy(a: Thumbnail, b: Thumbnail) -> bool:
    # An enlarged copy has pixels to spare, but no more detail than its source had.
    a, b = _as_blurred(a, b), _as_blurred(b, a)
    return any(_lines_up(a, b, *alignment) for alignment in _alignments(a, b))


def _as_blurred(picture: Thumbnail, other: Thumbnail) -> Thumbnail:
    """Give a picture a coarser grain if it is much less sharp than the other."""
    ratio = other.sharpness / picture.sharpness
    return picture._replace(grain=max(picture.grain, min(ratio, _COARSEST))) if ratio > _BLURRED else picture


def _sharpness(pixels: np.ndarray) -> float:
    """The contrast of the finest detail over that of coarser detail."""
    fine, coarse = (gaussian(pixels, sigma, 2.5) for sigma in (1, 3))
    return float(((pixels - fine).std() + 1e-6) / ((fine - coarse).std() + 1e-6))


def _alignments(a: Thumbnail, b: Thumbnail) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield matrices and offsets that take a (row, column) of `a` to `b`."""
    # Whole frames come first: they cost little, and need no features, which a smooth picture lacks.
    for glance, axes in ((b.glance, np.eye(2)), (b.glance.T, np.eye(2)[::-1])):
        for down, across in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
            if (a.glance * glance[::down, ::across]).sum() >= _LEAST_GLANCE_CORRELATION:
                matrix = b.extent[:, None] * axes * (down, across) / a.extent
                yield matrix, _middle(b) - matrix @ _middle(a)
    for mirror in (1, -1):
        if (similarity := _fit_similarity(a.features, b.features, mirror)) is not None:
            turn, shift = similarity
            matrix = np.array([[mirror * turn.real, turn.imag], [-mirror * turn.imag, turn.real]])
            yield matrix, np.array([shift.imag, shift.real])


def _middle(picture: Thumbnail) -> np.ndarray:
    return (np.array(picture.pixels.shape) - 1) / 2


def _fit_similarity(a: Features, b: Features, mirror: int) -> tuple[complex, complex] | None:
    """Return `turn` and `shift` that take (x, y) to ``turn * (x + mirror * y * 1j) + shift`` in `b`."""
    descriptors = a.descriptors if mirror == 1 else a.descriptors[:, _MIRRORED_BINS]
    first, second = match_features(descriptors, b, cross_check=True, workers=1).pairs[:_MATCHES].T
    if len(first) < _LEAST_INLIERS:
        return None
    sources, targets = a.regions.centers[first] @ (1, mirror * 1j), b.regions.centers[second] @ (1, 1j)
    angles = b.regions.angles[second] - mirror * a.regions.angles[first]
    turns = b.regions.radii[second] / a.regions.radii[first] * np.exp(1j * angles)

    # One match fixes a similarity, but only roughly, so its tolerance grows with distance.
    spans = turns[:, None] * (sources - sources[:, None])
    agree = abs(spans - (targets - targets[:, None])) < 3 + 0.2 * abs(spans)
    agree &= abs(turns / turns[:, None] - 1) < 0.4
    inliers = agree[agree.sum(axis=1).argmax()]
    design = np.c_[sources, np.ones(len(sources))]
    for tolerance in (8, 4, 2, 1.5, 1.5):
        if inliers.sum() < _LEAST_INLIERS:
            return None
        fitted = np.linalg.lstsq(design[inliers], targets[inliers])[0]
        inliers = abs(design @ fitted - targets) < tolerance
    return fitted[0], fitted[1]


def _lines_up(a: Thumbnail, b: Thumbnail, matrix: np.ndarray, offset: np.ndarray) -> bool:
    """Say whether the fine detail agrees all over the overlap, once the alignment is polished."""
    for _ in range(1 + _REFINEMENTS):
        if (details := _details(a, b, matrix, offset)) is None:
            return False
        first, second, inside, sigma = details
        correlation = (first * second).sum() / inside.sum()
        if correlation < _WORTH_REFINING:
            return False
        if correlation >= _LEAST_CORRELATION:
            # Pictures made from one template agree nearly everywhere, and not at all in one place.
            window = 2 * math.ceil(8 * sigma) + 1
            differences = ndimage.uniform_filter((first - second) ** 2, window)
            energies = ndimage.uniform_filter(first**2 + second**2, window)
            if (differences / (energies + 0.5)).max() <= _MOST_LOCAL_DIFFERENCE:
                return True
        change, shift = _correction(first, second, inside)
        if abs(change).max() * _SIDE + abs(shift).max() < 0.1:
            break
        matrix, offset = matrix @ (np.eye(2) + change), offset + matrix @ shift
    return False


def _details(
    a: Thumbnail, b: Thumbnail, matrix: np.ndarray, offset: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float] | None:
    """Return both pictures' standardised detail in the frame of `a`, where it is valid, and its scale."""
    moved = warped(b.pixels, matrix, offset, a.pixels.shape)
    covered, zoom = ~np.isnan(moved), math.sqrt(abs(np.linalg.det(matrix)))
    shares = sorted([covered.mean(), covered.sum() * zoom**2 / b.pixels.size], reverse=True)
    if any(share < least for share, least in zip(shares, _LEAST_OVERLAP, strict=True)):
        return None
    # Detail is compared only as finely as the coarser picture shows it.
    sigma = max(1.2 * max(1, 1 / zoom), a.grain, b.grain / zoom)
    inside = ndimage.minimum_filter(covered, 2 * math.ceil(4 * sigma) + 1, mode="constant")
    if inside.sum() < 0.25 * covered.sum():
        return None

    def detail(pixels: np.ndarray) -> np.ndarray:
        fine = gaussian(pixels, sigma, 2.5)
        band = inside * (fine - gaussian(fine, 1.5 * sigma, 2))
        return band / (math.sqrt((band**2).sum() / inside.sum()) + 1e-12)

    return detail(a.pixels), detail(np.where(covered, moved, a.pixels)), inside, sigma


def _correction(first: np.ndarray, second: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the small similarity that best moves `second` onto `first`: one Gauss-Newton step."""
    y, x = (2 * places for places in np.nonzero(inside[::2, ::2]))
    down, across = (slopes[y, x] for slopes in np.gradient((first + second) / 2))
    design = np.c_[down * y + across * x, down * x - across * y, down, across]
    zoom, turn, *shift = np.linalg.lstsq(design.T @ design, design.T @ (first - second)[y, x])[0]
    return np.array([[zoom, turn], [-turn, zoom]]), np.array(shift)
