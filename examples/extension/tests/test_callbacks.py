import ctypes

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from shape_extras import hook
from skimage import data

import shapeext as sx

IMAGE = data.coins()[:160, :200]


@pytest.mark.parametrize("name, callback", [("point_weight", "paper_weight"), ("combination", "product")])
def test_restating_the_saliency_gives_the_same_regions(name, callback):
    expected = sx.detect_regions(IMAGE)
    assert len(expected) > 20
    assert sx.detect_regions(IMAGE, settings=sx.RegionSettings(**{name: hook(callback)})) == expected


@pytest.mark.parametrize("oriented, affine", [(False, False), (True, False), (True, True)])
def test_restating_the_binning_gives_the_same_descriptors(oriented, affine):
    expected = sx.extract_features(IMAGE, oriented, affine=affine)
    found = sx.extract_features(IMAGE, oriented, affine=affine, binning=sx.Binning(hook("paper_bins"), 128))
    assert found.regions == expected.regions
    # Around an ellipse, the default leaves 1e-4 of each point past the last ring in that ring.
    np.testing.assert_allclose(found.descriptors, expected.descriptors, atol=2e-4 if affine else 1e-5)


def test_restating_the_distance_gives_the_same_matches():
    a, b = sx.extract_features(IMAGE), sx.extract_features(IMAGE[7:, 11:])
    expected = sx.match_features(a, b, ratio=0.9, cross_check=True)
    assert len(expected) > 10
    assert sx.match_features(a, b, ratio=0.9, cross_check=True, distance=hook("chi_square")) == expected


def test_a_stricter_weight_lowers_the_energy():
    power = ctypes.c_double(4)
    strict = sx.RegionSettings(point_weight=hook("strict_weight", ctypes.c_void_p(ctypes.addressof(power))))
    assert (
        0 < sx.saliency_maps(IMAGE, settings=strict).energy.sum() < 0.7 * sx.saliency_maps(IMAGE).energy.sum()
    )


def test_favouring_closed_shapes_drops_open_ones():
    closed = sx.detect_regions(IMAGE, settings=sx.RegionSettings(combination=hook("closed_shapes")))
    assert 0 < len(closed) < len(sx.detect_regions(IMAGE))


def test_a_disc_has_every_direction_alike():
    disc = np.hypot(*np.ogrid[-40:41, -40:41]) < 20
    features = sx.extract_features(disc, binning=sx.Binning(hook("direction_bins"), 4))
    np.testing.assert_allclose(features.descriptors[0], 0.25, atol=0.05)


def test_another_distance_matches_scipy():
    a, b = np.random.default_rng(0).random((2, 40, 16), np.float32)
    matches, table = sx.match_features(a, b, distance=hook("manhattan")), cdist(a, b, "cityblock")
    np.testing.assert_array_equal(matches.pairs[:, 1], table.argmin(axis=1)[matches.pairs[:, 0]])
    np.testing.assert_allclose(matches.distances, np.sort(table.min(axis=1)))
