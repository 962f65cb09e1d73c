"""From rough poses to scored ones, through ever finer levels with ever fewer poses."""

from dataclasses import dataclass, replace

import numpy as np

from shapeext.core.records import Record
from shapeext.core.scale_space import ScaleSpace
from shapeext.recognition.rigid._alignment import Aligner
from shapeext.recognition.rigid.contour import FARTHEST, POINTS, SCORED_POINTS, Contour
from shapeext.recognition.rigid.leaders import leaders
from shapeext.recognition.rigid.overruns import Overruns
from shapeext.recognition.rigid.poses import RADIUS, Limits
from shapeext.recognition.rigid.restarts import slid, turned
from shapeext.recognition.rigid.scoring import edge_scores, strictness
from shapeext.recognition.rigid.shading import Shading
from shapeext.recognition.rigid.tiles import Window, level_at, level_step

# A pose goes on to the next level if this share of its points is supported.
_ROUGH_SUPPORT, _CLOSE_SUPPORT, _SHADED_SUPPORT = 0.28, 0.3, 0.35
_ROUGH_PER_SCORE = 0.85  # rough support is seldom less than this share of the final score
_ROUGH_KEPT, _CLOSE_KEPT, _RESTARTS_KEPT, _SHADED_KEPT = 4, 2, 3, 6  # in one place
_LEAST_SCORE = 0.12
_WORTH_SLIDING = 0.6  # a fit that scores more is not stuck
_POLISHED_RADIUS = 400  # in level pixels: a larger part is polished at a lower resolution


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Record):
    """Aligned contours: which one, its pose and score, and which of its scored points an edge supports."""

    contours: np.ndarray
    poses: np.ndarray
    scores: np.ndarray
    supported: np.ndarray

    @classmethod
    def none(cls) -> "Fits":
        """Return a record of length zero."""
        return cls(np.empty(0, int), np.empty((0, 8)), np.empty(0), np.empty((0, SCORED_POINTS), bool))


@dataclass(frozen=True)
class Alignment:
    """Fits one of a model's contours within one search's limits."""

    number: int
    contour: Contour
    shading: Shading
    overruns: Overruns
    limits: Limits
    least_score: float = _LEAST_SCORE  # on the level that forgives blur

    def refine(self, window: Window, level: int, poses: np.ndarray) -> Fits:
        """Align and score the poses that were proposed on `level`."""
        step = level_step(level)
        supports = self._aligner(window, level).fit(poses, self.limits.bounds(swell=False), 48, (3, 2.5, 1.5))
        least = max(_ROUGH_SUPPORT, _ROUGH_PER_SCORE * self.least_score)
        rough = poses[leaders(poses, supports, least, step, _ROUGH_KEPT)]
        fits = self._by_edges(window, level, rough, _CLOSE_KEPT)
        if len(fits):
            restarts = self._restarts(window, level, fits)
            fits = Fits.concatenate([fits, self._by_edges(window, level, restarts, _RESTARTS_KEPT)])
        if self.shading.slopes.any():
            rough = poses[leaders(poses, supports, max(least, _SHADED_SUPPORT), step, _SHADED_KEPT)]
            return self._with_shading(window, level, fits, rough)
        return fits

    def polish(self, space: ScaleSpace, pose: np.ndarray) -> np.ndarray:
        """Return a pose after a last fit of every point, at the image's own resolution."""
        poses, reach = pose[None].copy(), FARTHEST * pose[RADIUS] + 8
        window = Window(space, pose[:2] - reach, pose[:2] + reach)
        finest = max(level_at(pose[RADIUS] / min(_POLISHED_RADIUS, 2 * self.contour.finest)), 0)
        self._aligner(window, finest).fit(poses, self.limits.bounds(), POINTS, (2, 1.5, 1, 1, 0.8, 0.8))
        return poses[0]

    def _aligner(self, window: Window, level: int) -> Aligner:
        return Aligner(window.edges(level), self.contour.rows, self.contour.finest, self.limits.polarity)

    def _finer(self, level: int, by: int) -> int:
        """Return a finer level, but none with much more detail than the example had."""
        return max(level - min(by, max(level_at(self.contour.finest / 20), 0)), 0)

    def _by_edges(self, window: Window, level: int, poses: np.ndarray, kept: int) -> Fits:
        """Fit and score one octave finer, which forgives blur, and two, which tells look-alikes apart."""
        bounds, close, fine = self.limits.bounds(), self._finer(level, 2), self._finer(level, 4)
        if len(poses):
            supports = self._aligner(window, close).fit(poses, bounds, 64, (4, 3, 2, 1.5))
            poses = poses[leaders(poses, supports, _CLOSE_SUPPORT, level_step(level), kept)]
        if len(poses):
            self._aligner(window, close).fit(poses, bounds, 128, (3, 3, 2, 1.5))
            fits = self._scored(window, close, poses)
            fits = fits[fits.scores >= self.least_score]
        if not len(poses) or not len(fits):
            return Fits.none()
        poses = fits.poses.copy()
        self._aligner(window, fine).fit(poses, bounds, SCORED_POINTS, (2, 1.5))
        scores = (fits.scores + self._scored(window, fine, poses).scores) / 2
        for_overruns = self.overruns.strictness(window.edges(close), poses, self.limits.polarity)
        scores **= strictness(window, close, self.contour, poses, fits.supported) + for_overruns
        return replace(fits, poses=poses, scores=scores)

    def _restarts(self, window: Window, level: int, fits: Fits) -> np.ndarray:
        best = fits[leaders(fits.poses, fits.scores, _LEAST_SCORE, level_step(level), 1)]
        close, partial = self._finer(level, 2), best[best.scores < _WORTH_SLIDING]
        return np.r_[
            turned(self._aligner(window, close), best.poses, self.limits.angles),
            slid(self.contour, partial.poses, partial.supported, level_step(close)),
        ].clip(*self.limits.bounds())

    def _with_shading(self, window: Window, level: int, fits: Fits, rough: np.ndarray) -> Fits:
        """Let shading raise the fits' scores, and speak for rough poses, which soft edges may have misled."""
        poses = np.r_[fits.poses, rough]
        scores = self.shading.scores(window, level, poses, self.limits.polarity)
        of_fits, of_rough = np.split(scores, [len(fits)])
        rows = leaders(rough, of_rough, _LEAST_SCORE, level_step(level), 1)
        others = replace(self._scored(window, level, rough[rows]), scores=of_rough[rows])
        return Fits.concatenate([replace(fits, scores=np.maximum(fits.scores, of_fits)), others])

    def _scored(self, window: Window, level: int, poses: np.ndarray) -> Fits:
        scores, supported = edge_scores(self._aligner(window, level), self.contour, poses, level_step(level))
        return Fits(np.full(len(poses), self.number), poses, scores, supported)
