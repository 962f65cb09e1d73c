import pickle

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage import data, filters, measure, segmentation

import shapeext as sx
from shapeext.core.scale_space import ScaleSpace
from shapeext.features._peaks import Level, maxima
from shapeext.features._saliency import LevelSaliency
from shapeext.features.edges import level_contours, level_tracing
from shapeext.features.levels import search_levels
from shapeext.features.saliency import circle_tables
from tests.drawing import blobs, disc


@pytest.mark.parametrize("stroke", [None, 2])
@pytest.mark.parametrize("radius", [6, 7.3, 11, 19.5, 33, 64, 117, 200])
def test_a_drawn_circle_is_the_top_region(radius, stroke):
    side = int(3 * radius) + 12
    centre = side / 2 + np.random.default_rng(side).uniform(-2, 2, 2)
    regions = sx.detect_regions(disc(side, centre, radius, stroke))
    assert np.hypot(*(regions.centers[0] - centre)) <= max(0.5, 0.02 * radius)
    assert regions.radii[0] == pytest.approx(radius, rel=0.05)
    again = (np.hypot(*(regions.centers - centre).T) < 0.1 * radius) & (
        abs(regions.radii / radius - 1) < 0.05
    )
    assert again.sum() == 1


def test_all_coins_are_among_the_30_strongest():
    coins = data.coins()
    basins = segmentation.watershed(filters.sobel(coins), (coins < 30) + 2 * (coins > 150))
    parts = measure.regionprops(measure.label(ndimage.binary_fill_holes(basins == 2)))
    truth = np.array(
        [(*part.centroid[::-1], part.equivalent_diameter_area / 2) for part in parts if part.area > 300]
    )
    regions = sx.detect_regions(coins, max_count=30)
    assert len(truth) == 24
    assert (cdist(truth, np.c_[regions.centers, regions.radii]).min(axis=1) < 0.2 * truth[:, 2]).all()


@pytest.mark.parametrize(
    ("move", "back", "angle_back"),
    [
        (np.fliplr, lambda x, y: (210 - x, y), lambda a: np.pi - a),
        (np.flipud, lambda x, y: (x, 159 - y), lambda a: -a),
        (np.rot90, lambda x, y: (210 - y, x), lambda a: a + np.pi / 2),
        (np.invert, lambda x, y: (x, y), lambda a: a),
    ],
)
def test_flips_turns_and_inversion_move_regions_without_bias(move, back, angle_back):
    image = data.camera()[100:260, 150:361]
    before, after = sx.detect_regions(image), sx.detect_regions(move(image))
    returned = np.c_[np.column_stack(back(*after.centers.T)), after.radii]
    distances = cdist(np.c_[before.centers, before.radii], returned)
    same, partners = distances.min(axis=1) < 0.05, distances.argmin(axis=1)
    assert same.mean() > 0.98
    assert abs((returned[partners, :2] - before.centers)[same].mean(axis=0)).max() < 1e-3
    assert np.mean(np.cos(angle_back(after.angles[partners]) - before.angles) > 0.999) > 0.95


@pytest.mark.parametrize("window", [3, 9, 15])
def test_pruning_finds_exactly_the_maxima_of_the_dense_maps(window, instruction_set):
    space, settings = ScaleSpace(data.camera()[60:200, 170:331].copy()), sx.RegionSettings()
    grids = [space.grid(step) for step in (1, 1.1, 1.21)]
    levels = [LevelSaliency(level_contours(space, grid, settings), circle_tables(settings)) for grid in grids]
    places = [((grids[1].x - g.x) / g.step, (grids[1].y - g.y) / g.step, 1.1 / g.step) for g in grids]
    dense = [np.multiply(*level.maps(), dtype=np.int64) for level in levels]
    found = maxima(*map(Level, levels, grids), window, 10**7)

    # Ties go to the finer level, then to reading order.
    dense = [(c << 18) - (i << 16) - np.arange(c.size).reshape(c.shape) for i, c in enumerate(dense)]
    y, x = np.indices(dense[1].shape)
    is_maximum = dense[1] > (10**7 - 1) << 18
    for saliency, (left, top, ratio) in zip(dense, places, strict=True):
        best = ndimage.maximum_filter(np.pad(saliency, 3), window, mode="constant")
        is_maximum &= (
            dense[1] >= best[(top + ratio * y + 3.5).astype(int), (left + ratio * x + 3.5).astype(int)]
        )
    assert is_maximum.sum() > 5
    assert found[:, 1::-1].tolist() == np.argwhere(is_maximum).tolist()


def test_mask_range_count_and_cut_select_regions():
    image = data.coins()
    every = sx.detect_regions(image)
    mask = np.zeros(image.shape, bool)
    mask[:, :150] = True
    assert sx.detect_regions(image, mask=mask) == every[every.centers[:, 0] < 149.5]
    assert sx.detect_regions(image, max_count=7) == every[:7]
    assert (
        sx.detect_regions(image, settings=sx.RegionSettings(cut=0.6))
        == every[every.scores >= 0.6 * every.scores[0]]
    )
    ranged = sx.detect_regions(image, radius_range=(20, 26))
    assert 20 <= ranged.radii.min() < ranged.radii.max() <= 26
    assert (np.diff(every.scores) <= 0).all()
    assert 0.1 * every.scores[0] <= every.scores[-1] < every.scores[0] <= 1


def test_a_small_radius_range_enlarges_the_image():
    regions = sx.detect_regions(disc(40, (20.2, 19.6), 3.5), radius_range=(2, 10))
    np.testing.assert_allclose([*regions.centers[0], regions.radii[0]], [20.2, 19.6, 3.5], atol=0.3)


def test_results_are_frozen_records():
    regions = sx.detect_regions(blobs((60, 60)))
    copy = pickle.loads(pickle.dumps(regions))
    assert copy == regions != regions[1:]
    assert len(regions[regions.radii > 1e9]) == 0
    assert repr(regions).startswith(f"<Regions of {len(regions)}:")
    with pytest.raises(ValueError, match="read-only"):
        copy.radii[0] = 1


@pytest.mark.parametrize(
    "options",
    [
        {"max_count": -1},
        {"radius_range": (9, 3)},
        {"radius_range": 5},
        {"workers": 0},
        {"mask": np.ones((3, 3))},
        {"settings": 1},
    ],
)
def test_bad_arguments_are_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        sx.detect_regions(np.zeros((20, 20)), **options)


@pytest.mark.parametrize("options", [{"window": 4}, {"radius": 50}, {"alpha": float("nan")}, {"high": 0.01}])
def test_bad_settings_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        sx.RegionSettings(**options)


@pytest.mark.parametrize("workers", [1, 2, 5])
@pytest.mark.parametrize("failing", [0, 4, 11])
def test_an_error_on_any_level_ends_the_search_on_every_thread(failing, workers):
    space, settings = ScaleSpace(data.camera()), sx.RegionSettings()
    grids = [space.grid(1.1**number) for number in range(12)]
    tracings = [level_tracing(space, grid, settings) for grid in grids]
    tracings[failing] = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        search_levels(tracings, grids, None, False, settings, workers)
