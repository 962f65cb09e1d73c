"""The kernels of the sliding windows, against literal formulas."""

import numpy as np
import pytest
from scipy import ndimage

from shapeext.io.preparing import prepare_image
from shapeext.recognition.category._channels import sliding_peaks
from shapeext.recognition.category._patches import cut_patches
from shapeext.recognition.category.appearance import describe
from shapeext.recognition.category.channels import Channels, FigureGround
from shapeext.recognition.category.training.ridge import Ridge
from shapeext.recognition.frames import Frames
from tests.drawing import blobs, disc
from tests.reference import templates as reference

FRAME = Frames.of_boxes(np.array([[30.0, 35, 75, 62]]))


@pytest.mark.parametrize("colours", [1, 3])
def test_channels_follow_their_formula(colours, instruction_set):
    image = prepare_image(np.dstack([blobs((100, 110), seed) for seed in range(colours)]))
    patch = cut_patches(image.channels, FRAME.sampling(12, 20), 34, 42)[0, :, :, :42]
    (maps,) = describe(image, FRAME, (3, 5), [Channels()])
    np.testing.assert_allclose(maps[0], reference.channels(patch.astype(float)), atol=2e-3)


@pytest.mark.parametrize("angle", [0, 0.7, -2])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_patch_of_a_ramp_is_that_ramp_in_the_frame(angle, mirrored):
    y, x = np.indices((200, 200))
    frame = Frames(np.array([[90.0, 110]]), np.array([[60.0, 30]]), np.array([angle]), np.array([mirrored]))
    patch = cut_patches(prepare_image((2 * x + y) / 600).channels, frame.sampling(10, 16), 10, 16)[0, 0]
    u, v = (np.arange(16) - 7.5) * 60 / 16 * (-1) ** mirrored, (np.arange(10)[:, None] - 4.5) * 3
    places = 90 + 110j + (u + 1j * v) * np.exp(1j * angle)
    np.testing.assert_allclose(patch, (2 * places.real + places.imag) / 600, atol=1e-4)


@pytest.mark.parametrize(
    ("inside", "outside"),
    [((200, 200, 200), (40, 40, 40)), ((30, 30, 30), (90, 90, 90)), ((220, 40, 40), (30, 134, 55))],
)
def test_the_figure_is_the_same_in_any_colours(inside, outside):
    cover = disc(100, (49.5, 49.5), 28)[..., None]
    image = prepare_image(np.uint8(cover * inside + (1 - cover) * outside))
    (maps,) = describe(image, Frames.of_boxes(np.array([[22.0, 22, 78, 78]])), (7, 7), [FigureGround()])
    radii = np.hypot(*np.indices((9, 9)) - 4)
    assert (maps[0][:, radii < 2.5] > 0.5).all()
    assert (maps[0][:, radii > 4.3] < -0.5).all()


def test_peaks_are_the_local_maxima_of_the_best_filter(instruction_set):
    random = np.random.default_rng(0)
    cells, filters = random.normal(size=(2, 22, 31)), random.normal(size=(8, 2, 3, 3))
    responses = np.array(
        [
            sum(ndimage.correlate(*pair)[1:-1, 1:-1] for pair in zip(cells, each, strict=True))
            for each in filters
        ]
    )
    best = responses.max(axis=0)
    expected = np.nonzero((best == ndimage.maximum_filter(best, 3)) & (best > 6))
    offsets = np.ravel_multi_index(np.indices((2, 3, 3)).reshape(3, -1), cells.shape).astype(np.int32)
    groups = [
        (offsets, np.ascontiguousarray(four.reshape(4, -1).T, np.float32)) for four in np.split(filters, 2)
    ]
    *places, winners, values = sliding_peaks(
        np.float32(np.r_[cells.ravel(), np.zeros(70)]), 20, 29, 31, groups, 6
    )
    np.testing.assert_array_equal(places, expected)
    np.testing.assert_array_equal(winners, responses.argmax(axis=0)[expected])
    np.testing.assert_allclose(values, best[expected], rtol=1e-5)


def test_ridge_solves_the_normal_equations_with_and_without_a_fold():
    random = np.random.default_rng(0)
    samples, target, importances = (
        random.normal(size=(30, 50)),
        random.normal(size=30),
        random.uniform(0.2, 1, 30),
    )
    fold = np.arange(3, 11)
    solutions = Ridge(np.float32(samples), importances, 0.5).fit_without(target, [fold])
    for solution, kept in zip(solutions, (1, ~np.isin(np.arange(30), fold)), strict=True):
        weighted = samples.T * (importances * kept / importances.sum())
        np.testing.assert_allclose(
            solution, np.linalg.solve(weighted @ samples + 0.5 * np.eye(50), weighted @ target), atol=1e-5
        )
