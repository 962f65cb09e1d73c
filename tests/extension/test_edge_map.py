import numpy as np
import pytest
from skimage import data, draw, feature

import shapeext as sx
from shapeext.features._edges import pack_points
from shapeext.features._saliency import LevelSaliency
from shapeext.features.edges import image_contours
from shapeext.features.saliency import circle_tables

BLANK = np.zeros((101, 131), np.uint8)


@pytest.mark.parametrize("radius", [8, 17, 35])
def test_a_circle_that_is_only_in_the_map_is_found(radius):
    edges = BLANK.astype(bool)
    edges[draw.circle_perimeter(45, 70, radius)] = True
    best = sx.detect_regions(BLANK, edges=edges)[0]
    assert best.centers[0] == pytest.approx((70, 45), abs=1)
    assert best.radii[0] == pytest.approx(radius, rel=0.07)


def test_another_detectors_edges_find_the_same_coins():
    coins = data.coins()[:160, :200]
    own = sx.extract_features(coins, edges=feature.canny(coins, sigma=2), max_count=5).regions
    usual = sx.detect_regions(coins, max_count=10)
    apart = np.linalg.norm(own.centers[:, None] - usual.centers, axis=2)
    assert apart.min(axis=1).max() < 2
    assert own.radii == pytest.approx(usual.radii[apart.argmin(axis=1)], rel=0.1)


def test_weighted_settings_use_the_maps_values():
    def score(strength):
        edges = BLANK.astype(float)
        edges[draw.circle_perimeter(50, 90, 15)], edges[0, 0] = strength, 1
        return sx.detect_regions(BLANK, edges=edges, settings=sx.RegionSettings(weighted=True)).scores[0]

    assert score(0.5) / score(1) == pytest.approx(0.25, abs=0.01)  # energy sums squared weights


def test_an_empty_map_hides_the_images_edges():
    assert len(sx.detect_regions(data.coins()[:101, :131], edges=BLANK)) == 0


@pytest.mark.parametrize("edges", [BLANK[1:], BLANK - 1.0, BLANK + np.nan])
def test_bad_maps_are_named(edges):
    with pytest.raises(ValueError, match="edges"):
        sx.detect_regions(BLANK, edges=edges)


def test_packing_restores_traced_contours():
    grid, traced = image_contours(data.coins(), 1.3, sx.RegionSettings())
    points, gradients, strengths, pixels = columns = traced.unpack(grid)
    offsets, angles = grid.from_image(points) - pixels, np.arctan2(*gradients.T[::-1])
    packed = pack_points(pixels, offsets, angles, strengths, shape=(grid.height, grid.width), weighted=False)
    assert len(packed) > 1000
    assert sx.Edges(*packed.unpack(grid)) == sx.Edges(*columns)
    # The maps depend on the packed directions and column starts, which unpacking does not read.
    circle = circle_tables(sx.RegionSettings())
    np.testing.assert_array_equal(LevelSaliency(packed, circle).maps(), LevelSaliency(traced, circle).maps())
