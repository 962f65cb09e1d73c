from dataclasses import astuple

import numpy as np
import pytest
from PIL import Image
from skimage import data

import shapeext as sx
from shapeext import _kernels
from shapeext.features.descriptors import Annulus
from shapeext.features.edges import image_contours
from tests.drawing import blobs
from tests.reference import features as reference

CIRCLES = np.array([[30.2, 20.7, 5.0, 0.4], [2.0, 3.5, 4.3, -3.0], [58.9, 44.1, 5.9, 2.2]])


@pytest.mark.parametrize(
    "annulus", [Annulus(), Annulus(oriented=True), Annulus(3, 8, 6, 0.5, 3.2, True), Annulus(3, 6)]
)
def test_descriptors_are_soft_polar_histograms(annulus, instruction_set):
    image = blobs((47, 61))
    edges, (_, contours) = sx.detect_edges(image), image_contours(image, 1, sx.RegionSettings())
    angles = np.arctan2(*edges.gradients.T[::-1])
    expected = [
        reference.annulus(
            edges.points, angles, (x, y), radius, turn * annulus.oriented, *astuple(annulus)[:5]
        )
        for x, y, radius, turn in CIRCLES
    ]
    np.testing.assert_allclose(annulus(contours, CIRCLES), expected, atol=2e-5)


def test_mirroring_a_descriptor_describes_the_mirrored_image():
    image, annulus = blobs((47, 61)), Annulus(3, 8, 6, 0.5, 3.2)
    plain, flipped = (image_contours(side, 1, sx.RegionSettings())[1] for side in (image, image[:, ::-1]))
    expected = annulus(flipped, CIRCLES * (-1, 1, 1, 1) + (60, 0, 0, 0))
    np.testing.assert_allclose(annulus.mirrored(annulus(plain, CIRCLES)), expected, atol=1e-3)


def test_oriented_features_match_across_a_turn_and_a_zoom():
    image = Image.fromarray(data.camera())
    turned = image.rotate(-50, Image.Resampling.BICUBIC).resize((384, 384))
    a, b = (sx.extract_features(side, oriented=True, max_count=400) for side in (image, turned))
    pairs = sx.match_features(a, b, ratio=0.6)[:30].pairs
    expected = (
        (a.regions.centers[pairs[:, 0]] @ [1, 1j] - 255.5 * (1 + 1j)) * 0.75 * np.exp(1j * np.radians(50))
    )
    assert len(pairs) == 30
    errors = abs(b.regions.centers[pairs[:, 1]] @ [1, 1j] - 191.5 * (1 + 1j) - expected)
    assert np.mean(errors < b.regions.radii[pairs[:, 1]] / 2) > 0.9


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_workers_and_instruction_sets_give_the_same_bits(workers, instruction_set):
    features = sx.extract_features(data.camera(), oriented=True, workers=workers)
    _kernels.use_instruction_set(_kernels.instruction_sets()[-1])
    assert features == sx.extract_features(data.camera(), oriented=True, workers=1)
    assert features.descriptors.shape[1:] == (128,)
    assert features.descriptors.dtype == np.float32
    np.testing.assert_allclose(features.descriptors.sum(axis=1), 1, atol=1e-5)
