"""Whether two aligned pictures are one picture under captions, watermarks, filters or other colours.

An edit leaves much of the fine detail where it was, whatever it does to the tones. Another exposure of the
same scene resembles it everywhere, and equals it nowhere. The measure is the local correlation of band-passed
detail.
"""

import math
from typing import NamedTuple

import numpy as np

from shapeext.core.smoothing import gaussian
from shapeext.retrieval.duplicates._planes import CELL, block_means
from shapeext.retrieval.duplicates.alignment import Pair
from shapeext.retrieval.duplicates.copies import Claim
from shapeext.retrieval.duplicates.differences import Differences, widened
from shapeext.retrieval.duplicates.layers import Layer, overlap
from shapeext.retrieval.duplicates.pictures import Picture

_SIDE = 256  # pixels along the side of a picture, at which its detail is compared
_WINDOW = 10
_FAINT = 0.4  # grey levels of detail
_NOISE = 0.08  # that compression leaves in the detail, in quantisation steps
_MISMATCH = 0.01  # one less the correlation, beyond that noise
_BALANCED = 0.3  # the logarithm of a ratio of powers
_LEAST_EQUAL, _LEAST_WINDOWS = 0.2, 6
_PLAINLY_MARKED = 0.1
_RECOLOURED = 0.3  # the share of differing cells from which a change is everywhere
_LEAST_STAMP, _LEAST_INK = 0.001, 15  # a share of the page, and grey levels
_PRINT_FLAT, _PRINT_STEEP = 0.7, 0.25


class Edit(NamedTuple):
    """`claim` names the one that seems less edited as its keeper, and `marks` are where the other differs."""

    claim: Claim
    changes: list[str]
    marks: list[Differences]


class _Windows(NamedTuple):
    """Which windows of a pair have equal detail, the same amount but displaced, or more in one picture.

    `added` is how much more the fine picture has where they are not equal, as a share of what is equal.
    """

    equal: np.ndarray
    moved: np.ndarray
    covered: np.ndarray
    added: float
    side: int  # in coarse pixels


def edit_in(pair: Pair, older: Picture) -> Edit | None:
    claims = Claim(pair, pair.coarse, pair.fine), Claim(pair, pair.fine, pair.coarse)
    if (windows := _compare_windows(pair, claims[0].quantisation)) is None:
        return None
    equal, moved, covered = (int(kind.sum()) for kind in windows[:3])
    total = equal + moved + covered
    # Some windows under a mark are balanced by chance.
    if equal < max(_LEAST_EQUAL * total, _LEAST_WINDOWS) or moved > min(0.7 * equal, covered + 0.1 * total):
        return None

    claim = max(
        claims, key=lambda claim: _merit(claim, windows.added * (1 if claim is claims[0] else -1), older)
    )
    claim.match_tones()
    marks = list(claim.differences())
    is_recoloured = max(float((found.excess > 1).mean()) for found in marks) > _RECOLOURED
    if is_recoloured:
        marks = [Differences(2.0 * windows.covered, windows.side, 0)]
    if _is_print(pair.coarse) and _is_rewritten(claim.pair, marks[0]):
        return None
    changes = (
        claim.changes() + ["recoloured"] * is_recoloured + ["marked"] * any(found.any for found in marks)
    )
    return Edit(claim, changes or ["reframed"], marks)


def _compare_windows(pair: Pair, quantisation: float) -> _Windows | None:
    step = max(1, round(math.sqrt(math.prod(pair.coarse.size)) / _SIDE))
    first, second = pair.layers_of(pair.coarse.luma, pair.fine.luma, step) if step > 1 else pair.layers
    a, b = (plane - gaussian(plane, 2, 2.5) for plane in _on_one_grid(pair, first, second))
    inside = (a != b) | pair.is_exact
    side = min(_WINDOW, max(3, min(a.shape) // 6))
    power_a, power_b, shared = (block_means(inside * product, side) for product in (a * a, b * b, a * b))
    noise = 0.01 + (_NOISE * quantisation / step) ** 2
    in_both, in_either = (pick(power_a, power_b) > 4 * noise + _FAINT**2 for pick in (np.minimum, np.maximum))
    if not in_both.any():
        return None
    mismatch = 1 - (shared + noise) / np.sqrt(power_a * power_b + 1e-9)
    equal = in_both & (mismatch <= _MISMATCH)
    if not equal.any():
        return None
    ratios = np.log((power_b + noise) / (power_a + noise))
    moved = in_both & ~equal & (abs(ratios - np.median(ratios[equal])) < _BALANCED)
    added = (power_b / power_b[equal].sum() - power_a / power_a[equal].sum())[~equal].sum()
    return _Windows(equal, moved, in_either & ~equal & ~moved, float(added), side * step)


def _on_one_grid(pair: Pair, first: Layer, second: Layer) -> tuple[np.ndarray, np.ndarray]:
    """Return two planes, which are equal where the fine picture does not reach."""
    moved = second.pixels if pair.is_exact else second.on(first, pair.fit.pose, 0)
    return first.pixels, np.where(np.isnan(moved), first.pixels, moved)


def _merit(claim: Claim, added: float, older: Picture) -> tuple[bool, ...]:
    """`added` is the share of detail that the member has over the keeper where they differ."""
    shown = overlap(claim.keeper.size, np.linalg.inv(claim.pose), claim.member.size)
    return (
        claim.zoom > 1.2,
        shown < 0.9 and not claim.has_border and not claim.is_tilted,
        added > _PLAINLY_MARKED,
        claim.keeper is older,
    )


def _is_print(picture: Picture) -> bool:
    """Pages and screens are mostly flat, and where they are not, they are steep."""
    slopes = abs(np.diff(picture.luma[:: 1 + len(picture.luma) // 256]))
    sloped = slopes[slopes > 4]
    return len(sloped) < (1 - _PRINT_FLAT) * slopes.size and (sloped > 40).sum() > _PRINT_STEEP * len(sloped)


def _is_rewritten(pair: Pair, found: Differences) -> bool:
    """Say whether print was changed, as on a form that was filled in twice, and not merely stamped.

    A stamp is larger than a letter, and leaves the ink under it.
    """
    from scipy import ndimage  # slow to import

    if not found.any:
        return False
    planes = _on_one_grid(pair, *pair.layers)
    differs = found.excess > 1
    places = ndimage.label(widened(widened(differs)))[0][differs]
    if np.bincount(places)[1:].min() < _LEAST_STAMP * differs.size:
        return True
    rows, columns = np.nonzero(found.on_cells(planes[0].shape, 1))
    erased = []
    for base, other in (planes, planes[::-1]):
        paper = ndimage.median_filter(base[::CELL, ::CELL], 7)[rows // CELL, columns // CELL]
        ink, left = base[rows, columns] - paper, other[rows, columns] - paper
        erased.append(((abs(ink) > _LEAST_INK) & (left * ink < 0.6 * ink * ink)).sum())
    return bool(min(erased) > 0.005 * len(rows))
