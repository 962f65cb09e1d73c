import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import shapeext as sx


def deformation(ratio, angle):
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return turn @ np.diag([ratio**0.5, ratio**-0.5]) @ turn.T


@pytest.mark.parametrize(("ratio", "angle"), [(1, 0), (1.3, 0), (1.4, 0.7), (1.5, 2.0)])
def test_recovers_an_ellipse(ratio, angle):
    shape, centre, radius = deformation(ratio, angle), np.array([81.3, 77.6]), 24
    offsets = (np.indices((160, 160)).T - centre) @ np.linalg.inv(shape)
    image = np.clip(radius + 0.5 - np.linalg.norm(offsets, axis=2), 0, 1)
    best = sx.detect_regions(image, affine=True)[0]
    assert best.centers[0] == pytest.approx(centre, abs=0.6)
    assert best.radii[0] == pytest.approx(radius, rel=0.04)
    assert best.shapes[0] == pytest.approx(shape, abs=0.04)


def test_circles_have_the_identity_as_their_shape():
    regions = sx.detect_regions(data.coins())
    assert len(regions)
    assert (regions.shapes == np.eye(2)).all()


def test_ellipses_match_better_at_a_slant():
    image, shape, centre = data.camera()[:400, :400], deformation(1.7, 0.5), np.full(2, 199.5)
    inverse = np.linalg.inv(shape)[::-1, ::-1]
    slanted = ndimage.affine_transform(image, inverse, centre - inverse @ centre, order=1)

    def correct(affine):
        a, b = (sx.extract_features(view, oriented=True, affine=affine) for view in (image, slanted))
        i, j = sx.match_features(a, b).pairs[:100].T
        errors = (a.regions.centers[i] - centre) @ shape + centre - b.regions.centers[j]
        return (np.hypot(*errors.T) < 4).sum()

    assert correct(True) > max(1.5 * correct(False), 20)


def test_workers_change_nothing_and_areas_are_kept():
    one, two = (sx.extract_features(data.coins(), affine=True, workers=workers) for workers in (1, 2))
    assert one == two
    assert np.linalg.det(one.regions.shapes) == pytest.approx(1)
    assert one.descriptors.sum(axis=1) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (64, 64)])
def test_a_blank_image_has_no_ellipses(shape):
    assert sx.extract_features(np.zeros(shape), affine=True).regions.shapes.shape == (0, 2, 2)
