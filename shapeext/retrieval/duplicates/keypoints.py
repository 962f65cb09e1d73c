"""A few keypoints of a thumbnail, which say in microseconds whether and how two pictures might line up.

They are extrema of differences of Gaussians (Lowe, 2004), described by their plain grey values on rings, as
in multi-scale oriented patches (Brown, Szeliski and Winder, 2005): a copy needs no more invariance.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shapeext.core.geometry import to_edges
from shapeext.retrieval.duplicates._keypoints import DESCRIPTOR_SHAPE, consensus, describe, extrema
from shapeext.retrieval.duplicates._planes import block_means
from shapeext.retrieval.duplicates.layers import smoothed

DESCRIPTOR_LENGTH = DESCRIPTOR_SHAPE[0] * DESCRIPTOR_SHAPE[1]
_QUOTAS = 44, 36, 16  # for each octave; the coarser ones are what a crop and its whole have in common
_FINEST = 1.1
_LEVELS = 2  # to an octave
_FURTHER = [_FINEST * (4 ** (level / _LEVELS) - 1) ** 0.5 for level in range(1, _LEVELS + 3)]  # blurs
_LEAST_RESPONSE = 0.001  # of the thumbnail's standard deviation
_LEAST_INLIERS = 6
# Spokes count from a keypoint's own angle, so a mirror only reverses them.
_MIRRORED = np.arange(DESCRIPTOR_LENGTH).reshape(DESCRIPTOR_SHAPE)[:, -np.arange(DESCRIPTOR_SHAPE[1])].ravel()


class Keypoints(NamedTuple):
    """`frames` holds x and y on the thumbnail's pixel edges, then the scale as a vector at its angle."""

    frames: np.ndarray
    descriptors: np.ndarray


def detect_keypoints(thumbnail: np.ndarray) -> Keypoints:
    least, frames, descriptors = _LEAST_RESPONSE * float(thumbnail.std()), [], []
    base, spare = smoothed(thumbnail, _FINEST), 0
    for octave, quota in enumerate(_QUOTAS):
        stack = np.array([base, *(smoothed(base, sigma) for sigma in _FURTHER)])
        found = extrema(stack[1:] - stack[:-1], least)
        found = found[np.argsort(-found[:, 3], kind="stable")[: quota + spare]]
        spare += quota - len(found)
        scales = np.float32(_FINEST) * 2 ** (found[:, 2] / _LEVELS)
        angles, samples = describe(stack, found, scales)
        axes = scales * np.array([np.cos(angles), np.sin(angles)])
        frames.append(2**octave * np.hstack([to_edges(found[:, :2]), axes.T]))
        descriptors.append(samples)
        base = block_means(stack[_LEVELS], 2)
    return Keypoints(np.concatenate(frames), np.concatenate(descriptors))


def similarities(a: Keypoints, b: Keypoints) -> Iterator[tuple[int, np.ndarray]]:
    """Yield a count of inliers and a 3 x 3 matrix from the thumbnail of `a` to that of `b`, also mirrored."""
    if min(len(a.frames), len(b.frames)) < _LEAST_INLIERS:
        return
    first, second = a.descriptors.astype(np.float32), b.descriptors.astype(np.float32)
    for mirror, descriptors in ((1, first), (-1, first[:, _MIRRORED])):
        partners = (descriptors @ second.T).argmax(axis=1)
        if (inliers := consensus(a.frames, b.frames, partners, mirror, _LEAST_INLIERS)) is None:
            continue
        sources, targets = a.frames[:, :2] @ (1, mirror * 1j), b.frames[partners, :2] @ (1, 1j)
        for tolerance in (5, 2.5, 1.5):
            source, target = sources[inliers], targets[inliers]
            offsets = source - source.sum() / len(source)
            turn = np.vdot(offsets, target) / (np.vdot(offsets, offsets) + 1e-9)
            shift = (target - turn * source).sum() / len(source)
            inliers = abs(turn * sources + shift - targets) < tolerance
            if (count := len(set(partners[inliers].tolist()))) < _LEAST_INLIERS:
                break
        else:
            across, down = turn, mirror * 1j * turn
            yield (
                count,
                np.array(
                    [[across.real, down.real, shift.real], [across.imag, down.imag, shift.imag], [0, 0, 1]]
                ),
            )
