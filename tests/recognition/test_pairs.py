import numpy as np
import pytest

from shapeext.recognition.pairs import touching_pairs


@pytest.mark.parametrize("count", [50, 1500])
def test_every_pair_that_meets_is_listed_once(count):
    random = np.random.default_rng(count)
    corners = random.uniform(0, 15 * count**0.5, (2, count, 2))
    first, second = np.concatenate([corners, corners + random.lognormal(2.5, 0.8, corners.shape)], axis=2)
    lows, highs = np.maximum(first[:, None, :2], second[:, :2]), np.minimum(first[:, None, 2:], second[:, 2:])
    listed = np.zeros((count, count), int)
    np.add.at(listed, touching_pairs(first, second), 1)
    assert listed.max() == 1
    assert listed[(lows <= highs).all(axis=2)].all()
