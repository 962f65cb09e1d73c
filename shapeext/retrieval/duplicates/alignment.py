"""Lining up two pictures to a small fraction of a pixel.

Inverse compositional Lucas-Kanade (Baker and Matthews, 2004) from coarse to fine, with robust weights.
Besides the affine pose it fits a gain, an offset and the difference in blur, which would otherwise bias it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shapeext.retrieval.duplicates._planes import sampled, steep_points
from shapeext.retrieval.duplicates._regression import SEEN, SLACK, reweighted_fit
from shapeext.retrieval.duplicates.layers import (
    SPLINE_VARIANCE,
    Layer,
    corners,
    finished,
    layer,
    turned_back,
    zoom_of,
)
from shapeext.retrieval.duplicates.pictures import Picture
from shapeext.retrieval.duplicates.sketches import Thumbnail, overlaps_enough, rough_poses

_POINTS = 700
_LEAST_POINTS = 16
_COARSEST = 56  # pixels along the side of the first level
_LEVEL_RATIO = 3
_STEPS = 12
_SETTLED = 0.05  # pixels of a level
_STILL = 0.15  # pixels
_LEAST_CORRELATION = 0.7
_SURE_CORRELATION = 0.95
_SLIGHT_BLUR = 0.5  # up to this share of the variance, subtracting second derivatives undoes a blur
_MOST_BLUR = 25
SIGMA = (
    1.0  # in pixels of the coarser picture: enough to hide how it was resampled, but no stroke of a letter
)


class Fit(NamedTuple):
    """How a second layer matches a first.

    Attributes
    ----------
    pose
        From the first picture to the second.
    blur
        The variances along x and y, in the first picture's pixels, by which the second is more blurred.
    gain
        The second picture's contrast over that of the first.
    correlation
        Of the gradients' strongest places, without the outliers.
    """

    pose: np.ndarray
    blur: np.ndarray
    gain: float
    correlation: float


class Pair(NamedTuple):
    """Two pictures that line up. They are compared on the pixels of `coarse`, to which `fit` refers.

    Attributes
    ----------
    layers
        The brightness of both, made equally blurred. What `fit.blur` holds is left over after that.
    sigma, evened
        The blur that both layers were given, and the variance that the coarse one got besides. If that is
        negative, the fine one got it.
    is_exact
        Whether their pixels coincide, but for turns and mirrors. Then so do those of the layers.
    """

    coarse: Picture
    fine: Picture
    fit: Fit
    layers: tuple[Layer, Layer]
    sigma: float = SIGMA
    evened: float = 0
    is_exact: bool = False

    def layers_of(self, coarse: np.ndarray, fine: np.ndarray, step: int = 1) -> tuple[Layer, Layer]:
        """Treat two other planes of the pictures like the brightness, or `step` times as coarsely."""
        if self.is_exact:
            return _exact_layers(coarse, fine, self.fit.pose, step, self.sigma)
        return _layers(coarse, fine, zoom_of(self.fit.pose), step, self.sigma, self.evened)

    def colour_layers(self, coarse: Picture, fine: Picture, step: int) -> Iterator[tuple[Layer, Layer]]:
        """Yield equally blurred layers for each of the two colour differences."""
        zoom = zoom_of(self.fit.pose)
        fine_step, sigmas = _plan(zoom, step, self.sigma, self.evened)
        for first, second in zip(coarse.chroma(step), fine.chroma(fine_step), strict=True):
            yield (
                finished(Layer(first, step, coarse.size), sigmas[0]),
                finished(Layer(second, fine_step, fine.size), sigmas[1], to_be_sampled=True),
            )

    def refitted(self, coarse: np.ndarray, fine: np.ndarray) -> "Pair":
        """Take other planes of the brightness, and adjust the fit to them."""
        layers = self._replace(sigma=SIGMA, evened=0).layers_of(coarse, fine)
        if (
            fit := refine(*layers, np.eye(3) if self.is_exact else self.fit.pose, 1 if self.is_exact else 5)
        ) is None:
            return self._replace(layers=layers, sigma=SIGMA, evened=0)
        if self.is_exact:
            fit = fit._replace(pose=self.fit.pose, blur=fit.blur - SPLINE_VARIANCE)
        pair = self._replace(layers=layers, fit=fit, sigma=SIGMA, evened=0)
        return pair if self.is_exact else _evenly_blurred(pair, coarse, fine) or pair

    def pose_from(self, picture: Picture) -> np.ndarray:
        return self.fit.pose if picture is self.coarse else np.linalg.inv(self.fit.pose)

    def extra_blur(self, picture: Picture) -> float:
        """Return the variance, in coarse pixels, by which a picture is more blurred than the other."""
        return (self.evened + float(self.fit.blur.mean())) * (-1 if picture is self.coarse else 1)


def alignments(a: Picture, b: Picture) -> Iterator[Pair]:
    """Yield each distinct way in which two pictures line up, the likeliest first."""
    if a.size == b.size and np.array_equal(a.luma, b.luma):  # a smooth ramp has no other pose to be found
        yield exact_pair(a, b, np.eye(3))
        return
    found: list[np.ndarray] = []
    for is_whole, rough in rough_poses(Thumbnail(a.luma), Thumbnail(b.luma)):
        pose = np.diag([*b.size, 1]) @ rough @ np.diag([1 / a.size[0], 1 / a.size[1], 1])
        if any(abs(corners(a.size, pose - earlier)).max() < 0.03 * max(b.size) for earlier in found):
            continue
        pair = (
            _align(a, b, pose, is_whole)
            if zoom_of(pose) > 0.98
            else _align(b, a, np.linalg.inv(pose), is_whole)
        )
        if pair is not None:
            found.append(pair.pose_from(a))
            yield pair


def _layers(
    coarse: np.ndarray, fine: np.ndarray, zoom: float, step: int, sigma: float = SIGMA, evened: float = 0
) -> tuple[Layer, Layer]:
    fine_step, sigmas = _plan(zoom, step, sigma, evened)
    return layer(coarse, step, sigmas[0]), layer(fine, fine_step, sigmas[1], to_be_sampled=True)


def _plan(zoom: float, step: int, sigma: float, evened: float) -> tuple[int, tuple[float, float]]:
    """Return the fine picture's step, and each picture's blur in its own pixels."""
    first, second = (math.sqrt(max(sigma, step) ** 2 + max(extra, 0)) for extra in (evened, -evened))
    # Averaging blocks lets fine patterns alias, so for the last level it stops well short of the zoom.
    return max(1, int(zoom * step / (2 if step == 1 else 0.98))), (first, second * zoom)


def _exact_layers(
    coarse: np.ndarray, fine: np.ndarray, pose: np.ndarray, step: int, sigma: float
) -> tuple[Layer, Layer]:
    return layer(coarse, step, sigma * step), layer(turned_back(fine, pose)[0], step, sigma * step)


def exact_pair(coarse: Picture, fine: Picture, pose: np.ndarray, sigma: float = SIGMA) -> Pair:
    """Pair two pictures that coincide pixel for pixel."""
    layers = _exact_layers(coarse.luma, fine.luma, pose, 1, sigma)
    return Pair(coarse, fine, Fit(pose, np.zeros(2), 1, 1), layers, sigma, is_exact=True)


def _evenly_blurred(pair: Pair, coarse: np.ndarray, fine: np.ndarray) -> Pair | None:
    """Compare a picture that was blurred or enlarged at the resolution that it really has."""
    for number in range(3):
        if abs(more := float(pair.fit.blur.mean())) < _SLIGHT_BLUR * pair.sigma**2:
            break
        if abs(evened := pair.evened + more) > _MOST_BLUR:
            return None
        pair = pair._replace(
            evened=evened, sigma=pair.sigma if number else math.sqrt(SIGMA**2 + 2.5 * abs(evened))
        )
        layers = pair.layers_of(coarse, fine)
        if (fit := refine(*layers, pair.fit.pose)) is None:
            return None
        pair = pair._replace(fit=fit, layers=layers)
    return pair


def _align(coarse: Picture, fine: Picture, pose: np.ndarray, is_whole: bool) -> Pair | None:
    # Most copies keep their frame exactly, and need no coarser level.
    if is_whole and abs(abs(pose[:2, :2]).sum(axis=0) - 1).max() < 1e-9:
        pair = exact_pair(coarse, fine, pose.round())
        if (fit := refine(*pair.layers, np.eye(3), steps=1)) is None:
            return pair  # too smooth to line up any better
        blur = fit.blur - SPLINE_VARIANCE
        is_still = abs(corners(coarse.size, fit.pose - np.eye(3))).max() < _STILL
        if is_still and fit.correlation > _SURE_CORRELATION and abs(blur.mean()) < _SLIGHT_BLUR:
            return pair._replace(fit=fit._replace(pose=pair.fit.pose, blur=blur))
    elif is_whole:
        layers = _layers(coarse.luma, fine.luma, zoom_of(pose), 1)
        fit = refine(*layers, pose, steps=6)
        if (
            fit
            and fit.correlation > _SURE_CORRELATION
            and abs(corners(coarse.size, fit.pose - pose)).max() < 0.7 * zoom_of(pose)
        ):
            return _evenly_blurred(Pair(coarse, fine, fit, layers), coarse.luma, fine.luma)
    side = math.sqrt(min(math.prod(coarse.size), math.prod(fine.size) / zoom_of(pose) ** 2))
    step = max(1, round(side / _COARSEST))
    while True:
        layers = _layers(coarse.luma, fine.luma, zoom_of(pose), step)
        fit = refine(*layers, pose, settled=_SETTLED if step == 1 else 5 * _SETTLED)
        if (
            fit is None
            or fit.correlation < _LEAST_CORRELATION
            or not overlaps_enough(coarse.size, fit.pose, fine.size)
        ):
            return None
        if step == 1:
            return _evenly_blurred(Pair(coarse, fine, fit, layers), coarse.luma, fine.luma)
        pose, step = fit.pose, max(1, int(step / _LEVEL_RATIO))


def refine(
    first: Layer, second: Layer, pose: np.ndarray, steps: int = _STEPS, settled: float = _SETTLED
) -> Fit | None:
    """Improve a pose by Gauss-Newton steps. Return None if too little of the first layer has any slope."""
    height, width = first.pixels.shape
    side = max(2, math.isqrt(width * height // _POINTS))
    found = steep_points(first.pixels, side, 2)
    if len(found) < _POINTS // 4 and side > 4:  # a few words on a page
        found = steep_points(first.pixels, side // 3, 2)
    if len(found) < _LEAST_POINTS:
        return None
    points = np.ascontiguousarray(found[:, :2])
    x, y, values, across, down, bend_x, bend_y = found.T
    x, y, values = x / width - 0.5, y / height - 0.5, values - values.mean()
    rows = np.empty((len(x), SLACK + 1), np.float32)
    columns = [1, values, bend_x / 2, bend_y / 2, across * x, across * y, across, down * x, down * y, down]
    for number, column in enumerate(columns):
        rows[:, number] = column
    rows[:, SLACK] = 1 + 0.15 * np.sqrt(steepness := across * across + down * down)
    centred = np.array([[1 / width, 0, -0.5], [0, 1 / height, -0.5], [0, 0, 1]])
    # A straight edge says nothing of motion along itself, so slight damping holds that still.
    damping = np.array([0, 0, *[1e-4 * steepness.sum()] * 8], np.float32)
    matrix = second.from_picture() @ pose @ first.to_picture()
    bounds, weights = second.bounds(2 * first.step * zoom_of(pose)), np.ones(len(x), np.float32)
    for number in range(steps):
        rows[:, SEEN] = sampled(second.pixels, matrix, points, bounds)
        if (fitted := reweighted_fit(rows, weights, damping, 1 if number else 2, _LEAST_POINTS)) is None:
            return None
        solution, correlation = fitted
        if not (gain := float(solution[1])) > 0.05:
            return None
        motion = solution[4:].reshape(2, 3) / gain
        matrix = matrix - matrix[:, :2] @ motion @ centred
        if (abs(motion) @ (0.5, 0.5, 1)).max() < settled:
            break
    pose = second.to_picture() @ matrix @ first.from_picture()
    return Fit(pose, solution[2:4] / gain * first.step**2, gain, correlation) if zoom_of(pose) > 0 else None
