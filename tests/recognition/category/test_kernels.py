import numpy as np
import pytest

from shapeext.core.scale_space import Grid
from shapeext.io.preparing import prepare_image
from shapeext.recognition.category._similarity import as_blocks, most_similar, whiten
from shapeext.recognition.category.hog import hog_cells, mirrored_cells
from shapeext.recognition.category.parameters import CategoryParameters
from shapeext.recognition.category.responses import Templates
from shapeext.recognition.category.training.background import background
from shapeext.recognition.category.training.lda import HogCovariance
from shapeext.recognition.frames import Frames
from tests.drawing import blobs
from tests.reference import templates as reference

IMAGE = blobs((140, 140), sigma=4).astype(np.float32)


def cells_of(image, angle=0.0, sides=(60.0, 36.0), mirrored=False):
    frames = Frames(np.array([[69.5, 69.5]]), np.array([sides]), np.array([angle]), np.array([mirrored]))
    return hog_cells(prepare_image(image), frames, (3, 5), 1, 8, np.zeros(12), 0)[0]


def test_cells_follow_their_formula(instruction_set):
    image = prepare_image(IMAGE)
    patch = image.brightness.sample(Grid(69.5 - 1.5 * 32.5, 69.5 - 1.5 * 24.5, 1.5, 66, 50)).astype(float)
    np.testing.assert_allclose(cells_of(IMAGE), reference.cells(patch, 8, 2e-4), atol=2e-4)


def test_cells_turn_stretch_and_mirror_with_the_image():
    plain = cells_of(IMAGE, sides=(70.0, 30.0))
    np.testing.assert_allclose(cells_of(np.rot90(IMAGE, -1), np.pi / 2, (70.0, 30.0)), plain, atol=0.05)
    np.testing.assert_allclose(cells_of(IMAGE[:, ::-1], 0, (70.0, 30.0)), mirrored_cells(plain), atol=1e-3)
    np.testing.assert_allclose(cells_of(IMAGE[:, ::-1], 0, (70.0, 30.0), True), plain, atol=1e-3)


@pytest.mark.parametrize("shape", [(4, 4), (9, 14), (18, 7)])
def test_flexible_scores_follow_their_formula(shape, instruction_set):
    random = np.random.default_rng(0)
    weights = random.normal(0, 0.05, (2, 12, *shape)).astype(np.float32)
    windows = random.normal(size=(3, 12, shape[0] + 4, shape[1] + 4)).astype(np.float32)
    parameters = CategoryParameters()
    expected = [
        [reference.flexible_score(w, t, parameters.shift_penalty, parameters.part_ceiling) for t in weights]
        for w in windows
    ]
    np.testing.assert_allclose(
        Templates(weights, np.zeros(12), 8, parameters).scores(windows, 0), expected, atol=1e-4
    )


def test_discriminants_solve_the_dense_system():
    random = np.random.default_rng(1)
    by_offset = background().cell_covariance.astype(float)
    y, x = np.indices((4, 6)).reshape(2, -1)
    reach = len(by_offset) // 2
    dense = by_offset[reach + y - y[:, None], reach + x - x[:, None]].transpose(2, 0, 3, 1).reshape(288, 288)
    cells = random.normal(size=(1, 12, 4, 6)).astype(np.float32)
    expected = np.linalg.solve(dense + 0.3 * dense.diagonal().mean() * np.eye(288), cells.ravel())
    expected /= np.sqrt(expected @ dense @ expected)
    np.testing.assert_allclose(
        HogCovariance((4, 6), 0.3).lda(cells).ravel(), expected, atol=0.005 * expected.max()
    )


def test_whitening_and_similarity_are_matrix_products(instruction_set):
    random = np.random.default_rng(2)
    descriptors, mean, projection = (
        random.random((41, 144), "f4"),
        random.random(144, "f4"),
        random.normal(size=(144, 64)),
    )
    expected = (np.sqrt(descriptors) - mean) @ projection
    vectors = whiten(descriptors, mean, as_blocks(projection))
    np.testing.assert_allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True), atol=1e-5)

    features = random.normal(size=(64, 150))
    best, margins = most_similar(vectors, as_blocks(features), 4, 2.0)
    np.testing.assert_allclose(margins, (-np.sort(-vectors @ features)[:, :4] - 2).clip(0), atol=1e-4)
    assert (best == np.argsort(-vectors @ features)[:, :4])[margins > 0].all()
