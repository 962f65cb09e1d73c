"""Contours from colour, with thresholds that follow the surroundings."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data

from shapeext import _kernels
from shapeext.core._image import cell_statistics, rank_filter
from shapeext.features import local_regions
from shapeext.features.descriptors import Annulus
from shapeext.features.local_edges import EdgeThresholds, trace_contours, trace_example
from shapeext.io.preparing import prepare_image

Y, X = np.indices((96, 96))
DISC = (30.5 - np.hypot(X - 47.3, Y - 48.1)).clip(0, 1)[..., None]


def traced(pixels, step=1, grid=None):
    image = prepare_image(pixels)
    grid = grid or image.brightness.grid(step)
    return trace_contours(image, grid, EdgeThresholds()).unpack(grid)[:2]


def as_bytes(values):
    return np.rint(values).clip(0, 255).astype(np.uint8)


def as_set(points):
    return set(map(tuple, (points + 1e-4).round(1).tolist()))


def test_cells_match_the_formulas(instruction_set):
    pixels = np.random.default_rng(0).random((40, 56), np.float32)
    steps, noise = cell_statistics([_kernels.Plane(pixels)], True)
    differences = [abs(ndimage.correlate1d(pixels, [-1, 0, 1], axis, mode="nearest")) for axis in (0, 1)]
    residuals = abs(ndimage.correlate(pixels, np.outer(*[[1, 0, -2, 0, 1]] * 2), mode="nearest"))
    np.testing.assert_allclose(steps[0], np.maximum(*differences).reshape(5, 8, 7, 8).max(axis=(1, 3)), 1e-6)
    means = residuals.reshape(5, 8, 7, 8).mean(axis=(1, 3))
    np.testing.assert_allclose(noise[0], means * np.sqrt(np.pi / 2) / 6, 1e-5)
    for rank in range(5):
        across = ndimage.rank_filter(pixels, rank, (1, 5), mode="mirror")
        assert np.array_equal(
            rank_filter(pixels, rank), ndimage.rank_filter(across, rank, (5, 1), mode="mirror")
        )


def test_noise_is_measured_where_it_is():
    deviations = np.repeat([2, 20], 200)
    noise = (
        prepare_image(as_bytes(np.random.default_rng(1).normal(128, deviations, (200, 400))))
        .statistics.cells(1)
        .noise
    )
    assert [255 * noise[:, :22].mean(), 255 * noise[:, 28:].mean()] == pytest.approx([2, 20], rel=0.05)


@pytest.mark.parametrize(
    "colours",
    [[(220, 40, 40), (30, 134, 55)], [(190, 95, 0), (0, 150, 210)], [(140, 140, 0), (110, 105, 255)]],
)
def test_equally_bright_colours_have_one_steady_edge(colours, instruction_set):
    noise = np.random.default_rng(2).normal(0, 2, (96, 96, 3))
    points, normals = traced(as_bytes(DISC * colours[0] + (1 - DISC) * colours[1] + noise))
    offsets = points - (47.3, 48.1)
    assert len(points) > 160 and abs(np.hypot(*offsets.T) - 30).max() < 0.2
    assert ((normals * offsets).sum(axis=1) / 30 < -0.99).all()


def test_polarity_is_that_of_the_grey_picture():
    pixels = as_bytes(DISC * (150, 0, 0) + (1 - DISC) * (0, 130, 60))
    (points, normals), (_, grey_normals) = traced(pixels), traced(prepare_image(pixels).grey)
    assert len(points) > 160 and ((normals * (points - 48)).sum(axis=1) > 0).all() and len(grey_normals) > 160


@pytest.mark.parametrize("step", [1, 2, 4])
def test_jpegs_chroma_adds_no_clutter(step):
    ramp = np.linspace((90, 140, 200), (150, 170, 190), 256)[:, None]
    file = io.BytesIO()
    Image.fromarray(as_bytes(np.random.default_rng(3).normal(ramp, 6, (256, 256, 3)))).save(
        file, "JPEG", quality=60
    )
    pixels = np.asarray(Image.open(file))
    assert len(traced(pixels, step)[0]) <= 1.1 * len(traced(prepare_image(pixels).grey, step)[0]) + 5


@pytest.mark.parametrize("step", [0.7, 1, 2**0.5, 3])
def test_parts_of_a_level_agree_with_the_whole(step):
    image = prepare_image(data.chelsea())
    low, high = (101, 63), (350, 240)
    whole, part = (
        as_set(points[((points > low) & (points < high)).all(axis=1)])
        for points, _ in (
            traced(image, step),
            traced(image, grid=image.brightness.grid(step).part(low, high, 20)),
        )
    )
    assert len(whole) > 300 and len(whole ^ part) < 0.01 * len(whole)


def test_far_content_and_uneven_light_change_few_edges():
    faint = data.coins()[:296] // 3
    alone = as_set(traced(faint)[0])
    loud = np.random.default_rng(4).integers(0, 256, faint.shape, np.uint8)
    beside = as_set(traced(np.hstack([faint, loud]))[0])
    assert {p for p in alone if p[0] < 340} == {p for p in beside if p[0] < 340}
    lit = traced(np.float32(faint) * np.geomspace(1, 30, faint.shape[1], dtype="f4") / 30 * 40)[0]
    dark, bright = (np.count_nonzero(abs(lit[:, 0] - x) < 40) for x in (50, 340))
    assert 0.5 < dark / bright < 2


def test_a_small_busy_crop_keeps_its_edges():
    image = prepare_image(np.kron(np.indices((6, 6)).sum(axis=0) % 2, np.full((3, 3), 255)).astype(np.uint8))
    grid = image.brightness.grid(1)
    assert len(trace_example(image, grid, np.array([0, 0, 18, 18]), EdgeThresholds())) > 60
    assert len(trace_contours(image, grid, EdgeThresholds())) < 20  # so much structure passes for noise


def test_every_instruction_set_gives_the_same_contours():
    results, active = [], _kernels.instruction_set()
    try:
        for name in _kernels.instruction_sets():
            _kernels.use_instruction_set(name)
            results.append(np.hstack(traced(data.chelsea()[:131, :203], 1.3)))
    finally:
        _kernels.use_instruction_set(active)
    assert len(results[0]) > 500 and all(np.array_equal(results[0], other) for other in results)


def test_tiles_find_the_regions_of_the_whole(monkeypatch):
    image = prepare_image(data.chelsea())
    whole, _ = local_regions.search_locally(image, Annulus(), (5, 40))
    monkeypatch.setattr(local_regions, "_TILE_SIDE", 130)
    tiled, rows = local_regions.search_locally(image, Annulus(), (5, 40), workers=2)
    assert len(rows) == len(tiled) and len(as_set(whole.centers) ^ as_set(tiled.centers)) < 0.03 * len(whole)
    boxed, _ = local_regions.search_locally(image, Annulus(), (5, 40), within=np.array([100, 50, 200, 150]))
    assert len(boxed) > 10 and (abs(boxed.centers - (150, 100)) < 50 + boxed.radii[:, None] / 2).all()
