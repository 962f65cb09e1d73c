import numpy as np
import pytest

from shapeext.recognition.mean_shift import Bandwidth, find_modes

BANDWIDTH = Bandwidth(0.2, 0.3, 0.4)


@pytest.mark.parametrize("seed", range(4))
def test_modes_are_the_planted_clusters_with_their_literal_densities(seed):
    random = np.random.default_rng(seed)
    planted = np.array(
        [[100, -20, np.log(60), np.pi], [300, 200, np.log(150), 1], [300, 200, np.log(150), 1]]
    )
    clusters = [
        pose + random.normal(size=(80, 4)) * (0.04 * np.exp(pose[2]), 0.04 * np.exp(pose[2]), 0.05, 0.08)
        for pose in planted
    ]
    poses = np.concatenate([*clusters, random.uniform((0, 0, 3.5, -3), (400, 300, 5.5, 3), (3000, 4))])
    poses[:, 3] = (poses[:, 3] + np.pi) % (2 * np.pi) - np.pi
    groups, weights = (
        np.r_[np.repeat([0, 0, 1], 80), random.integers(2, size=3000)],
        random.uniform(0.5, 1, len(poses)),
    )

    modes = find_modes(poses, weights, groups, BANDWIDTH, 3)
    for pose, group in zip(planted, [0, 0, 1], strict=True):
        assert BANDWIDTH.distances(modes.poses[modes.groups == group], pose).min() < 0.03
    for pose, group, density in zip(*modes, strict=True):
        kernel = np.maximum(1 - BANDWIDTH.distances(poses, pose), 0) ** 2 * (groups == group)
        assert density == pytest.approx(kernel @ weights, rel=0.04)
