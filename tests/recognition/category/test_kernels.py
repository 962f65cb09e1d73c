import numpy as np
import pytest

from shapeext.core.scale_space import Grid, ScaleSpace
from shapeext.recognition.category._similarity import as_blocks, most_similar, whiten
from shapeext.recognition.category.background import background
from shapeext.recognition.category.recipe import Recipe
from shapeext.recognition.category.responses import Templates
from shapeext.recognition.category.templates import Clutter
from shapeext.recognition.category.windows import Frames, frame_cells, mirrored_cells
from tests.drawing import blobs
from tests.reference import templates as reference

IMAGE = blobs((140, 140), sigma=4).astype(np.float32)
RANDOM = np.random.default_rng(0)


def cells_of(image, angle=0.0, sides=(60.0, 36.0), grid=(3, 5)):
    frames = Frames(np.array([[69.5, 69.5]]), np.array([sides]), np.array([angle]))
    return frame_cells(ScaleSpace(image.copy()), frames, grid, 1, np.zeros(12))[0]


def test_cells_follow_their_formula(instruction_set):
    space = ScaleSpace(IMAGE)
    patch = space.sample(Grid(69.5 - 1.5 * 32.5, 69.5 - 1.5 * 24.5, 1.5, 66, 50)).astype(float)
    np.testing.assert_allclose(
        cells_of(IMAGE), reference.cells(patch, 8, 0.04 * space.contrast(1)), atol=2e-4
    )


def test_cells_turn_stretch_and_mirror_with_the_image():
    plain = cells_of(IMAGE, sides=(70.0, 30.0))
    np.testing.assert_allclose(cells_of(np.rot90(IMAGE, -1), np.pi / 2, (70.0, 30.0)), plain, atol=0.05)
    np.testing.assert_allclose(cells_of(IMAGE[:, ::-1], 0, (70.0, 30.0)), mirrored_cells(plain), atol=1e-3)


@pytest.mark.parametrize("shape", [(4, 4), (9, 14), (18, 7)])
def test_flexible_scores_follow_their_formula(shape, instruction_set):
    weights = RANDOM.normal(0, 0.05, (2, 12, *shape)).astype(np.float32)
    windows = RANDOM.normal(size=(3, 12, shape[0] + 4, shape[1] + 4)).astype(np.float32)
    recipe = Recipe()
    expected = [
        [reference.flexible_score(w, t, recipe.shift_penalty, recipe.part_ceiling) for t in weights]
        for w in windows
    ]
    np.testing.assert_allclose(
        Templates(weights, np.zeros(12), recipe).scores(windows, 0), expected, atol=1e-4
    )


def test_discriminants_solve_the_dense_system():
    by_offset = background().cell_covariance.astype(float)
    y, x = np.indices((4, 6)).reshape(2, -1)
    reach = len(by_offset) // 2
    dense = by_offset[reach + y - y[:, None], reach + x - x[:, None]].transpose(2, 0, 3, 1).reshape(288, 288)
    cells = RANDOM.normal(size=(1, 12, 4, 6)).astype(np.float32)
    expected = np.linalg.solve(dense + 0.3 * dense.diagonal().mean() * np.eye(288), cells.ravel())
    expected /= np.sqrt(expected @ dense @ expected)
    np.testing.assert_allclose(
        Clutter((4, 6), 0.3).discriminants(cells).ravel(), expected, atol=0.005 * expected.max()
    )


def test_whitening_and_similarity_are_matrix_products(instruction_set):
    descriptors, mean, projection = (
        RANDOM.random((41, 144), "f4"),
        RANDOM.random(144, "f4"),
        RANDOM.normal(size=(144, 64)),
    )
    expected = (np.sqrt(descriptors) - mean) @ projection
    vectors = whiten(descriptors, mean, as_blocks(projection))
    np.testing.assert_allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True), atol=1e-5)

    features = RANDOM.normal(size=(64, 150))
    best, margins = most_similar(vectors, as_blocks(features), 4, 2.0)
    np.testing.assert_allclose(margins, (-np.sort(-vectors @ features)[:, :4] - 2).clip(0), atol=1e-4)
    assert (best == np.argsort(-vectors @ features)[:, :4])[margins > 0].all()
