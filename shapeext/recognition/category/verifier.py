"""Verifying hypotheses about one shape, coarsely and then finely."""

from dataclasses import dataclass

import numpy as np

from shapeext.core.records import Record
from shapeext.core.scale_space import ScaleSpace
from shapeext.recognition.category.responses import REACH, Templates
from shapeext.recognition.category.windows import Frames, mirrored_cells

_WORTH_A_SECOND_LOOK = 2.0  # deviations above clutter


@dataclass(frozen=True, eq=False, repr=False)
class Sketches(Record):
    """Per hypothesis: the box that fits the coarse template best, and that template's response."""

    frames: Frames
    responses: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Verdicts(Record):
    """Per hypothesis: the refined box, deviations above clutter, and the example that it is most like."""

    frames: Frames
    evidence: np.ndarray
    examples: np.ndarray
    mirrored: np.ndarray  # relative to that example


@dataclass(frozen=True)
class Verifier:
    """The templates of one shape, and per example of it: its number, its template and which way it faces."""

    aspect: float
    coarse: Templates
    fine: Templates
    clutter: np.ndarray  # the fine score that counts as no evidence, and its deviation on clutter
    examples: np.ndarray
    templates: np.ndarray
    flipped: np.ndarray

    def sketch(self, space: ScaleSpace, poses: np.ndarray, facing: int) -> Sketches:
        """Turn modes into boxes."""
        sides = np.exp(poses[:, 2:3]) * self.aspect ** np.array([0.5, -0.5])
        frames = Frames(poses[:, :2], sides, poses[:, 3])
        return Sketches(*self.coarse.align(self.coarse.windows(space, frames), frames, facing))

    def judge(self, space: ScaleSpace, frames: Frames, mirror: bool) -> Verdicts:
        """Score boxes part by part. Promising ones are aligned and scored again, and get the mean."""
        windows = self.fine.windows(space, frames)
        facings, scores = np.zeros(len(frames), int), np.empty((len(frames), self.fine.count), np.float32)
        if mirror or self.flipped.any():
            facings = self.fine.better_facings(windows)
        for facing in np.unique(facings):
            scores[facings == facing] = self.fine.scores(windows[facings == facing], facing)
        centres, sides = frames.centres.copy(), frames.sides.copy()
        promising = self._evidence(scores) > _WORTH_A_SECOND_LOOK
        for facing in np.unique(facings[promising]):
            rows = promising & (facings == facing)
            aligned, _ = self.fine.align(windows[rows], frames[rows], facing)
            centres[rows], sides[rows] = aligned.centres, aligned.sides
            scores[rows] = (scores[rows] + self.fine.scores(self.fine.windows(space, aligned), facing)) / 2

        mirrored = self.flipped != facings[:, None]
        best = np.where(mirrored & (not mirror), -np.inf, scores[:, self.templates]).argmax(axis=1)
        frames = Frames(centres, sides, frames.angles)
        return Verdicts(frames, self._evidence(scores), self.examples[best], self.flipped[best] != facings)

    def cells(self, space: ScaleSpace, frame: Frames, facing: int) -> np.ndarray:
        """Return the cells of one box as a fine template would hold them."""
        cells = self.fine.windows(space, frame)[0, :, REACH:-REACH, REACH:-REACH]
        return mirrored_cells(cells) if facing else cells

    def _evidence(self, scores: np.ndarray) -> np.ndarray:
        return (scores.mean(axis=1) - self.clutter[0]) / self.clutter[1]
