import numpy as np
import pytest
from scipy import ndimage

from shapeext.core.smoothing import gaussian


@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (41, 33)])
@pytest.mark.parametrize("sigma", [0.8, 4])
def test_smoothing_agrees_with_scipy(shape, sigma, instruction_set):
    image = np.random.default_rng(0).random(shape, np.float32)
    expected = ndimage.gaussian_filter(image, sigma, mode="nearest", truncate=2.5)
    np.testing.assert_allclose(gaussian(image, sigma, 2.5), expected, atol=1e-6)
