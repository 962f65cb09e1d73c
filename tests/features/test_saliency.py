import numpy as np
import pytest

import shapeext as sx
from shapeext.features._edges import pack_points
from shapeext.features._saliency import LevelSaliency
from shapeext.features.saliency import circle_tables
from tests.drawing import blobs
from tests.reference import features as reference

SETTINGS = [
    sx.RegionSettings(),
    sx.RegionSettings(weighted=True),
    sx.RegionSettings(radius=8, locality=0.3, bins=48),
    sx.RegionSettings(radius=3, bins=8),
    sx.RegionSettings(radius=10, locality=0.4),
]


@pytest.mark.parametrize("settings", SETTINGS)
def test_maps_follow_equation_1(settings, instruction_set):
    image = blobs((37, 53))
    edges, maps = sx.detect_edges(image, settings=settings), sx.saliency_maps(image, settings=settings)
    gradients = edges.gradients * (edges.strengths[:, None] if settings.weighted else 1)
    energy, entropy = reference.saliency(
        edges.pixels, gradients, image.shape, settings.radius, settings.locality, settings.bins
    )
    # The kernels round directions to 128 steps and drop weights below 0.002.
    np.testing.assert_allclose(maps.energy, energy, atol=0.015 * energy.max())
    supported = energy > 0.1 * energy.max()
    np.testing.assert_allclose(maps.entropy[supported], entropy[supported], atol=0.04)
    np.testing.assert_allclose(maps.saliency, energy * entropy, atol=0.02 * (energy * entropy).max())
    assert abs(maps.saliency - energy * entropy).mean() < 0.003 * (energy * entropy).max()


@pytest.mark.parametrize("settings", [SETTINGS[0], SETTINGS[-1]])
def test_no_sum_overflows_where_every_pixel_is_an_edge(settings, instruction_set):
    pixels, count = np.argwhere(np.ones((51, 51))), 51 * 51
    for angles in (np.zeros(count), np.arctan2(*(pixels - 25).T[::-1])):
        contours = pack_points(pixels, 0.0 * pixels, angles, np.ones(count), shape=(51, 51), weighted=False)
        circle = circle_tables(settings)
        energy, entropy = LevelSaliency(contours, circle).maps()
        gradients = np.c_[np.cos(angles), np.sin(angles)]
        expected = reference.saliency(pixels - 25, gradients, (1, 1), settings.radius, settings.locality)
        measured = energy[25, 25] * circle.energy_unit, entropy[25, 25] * circle.entropy_unit
        np.testing.assert_allclose(measured, np.ravel(expected), rtol=0.02)
