"""One search of one image: propose and verify, tile by tile and level by level."""

import numpy as np

from shapeext.core.image import PreparedImage
from shapeext.core.workers import thread_map, useful_workers
from shapeext.recognition.options import Search
from shapeext.recognition.rigid._lattices import LATTICE, Sampler
from shapeext.recognition.rigid.hough import HoughProposer
from shapeext.recognition.rigid.measures import Fits
from shapeext.recognition.rigid.poses import Candidates, Limits
from shapeext.recognition.rigid.tiles import Tile, tiles
from shapeext.recognition.rigid.verifier import Cascade, Verifier

_PIXELS_PER_WORKER = 100_000  # in an image of one tile, whose levels the threads then share


def scene_sampler(image: PreparedImage, limits: Limits) -> Sampler:
    """Return the image's octaves, up to those that the largest allowed lattice needs."""
    widest_cell = 4 * max(largest for _, largest in limits.radii) / LATTICE
    return Sampler(image.channels, max(int(widest_cell).bit_length(), 1))


def search_image(
    search: Search, proposer: HoughProposer, verifier: Verifier, sampler: Sampler, limits: Limits
) -> Fits:
    """Return the measured fits, rivals and all."""
    image, plan = search.image, proposer.plan(limits)
    offsets = plan.offsets
    if not offsets:
        return Fits.none()
    cover = list(tiles(image, range(min(offsets), max(offsets) + 1), verifier.parameters.voting_radius))
    if search.mask is not None:
        cover = [part for tile in cover if (part := tile.near(search.mask))]
    area = image.width * image.height
    per_tile = useful_workers(search.workers, area, _PIXELS_PER_WORKER) if len(cover) == 1 else 1

    def search_tile(tile: Tile) -> Fits:
        window, levels = tile.window(image), [level for level in tile.levels if level in offsets]

        def search_level(level: int) -> tuple[Candidates, np.ndarray]:
            contours, edges = window.trace(level)
            rough = proposer.propose(contours, edges.grid, tile, offsets[level])
            return rough, verifier.align_roughly(edges, rough, limits)

        if not levels:
            return Fits.none()
        rough, supports = zip(*thread_map(search_level, levels, per_tile), strict=True)
        cascade = Cascade(
            verifier, window, sampler, limits, lambda some: plan.levels(some).clip(levels[0], levels[-1])
        )
        return cascade.run(Candidates.joined(*rough), np.concatenate(supports))

    return Fits.concatenate([Fits.none(), *thread_map(search_tile, cover, search.workers)])
