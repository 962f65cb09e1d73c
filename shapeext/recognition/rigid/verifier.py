"""The verifier: a cascade from rough poses to measured fits, on ever finer levels with ever fewer poses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shapeext.recognition.rigid._edge_map import EdgeMap
from shapeext.recognition.rigid._icp import SCORED_POINTS, Aligner
from shapeext.recognition.rigid._lattices import Sampler
from shapeext.recognition.rigid._suppression import best_of_cells
from shapeext.recognition.rigid.bank import SCORED_RADIUS, Bank
from shapeext.recognition.rigid.measures import Fits, gather_measures
from shapeext.recognition.rigid.parameters import RigidParameters
from shapeext.recognition.rigid.poses import RADIUS, SWELL, Candidates, Limits, pose_transforms, without
from shapeext.recognition.rigid.restarts import NearestNeighbours, slid, turned
from shapeext.recognition.rigid.rule import Rule, rule_inputs
from shapeext.recognition.rigid.suppression import are_explained
from shapeext.recognition.rigid.tiles import Window, level_step


class Quota(NamedTuple):
    """How many poses a cell of half a radius keeps, of all contours and of one, and the share of its best
    pose's support that they need."""

    poses: int
    of_one: int
    share: float = 0


_ROUGH, _CLOSE = Quota(6, 4, 0.75), Quota(3, 2, 0.8)
_RESTARTED, _RENAMED = Quota(8, 3, 0.6), Quota(14, 2, 0.55)
_NEIGHBOURING = (np.mgrid[-1:2, -1:2].T @ (1, 1 << 24)).ravel()
_SURE = 3  # in log odds: what such a fit explains needs no second try
_SEEN = np.array([-10, -10, 10, 10])  # level pixels round a contour in which edges are looked for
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

    def align_roughly(self, edges: EdgeMap, rough: Candidates, limits: Limits) -> np.ndarray:
        """Move poses onto the edges that proposed them, and return their support."""
        aligner = Aligner(edges, self.bank, limits.polarity)
        return aligner.fit(*rough, without(limits.loose, SWELL), 48, (3, 2.5, 1.5))


