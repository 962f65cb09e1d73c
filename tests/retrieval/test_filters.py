import numpy as np
import pytest
from scipy import ndimage

from shapeext.retrieval.describing.filters import gaussian, warped

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (41, 33)])
@pytest.mark.parametrize("sigma", [0.8, 4])
def test_smoothing_agrees_with_scipy(shape, sigma, instruction_set):
    image = RANDOM.random(shape, np.float32)
    expected = ndimage.gaussian_filter(image, sigma, mode="nearest", truncate=2.5)
    np.testing.assert_allclose(gaussian(image, sigma, 2.5), expected, atol=1e-6)


def test_warping_agrees_with_scipy():
    image, matrix, offset = (
        RANDOM.random((30, 41), np.float32),
        RANDOM.normal(size=(2, 2)),
        np.array([9.3, 7.1]),
    )
    expected = ndimage.affine_transform(image, matrix, offset, (25, 20), order=1, cval=np.nan)
    assert 0.1 < np.isnan(expected).mean() < 0.9
    np.testing.assert_allclose(warped(image, matrix, offset, (25, 20)), expected, atol=1e-6)
