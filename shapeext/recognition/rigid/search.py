"""One search of one image: propose and align tile by tile, settle rivals, then polish."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from shapeext.core.scale_space import ScaleSpace
from shapeext.core.workers import thread_map, useful_workers
from shapeext.recognition.options import Search
from shapeext.recognition.rigid._proposals import Responses
from shapeext.recognition.rigid.alignment import Alignment, Fits
from shapeext.recognition.rigid.contour import Contour
from shapeext.recognition.rigid.poses import FLIP, RADIUS
from shapeext.recognition.rigid.proposals import Ballot, ballots, propose
from shapeext.recognition.rigid.rivals import best_explanations
from shapeext.recognition.rigid.scoring import CREDIBLE
from shapeext.recognition.rigid.tiles import Tile, tiles

# Texture inflates the estimate of noise. A spurious edge costs little here, and a missing one a lot.
_NOISE_SHARE = 0.3
# A mirror image must score this much more to displace a fit, since a symmetric part fits both ways.
_MIRROR_MARGIN = 0.25
_MIRROR_REACH = 1.3  # in radii, from the fit's centre to the mirror image's
_PIXELS_PER_WORKER = 100_000  # in an image of one tile, whose levels the threads then share

Plan = tuple[Alignment, dict[int, list[Ballot]]]


def search_image(search: Search, alignments: Sequence[Alignment], contours: Sequence[Contour]) -> Fits:
    """Return the fits that reach the search's score and have no better rival."""
    if not alignments:
        return Fits.none()
    space = ScaleSpace(search.image.grey, _NOISE_SHARE)
    plans = [(alignment, ballots(alignment.contour, alignment.limits)) for alignment in alignments]
    cover = list(tiles(space, _levels(plans)))
    per_tile = (
        useful_workers(search.workers, search.image.grey.size, _PIXELS_PER_WORKER) if len(cover) == 1 else 1
    )
    found = thread_map(lambda tile: _search_tile(space, tile, plans, per_tile), cover, search.workers)
    fits = best_explanations(Fits.concatenate(found), contours, search.min_score)
    by_number = {alignment.number: alignment for alignment in alignments}

    def finish(fit: Fits) -> Fits:
        alignment = by_number[fit.contours[0]]
        if not search.options.mirror and _is_mirror_image(space, alignment, fit, contours):
            return Fits.none()
        return replace(fit, poses=alignment.polish(space, fit.poses[0])[None])

    return Fits.concatenate([Fits.none(), *thread_map(finish, fits, search.workers)])


def _levels(plans: Sequence[Plan]) -> range:
    levels = [level for _, by_level in plans for level in by_level]
    return range(min(levels), max(levels) + 1)


def _search_tile(space: ScaleSpace, tile: Tile, plans: Sequence[Plan], workers: int = 1) -> Fits:
    window = tile.window(space)

    def search_level(level: int) -> list[Fits]:
        responses, grid = Responses(window.edges(level)), window.grid(level)
        return [
            alignment.refine(window, level, propose(responses, grid, tile, ballot))
            for alignment, by_level in plans
            for ballot in by_level.get(level, ())
        ]

    return Fits.concatenate([Fits.none(), *chain(*thread_map(search_level, tile.levels, workers))])


def _is_mirror_image(space: ScaleSpace, alignment: Alignment, fit: Fits, contours: Sequence[Contour]) -> bool:
    """A part of the other hand fits in places. Look for one round an incomplete fit, and only there."""
    score, centre, radius = fit.scores[0], fit.poses[0, :2], fit.poses[0, RADIUS]
    if not CREDIBLE <= score < 1 - _MIRROR_MARGIN:
        return False
    limits = alignment.limits._replace(
        angles=(-math.pi, math.pi), radii=(0.85 * radius, 1.15 * radius), flips=(-1,)
    )
    by_level, reach = ballots(alignment.contour, limits), _MIRROR_REACH * radius
    plans = [(replace(alignment, limits=limits, least_score=score + _MIRROR_MARGIN), by_level)]
    rivals = _search_tile(space, Tile(_levels(plans), centre - reach, centre + reach), plans)
    rivals = rivals[rivals.scores > score + _MIRROR_MARGIN]
    if not len(rivals):
        return False
    return bool(
        (best_explanations(Fits.concatenate([fit, rivals]), contours, CREDIBLE).poses[:, FLIP] < 0).all()
    )
