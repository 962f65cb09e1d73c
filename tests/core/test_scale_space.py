import numpy as np
import pytest

from shapeext.core.scale_space import ScaleSpace


@pytest.mark.parametrize("step", [0.4, 1, 1.1, 1.9, 2, 2.7, 5.3])
def test_every_level_reproduces_a_ramp(step, instruction_set):
    y, x = np.mgrid[:151, :203]
    space = ScaleSpace((2 * x + y).astype(np.float32))
    grid = space.grid(step)
    rows, columns = np.mgrid[: grid.height, : grid.width]
    expected = (2 * (grid.x + step * columns) + grid.y + step * rows) / (2 * 202 + 150)
    np.testing.assert_allclose(space.sample(grid)[4:-4, 4:-4], expected[4:-4, 4:-4], atol=1e-5)


def test_noise_and_contrast_are_those_of_the_image():
    image = np.linspace(0, 100, 300) + np.random.default_rng(0).normal(0, 3, (200, 300))
    space = ScaleSpace(image.astype(np.float32))
    assert space.noise * np.ptp(image) == pytest.approx(3, rel=0.03)
    assert space.contrast(1) * np.ptp(image) == pytest.approx(image.std(), rel=1e-4)


def test_a_level_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="past the limit"):
        ScaleSpace(np.zeros((1, 400_000), np.uint8)).grid(0.5)
