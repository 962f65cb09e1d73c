import numpy as np
import pytest
from shape_extras import kernels, plain_c

import shapeext as sx

DISC = np.hypot(*np.ogrid[-30:51, -50:41]) < 10  # about (50, 30)


def test_edges_lie_on_the_rim():
    edges = kernels.Level(DISC, 2).edges()
    assert len(edges) > 20
    assert [np.hypot(edge["x"] - 50, edge["y"] - 30) for edge in edges] == pytest.approx(
        [10] * len(edges), abs=1
    )
    assert plain_c.edge_centroid(DISC) == pytest.approx((50, 30), abs=0.1)


def test_saliency_is_that_of_the_maps():
    row = kernels.Level(DISC, 2).saliency_along(15)
    assert row.argmax() == 25
    np.testing.assert_allclose(row, sx.saliency_maps(DISC, scale=2).saliency[15], atol=0.01)


def test_the_rim_falls_between_the_middle_rings():
    rings = kernels.Level(DISC).describe(50, 30, 10).reshape(4, 32).sum(axis=1)
    assert rings == pytest.approx([0, 0.5, 0.5, 0], abs=0.1)


def test_distances_follow_the_formula():
    gallery = np.random.default_rng(0).random((100, 20), np.float32)
    query = gallery[37] * np.float32(1.1)
    expected = ((query - gallery[37]) ** 2 / (query + gallery[37])).sum() / 2
    assert kernels.distance(query, gallery[37]) == pytest.approx(expected, rel=1e-5)
    assert kernels.nearest(query, gallery) == (37, pytest.approx(expected, rel=1e-5))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: kernels.Level(DISC, 0), "scale"),
        (lambda: kernels.Level(DISC).saliency_along(81), "row 81"),
        (lambda: kernels.Level(DISC).describe(500, 30, 10), "inside"),
        (lambda: kernels.Level(DISC).describe(50, 30, 0), "radii"),
        (lambda: kernels.Level(DISC).describe(50, np.nan, 10), "finite"),
        (lambda: plain_c.edge_centroid(np.zeros((9, 9))), "no edges"),
    ],
)
def test_bad_arguments_raise(call, message):
    with pytest.raises(ValueError, match=message):
        call()
