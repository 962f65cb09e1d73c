"""Hypotheses from Hough votes (Jurie and Schmid, 2004), which a coarse template then aligns and ranks.

Regions are matched by the cosine of whitened descriptors, and vote with their margin over chance.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from shapeext.core.geometry import box_areas
from shapeext.core.image import PreparedImage
from shapeext.core.workers import thread_map
from shapeext.features.descriptors import Annulus
from shapeext.features.local_edges import EdgeThresholds
from shapeext.features.local_regions import search_locally
from shapeext.features.settings import RegionSettings
from shapeext.recognition import storage
from shapeext.recognition.category._similarity import DIMENSIONS, as_blocks, most_similar, whiten
from shapeext.recognition.category.hypotheses import Hypotheses, Proposal, tiles
from shapeext.recognition.category.labels import Label
from shapeext.recognition.category.parameters import CategoryParameters
from shapeext.recognition.category.shape_verifier import Alignments, ShapeVerifier
from shapeext.recognition.category.shapes import shape_labels
from shapeext.recognition.frames import Frames
from shapeext.recognition.grouped import by_group
from shapeext.recognition.hough import (
    RESOLVED_RADIUS,
    HoughVoter,
    RegionSearch,
    SizeLimits,
    Votes,
    view_angles,
)
from shapeext.recognition.mean_shift import Bandwidth, distinct_poses
from shapeext.recognition.options import Search, SearchOptions

ANNULUS = Annulus(rings=3, sectors=8, orientations=6, inner=0.5, outer=3.2)
REGION_SETTINGS = RegionSettings(scale_step=2**0.25, window=7)
BANDWIDTH = Bandwidth(position=0.2, log_size=0.3, angle=0.45)
_SAME_OBJECT = Bandwidth(position=0.15, log_size=0.2, angle=0.3)
_TILE_SIDE = 40  # in sizes of the smallest object
_SIZES_PER_TILE = 4  # the ratio of the largest object to the smallest, where an image needs several tiles
_PHOTOGRAPH = 250  # the area of an ordinary one, in those of the smallest object
_QUANTA = 6  # the least step of an edge
_MODES_PER_OBJECT = 8
_CHANCE_PER_LOG_ANGLE = 0.25

SCHEMA: storage.Schema = {
    "descriptor_mean": ("f4", ANNULUS.size),
    "projection": ("f4", ANNULUS.size, DIMENSIONS),
    "feature_vectors": ("f4", "features", DIMENSIONS),
    "feature_weights": ("f4", "features"),
}


def region_search(
    image: PreparedImage, parameters: CategoryParameters, within: np.ndarray | None = None, workers: int = 1
) -> RegionSearch:
    """Return a search for the regions whose centres are in the box `within`, by local contrast."""
    return partial(
        search_locally,
        image,
        thresholds=EdgeThresholds(parameters.edge_low, parameters.edge_high, sparing=True, quanta=_QUANTA),
        least_score=parameters.least_saliency,
        within=within,
        settings=REGION_SETTINGS,
        workers=workers,
    )


class RegionProposer:
    """Finds objects of any size by the convex regions of their contours."""

    def __init__(
        self,
        arrays: Mapping[str, np.ndarray],
        frames: Frames,
        shapes: Sequence[ShapeVerifier],
        labels: Sequence[Label],
        parameters: CategoryParameters,
    ) -> None:
        if (arrays["feature_weights"] <= 0).any():
            raise ValueError("feature_weights must be positive")
        self._shapes, self._labels, self._parameters = shapes, labels, parameters
        self._shape_labels = shape_labels(arrays)
        # Sliding windows find a crowd more cheaply, for the labels that have them.
        self._votes_alone = np.array([not labels[label].appearances for label in self._shape_labels])
        self._effort = len(shapes) ** 0.3  # shapes compete, so several need only a few more votes than one
        self._mean, self._weights = arrays["descriptor_mean"], np.r_[arrays["feature_weights"], 0]
        self._projection = as_blocks(arrays["projection"])
        self._blocks = as_blocks(arrays["feature_vectors"].T * math.sqrt(DIMENSIONS))
        features = arrays["feature_circles"], arrays["feature_examples"]
        self.voter = HoughVoter(*features, frames, arrays["example_shapes"], ANNULUS, self._match, BANDWIDTH)

    def votes(self, search: Search[SearchOptions]) -> Votes:
        """Return the votes of the whole image."""
        return self._cast(search, self._limits(search), None, search.workers)

    def propose(self, search: Search[SearchOptions]) -> list[Proposal]:
        """Return the hypotheses of each tile."""
        jobs = list(self._jobs(search)) if self._parameters.hypotheses and len(self.voter.circles) else []
        workers = search.workers if len(jobs) == 1 else 1
        found = thread_map(lambda job: self._search_tile(search, *job, workers), jobs, search.workers)
        return [proposal for proposal in found if proposal is not None]

    def _match(self, descriptors: np.ndarray, angles: int = 1) -> tuple[np.ndarray, np.ndarray]:
        vectors = whiten(descriptors, self._mean, self._projection)
        count = round(self._parameters.votes_per_region * self._effort)
        # Each further angle gives clutter another chance to match.
        least = self._parameters.least_similarity + _CHANCE_PER_LOG_ANGLE * math.log(angles)
        features, margins = most_similar(vectors, self._blocks, count, least)
        return features, (margins * self._weights[features]).astype(np.float32)

    def _limits(self, search: Search[SearchOptions]) -> SizeLimits:
        given = self._parameters
        least = min(label.smallest_voted(search.options, given) for label in self._labels)
        limits = self.voter.size_limits(search.image, search.options.size_range, given.smallest_object)
        return SizeLimits(
            max(limits.smallest, least), limits.largest, max(limits.finest, RESOLVED_RADIUS * least)
        )

    def _jobs(self, search: Search[SearchOptions]) -> Iterator[tuple[SizeLimits, np.ndarray]]:
        """Cover every place and size once, with tiles whose memory does not depend on the image."""
        limits = self._limits(search)
        while limits.smallest <= limits.largest:
            boxes = list(tiles(search, _TILE_SIDE * limits.smallest))
            largest = _SIZES_PER_TILE * limits.smallest
            if len(boxes) <= 1 or largest >= limits.largest:
                yield from ((limits, box) for box in boxes)
                return
            yield from ((limits._replace(largest=largest), box) for box in boxes)
            limits = SizeLimits(largest, limits.largest, _SIZES_PER_TILE * limits.finest)

    def _cast(
        self, search: Search[SearchOptions], limits: SizeLimits, within: np.ndarray | None, workers: int
    ) -> Votes:
        options = search.options
        bases = np.concatenate([label.base_angles(options) for label in self._labels])
        regions = region_search(search.image, self._parameters, within, workers)
        angles = view_angles(*options.angles, bases)
        voter = replace(self.voter, match=partial(self._match, angles=len(angles)))
        return voter.cast(regions, angles, options.mirror, limits)

    def _search_tile(
        self, search: Search[SearchOptions], limits: SizeLimits, box: np.ndarray, workers: int
    ) -> Proposal | None:
        parameters, image = self._parameters, search.image
        reach = limits.largest * np.array([-1, -1, 1, 1])
        votes = self._cast(
            search, limits, (box + reach).clip(-1, (image.width + 1, image.height + 1) * 2), workers
        )
        centres = votes.poses[:, :2].clip(0, (image.width - 1, image.height - 1))
        slack = BANDWIDTH.position * np.exp(votes.poses[:, 2:3])
        votes = votes[
            ((centres > box[:2] - slack) & (centres < box[2:] + slack)).all(axis=1) & search.allows(centres)
        ]
        if not len(votes):
            return None

        effort = self._effort * max(1, box_areas(box) / (_PHOTOGRAPH * max(limits.smallest, 40) ** 2))
        count = math.ceil(parameters.hypotheses * effort)
        while True:  # an image full of objects needs more hypotheses than one with a few
            aligned, shapes = self._ranked_modes(search, votes, count, workers)
            strong = (self._votes_alone[shapes] & (aligned.evidence > parameters.strong_response)).sum()
            if strong * _MODES_PER_OBJECT <= count:
                break
            count = 2 * strong * _MODES_PER_OBJECT
        finalists = slice(max(math.ceil(parameters.finalists * effort), 2 * strong))
        frames, shapes = aligned.frames[finalists], shapes[finalists]
        return Proposal(Hypotheses(frames, self._shape_labels[shapes], np.ones(len(frames), bool)), votes)

    def _ranked_modes(
        self, search: Search[SearchOptions], votes: Votes, count: int, workers: int
    ) -> tuple[Alignments, np.ndarray]:
        """Return the distinct modes among the densest `count`, aligned and best first, and their shapes."""
        clusters = self.voter.clusters(votes, count)

        def align(rows: np.ndarray) -> Alignments:
            shape = clusters.shapes[rows[0]]
            verifier, label = self._shapes[shape], self._labels[self._shape_labels[shape]]
            frames = Frames.of_poses(clusters.poses[rows], verifier.aspect, clusters.mirrored[rows])
            aligned = verifier.coarse_scores(search.image, label.allowed(frames, search.options))
            return replace(aligned, evidence=aligned.evidence + label.prior(aligned.frames, self._parameters))

        aligned = by_group(align, np.c_[clusters.shapes, clusters.mirrored], workers)
        by_votes = self._parameters.vote_weight * np.log(clusters.densities + 1e-9)
        ranked = np.argsort(-(aligned.evidence + by_votes), kind="stable")
        ranked = ranked[
            distinct_poses(aligned.frames.poses()[ranked], clusters.shapes[ranked], _SAME_OBJECT, count)
        ]
        return aligned[ranked], clusters.shapes[ranked]
