"""One search of one image: propose and align tile by tile, settle rivals, then polish."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapeext._workers import thread_map
from shapeext.features.scale_space import ScaleSpace
from shapeext.recognition.model import Search
from shapeext.recognition.rigid._proposals import Responses
from shapeext.recognition.rigid.alignment import Alignment, Fits
from shapeext.recognition.rigid.contour import Contour
from shapeext.recognition.rigid.proposals import ballots, propose
from shapeext.recognition.rigid.rivals import best_explanations
from shapeext.recognition.rigid.tiles import Tile, tiles

# Texture inflates the estimate of noise. A spurious edge costs little here, and a missing one a lot.
_NOISE_SHARE = 0.3


def search_image(search: Search, alignments: Sequence[Alignment], contours: Sequence[Contour]) -> Fits:
    """Return the fits that reach the search's score and have no better rival."""
    if not alignments:
        return Fits.none()
    space = ScaleSpace(search.grey)
    space.noise *= _NOISE_SHARE
    plans = {alignment.number: ballots(alignment.contour, alignment.limits) for alignment in alignments}
    levels = range(min(map(min, plans.values())), max(map(max, plans.values())) + 1)

    def search_tile(tile: Tile) -> Fits:
        window, found = tile.window(space), [Fits.none()]
        for level in tile.levels:
            edges = window.edges(level)
            responses = Responses(edges)
            for alignment in alignments:
                for ballot in plans[alignment.number].get(level, ()):
                    found.append(
                        alignment.refine(window, level, propose(responses, edges.grid, tile, ballot))
                    )
        return Fits.concatenate(found)

    fits = Fits.concatenate(thread_map(search_tile, tiles(space, levels), search.workers))
    fits = best_explanations(fits, contours, search.min_score)
    by_number = {alignment.number: alignment for alignment in alignments}
    poses = thread_map(
        lambda i: by_number[fits.contours[i]].polish(space, fits.poses[i]), range(len(fits)), search.workers
    )
    return replace(fits, poses=np.reshape(poses, (-1, 8)))
