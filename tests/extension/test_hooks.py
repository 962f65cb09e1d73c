"""Callbacks made with ctypes, which needs no compiler. examples/extension tests compiled ones."""

import math
from ctypes import CFUNCTYPE, POINTER, c_double, c_float, c_int, c_void_p

import numpy as np
import pytest
from scipy import LowLevelCallable
from scipy.spatial.distance import cdist
from skimage import data

import shapeext as sx
from shapeext.features import matching

IMAGE = data.coins()[20:140:2, :160:2]
FLOATS = POINTER(c_float)
TYPES = {
    "point_weight": CFUNCTYPE(c_double, *[c_double] * 4, c_void_p),
    "combination": CFUNCTYPE(c_double, c_double, c_double, c_void_p),
    "binning": CFUNCTYPE(None, *[c_double] * 4, FLOATS, c_int, c_void_p),
    "distance": CFUNCTYPE(c_double, FLOATS, FLOATS, c_int, c_void_p),
}


def hook(name, function):
    return LowLevelCallable(TYPES[name](function))


def regions(name, function, image=IMAGE):
    return sx.detect_regions(image, settings=sx.RegionSettings(**{name: hook(name, function)}))


def test_restated_formulas_give_the_default_regions():
    def weight(distance, tangency, radius, width, _):
        return math.exp(-((distance - radius) ** 2) / (2 * width**2)) * tangency

    expected = sx.detect_regions(IMAGE)
    assert len(expected) > 3
    assert regions("point_weight", weight) == expected
    assert regions("combination", lambda energy, entropy, _: energy * entropy) == expected


def test_a_combination_far_above_the_energy_loses_no_maximum():
    """A rising function of the product has the product's maxima, but breaks the bound that prunes them."""
    expected = sx.detect_regions(IMAGE)
    found = regions("combination", lambda energy, entropy, _: math.sqrt(energy * entropy))[: len(expected)]
    np.testing.assert_array_equal(found.centers, expected.centers)
    np.testing.assert_allclose(found.scores, np.sqrt(expected.scores), rtol=1e-6)


def test_the_maps_follow_the_combination():
    settings = sx.RegionSettings(combination=hook("combination", lambda energy, entropy, _: energy))
    maps = sx.saliency_maps(IMAGE, settings=settings)
    np.testing.assert_allclose(maps.saliency, maps.energy * math.log(32), rtol=1e-5)


def test_a_weight_is_asked_again_at_each_call():
    factor = 1
    settings = sx.RegionSettings(point_weight=hook("point_weight", lambda *_: factor))
    before = sx.saliency_maps(IMAGE, settings=settings).energy
    factor = 0.5
    np.testing.assert_allclose(sx.saliency_maps(IMAGE, settings=settings).energy, before / 4, rtol=1e-5)


def test_binning_sees_a_bright_disc_at_one_radius_with_inward_gradients():
    def count(distance, bearing, angle, weight, bins, size, _):
        bins[int(abs(distance - 1) < 0.15 and math.cos(angle - bearing) < -0.9)] += weight

    disc = np.hypot(*np.ogrid[-40:41, -40:41]) < 20
    features = sx.extract_features(disc, True, binning=sx.Binning(hook("binning", count), 2))
    assert features.descriptors[0].tolist() == [0, 1]


def test_a_distance_gives_mutual_nearest_neighbours_across_chunks(monkeypatch):
    monkeypatch.setattr(matching, "_PAIRS_PER_TASK", 100)
    manhattan = hook("distance", lambda a, b, size, _: sum(abs(a[i] - b[i]) for i in range(size)))
    a, b = np.random.default_rng(0).random((2, 30, 5), np.float32)
    table = cdist(a, b, "cityblock")
    mutual = [[i, j] for i, j in enumerate(table.argmin(axis=1)) if table[:, j].argmin() == i]
    assert sorted(sx.match_features(a, b, cross_check=True, distance=manhattan).pairs.tolist()) == mutual
    assert len(sx.match_features(a[:0], b, distance=manhattan)) == 0


@pytest.mark.parametrize("value", [math.nan, -1])
def test_impossible_answers_name_the_callback(value):
    def spoil(distance, bearing, angle, weight, bins, size, _):
        bins[0] = value

    for name in ("point_weight", "combination"):
        with pytest.raises(ValueError, match=name):
            regions(name, lambda *_: value)
    with pytest.raises(ValueError, match="binning"):
        sx.extract_features(IMAGE, binning=sx.Binning(hook("binning", spoil), 1))
    with pytest.raises(ValueError, match="distance"):
        sx.match_features(np.eye(2), np.eye(2), distance=hook("distance", lambda *_: value))


def test_a_wrong_kind_of_callback_is_refused():
    with pytest.raises(TypeError, match="LowLevelCallable"):
        sx.RegionSettings(combination=min)
    with pytest.raises(ValueError, match="signature"):
        sx.RegionSettings(combination=hook("point_weight", min))
