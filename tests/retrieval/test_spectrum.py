import numpy as np
import pytest
from scipy import stats
from scipy.spatial import distance
from skimage import data

import shapeext as sx
from shapeext import _kernels
from tests.reference import spectrum as reference

PHOTO = data.camera()[60:210, 70:421]
Y, X = np.mgrid[-40:41, -40:41].astype(float)
ROUNDING = 0.01  # single precision moves up to half a percent of the nearly flat pixels to the next bin


@pytest.mark.parametrize(("sigma", "height"), [(2, 1), (0.8, 255), (3.3, 40)])
def test_maps_follow_the_shape_operator(instruction_set, sigma, height):
    maps = sx.curvature_maps(PHOTO, sigma=sigma, height=height)
    k1, k2, index = reference.curvature_maps(PHOTO, sigma, height)
    tolerance = 2e-4 * abs(k1).max()
    np.testing.assert_allclose(maps.k1, k1, atol=tolerance)
    np.testing.assert_allclose(maps.k2, k2, atol=tolerance)
    np.testing.assert_allclose(maps.curvedness, np.hypot(k1, k2) / 2**0.5, atol=tolerance)
    assert (np.isnan(maps.shape_index) != np.isnan(index)).mean() < 1e-3
    assert np.nanmax(abs(maps.shape_index - index)) < 0.01  # one bin


@pytest.mark.parametrize("masked", [False, True])
def test_spectrum_is_the_histogram_of_the_index(instruction_set, masked):
    mask = PHOTO > 90 if masked else None
    spectrum = sx.shape_spectrum(PHOTO, mask=mask)
    assert spectrum.sum() == pytest.approx(1)
    assert abs(spectrum - reference.shape_spectrum(PHOTO, mask=mask)).sum() < ROUNDING


def test_workers_and_instruction_sets_change_no_bit(instruction_set):
    image = np.tile(PHOTO, (8, 4))

    def measure(workers):
        maps = sx.curvature_maps(image, workers=workers)
        return sx.shape_spectrum(image, workers=workers).tobytes(), maps.shape_index.tobytes()

    results = [measure(workers) for workers in (1, 2, 7)]
    _kernels.use_instruction_set(_kernels.instruction_sets()[-1])
    assert results == [measure(1)] * 3


@pytest.mark.parametrize(
    ("surface", "peak"),
    [
        (-(X**2) - Y**2, 100),
        (-(X**2), 75),
        (-((0.6 * X + 0.8 * Y) ** 2), 75),
        (X * Y, 50),
        (Y**2, 25),
        (X**2 + Y**2, 0),
    ],
)
def test_elementary_surfaces_fill_one_bin(instruction_set, surface, peak):
    assert sx.shape_spectrum(surface)[peak] == 1


def test_a_sphere_has_the_curvature_of_its_radius():
    cap = np.sqrt(100**2 - X**2 - Y**2)
    maps = sx.curvature_maps(cap, sigma=1, height=np.ptp(cap))
    np.testing.assert_allclose(np.array([maps.k1, maps.k2])[:, 8:-8, 8:-8], -1 / 100, rtol=0.01)


@pytest.mark.parametrize(
    "image", [3 * X + Y, np.zeros((50, 50)), np.ones((1, 1)), PHOTO[:4, :4], np.arange(5000)[None] % 7]
)
def test_planes_and_tiny_images_have_no_spectrum(instruction_set, image):
    assert np.array_equal(sx.shape_spectrum(image), np.zeros(101))


def test_turns_mirrors_and_contrast_leave_the_spectrum():
    for copy in (np.rot90(PHOTO), PHOTO[:, ::-1], PHOTO / 5 + 40):
        assert abs(sx.shape_spectrum(copy) - sx.shape_spectrum(PHOTO)).sum() < ROUNDING


def test_distances_agree_with_scipy():
    a, b = np.random.default_rng(0).dirichlet(np.full(101, 5), 2)

    def moments(spectrum):
        index = stats.rv_discrete(values=(np.arange(101), spectrum))
        mean, variance, skew, excess = index.stats(moments="mvsk")
        return np.r_[mean, variance**0.5 * np.array([1, np.cbrt(skew), (excess + 3) ** 0.25])] / 100

    expected = {
        "euclidean": distance.euclidean(a, b),
        "lp": distance.cityblock(a, b),
        "moments": distance.euclidean(moments(a), moments(b)),
        "hellinger": np.sqrt(1 - np.sqrt(a * b).sum()),
        "kullback-leibler": stats.entropy(a, b),
    }
    for metric, value in expected.items():
        assert sx.spectrum_distance(a, [a, b], metric) == pytest.approx([0, value], rel=1e-3)
    assert sx.spectrum_distance(a, b, "lp", p=3) == pytest.approx(distance.minkowski(a, b, 3))
    assert sx.spectrum_distance(a, b, "lp", p=np.inf) == pytest.approx(distance.chebyshev(a, b))


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: sx.shape_spectrum(PHOTO, sigma=0), "sigma"),
        (lambda: sx.shape_spectrum(PHOTO, height=-1), "height"),
        (lambda: sx.shape_spectrum(PHOTO, mask=np.ones((3, 3))), "mask"),
        (lambda: sx.spectrum_distance([1], [1], "cosine"), "metric"),
        (lambda: sx.spectrum_distance([1], [-1]), "b must"),
        (lambda: sx.spectrum_distance([1], [0.5, 0.5]), "bins"),
    ],
)
def test_bad_arguments_are_named(call, name):
    with pytest.raises(ValueError, match=name):
        call()
