"""Coarse and fine scoring of hypotheses about one shape, by HOG templates whose parts may shift."""

from dataclasses import dataclass, replace

import numpy as np

from shapeext.core.image import PreparedImage
from shapeext.core.records import Record
from shapeext.recognition.category.responses import REACH, Templates
from shapeext.recognition.frames import Frames


@dataclass(frozen=True, eq=False, repr=False)
class Alignments(Record):
    """Per hypothesis: the box that fits the templates best, and its evidence in deviations of clutter."""

    frames: Frames
    evidence: np.ndarray
    templates: np.ndarray  # the one that responds most


@dataclass(frozen=True)
class ShapeVerifier:
    """The templates of one shape."""

    aspect: float
    coarse: Templates
    fine: Templates
    clutter: np.ndarray  # the mean and the deviation of the fine score on clutter
    second_look: float

    def coarse_scores(self, image: PreparedImage, frames: Frames) -> Alignments:
        """Shift and stretch boxes, which all face one way, to fit the coarse template."""
        facing, plain = int(frames.mirrored[0]), frames.unmirrored()
        aligned, responses = self.coarse.align(self.coarse.windows(image, plain), plain, facing)
        return Alignments(replace(aligned, mirrored=frames.mirrored), responses, np.zeros(len(frames), int))

    def fine_scores(self, image: PreparedImage, frames: Frames, either_way: bool) -> Alignments:
        """Score boxes part by part. Promising ones are aligned and scored again, and get the mean."""
        frames = frames.unmirrored()
        windows = self.fine.windows(image, frames)
        facings = self.fine.better_facings(windows) if either_way else np.zeros(len(frames), int)
        scores = np.empty((len(frames), self.fine.count), np.float32)
        for facing in np.unique(facings):
            scores[facings == facing] = self.fine.scores(windows[facings == facing], facing)
        centres, sides = frames.centres.copy(), frames.sides.copy()
        promising = self._evidence(scores) > self.second_look
        for facing in np.unique(facings[promising]):
            rows = promising & (facings == facing)
            aligned, _ = self.fine.align(windows[rows], frames[rows], facing)
            centres[rows], sides[rows] = aligned.centres, aligned.sides
            scores[rows] = (scores[rows] + self.fine.scores(self.fine.windows(image, aligned), facing)) / 2
        frames = Frames(centres, sides, frames.angles, facings == 1)
        return Alignments(frames, self._evidence(scores), scores.argmax(axis=1))

    def cells(self, image: PreparedImage, frames: Frames) -> np.ndarray:
        """Return the cells of boxes as a fine template would hold them."""
        return self.fine.windows(image, frames)[:, :, REACH:-REACH, REACH:-REACH]

    def _evidence(self, scores: np.ndarray) -> np.ndarray:
        return (scores.mean(axis=1) - self.clutter[0]) / self.clutter[1]
