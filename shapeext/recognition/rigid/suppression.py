"""Non-maximum suppression of fits that claim the same edges: repeats, symmetric poses and look-alikes.

A fit's own measures cannot tell a symbol from a piece of a larger one. So the rivals for one object are drawn
into one window that holds them all, and are compared with the scene there.
"""

import numpy as np

from shapeext.recognition.rigid._lattices import Sampler
from shapeext.recognition.rigid._suppression import Claims
from shapeext.recognition.rigid.appearance import spanning_lattices
from shapeext.recognition.rigid.bank import Bank
from shapeext.recognition.rigid.measures import Fits
from shapeext.recognition.rigid.parameters import RigidParameters
from shapeext.recognition.rigid.poses import ANGLE, FLIP, RADIUS, SWELL, pose_transforms
from shapeext.recognition.rigid.rule import fisher

_ONE_SIDED = 0.2  # a fit that keeps to one side of the strokes counts as this much better supported
_MOST_RIVALS = 24
_SIZE_RATIO = 1.9  # between rivals for one object
_OUTCLASSED = 12  # a fit this far behind in log odds is no rival
_TELLING = 0.7  # lower correlations say more about clutter than about the fits
_CEILING = 0.997  # rivals may differ by one small notch
_SAME_ANGLE, _SAME_PLACE, _SAME_SWELL = 0.06, 0.15, 0.03  # in radians, and in radii


def best_explanations(
    bank: Bank, sampler: Sampler, fits: Fits, least: float, parameters: RigidParameters
) -> tuple[np.ndarray, np.ndarray]:
    """Return the row of the fit that explains each object best, and the best log odds among its rivals.

    Objects with the `credible` log odds are settled first, so that the others change nothing about them.
    Those with under the `least` are left out.
    """
    odds, credible = fits.odds, parameters.credible
    order, least = np.argsort(-odds, kind="stable"), min(least, 0)
    owners = order[_owners(bank, fits, order, np.zeros(len(order), np.int64), (odds >= least).sum())]
    leaders = order[(owners == order) & (odds[order] >= least)]
    contested = _rivals(
        fits, order, owners, (odds[owners] >= credible) & (odds[order] > odds[owners] - _OUTCLASSED)
    )
    chosen = np.arange(len(fits))
    if len(contested[0]):
        rows, places = contested
        merits = _merits(bank, sampler, fits[rows], places, parameters)
        ranked = np.lexsort((-merits, places))
        best = ranked[np.unique(places[ranked], return_index=True)[1]]
        chosen[places[best]] = rows[best]
    winners = chosen[leaders]
    # A winner also gives way to a larger one that holds it, if that is likely true and not far behind.
    ends = np.searchsorted(-odds[leaders], -np.maximum(odds[leaders] - _OUTCLASSED / 2, 0))
    is_kept = _owners(bank, fits, winners, ends, len(winners)) == np.arange(len(winners))
    return winners[is_kept], odds[leaders[is_kept]]


def are_explained(bank: Bank, fits: Fits, least: float) -> np.ndarray:
    """Return which fits claim the edges of a better one that has the `least` log odds."""
    order, is_explained = np.argsort(-fits.odds, kind="stable"), np.zeros(len(fits), bool)
    if leading := (fits.odds >= least).sum():
        owners = _owners(bank, fits, order, np.zeros(len(order), np.int64), leading)
        is_explained[order] = owners != np.arange(len(order))
    return is_explained


def _merits(
    bank: Bank, sampler: Sampler, fits: Fits, places: np.ndarray, weights: RigidParameters
) -> np.ndarray:
    """Return how well each fit explains its object. The rivals for one follow each other in `places`."""
    numbers, poses = fits.numbers, fits.poses
    is_first = np.diff(places, prepend=-1) != 0
    starts, groups, transforms = np.flatnonzero(is_first), np.cumsum(is_first) - 1, pose_transforms(poses)
    axes = transforms[starts]
    relative = transforms.copy()
    relative[..., 2] -= axes[groups, :, 2]
    boxes = bank.boxes(numbers, np.linalg.inv(axes[:, :, :2])[groups] @ relative)
    low, high = np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)
    windows = axes[:, :, :2] @ spanning_lattices(low, high)
    windows[..., 2] += axes[..., 2]
    correlations = sampler.correlate_rivals(bank, numbers, transforms, np.append(starts, len(fits)), windows)
    seen = fits.measure
    return (
        fisher(np.maximum(correlations, _TELLING), _CEILING)
        + weights.for_odds * fits.odds
        + weights.for_support * (fits.supported.mean(axis=1) + _ONE_SIDED * abs(seen("polarity")))
        + weights.for_length * np.log(poses[:, RADIUS] * bank.lengths[numbers])
        - weights.against_tones * np.sqrt(np.minimum(seen("tone_gap"), 1))
        - weights.against_pose * (seen("turn") + seen("stretch") + seen("rescaling"))
    )


def _owners(bank: Bank, fits: Fits, rows: np.ndarray, ends: np.ndarray, leading: int) -> np.ndarray:
    poses = fits.poses[rows]
    claims = Claims(
        bank, fits.numbers[rows], poses, pose_transforms(poses), fits.supported[rows], fits.odds[rows]
    )
    return claims.owners(ends, leading)


def _rivals(
    fits: Fits, rows: np.ndarray, owners: np.ndarray, is_wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and owners of the distinct fits of about their owner's size, where several vie."""
    ratios = fits.poses[rows, RADIUS] / fits.poses[owners, RADIUS]
    is_wanted = is_wanted & (ratios < _SIZE_RATIO) & (ratios > 1 / _SIZE_RATIO)
    rows, owners = rows[is_wanted], owners[is_wanted]
    poses, own = fits.poses[rows], fits.poses[owners]
    turns = np.rint((poses[:, ANGLE] - own[:, ANGLE]) / _SAME_ANGLE % (np.pi * 2 / _SAME_ANGLE))
    shifts = np.rint((poses[:, [0, 1, RADIUS]] - own[:, [0, 1, RADIUS]]) / own[:, RADIUS, None] / _SAME_PLACE)
    sides = np.rint(fits.measure("polarity")[rows])  # of the strokes: one, the other, or some of each
    shifts = np.c_[shifts, np.rint((poses[:, SWELL] - own[:, SWELL]) / _SAME_SWELL), sides]
    keys = np.c_[owners, fits.numbers[rows], poses[:, FLIP], turns % round(np.pi * 2 / _SAME_ANGLE), shifts]
    first = np.unique(keys, axis=0, return_index=True)[1]
    first = first[np.lexsort((first, owners[first]))]
    rows, owners = rows[first], owners[first]
    starts, ends = np.searchsorted(owners, owners), np.searchsorted(owners, owners, "right")
    is_kept = (ends - starts > 1) & (np.arange(len(rows)) - starts < _MOST_RIVALS)
    return rows[is_kept], owners[is_kept]