@dataclass(frozen=True)
class Cascade:
    """The work on one window. `homes` gives the level that each candidate would be proposed on."""

    verifier: Verifier
    window: Window
    sampler: Sampler
    limits: Limits
    homes: Callable[[Candidates], np.ndarray]

    def run(self, rough: Candidates, supports: np.ndarray) -> Fits:
        """Return the fits that grow from roughly aligned poses."""
        fits = self._refined(self._leading(rough, supports, _ROUGH), _CLOSE)
        if not len(fits):
            return fits
        fits = Fits.concatenate([fits, self._refined(self._moved(fits), _RESTARTED)])
        best, parts = self._promising(fits, self.verifier.parameters.worth_refining), [fits]
        # Insisting on the polarity keeps a stroke of another width from being matched by its wrong side.
        strict = replace(self, limits=self.limits.polarised)
        is_as_taught = best.measure("polarity") > _MIXED_POLARITY
        for cascade, is_chosen in ((strict, is_as_taught), (self, ~is_as_taught)):
            if is_chosen.any():
                parts.append(cascade._refined(self._rivals(best[is_chosen], rough, supports), _RENAMED))
        return Fits.concatenate(parts)

    def _moved(self, fits: Fits) -> Candidates:
        bank, parameters = self.verifier.bank, self.verifier.parameters
        fits = self._promising(fits, parameters.worth_keeping)
        # A long part that has stopped beside its place looks worse than most things that are worth refining.
        stuck = fits[
            (fits.measure("coverage") < _STUCK_BELOW) & (fits.poses[:, RADIUS] > _SMALL) & (fits.odds < _SURE)
        ]
        others = [slid(bank, stuck.candidates, stuck.supported)]
        if self.limits.angles[0] < self.limits.angles[1]:
            best = fits.candidates.take(fits.odds >= parameters.worth_refining)
            for aligner, _, part in self._by_level(best, self._levels(best, 2)):
                others.append(turned(bank, aligner, part, self.limits))
        return Candidates.joined(*others)

    def _rivals(self, best: Fits, rough: Candidates, supports: np.ndarray) -> Candidates:
        """Return the examples that look like the fits, and the rough poses that those crowded out."""
        named = self.verifier.neighbours(self.sampler, best.candidates, self.limits)
        named = Candidates.joined(named, best.candidates.take(abs(best.measure("polarity")) < _ONE_POLARITY))
        if len(self.verifier.bank) == 1:
            return named
        credible = best.candidates.take(best.odds >= self.verifier.parameters.credible)
        around = self._cells(credible)[:, None] + _NEIGHBOURING
        is_near = np.isin(self._cells(rough), around)
        return Candidates.joined(named, self._leading(rough.take(is_near), supports[is_near], _RENAMED))

    def _cells(self, candidates: Candidates) -> np.ndarray:
        """Return a number for each one's level, row and column of cells."""
        homes = self.homes(candidates)
        places = candidates.poses[:, :2] // (self._cell * 2 ** (homes[:, None] / 2))
        return places.astype(np.int64) @ (1, 1 << 24) + (homes << 48)

    def _levels(self, candidates: Candidates, finer: int) -> np.ndarray:
        """Return the levels to fit on: up to this many `finer`, with little more detail than the example."""
        bank, (numbers, poses), homes = self.verifier.bank, candidates, self.homes(candidates)
        levels = np.rint(2 * np.log2(poses[:, RADIUS] / np.minimum(bank.finest[numbers], SCORED_RADIUS)))
        levels = np.maximum(np.maximum(levels.astype(np.int64), bank.floors[numbers]), homes - finer)
        return np.minimum(levels, homes)

    def _by_level(
        self, candidates: Candidates, levels: np.ndarray
    ) -> Iterator[tuple[Aligner, np.ndarray, Candidates]]:
        """Yield each level's aligner, and the rows and a copy of its candidates."""
        bank = self.verifier.bank
        for level in sorted(set(levels.tolist())):
            rows = np.flatnonzero(levels == level)
            part = candidates.take(rows)

            def boxes(part: Candidates = part, level: int = level) -> np.ndarray:
                return bank.boxes(part.numbers, pose_transforms(part.poses)) + _SEEN * level_step(level)

            yield Aligner(self.window.edges(level, boxes), bank, self.limits.polarity), rows, part

    @property
    def _cell(self) -> float:
        return max(self.verifier.parameters.voting_radius / 2, 8)

    def _supported(self, candidates: Candidates, supports: np.ndarray) -> np.ndarray:
        """Return the rows that have the least support for their size."""
        bank, (numbers, poses) = self.verifier.bank, candidates
        demands = (_SMALL / np.minimum(poses[:, RADIUS], bank.radii[numbers])).clip(1, _MOST_DEMANDED)
        return np.flatnonzero(
            supports >= self.verifier.parameters.least_support * demands * bank.sharpness[numbers]
        )

    def _leading(self, candidates: Candidates, supports: np.ndarray, quota: Quota) -> Candidates:
        """Return the well supported candidates that lead their cells."""
        rows = self._supported(candidates, supports)
        numbers, poses = candidates = candidates.take(rows)
        qualities = (
            supports[rows] * (self.verifier.bank.lengths[numbers] * poses[:, RADIUS]) ** _LENGTH_EXPONENT
        )
        order = np.argsort(-qualities, kind="stable")
        return candidates.take(
            best_of_cells(order, numbers, poses, self.homes(candidates), qualities, self._cell, 1.5, *quota)
        )

    def _promising(self, fits: Fits, least: float) -> Fits:
        """Return each place's best fit, if it has the `least` log odds and no sure fit explains it."""
        rows = np.flatnonzero(fits.odds >= least)
        order = rows[np.argsort(-fits.odds[rows], kind="stable")]
        homes, alike = self.homes(fits.candidates), np.ones(len(fits))
        fits = fits[best_of_cells(order, fits.numbers, fits.poses, homes, alike, 2 * self._cell, 0, 1, 1, 0)]
        return fits[
            (fits.odds >= self.verifier.parameters.credible) | ~are_explained(self.verifier.bank, fits, _SURE)
        ]

    def _aligned(
        self, candidates: Candidates, levels: np.ndarray, points: int, tolerances: tuple[float, ...]
    ) -> np.ndarray:
        """Move the poses in place, and return their support."""
        supports = np.empty(len(levels))
        for aligner, rows, part in self._by_level(candidates, levels):
            supports[rows] = aligner.fit(*part, self.limits.loose, points, tolerances)
            candidates.poses[rows] = part.poses
        return supports

    def _refined(self, candidates: Candidates, quota: Quota) -> Fits:
        """Fit an octave finer, thin out the poses, and measure the rest."""
        supports = self._aligned(candidates, self._levels(candidates, 2), 64, (4, 3, 2, 1.5))
        candidates = self._leading(candidates, supports, quota)
        return self._measured(candidates) if len(candidates.numbers) else Fits.none()

    def _measured(self, candidates: Candidates) -> Fits:
        """Finish the fit on edges. Where it is promising, tones may then place it better."""
        bank, parameters, levels = self.verifier.bank, self.verifier.parameters, self._levels(candidates, 5)
        self._aligned(candidates, levels, SCORED_POINTS // 2, (3, 2, 1.5))
        fits = self._scored(candidates, levels)
        is_kept = fits.odds >= parameters.worth_keeping
        rows = np.flatnonzero(
            (fits.odds >= parameters.worth_refining) & (fits.measure("coarse_correlation") > _WORTH_ALIGNING)
        )
        if not len(rows):
            return fits[is_kept]
        by_tones = candidates.take(rows)
        self.sampler.align(bank, *by_tones, self.limits.loose, 3)
        others = self._scored(by_tones, levels[rows])
        is_better = others.odds > fits.odds[rows] - _TONES_FAVOURED
        is_kept[rows[is_better]] = False
        return Fits.concatenate([fits[is_kept], others[is_better]])

    def _scored(self, candidates: Candidates, levels: np.ndarray) -> Fits:
        bank, parameters, count = self.verifier.bank, self.verifier.parameters, len(levels)
        on_edges, supported = np.empty((count, 8), np.float32), np.empty((count, SCORED_POINTS), bool)
        for aligner, rows, part in self._by_level(candidates, levels):
            on_edges[rows], supported[rows] = aligner.measure(*part, parameters.tolerance)
        coarse, coarser = (
            np.empty(count),
            np.minimum(levels + 2, np.maximum(self.homes(candidates), levels + 1)),
        )
        for aligner, rows, part in self._by_level(candidates, coarser):
            coarse[rows] = aligner.support(*part, SCORED_POINTS // 2, parameters.tolerance)
        measures = gather_measures(
            bank, candidates, on_edges, coarse, self.sampler.compare(bank, *candidates)
        )
        odds = self.verifier.rule.log_odds(rule_inputs(measures))
        odds[on_edges[:, -1] < parameters.least_framed] = -np.inf
        return Fits(*candidates, measures, supported, odds)
