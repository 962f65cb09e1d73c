"""Chi-square matches, equal votes, and a count of aligned features (Jurie and Schmid, section 4)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from shapeext.core.image import PreparedImage
from shapeext.features import regions
from shapeext.features.descriptors import Annulus
from shapeext.features.matching import nearest_histograms
from shapeext.recognition import storage
from shapeext.recognition.detections import Detections
from shapeext.recognition.frames import Frames
from shapeext.recognition.hough import Clusters, HoughVoter, RegionSearch, Votes, view_angles
from shapeext.recognition.mean_shift import Bandwidth
from shapeext.recognition.options import Search, SearchOptions, Thresholds
from shapeext.recognition.parameters import Parameters, parameter
from shapeext.recognition.suppression import suppress_overlaps
from shapeext.recognition.voting import VotingEvidence, VotingModel

ANNULUS = Annulus()
_PIXELS_PER_BUDGET = 400_000


@dataclass(frozen=True, kw_only=True)
class JurieSchmidParameters(Parameters):
    """The paper gives none of these."""

    max_distance: float = parameter(0.4, 0, 2)  # chi-square, of a match
    matches_per_region: int = parameter(5, 1, 100)
    position_bandwidth: float = parameter(0.15, 0.01, 1)
    size_bandwidth: float = parameter(0.25, 0.01, 1)
    angle_bandwidth: float = parameter(0.4, 0.01, 3)
    smallest_object: float = parameter(56.0, 8, 1000)  # the size from which objects are sought by default
    most_regions: float = parameter(30.0, 1, 1000)  # per area of the smallest object
    hypotheses: int = parameter(50, 1, 1000)  # in an ordinary photograph; larger images get more
    hypotheses_per_object: int = parameter(15, 1, 100)


class JurieSchmidModel(VotingModel):
    """A score is the share of an example's features that line up."""

    method = "jurie-schmid"
    parameter_type = JurieSchmidParameters
    parameters: JurieSchmidParameters
    schema: ClassVar[storage.Schema] = {**VotingModel.schema, "descriptors": ("f4", "features", ANNULUS.size)}

    def __init__(
        self,
        labels: Sequence[str],
        thresholds: Thresholds,
        arrays: Mapping[str, np.ndarray],
        parameters: Parameters,
    ) -> None:
        super().__init__(labels, thresholds, arrays, parameters)
        if set(self.arrays["feature_examples"]) != set(range(len(self.arrays["example_boxes"]))):
            raise ValueError("an example has no features")
        if self.arrays["descriptors"].min() < 0:
            raise ValueError("descriptors has negative bins")

    @cached_property
    def voter(self) -> HoughVoter:
        arrays, given = self.arrays, self.parameters
        return HoughVoter(
            arrays["feature_circles"],
            arrays["feature_examples"],
            Frames.of_boxes(arrays["example_boxes"]),
            arrays["example_labels"],
            ANNULUS,
            self._match,
            Bandwidth(given.position_bandwidth, given.size_bandwidth, given.angle_bandwidth),
        )

    def _match(self, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        count = self.parameters.matches_per_region
        found = nearest_histograms(descriptors, self.arrays["descriptors"], count, 1)
        return found.indexes, found.distances <= self.parameters.max_distance

    def _cast_votes(self, search: Search[SearchOptions]) -> Votes:
        image, options = search.image, search.options
        limits = self.voter.size_limits(image, options.size_range, self.parameters.smallest_object)
        most = math.ceil(image.width * image.height * self.parameters.most_regions / limits.smallest**2)
        search_regions = region_search(image, most, search.workers)
        return self.voter.cast(search_regions, view_angles(*options.angles), options.mirror, limits)

    def _detect(self, search: Search[SearchOptions]) -> Detections:
        votes = self._cast_votes(search)
        votes = votes if search.mask is None else votes[search.allows(votes.poses[:, :2])]
        area = max(1, search.image.width * search.image.height / _PIXELS_PER_BUDGET)
        count = math.ceil(self.parameters.hypotheses * len(self.labels) ** 0.3 * area)
        while True:
            found = self._verify(search, votes, self.voter.clusters(votes, count))
            # An image full of objects needs more hypotheses than one with a few.
            confident = suppress_overlaps(
                found[found.scores >= self.threshold], SearchOptions.default_overlap
            )
            if (needed := len(confident) * self.parameters.hypotheses_per_object) <= count:
                return found
            count = 2 * needed

    def _verify(self, search: Search[SearchOptions], votes: Votes, clusters: Clusters) -> Detections:
        voter, labels = self.voter, self.arrays["example_labels"]
        features_per_example = np.bincount(labels[voter.examples]) / np.bincount(labels)
        examples, scores = np.zeros(len(clusters.poses), np.int64), np.zeros(len(clusters.poses))
        for i, aligned in enumerate(voter.agreeing(votes, *clusters[:3])):
            if len(aligned):
                features = np.unique(votes.features[aligned])
                # A region that matches several examples' features counts once.
                count = min(len(features), len(np.unique(votes.regions.radii[aligned])))
                examples[i] = np.bincount(voter.examples[features]).argmax()
                scores[i] = min(count / features_per_example[clusters.shapes[i]], 1)
        frames = Frames.of_poses(clusters.poses, voter.frames.aspects[examples], clusters.mirrored)
        evidence = VotingEvidence(voter.strongest_voters(votes, frames, clusters.shapes))
        transforms = frames.transforms_from(voter.frames[examples])
        return self._detections(search, examples, transforms, scores, evidence)[scores > 0]


def region_search(image: PreparedImage, most: int | None = None, workers: int = 1) -> RegionSearch:
    """Return the paper's search of an image, whose thresholds and cut are those of the whole."""
    return lambda describe, radii: regions.search(
        image.space, describe, radius_range=radii, max_count=most, workers=workers
    )
