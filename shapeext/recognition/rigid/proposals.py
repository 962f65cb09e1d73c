"""Rough poses: on a level where the part is small, its contour points vote for every pose at once."""

import math
from typing import NamedTuple

import numpy as np

from shapeext.core.scale_space import Grid
from shapeext.recognition.rigid._proposals import ORIENTATIONS, VOTERS, Responses
from shapeext.recognition.rigid.contour import Contour
from shapeext.recognition.rigid.poses import ANGLE, FLIP, RADIUS, SHEAR, STRETCH, Limits
from shapeext.recognition.rigid.tiles import Tile, level_at, level_step

VOTING_RADIUS = 27.0  # of the part on the level that is searched, to within a quarter of an octave
_SPACING = 2.2  # how far the rim moves from one pose to the next, in level pixels
_SLANTS = [(0.1, 0), (-0.1, 0), (0, 0.1), (0, -0.1)]
_LEAST_VOTES = 0.17
_PIXELS_PER_PROPOSAL = 160  # bounds the work that texture can cause
_FEWEST_PROPOSALS = 30


class Ballot(NamedTuple):
    """Poses about the origin, and for each the orientations and pixels at which its voters look."""

    poses: np.ndarray
    voters: np.ndarray


def ballots(contour: Contour, limits: Limits) -> dict[int, list[Ballot]]:
    """Cover the allowed poses, level by level. Mirror images vote apart, as they may fit nearly as well."""
    first, last = (max(level_at(radius / VOTING_RADIUS), 0) for radius in limits.radii)
    found = {}
    for level in range(first, last + 1):
        step = level_step(level)
        smallest = max(limits.radii[0] / step, VOTING_RADIUS / 2**0.25 if level else 0)
        largest = max(min(limits.radii[1] / step, VOTING_RADIUS * 2**0.25), smallest)
        radii = _middles(smallest, largest, _SPACING)
        found[level] = [_ballot(contour, limits, radii, step, flip) for flip in limits.flips]
    return found


def propose(responses: Responses, grid: Grid, tile: Tile, ballot: Ballot) -> np.ndarray:
    """Return the poses with the most votes in a tile."""
    corners = grid.from_image(np.array([tile.low, tile.high])).clip(0, (grid.width, grid.height))
    found = responses.vote(ballot.voters, _LEAST_VOTES, *corners.astype(int).tolist())
    centres = grid.to_image(found[:, :2])
    inside = np.flatnonzero(((centres >= tile.low) & (centres < tile.high)).all(axis=1))
    ranked = inside[np.argsort(-found[inside, 3].astype(np.int16), kind="stable")]
    # A thin part's pose is often beside a peak; but the slopes of strong peaks must not crowd out weak ones.
    count = _FEWEST_PROPOSALS + grid.width * grid.height // _PIXELS_PER_PROPOSAL
    rest = ranked[count:]
    chosen = np.r_[ranked[:count], rest[found[rest, 4] == 1][:count]]
    poses = ballot.poses[found[chosen, 2]]
    poses[:, :2] = centres[chosen]
    return poses


def _middles(low: float, high: float, spacing: float) -> np.ndarray:
    """Return the middles of the fewest equal parts of a range that are about `spacing` long or less."""
    count = max(math.ceil((high - low) / spacing - 0.1), 1)
    return low + (np.arange(count) + 0.5) * ((high - low) / count)


def _ballot(contour: Contour, limits: Limits, radii: np.ndarray, step: float, flip: int) -> Ballot:
    slants = np.array([(0, 0), *(_SLANTS if limits.affine else [])])
    stretch, shear = slants.T[..., None, None]
    poses, voters = [], []
    for radius in radii:
        angles = _middles(*limits.angles, _SPACING / radius)
        group = np.zeros((len(slants), len(angles), 8))
        group[..., ANGLE], group[..., RADIUS], group[..., FLIP] = angles, radius * step, flip
        group[..., [STRETCH, SHEAR]] = slants[:, None]
        poses.append(group.reshape(-1, 8))

        # As complex numbers, so that a turn is a product. Normals deform the opposite way to positions.
        x, y, nx, ny = contour.landmarks[contour.levels(radius)].T
        places, normals, slant = flip * x + 1j * y, flip * nx + 1j * ny, stretch + 1j * shear
        places = (places + slant * places.conj()) * (radius * np.exp(1j * angles[:, None]))
        orientations = (np.angle(normals - slant * normals.conj()) + angles[:, None]) * (ORIENTATIONS / np.pi)
        voters.append(np.rint([orientations, places.imag, places.real]).reshape(3, -1, VOTERS))
    return Ballot(np.concatenate(poses), np.concatenate(voters, axis=1).astype(np.int32))
