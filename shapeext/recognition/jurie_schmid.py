"""The recogniser as printed: chi-square matches, equal votes, and a count of aligned features."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

import numpy as np

from shapeext.core.scale_space import ScaleSpace
from shapeext.core.workers import thread_map
from shapeext.features.descriptors import Annulus
from shapeext.features.matching import nearest_histograms
from shapeext.recognition import storage
from shapeext.recognition.detections import Detections
from shapeext.recognition.examples import Specimen
from shapeext.recognition.mean_shift import Modes, Window
from shapeext.recognition.options import Search, Thresholds
from shapeext.recognition.parameters import Parameters
from shapeext.recognition.voting import Votes, VotingModel

# The paper gives none of these three.
_MAX_DISTANCE = 0.4
_MATCHES_PER_FEATURE = 5
_THRESHOLD = 0.25


class JurieSchmidModel(VotingModel):
    """Section 4 of the paper. A score is the share of an example's features that line up."""

    method = "jurie-schmid"
    annulus = Annulus()
    window = Window(position=0.15, log_size=0.25, angle=0.4)
    smallest_radius = 0.06
    smallest_object = 56
    most_regions = 30
    hypotheses = 50
    schema: ClassVar[storage.Schema] = {**VotingModel.schema, "descriptors": ("f4", "features", annulus.size)}

    def __init__(
        self,
        labels: Sequence[str],
        thresholds: Thresholds,
        arrays: Mapping[str, np.ndarray],
        parameters: Parameters,
    ) -> None:
        super().__init__(labels, thresholds, arrays, parameters)
        if self.arrays["descriptors"].min() < 0:
            raise ValueError("descriptors has negative bins")

    @classmethod
    def fit(cls, specimens: list[Specimen], negatives: list[Specimen], workers: int) -> Self:
        if negatives:
            raise ValueError("negatives cannot be used with method='jurie-schmid': the paper has none")
        circles, descriptors = zip(*thread_map(cls._example_features, specimens, workers), strict=True)
        return cls._from_specimens(
            specimens,
            _THRESHOLD,
            feature_circles=np.concatenate(circles),
            feature_examples=np.repeat(np.arange(len(specimens)), list(map(len, circles))),
            descriptors=np.concatenate(descriptors),
        )

    def _match(self, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = nearest_histograms(descriptors, self.arrays["descriptors"], _MATCHES_PER_FEATURE, 1)
        return found.indexes, found.distances <= _MAX_DISTANCE

    def _verify(
        self, search: Search, space: ScaleSpace, votes: Votes, modes: Modes, budget: int
    ) -> Detections:
        owners = self.arrays["feature_examples"]
        features_per_example = np.bincount(owners, minlength=len(self._sides))
        examples, scores = np.zeros(len(modes.poses), np.int64), np.zeros(len(modes.poses))
        for i, aligned in enumerate(self._agreeing(votes, modes.poses, modes.groups)):
            if len(aligned):
                features = np.unique(votes.features[aligned])
                # A region that matches several examples' features counts once.
                count = min(len(features), len(np.unique(votes.regions.radii[aligned])))
                examples[i] = np.bincount(owners[features]).argmax()
                of_label = self.arrays["example_labels"] == modes.groups[i] // 2
                scores[i] = min(count / features_per_example[of_label].mean(), 1)
        scales = np.exp(modes.poses[:, 2]) / np.sqrt(self._sides[examples].prod(axis=1))
        sides = self._sides[examples] * scales[:, None]
        return self._placed(search, examples, modes.poses, sides, modes.groups % 2 == 1, scores)[scores > 0]
