"""What is measured of each fit: the evidence that its score rests on."""

import math
from dataclasses import dataclass, fields

import numpy as np

from shapeext.core.records import Record
from shapeext.recognition.detections import Evidence
from shapeext.recognition.rigid import appearance
from shapeext.recognition.rigid._icp import SCORED_POINTS
from shapeext.recognition.rigid.bank import Bank
from shapeext.recognition.rigid.poses import ANGLE, FLIP, RADIUS, SHEAR, STRETCH, Candidates

_SQUARE_WITHIN = math.radians(4)
_AMPLE_RADIUS, _FAR_SCALE = 100, 0.7  # beyond these, size and the scale's logarithm say no more
_LIKENESSES = (
    "correlation",
    "coarse_correlation",
    "shading",
    "extra_ink",
    "missing_ink",
    "worst_patch",
    "surroundings",
    "evenness",
    "tone_gap",
)


@dataclass(frozen=True, eq=False, repr=False)
class RigidEvidence(Evidence):
    """The measures of each detection. Shares run from 0 to 1.

    Attributes
    ----------
    coverage
        The share of the contour's straight pieces that edges support.
    chance
        The same, a few pixels off the contour.
    coarse_support
        The share of its points that edges support an octave coarser, which forgives blur.
    precision
        The share of the support that lies within 0.4 pixels of the contour.
    constraint
        The least eigenvalue of the supported points' information matrix. Two long lines or one arc cover
        much of a contour, but leave it free to slide.
    polarity
        1 if all edges have their bright side where the example has, and -1 if none has.
    overruns
        The share of the contour whose straight pieces run on past their ends.
    pieces
        The logarithm of the number of straight pieces: how much of a coincidence a fit would be.
    size
        The logarithm of the radius, in pixels that both the example and the scene resolve.
    correlation, coarse_correlation
        The normalised cross-correlation of the tones, of either sign; and the same after more blur.
    shading
        How well the directions of the gradients agree, however steep they are.
    extra_ink, missing_ink
        The share of the scene's gradients in the body that the example lacks, and the other way round.
    worst_patch
        How much of the example's gradient is missing where most is, which shows a lost detail.
    surroundings
        How much lies just outside the body that the example does not have.
    evenness
        The share of the object whose tone differs from the example's by one amount.
    tone_gap
        The distance between the object's colours and the example's, over the example's contrast.
    plainness
        The share of the example's border that is of one tone.
    stretch, rescaling, turn
        How far the pose is from the example's: the stretch and shear, the size of the scale's logarithm,
        and 0 if upright, a half for quarter turns and mirror images, or else 1.
    supported : (N, K) bool
        Whether an edge lies at each of the contour's measured points.
    """

    coverage: np.ndarray
    chance: np.ndarray
    coarse_support: np.ndarray
    precision: np.ndarray
    constraint: np.ndarray
    polarity: np.ndarray
    overruns: np.ndarray
    pieces: np.ndarray
    size: np.ndarray
    correlation: np.ndarray
    coarse_correlation: np.ndarray
    shading: np.ndarray
    extra_ink: np.ndarray
    missing_ink: np.ndarray
    worst_patch: np.ndarray
    surroundings: np.ndarray
    evenness: np.ndarray
    tone_gap: np.ndarray
    plainness: np.ndarray
    stretch: np.ndarray
    rescaling: np.ndarray
    turn: np.ndarray
    supported: np.ndarray


COLUMNS = {each.name: number for number, each in enumerate(fields(RigidEvidence)[:-1])}


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Record):
    """Aligned contours: the number of each in the bank, its pose, its evidence, and the log odds of that.

    The `measures` are one table of the `COLUMNS`, as fits are selected and joined at every step of a search.
    """

    numbers: np.ndarray
    poses: np.ndarray
    measures: np.ndarray
    supported: np.ndarray
    odds: np.ndarray

    @classmethod
    def none(cls) -> "Fits":
        """Return a record of length zero."""
        measures, supported = np.empty((0, len(COLUMNS)), np.float32), np.empty((0, SCORED_POINTS), bool)
        return cls(np.empty(0, np.int64), np.empty((0, 8)), measures, supported, np.empty(0))

    def measure(self, name: str) -> np.ndarray:
        """Return one of the `COLUMNS`."""
        return self.measures[:, COLUMNS[name]]

    @property
    def evidence(self) -> RigidEvidence:
        """The measures by name."""
        return RigidEvidence(
            **dict(zip(COLUMNS, self.measures.T.copy(), strict=True)), supported=self.supported
        )

    @property
    def candidates(self) -> Candidates:
        """A copy that can be moved."""
        return Candidates(self.numbers, self.poses.copy())


def gather_measures(
    bank: Bank, candidates: Candidates, on_edges: np.ndarray, coarse_support: np.ndarray, likeness: np.ndarray
) -> np.ndarray:
    """Return the `COLUMNS`: those that `Aligner.measure` and `Sampler.compare` give, and the poses' own."""
    numbers, poses = candidates
    coverage, chance, precision, polarity, overruns, pieces, constraint, _ = on_edges.T
    scales = poses[:, RADIUS] / bank.radii[numbers]
    is_square = np.exp(-((np.sin(2 * poses[:, ANGLE]) / (2 * _SQUARE_WITHIN)) ** 2))
    is_upright = (np.cos(poses[:, ANGLE]) > 0.7) & (poses[:, FLIP] > 0)
    frames, tones = bank.lattice_frames[numbers], dict(zip(_LIKENESSES, likeness.T, strict=True))
    tones["tone_gap"] = tones["tone_gap"] / np.maximum(frames[:, appearance.CONTRAST], 1e-6)
    columns = dict(
        coverage=coverage,
        chance=chance,
        coarse_support=coarse_support,
        precision=precision,
        constraint=constraint,
        polarity=polarity,
        overruns=overruns,
        pieces=np.log1p(pieces),
        size=np.log(np.minimum(bank.radii[numbers] * np.minimum(scales, 1), _AMPLE_RADIUS)),
        **tones,
        plainness=frames[:, appearance.PLAINNESS],
        stretch=np.hypot(poses[:, STRETCH], poses[:, SHEAR]),
        rescaling=np.minimum(abs(np.log(scales)), _FAR_SCALE),
        turn=1 - is_square * np.where(is_upright, 1, 0.5),
    )
    return np.array([columns[name] for name in COLUMNS], np.float32).T
