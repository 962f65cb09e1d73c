"""What models whose regions vote can show of that."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from shapeext.core import checks
from shapeext.core.geometry import linear_parts, transform_points
from shapeext.io.images import ImageLike
from shapeext.recognition import storage
from shapeext.recognition.detections import Detections, Evidence
from shapeext.recognition.frames import Frames
from shapeext.recognition.hough import HoughVoter, Votes
from shapeext.recognition.model import Marks, Model
from shapeext.recognition.options import Rotation, Search, Thresholds
from shapeext.recognition.parameters import Parameters


@dataclass(frozen=True, eq=False, repr=False)
class VotingEvidence(Evidence):
    """`regions` holds x, y and radius of each detection's strongest voters; unused rows have no radius."""

    regions: np.ndarray


class VotingModel(Model):
    """A model that has a `HoughVoter` among its proposers."""

    schema: ClassVar[storage.Schema] = {
        **Model.schema,
        "feature_circles": ("f4", "features", 3),
        "feature_examples": ("i4", "features"),
    }

    def __init__(
        self,
        labels: Sequence[str],
        thresholds: Thresholds,
        arrays: Mapping[str, np.ndarray],
        parameters: Parameters,
    ) -> None:
        super().__init__(labels, thresholds, arrays, parameters)
        circles = self.arrays["feature_circles"]
        storage.check_indexes(
            "feature_examples", self.arrays["feature_examples"], len(self.arrays["example_boxes"])
        )
        if (circles[:, 2] < 1e-3).any() or (abs(circles) > 1e3).any():
            raise ValueError("feature_circles is out of range")

    @property
    @abstractmethod
    def voter(self) -> HoughVoter:
        """The features that vote."""

    @abstractmethod
    def _cast_votes(self, search: Search[Any]) -> Votes:
        """Return all the votes of a search."""

    def votes(
        self,
        image: ImageLike,
        rotation: Rotation = None,
        mirror: bool = False,
        *,
        size_range: tuple[float, float] | None = None,
        workers: int | None = None,
    ) -> Votes:
        """Return the votes that `find` clusters, given the same arguments."""
        options = self.options(rotation=rotation, mirror=mirror, size_range=size_range)
        return self._cast_votes(self._search(image, options, None, workers))

    def supporters(self, votes: Votes, found: Detections) -> list[Votes]:
        """Return, for each detection, the votes that agree with it."""
        frames, shapes = self.frames(found), self.voter.shapes[found.examples]
        return [votes[rows] for rows in self.voter.agreeing(votes, frames.poses(), shapes, frames.mirrored)]

    def frames(self, found: Detections) -> Frames:
        """Return where each detection's object lies, in the terms in which its shape was learned."""
        sources = self.voter.frames[found.examples]
        centres = transform_points(found.transforms, sources.centres[:, None])[:, 0]
        axes = found.transforms[..., :2] @ linear_parts(sources.angles, sources.mirrored, sources.sides)
        angles = np.arctan2(-axes[:, 0, 1], axes[:, 1, 1])
        return Frames(centres, np.linalg.norm(axes, axis=1), angles, found.mirrored ^ sources.mirrored)

    def learned_regions(self, example: int = 0) -> np.ndarray:
        """Return (N, 3) rows of x, y and radius: the features that vote, in that example's image."""
        frame = self.voter.frames[checks.integer("example", example, 0, len(self.voter.frames) - 1)]
        circles = self.voter.circles[self.voter.examples == example] * frame.sizes
        offsets = circles[:, :2] @ (1, 1j) * np.exp(1j * frame.angles)
        return np.c_[np.c_[offsets.real, offsets.imag] + frame.centres, circles[:, 2]]

    def marks(self, found: Detections) -> list[Marks]:
        return [Marks(circles=rows[rows[:, 2] > 0]) for rows in found.evidence.columns()["regions"]]

    def learned_marks(self, example: int = 0) -> Marks:
        return Marks(circles=self.learned_regions(example))
