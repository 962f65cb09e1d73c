"""The change of brightness, contrast and gamma, or the recipe for grey, that leads from a picture to another.

A curve acts on single pixels, but only means over patches are comparable between two resolutions. So each
patch of the source is a histogram, whose product with the curve predicts the patch's mean in the result.
"""

from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import to_edges
from shapeext.retrieval.duplicates._planes import steep_points
from shapeext.retrieval.duplicates.alignment import Pair
from shapeext.retrieval.duplicates.layers import zoom_of
from shapeext.retrieval.duplicates.pictures import LUMA, Picture

_GREYS = LUMA, (0.2126, 0.7152, 0.0722), (1 / 3, 1 / 3, 1 / 3)  # BT.601, BT.709 and the plain mean
_PATCH = 6  # coarse pixels
_PATCHES_ALONG = 9
_LEAST_PATCHES = 8
# A free curve could turn a dark shirt into a light one.
_GAINS, _GAMMAS, _MOST_OFFSET = (0.38, 2.1), (0.48, 2.1), 90
_LEAST_TONES = 32  # a few flat colours fit some curve whatever they are
_PLAIN_GROUND = 0.25
_GAMMA_PRIOR = 1e-4  # over a narrow range of tones, gain and offset can mimic any gamma
_SLIGHT = 1.0  # grey levels


class Toning(NamedTuple):
    """The source's new tone for each of its codes, if they change, and its weights in the brightness."""

    tones: np.ndarray | None = None
    weights: tuple[float, ...] = LUMA


def fit_toning(pair: Pair, source: Picture, result: Picture) -> Toning:
    before, after = _patches(pair) if source is pair.coarse else _patches(pair)[::-1]
    if len(before) < _LEAST_PATCHES:
        return Toning()
    means, shares, weights = after.mean(axis=1), np.eye(before.shape[2]), LUMA
    if source.has_colour and not result.has_colour:
        means = means[:, :1]
        weights = min(_GREYS, key=lambda grey: np.median(abs(before.mean(axis=1) @ grey - means[:, 0])))
        shares = np.array([weights])
        # Before a plain backdrop, some curve makes any grey object the grey version of a coloured one.
        if source.plain_share > _PLAIN_GROUND:
            return Toning(None, weights)
    elif means.shape[1] != len(shares):
        means = means.mean(axis=1, keepdims=True).repeat(len(shares), axis=1)
    levels = np.linspace(-128, 382, 256) if source.is_deep else np.arange(256.0)
    bins = np.rint((before - levels[0]) / (levels[1] - levels[0])).clip(0, 255).astype(np.intp)
    bins += 256 * np.arange(before.shape[0] * before.shape[2]).reshape(-1, 1, before.shape[2])
    counts = np.bincount(bins.ravel(), minlength=bins[:, 0].size * 256).reshape(len(bins), -1, 256)
    histograms = (shares.astype("f4") @ counts.astype("f4")).reshape(-1, 256) / before.shape[1]
    used = histograms.any(axis=0)
    if used.sum() < _LEAST_TONES:
        return Toning(None, weights)
    curve = _fit_curve(histograms, levels, means.ravel(), not result.is_deep)
    ends = levels[used][[0, -1]]
    (low, high), before_mean = _toned(ends, curve, clips=False), float((histograms @ levels).mean())
    gain = (high - low) / (ends[1] - ends[0])
    is_plausible = _GAINS[0] < gain < _GAINS[1] and abs(means.mean() - before_mean) < _MOST_OFFSET
    if source.is_deep or result.is_deep:  # their scale is arbitrary
        is_plausible = gain > 0
    if not is_plausible or abs(_toned(levels, curve, not result.is_deep) - levels)[used].max() < _SLIGHT:
        return Toning(None, weights)
    return Toning(_toned(source.tones, curve, not result.is_deep).astype(np.float32), weights)


def _toned(values: np.ndarray, curve: np.ndarray, clips: bool) -> np.ndarray:
    gain, gamma, offset = curve
    toned = gain * 255 * np.sign(values) * abs(values / 255) ** gamma + offset
    return toned.clip(0, 255) if clips else toned


def _fit_curve(histograms: np.ndarray, levels: np.ndarray, means: np.ndarray, clips: bool) -> np.ndarray:
    """Return gain, gamma and offset, by robust Gauss-Newton steps. The first ones hold gamma at 1."""
    curve, weights, units = np.array([1.0, 1.0, 0.0]), np.ones(len(means)), np.array([0.01, 0.01, 1])
    for number in range(9):
        toned = _toned(levels, curve, clips)
        slopes = [
            _toned(levels, curve + step, clips) - _toned(levels, curve - step, clips)
            for step in np.diag(units)
        ]
        predicted, *design = np.array([toned, *slopes], np.float32) @ histograms.T
        errors = means - predicted
        if number > 1:
            weights = 1 / (1 + (errors / (3 * np.median(abs(errors)) + 0.5)) ** 2)
        weighted = np.array(design) / 2 * weights
        change = np.linalg.solve(
            weighted @ np.transpose(design) / 2
            + np.diag([1e-2, 1e9 if number < 3 else _GAMMA_PRIOR * weights.sum(), 1e-2]),
            weighted @ errors,
        )
        curve = curve + units * change
        curve[1] = np.clip(curve[1], *_GAMMAS)
        if number > 2 and abs(change).max() < 0.1:
            break
    return curve


def _patches(pair: Pair) -> tuple[np.ndarray, np.ndarray]:
    """Return the (patch, pixel, channel) values of the same places in the coarse and the fine picture."""
    width, height = pair.coarse.size
    side = min(_PATCH, max(2, min(width, height) // 8))
    grid = np.mgrid[:_PATCHES_ALONG, :_PATCHES_ALONG].reshape(2, -1).T / (_PATCHES_ALONG - 1)
    # On a page, a grid would meet nothing but paper.
    steep = steep_points(pair.layers[0].pixels, max(2, int((width * height) ** 0.5 / _PATCHES_ALONG)), 2)
    origins = np.vstack([grid * (width - side - 4, height - side - 4) + 2, steep[:, :2] - side // 2]).round()
    count = min(round(side * zoom_of(pair.fit.pose)), 2 * side)
    places = []
    for along, pose in ((side, np.eye(3)), (count, pair.fit.pose)):
        offsets = to_edges(np.mgrid[:along, :along].reshape(2, -1).T) * (side / along)
        x, y = (origins @ pose[:2, :2].T + pose[:2, 2]).T[..., None] + (offsets @ pose[:2, :2].T).T[:, None]
        places.append((x, y))
    inside = np.ones(len(origins), bool)
    for (x, y), picture in zip(places, (pair.coarse, pair.fine), strict=True):
        inside &= ((x >= 1) & (x < picture.size[0] - 1) & (y >= 1) & (y < picture.size[1] - 1)).all(axis=1)
    coarse, fine = (
        picture.tones.take(
            picture.codes.reshape(-1, picture.codes.shape[2]).take(
                y[inside].astype(int) * picture.size[0] + x[inside].astype(int), axis=0
            )
        )
        for (x, y), picture in zip(places, (pair.coarse, pair.fine), strict=True)
    )
    return coarse, fine
