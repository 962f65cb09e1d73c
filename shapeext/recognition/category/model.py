"""The category model: two proposers, and a verifier for each label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from shapeext.core.geometry import box_corners
from shapeext.features.dense import DenseFeatures
from shapeext.recognition import storage
from shapeext.recognition.category import labels as label_storage
from shapeext.recognition.category import region_proposer, shapes
from shapeext.recognition.category.competition import explained_away, fused_boxes
from shapeext.recognition.category.dense_proposer import DenseProposer
from shapeext.recognition.category.hypotheses import Hypotheses, Proposer
from shapeext.recognition.category.labels import CUES, nearest_within
from shapeext.recognition.category.parameters import CategoryParameters
from shapeext.recognition.category.region_proposer import RegionProposer
from shapeext.recognition.category.verifier import Verdicts, Verifier
from shapeext.recognition.detections import Detections
from shapeext.recognition.frames import Frames
from shapeext.recognition.hough import KEPT_VOTERS, HoughVoter, Votes
from shapeext.recognition.options import Search, SearchOptions, Thresholds
from shapeext.recognition.voting import VotingEvidence, VotingModel

_PLAUSIBLE = 0.3


@dataclass(frozen=True, eq=False, repr=False)
class CategoryEvidence(VotingEvidence):
    """What each cue said, in standard deviations of what it says of clutter; 0 if it was not asked.

    Attributes
    ----------
    shape
        HOG templates whose parts may shift.
    appearance
        Gradients, contrast and colour, against the examples' own surroundings.
    figure
        The silhouette of whatever colours fill the box.
    network
        The features that the model was trained with, if any.
    """

    shape: np.ndarray
    appearance: np.ndarray
    figure: np.ndarray
    network: np.ndarray


class CategoryModel(VotingModel):
    """Objects that vary. A score rises with the evidence, and is 0.5 where the count should be best."""

    method = "category"
    parameter_type = CategoryParameters
    parameters: CategoryParameters
    schema: ClassVar[storage.Schema] = {
        **VotingModel.schema,
        **region_proposer.SCHEMA,
        **shapes.SCHEMA,
        **label_storage.SCHEMA,
        "example_frames": (
            "f8",
            "examples",
            3,
        ),  # the width and height of the object's own box, and its angle
    }

    def __init__(
        self,
        labels: Sequence[str],
        thresholds: Thresholds,
        arrays: Mapping[str, np.ndarray],
        parameters: CategoryParameters,
        features: DenseFeatures | None = None,
    ) -> None:
        super().__init__(labels, thresholds, arrays, parameters)
        self._features = features
        arrays = self.arrays
        sides, angles = arrays["example_frames"][:, :2], arrays["example_frames"][:, 2]
        if sides.min() < 0.5 or sides.max() > 1e6 or abs(angles).max() > 7:
            raise ValueError("example_frames is out of range")
        centres = Frames.of_boxes(arrays["example_boxes"]).centres
        self._frames = frames = Frames(centres, sides, angles, arrays["example_flipped"])
        self.shapes = shapes.unpack_shapes(arrays, frames, parameters)
        kinds = label_storage.unpack_labels(arrays, frames, features)
        self._shape_labels = shapes.shape_labels(arrays)
        self._regions = RegionProposer(arrays, frames, self.shapes, kinds, parameters)
        self._proposers: list[Proposer] = [self._regions, DenseProposer(kinds, parameters)]
        self._verifiers = []
        for number, kind in enumerate(kinds):
            own = np.unique(arrays["example_shapes"][arrays["example_labels"] == number]).tolist()
            self._verifiers.append(Verifier(kind, {shape: self.shapes[shape] for shape in own}, parameters))

    @property
    def features(self) -> DenseFeatures | None:
        return self._features

    @property
    def voter(self) -> HoughVoter:
        return self._regions.voter

    @property
    def trust(self) -> dict[str, dict[str, float]]:
        """For each label, the weight that training gave to each cue of the evidence."""
        rows = zip(self.labels, self.arrays["label_trust"].tolist(), strict=True)
        return {label: dict(zip(CUES, weights, strict=True)) for label, weights in rows}

    def _cast_votes(self, search: Search[SearchOptions]) -> Votes:
        return self._regions.votes(search)

    def _detect(self, search: Search[SearchOptions]) -> Detections:
        proposals = [proposal for proposer in self._proposers for proposal in proposer.propose(search)]
        if not sum(len(proposal.hypotheses) for proposal in proposals):
            evidence = CategoryEvidence(np.empty((0, KEPT_VOTERS, 3), np.float32), *np.empty((len(CUES), 0)))
            return self._detections(search, np.empty(0, int), np.empty((0, 2, 3)), np.empty(0), evidence)
        hypotheses = Hypotheses.concatenate([proposal.hypotheses for proposal in proposals])
        parts, each_margins = zip(
            *(
                self._verify(search, hypotheses[hypotheses.labels == label])
                for label in np.unique(hypotheses.labels)
            ),
            strict=True,
        )
        verdicts, margins = Verdicts.concatenate(list(parts)), np.concatenate(each_margins)

        labels = self._shape_labels[verdicts.shapes]
        bounds = verdicts.frames.bounds(self.arrays["label_roundness"][labels])
        if len(parts) > 1:
            margins -= self.parameters.rivalry * explained_away(bounds, labels, margins)
        # Scores never quite reach 0 or 1, so ranks survive.
        scores = 0.5 + 0.5 * margins / np.hypot(self.arrays["label_widths"][labels], margins)
        wanted = scores >= search.min_scores[labels]
        found = self._select(search, self._placed(search, verdicts[wanted], scores[wanted], bounds[wanted]))
        return self._with_voters(found, [votes for _, votes in proposals if votes is not None])

    def _verify(self, search: Search[SearchOptions], hypotheses: Hypotheses) -> tuple[Verdicts, np.ndarray]:
        """Return the verdicts on one label's hypotheses, and how far their evidence passes its bar."""
        verifier = self._verifiers[hypotheses.labels[0]]
        verdicts = verifier.verify(search, hypotheses)
        evidence = verifier.evidence(verdicts)
        if self.parameters.box_voting:
            verdicts = replace(verdicts, frames=fused_boxes(verdicts.frames, evidence))
        return verdicts, evidence - verifier.label.bar

    def _with_voters(self, found: Detections, tiles: list[Votes]) -> Detections:
        """Add to the evidence of plausible hits the regions that voted for them, whoever proposed them."""
        rows = np.flatnonzero(found.scores >= min(self.threshold, _PLAUSIBLE))
        if not (tiles and len(rows)):
            return found
        regions, hits = np.zeros((len(found), KEPT_VOTERS, 3), np.float32), found[rows]
        votes = tiles[0] if len(tiles) == 1 else Votes.concatenate(tiles)
        regions[rows] = self.voter.strongest_voters(
            votes, self.frames(hits), self.voter.shapes[hits.examples]
        )
        return replace(found, evidence=CategoryEvidence(**found.evidence.columns() | {"regions": regions}))

    def _placed(
        self, search: Search[SearchOptions], verdicts: Verdicts, scores: np.ndarray, bounds: np.ndarray
    ) -> Detections:
        examples = self._likest_examples(verdicts, search.options)
        frames, sources = verdicts.frames, self._frames[examples]
        if not search.options.mirror:
            frames = replace(frames, mirrored=sources.mirrored)
        evidence = CategoryEvidence(np.zeros((len(frames), KEPT_VOTERS, 3), np.float32), *verdicts.cues.T)
        transforms = frames.transforms_from(sources)
        found = self._detections(search, examples, transforms, scores, evidence, bounds)
        # A slanting example's upright box would come out loose and sheared.
        is_slanting, is_turned = _slant(sources.angles), _slant(found.angles)
        fitted = np.where(is_turned[:, None, None], frames.corners(), box_corners(bounds))
        return replace(found, corners=np.where(is_slanting[:, None, None], fitted, found.corners))

    def _likest_examples(self, verdicts: Verdicts, options: SearchOptions) -> np.ndarray:
        """Name for each hit an example of its label, from which a pose that was asked for leads to it."""
        arrays = self.arrays
        kinds = np.c_[
            arrays["example_shapes"], arrays["example_templates"], self._frames.angles, self._frames.mirrored
        ]
        examples = np.sort(np.unique(kinds, axis=0, return_index=True)[1])
        sources, hits = self._frames[examples], verdicts.frames
        flipped = hits.mirrored[:, None] != sources.mirrored
        turns = hits.angles[:, None] - np.where(flipped & options.mirror, -1, 1) * sources.angles
        # From the weightiest reason down.
        faults = (
            self._shape_labels[verdicts.shapes, None] != arrays["example_labels"][examples],
            nearest_within(turns, options.angles)[1] > 1e-6,
            flipped & (not options.mirror),
            verdicts.shapes[:, None] != arrays["example_shapes"][examples],
            _slant(sources.angles),
            verdicts.templates[:, None] != arrays["example_templates"][examples],
        )
        return examples[np.argmin(sum(fault * 0.5**rank for rank, fault in enumerate(faults)), axis=1)]


def _slant(angles: np.ndarray) -> np.ndarray:
    """Return which angles are no multiple of a quarter turn."""
    return abs(np.sin(2 * angles)) > 1e-6
