"""Rough poses: on a level where the part is small, its contour points vote for every pose at once."""

import math
from typing import NamedTuple

import numpy as np

from shapeext.features.scale_space import Grid
from shapeext.recognition.detections import transform_points
from shapeext.recognition.rigid._proposals import ORIENTATIONS, VOTERS, Responses
from shapeext.recognition.rigid.contour import Contour
from shapeext.recognition.rigid.poses import ANGLE, FLIP, RADIUS, SHEAR, STRETCH, Limits, pose_transforms
from shapeext.recognition.rigid.tiles import Tile, level_at, level_step

VOTING_RADIUS = 22.0  # of the part on the level that is searched, to within a quarter of an octave
_SPACING = 2.2  # how far the rim moves from one pose to the next, in level pixels
_SLANTS = [(0.1, 0), (-0.1, 0), (0, 0.1), (0, -0.1)]
_LEAST_VOTES = 0.17
_PIXELS_PER_PROPOSAL = 100  # bounds the work that texture can cause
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
        flips = (1, -1) if limits.mirror else (1,)
        found[level] = [_ballot(contour, limits, radii, step, flip) for flip in flips]
    return found


def propose(responses: Responses, grid: Grid, tile: Tile, ballot: Ballot) -> np.ndarray:
    """Return the poses with the most votes in a tile."""
    peaks = responses.peaks(ballot.voters, _LEAST_VOTES)
    centres = grid.to_image(peaks[:, :2])
    inside = np.flatnonzero(((centres >= tile.low) & (centres < tile.high)).all(axis=1))
    count = _FEWEST_PROPOSALS + grid.width * grid.height // _PIXELS_PER_PROPOSAL
    best = inside[np.argsort(-peaks[inside, 3], kind="stable")[:count]]
    poses = ballot.poses[peaks[best, 2]]
    poses[:, :2] = centres[best]
    return poses


def _middles(low: float, high: float, spacing: float) -> np.ndarray:
    """Return the middles of the fewest equal parts of a range that are about `spacing` long or less."""
    count = max(math.ceil((high - low) / spacing - 0.1), 1)
    return low + (np.arange(count) + 0.5) * ((high - low) / count)


def _ballot(contour: Contour, limits: Limits, radii: np.ndarray, step: float, flip: int) -> Ballot:
    slants = np.array([(0, 0), *(_SLANTS if limits.affine else [])])
    groups, points = [], []
    for radius in radii:
        angles = _middles(*limits.angles, _SPACING / radius)
        group = np.zeros((len(slants), len(angles), 8))
        group[..., ANGLE], group[..., RADIUS], group[..., FLIP] = angles, radius * step, flip
        group[..., [STRETCH, SHEAR]] = slants[:, None]
        groups.append(group.reshape(-1, 8))
        points.append(np.broadcast_to(contour.at_radius(radius)[:VOTERS], (len(groups[-1]), VOTERS, 4)))
    poses, voters = np.concatenate(groups), np.concatenate(points)
    transforms = pose_transforms(poses) / step
    places = transform_points(transforms, voters[..., :2])
    # Tangents follow a transform as positions do; the normal is a quarter of a turn on.
    tangents = transform_points(transforms, voters[..., :1:-1] * (-1, 1))
    orientations = (np.arctan2(tangents[..., 1], tangents[..., 0]) / np.pi + 0.5) * ORIENTATIONS
    return Ballot(poses, np.rint([orientations, places[..., 1], places[..., 0]]).astype(np.int32))
