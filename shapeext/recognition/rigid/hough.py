"""The proposer: a generalised Hough transform (Ballard) on spread orientation responses (LINE-2D, of
Hinterstoisser et al.).

On a level where the parts are small, their contour points vote for every pose at once. All contours share the
level's responses and compete for each cell's shortlist, so the later work does not grow with their number.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from shapeext.core.scale_space import Grid
from shapeext.features._edges import Contours
from shapeext.recognition.rigid._hough import ORIENTATIONS, Responses
from shapeext.recognition.rigid.bank import Bank
from shapeext.recognition.rigid.parameters import FINEST_VOTE, RigidParameters
from shapeext.recognition.rigid.poses import ANGLE, FLIP, RADIUS, SHEAR, STRETCH, Candidates, Limits
from shapeext.recognition.rigid.tiles import Tile, level_at, level_step

# From one angle or radius to the next, voters move this far across their edges, as a root mean square in
# level pixels. Sliding along an edge loses no vote, so a nearly round contour needs only the angles that its
# orientations do, and a spoked one few radii.
_TURN_SPACING, _GROWTH_SPACING = 1.3, 1.5
_WIDEST_TURN, _WIDEST_GROWTH = math.radians(16), 2.2
_SLANTS = np.array([0, 0.1, -0.1, 0.1j, -0.1j])  # stretch and shear
_SMALLEST_VOTED = 9  # radius in level pixels; a small example's scene is enlarged to reach it
# Of two contours with the same share of their votes, the longer explains more.
_LENGTH_EXPONENT = 0.25
_MOST_CHANCE = 2.2  # chance gives smaller contours more votes, up to this many times as many
_SQUARE_BONUS = 1.1
_STRETCHED = 0.65  # of the greatest stretch


class HoughOffsets(NamedTuple):
    """One level's poses about the origin, and the orientations and pixels at which their voters look.

    `starts` divides the poses into groups, each of which has one place on a shortlist and one of `weights`
    and of the `least` shares of the vote.
    """

    candidates: Candidates
    voters: np.ndarray
    starts: np.ndarray
    weights: np.ndarray
    least: np.ndarray


class VotingPlan(NamedTuple):
    """The offsets of each level. A contour is voted for where its radius is nearest its `aims`, but on no
    finer level than its `floors`."""

    offsets: dict[int, HoughOffsets]
    aims: np.ndarray
    floors: np.ndarray

    def levels(self, candidates: Candidates) -> np.ndarray:
        """Return the level that each would be voted for on."""
        numbers, poses = candidates
        levels = np.rint(2 * np.log2(poses[:, RADIUS] / self.aims[numbers])).astype(np.int64)
        return np.maximum(levels, self.floors[numbers])


class HoughProposer:
    """Proposes rough poses of a bank's contours."""

    def __init__(self, bank: Bank, parameters: RigidParameters) -> None:
        self._bank, self._parameters = bank, parameters
        self.plan = lru_cache(maxsize=4)(self._plan)

    def propose(self, contours: Contours, grid: Grid, tile: Tile, offsets: HoughOffsets) -> Candidates:
        """Return the poses with the most votes in a tile."""
        corners = grid.from_image(np.array([tile.low, tile.high])).astype(int).tolist()
        found = Responses(contours, *corners).shortlist(*offsets[1:], self._parameters.shortlist)
        proposed = offsets.candidates.take(found[:, 2])
        proposed.poses[:, :2] = grid.to_image(found[:, :2])
        return proposed

    def _plan(self, limits: Limits) -> VotingPlan:
        """Cover the allowed poses, level by level."""
        groups: dict[int, list[tuple[int, np.ndarray, np.ndarray, float, float]]] = {}
        aims = self._bank.finest.clip(_SMALLEST_VOTED, self._parameters.voting_radius)
        floors = [level_at(smallest / _SMALLEST_VOTED / 2**0.25) for smallest, _ in limits.radii]
        floors = np.maximum(floors, self._bank.floors).clip(max=0).tolist()
        for number, (smallest, largest) in enumerate(limits.radii):
            if smallest > largest:
                continue
            aim, floor = aims[number], floors[number]
            turning, growing = self._bank.motions[number]
            growth = min(_GROWTH_SPACING / growing, _WIDEST_GROWTH)
            first, last = (max(level_at(radius / aim), floor) for radius in (smallest, largest))
            for level in range(first, last + 1):
                step = level_step(level)
                low = max(smallest / step, aim / 2**0.25 if level > floor else 0)
                radii = _middles(low, max(min(largest / step, aim * 2**0.25), low), growth)
                weight = (self._bank.lengths[number] * radii.mean()) ** _LENGTH_EXPONENT
                least = self._parameters.least_votes * min(FINEST_VOTE / radii.mean(), _MOST_CHANCE)
                least *= self._bank.sharpness[number]
                for flip, poses, bonus in _groups(limits, radii, _TURN_SPACING / turning):
                    poses[:, FLIP] = flip
                    voters = self._voters(number, poses, radii[len(radii) // 2])
                    poses[:, RADIUS] *= step
                    groups.setdefault(level, []).append((number, poses, voters, weight * bonus, least))
        offsets = {level: _joined(*zip(*each, strict=True)) for level, each in groups.items()}
        return VotingPlan(offsets, aims, np.array(floors))

    def _voters(self, number: int, poses: np.ndarray, radius: float) -> np.ndarray:
        # As complex numbers, so that a turn is a product. Normals deform the opposite way to positions.
        x, y, nx, ny = self._bank.voters[number, self._bank.levels(number, radius)].T
        flip, angles = poses[0, FLIP], poses[:, ANGLE, None]
        places, normals = flip * x + 1j * y, flip * nx + 1j * ny
        slants = poses[:, STRETCH, None] + 1j * poses[:, SHEAR, None]
        places = (places + slants * places.conj()) * (poses[:, RADIUS, None] * np.exp(1j * angles))
        orientations = (np.angle(normals - slants * normals.conj()) + angles) * (ORIENTATIONS / np.pi)
        return np.rint(np.stack([orientations, places.imag, places.real], axis=1)).astype(np.int8)


def _groups(limits: Limits, radii: np.ndarray, spacing: float) -> Iterator[tuple[int, np.ndarray, float]]:
    """Yield each group's flip, poses and bonus. Angles lie `spacing` apart on the rim.

    Mirror images vote apart, as they may fit nearly as well. So do quarter turns, which are the rule on
    screens and drawings, and which alone are also voted for stretched.
    """
    slants = _SLANTS if limits.affine else [0]
    first, last = limits.angles
    square = [angle for angle in limits.wrapped(np.arange(4) * np.pi / 2) if first <= angle <= last]
    stretches = [0, -_STRETCHED * limits.stretch, _STRETCHED * limits.stretch] if limits.stretch else [0]
    for flip in limits.flips:
        rows = [
            (angle, radius, slant)
            for radius in radii
            for angle in _middles(first, last, min(spacing / radius, _WIDEST_TURN))
            for slant in slants
        ]
        if first < last or not square or limits.affine:
            yield flip, _poses(rows), 1.0
        if square:
            yield flip, _poses(list(product(square, radii, stretches))), _SQUARE_BONUS


def _poses(rows: list[tuple]) -> np.ndarray:
    poses, (angles, radii, slants) = np.zeros((len(rows), 8)), np.array(rows, complex).T
    poses[:, [ANGLE, RADIUS, STRETCH, SHEAR]] = np.c_[angles.real, radii.real, slants.real, slants.imag]
    return poses


def _joined(numbers: tuple, poses: tuple, voters: tuple, weights: tuple, least: tuple) -> HoughOffsets:
    sizes = list(map(len, poses))
    return HoughOffsets(
        Candidates(np.repeat(np.array(numbers, np.int64), sizes), np.concatenate(poses)),
        np.concatenate(voters),
        np.cumsum([0, *sizes], dtype=np.int32),
        np.array(weights, np.float32),
        np.array(least, np.float32),
    )


def _middles(low: float, high: float, spacing: float) -> np.ndarray:
    """Return the middles of the fewest equal parts of a range that are about `spacing` long or less."""
    count = max(math.ceil((high - low) / spacing - 0.1), 1)
    return low + (np.arange(count) + 0.5) * ((high - low) / count)
