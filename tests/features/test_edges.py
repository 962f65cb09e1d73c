import numpy as np
import pytest

import shapeext as sx
from tests.drawing import blobs, disc
from tests.reference import features as reference


@pytest.mark.parametrize("alpha", [0.7, 2.0])
@pytest.mark.parametrize("shape", [(70, 93), (41, 64)])
def test_edges_are_those_of_a_literal_canny_deriche(alpha, shape, instruction_set):
    image = blobs(shape, sigma=3.5)
    # At a step of 1, resampling is the filter (1, 6, 1) / 8.
    level = np.pad(image, 4, "edge")
    level = (level[:-2] + 6 * level[1:-1] + level[2:]) / 8
    level = (level[:, :-2] + 6 * level[:, 1:-1] + level[:, 2:]) / 8
    expected, gx, gy = (
        m[3:-3, 3:-3] for m in reference.canny(level, alpha, 0.35 * image.std(), 0.9 * image.std())
    )

    edges = sx.detect_edges(image, settings=sx.RegionSettings(alpha=alpha, low=0.35, high=0.9))
    x, y = edges.pixels.T
    found = np.zeros(shape, bool)
    found[y, x] = True
    assert expected.sum() > 100
    assert (found != expected).sum() <= 2  # near ties
    np.testing.assert_allclose(
        edges.gradients, np.c_[gx[y, x], gy[y, x]] / np.hypot(gx, gy)[y, x, None], atol=2e-3
    )


def test_hysteresis_follows_a_faint_spiral_from_one_strong_end():
    y, x = np.mgrid[-100:100, -100:100]
    distance = np.hypot(x, y)
    arm = np.clip(3 * np.sin(distance / 4 - np.arctan2(y, x)), -1, 1) * np.clip(92 - distance, 0, 8) / 8
    faint = arm * (0.1 + np.exp(-distance / 8))
    reached = sx.detect_edges(faint, settings=sx.RegionSettings(low=0.5, high=6)).points - 100
    assert ((np.hypot(*reached.T) > 60) & (np.hypot(*reached.T) < 80)).sum() > 500
    assert not len(sx.detect_edges(faint, settings=sx.RegionSettings(low=0.5, high=60)))


@pytest.mark.parametrize("scale", [0.6, 1, 2.5])
def test_edges_lie_on_the_outline_between_pixels(scale):
    edges = sx.detect_edges(disc(140, (70.3, 68.6), 50), scale=scale)
    offsets = edges.points - (70.3, 68.6)
    assert abs(np.hypot(*offsets.T) - 50).max() < 0.15 * max(scale, 1)
    assert (edges.gradients * offsets).sum(axis=1).max() < -49.5
