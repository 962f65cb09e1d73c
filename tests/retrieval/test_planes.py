"""The loops of a comparison, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import ndimage

from shapeext.retrieval.duplicates import _planes


@pytest.mark.parametrize("side", [2, 3, 50])
def test_block_means_repeat_the_border(side):
    codes = np.random.default_rng(0).integers(256, size=(31, 44, 3), dtype=np.uint8)
    tones = np.linspace(0, 1, 256, dtype=np.float32) ** 2
    plane = tones[codes[..., 1]]
    padded = np.pad(plane, [(0, -length % side) for length in plane.shape], "edge")
    expected = padded.reshape(len(padded) // side, side, -1, side).mean(axis=(1, 3))
    np.testing.assert_allclose(_planes.block_means(plane, side), expected, atol=1e-5)
    np.testing.assert_allclose(_planes.block_colours(codes, tones, side)[1], expected, atol=1e-5)
    assert np.array_equal(
        *(_planes.block_colours(codes, table, side) for table in (None, np.arange(256, dtype="f4")))
    )


@pytest.mark.parametrize("warp", [_planes.warped, _planes.stretched])
def test_sampling_is_the_quadratic_spline(warp):
    plane, turn = np.random.default_rng(1).random((30, 41), np.float32), 0.4 * (warp is _planes.warped)
    matrix, (y, x) = np.array([[-1.3, turn, 45.2], [turn, 0.9, -2.1]]), np.mgrid[:35, :38]
    across, down = np.tensordot(matrix, [x, y, x * 0 + 1], 1)
    expected = ndimage.map_coordinates(
        np.pad(plane, 2, "edge"), [down + 2, across + 2], order=2, prefilter=False
    )
    expected[(across < -0.45) | (across > 40.45) | (down < -0.45) | (down > 29.45)] = np.nan
    assert 0.1 < np.isnan(expected).mean() < 0.9
    np.testing.assert_allclose(
        warp(plane, matrix, x.shape, (-0.45, -0.45, 40.45, 29.45)), expected, atol=1e-5
    )


def test_cells_summarise_the_difference_less_a_slight_blur():
    first, second = np.random.default_rng(2).random((2, 16, 24), np.float32)
    second[5, :6] = np.nan
    across, down = (ndimage.correlate1d(first, [1, -2, 1], axis, mode="nearest") for axis in (1, 0))
    across[:, [0, -1]] = 0
    errors = second - first - 0.3 / 2 * across + 0.2 / 2 * down
    cells = np.array([abs(errors), errors, -first, first, -second, second]).reshape(6, 4, 4, 6, 4)
    expected = np.nanmax(cells, axis=(2, 4))
    expected[1] = np.nanmean(cells[1], axis=(1, 3))
    np.testing.assert_allclose(_planes.cell_differences(first, second, 0.3, -0.2), expected, atol=1e-5)
