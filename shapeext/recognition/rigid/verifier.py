"""The verifier: a cascade from rough poses to measured fits, on ever finer levels with ever fewer poses."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shapeext.recognition.rigid._icp import SCORED_POINTS, Aligner
from shapeext.recognition.rigid._lattices import Sampler
from shapeext.recognition.rigid._suppression import best_of_cells
from shapeext.recognition.rigid.bank import SCORED_RADIUS, Bank
from shapeext.recognition.rigid.measures import Fits, gather_evidence
from shapeext.recognition.rigid.parameters import RigidParameters
from shapeext.recognition.rigid.poses import RADIUS, SWELL, Candidates, Limits, without
from shapeext.recognition.rigid.restarts import NearestNeighbours, slid, turned
from shapeext.recognition.rigid.rule import Rule, rule_inputs
from shapeext.recognition.rigid.tiles import Window, level_step


class Quota(NamedTuple):
    """How many poses a cell of half a radius keeps, of all contours and of one, and the share of its best
    pose's support that they need."""

    poses: int
    of_one: int
    share: float = 0


_ROUGH, _CLOSE = Quota(6, 4, 0.75), Quota(3, 2, 0.8)
_RESTARTED, _RENAMED = Quota(8, 3, 0.6), Quota(14, 2, 0.55)
_NEIGHBOURING = (np.mgrid[-1:2, -1:2].T @ (1, 1j)).ravel()
_MIXED_POLARITY, _ONE_POLARITY = -0.6, 0.8
_LENGTH_EXPONENT = 0.15  # of two contours that are equally supported, the longer explains more
# A part of under this radius, in pixels, is only credible with more support: up to so many times more.
_SMALL, _MOST_DEMANDED = 40, 1.9
_STUCK_BELOW = 0.7  # a fit with more coverage has not stopped beside its place
_WORTH_ALIGNING = 0.55  # the coarse correlation from which tones can improve a pose
_TONES_FAVOURED = 0.5  # in log odds: that pose shows best how rivals differ


class Verifier:
    """Aligns and measures a bank's contours."""

    def __init__(self, bank: Bank, rule: Rule, parameters: RigidParameters) -> None:
        self.bank, self.rule, self.parameters = bank, rule, parameters
        self.neighbours = NearestNeighbours(bank)

    def verify(self, window: Window, sampler: Sampler, level: int, rough: Candidates, limits: Limits) -> Fits:
        """Return the fits that grow from poses that were proposed on `level`."""
        return _Cascade(self, window, sampler, level, limits).run(rough)


@dataclass(frozen=True)
class _Cascade:
    verifier: Verifier
    window: Window
    sampler: Sampler
    level: int
    limits: Limits

    def run(self, rough: Candidates) -> Fits:
        bounds = without(self.limits.loose, SWELL)
        supports = self._aligner(self.level).fit(*rough, bounds, 48, (3, 2.5, 1.5))
        fits = self._refined(self._leading(rough, supports, _ROUGH), _CLOSE)
        if len(fits):
            fits = Fits.concatenate([fits, self._refined(self._moved(fits), _RESTARTED)])
        if len(best := self._promising(fits, self.verifier.parameters.worth_refining)):
            # Insisting on the polarity keeps a stroke of another width from being matched by its wrong side.
            is_as_taught = best.evidence.polarity > _MIXED_POLARITY
            strict = (
                replace(self, limits=replace(self.limits, polarity=True))
                if not self.limits.polarity
                else self
            )
            for cascade, some in ((strict, best[is_as_taught]), (self, best[~is_as_taught])):
                if len(some):
                    fits = Fits.concatenate(
                        [fits, cascade._refined(self._rivals(some, rough, supports), _RENAMED)]
                    )
        return fits

    def _moved(self, fits: Fits) -> Candidates:
        # A long part that has stopped beside its place looks worse than most things that are worth refining.
        stuck = self._promising(fits, self.verifier.parameters.worth_keeping)
        stuck = stuck[(stuck.evidence.coverage < _STUCK_BELOW) & (stuck.poses[:, RADIUS] > _SMALL)]
        best = self._promising(fits, self.verifier.parameters.worth_refining)
        others = [slid(self.verifier.bank, stuck.candidates, stuck.evidence.supported)]
        if self.limits.angles[0] < self.limits.angles[1]:
            for level, part in self._by_level(best.candidates, self.level - 2):
                others.append(turned(self.verifier.bank, self._aligner(level), part, self.limits))
        return Candidates.joined(*others)

    def _rivals(self, best: Fits, rough: Candidates, supports: np.ndarray) -> Candidates:
        """Return the examples that look like the fits, and the rough poses that those crowded out."""
        named = self.verifier.neighbours(self.sampler, best.candidates, self.limits)
        named = Candidates.joined(named, best.candidates.take(abs(best.evidence.polarity) < _ONE_POLARITY))
        if len(self.verifier.bank) == 1:
            return named
        odds = self.verifier.rule.log_odds(rule_inputs(best.evidence))
        centres, side = best.poses[odds >= self.verifier.parameters.credible, :2], self._cell
        around = (centres[:, None] // side @ (1, 1j) + _NEIGHBOURING).ravel()
        is_near = np.isin(rough.poses[:, :2] // side @ (1, 1j), around)
        return Candidates.joined(named, self._leading(rough.take(is_near), supports[is_near], _RENAMED))

    def _aligner(self, level: int) -> Aligner:
        return Aligner(self.window.edges(level), self.verifier.bank, self.limits.polarity)

    def _by_level(self, candidates: Candidates, finest: int) -> Iterator[tuple[int, Candidates]]:
        """Group candidates by the level to fit them on: none with much more detail than the example had."""
        bank, (numbers, poses) = self.verifier.bank, candidates
        levels = np.rint(2 * np.log2(poses[:, RADIUS] / np.minimum(bank.finest[numbers], SCORED_RADIUS)))
        levels = np.maximum(levels, bank.floors[numbers]).clip(finest, self.level).astype(int)
        return ((level, candidates.take(levels == level)) for level in np.unique(levels).tolist())

    @property
    def _cell(self) -> float:
        return max(self.verifier.parameters.voting_radius / 2, 8) * level_step(self.level)

    def _leading(self, candidates: Candidates, supports: np.ndarray, quota: Quota) -> Candidates:
        """Return the well supported candidates that lead their cells."""
        lengths = self.verifier.bank.lengths[candidates.numbers] * candidates.poses[:, RADIUS]
        qualities = supports * lengths**_LENGTH_EXPONENT
        radii = np.minimum(candidates.poses[:, RADIUS], self.verifier.bank.radii[candidates.numbers])
        least = self.verifier.parameters.least_support * np.clip(_SMALL / radii, 1, _MOST_DEMANDED)
        rows = np.flatnonzero(supports >= least * self.verifier.bank.sharpness[candidates.numbers])
        order = rows[np.argsort(-qualities[rows], kind="stable")]
        same = 1.5 * level_step(self.level)
        return candidates.take(
            best_of_cells(
                order,
                candidates.numbers,
                candidates.poses,
                qualities,
                self._cell,
                same,
                quota.poses,
                quota.of_one,
                quota.share,
            )
        )

    def _promising(self, fits: Fits, least: float) -> Fits:
        """Return the best fit of each place, where it has the `least` log odds."""
        odds = self.verifier.rule.log_odds(rule_inputs(fits.evidence))
        rows = np.flatnonzero(odds >= least)
        order = rows[np.argsort(-odds[rows], kind="stable")]
        return fits[
            best_of_cells(order, fits.numbers, fits.poses, np.ones(len(odds)), 2 * self._cell, 0, 1, 1, 0)
        ]

    def _refined(self, candidates: Candidates, quota: Quota) -> Fits:
        """Fit an octave finer, thin out the poses, and measure the rest."""
        if not len(candidates.numbers):
            return Fits.none()
        parts = list(self._by_level(candidates, self.level - 2))
        supports = [
            self._aligner(level).fit(*part, self.limits.loose, 64, (4, 3, 2, 1.5)) for level, part in parts
        ]
        candidates = self._leading(
            Candidates.joined(*(part for _, part in parts)), np.concatenate(supports), quota
        )
        measured = [self._measured(part, level) for level, part in self._by_level(candidates, self.level - 5)]
        return Fits.concatenate(measured) if measured else Fits.none()

    def _measured(self, candidates: Candidates, level: int) -> Fits:
        """Finish the fit on edges. Where it is promising, tones may then place it better."""
        bank, parameters = self.verifier.bank, self.verifier.parameters
        self._aligner(level).fit(*candidates, self.limits.loose, SCORED_POINTS // 2, (3, 2, 1.5))
        fits, odds = self._scored(candidates, level)
        rows = np.flatnonzero(
            (odds >= parameters.worth_refining) & (fits.evidence.coarse_correlation > _WORTH_ALIGNING)
        )
        if len(rows):
            by_tones = candidates.take(rows)
            self.sampler.align(bank, *by_tones, self.limits.loose, 3)
            others, other_odds = self._scored(by_tones, level)
            is_better = other_odds > odds[rows] - _TONES_FAVOURED
            odds[rows[is_better]], other_odds[~is_better] = -np.inf, -np.inf
            fits, odds = Fits.concatenate([fits, others]), np.r_[odds, other_odds]
        return fits[np.flatnonzero(odds >= parameters.worth_keeping)]

    def _scored(self, candidates: Candidates, level: int) -> tuple[Fits, np.ndarray]:
        bank, parameters = self.verifier.bank, self.verifier.parameters
        on_edges, supported = self._aligner(level).measure(*candidates, parameters.tolerance)
        coarser = self._aligner(min(level + 2, max(self.level, level + 1)))
        coarse = coarser.support(*candidates, SCORED_POINTS // 2, parameters.tolerance)
        likeness = self.sampler.compare(bank, *candidates)
        evidence = gather_evidence(bank, candidates, on_edges, coarse, likeness, supported)
        odds = self.verifier.rule.log_odds(rule_inputs(evidence))
        odds[on_edges[:, -1] < parameters.least_framed] = -np.inf
        return Fits(*candidates, evidence), odds
