"""Found poses against those that the scenes were rendered with."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import shapeext as sx
from tests.recognition.rigid.shapes import (
    BRACKET,
    CENTRE,
    box,
    degrees_off,
    disc,
    example,
    ink,
    minus,
    outline,
    placed,
    positions,
    render,
    teach,
    union,
)

AT = 127.3 + 130.8j
FORK = union(box(60, 6, -22), box(5, 36, 8), *(box(42, 4, 27 + 1j * y) for y in (-16, 0, 16)))


@pytest.mark.parametrize("degrees", [-0.2, 0, 0.2, 359.9, 180, *range(7, 360, 31)])
def test_a_tenth_of_a_pixel_and_of_a_degree(bracket, degrees):
    found = bracket.find(render(placed(BRACKET, AT, np.radians(degrees))))
    assert len(found) == 1
    assert abs(positions(found) - AT) < 0.1
    assert degrees_off(found, np.radians(degrees)) < 0.1
    assert found.scales == pytest.approx(1, abs=0.002)
    assert min(found.scores[0], found.visible[0]) > 0.9


@pytest.mark.parametrize("scale", [0.52, 0.7, 1.5, 2.1])
def test_scales(bracket, scale):
    found = bracket.find(render(placed(BRACKET, AT, 1, scale)))
    assert found.scales == pytest.approx([scale], rel=0.005)
    assert abs(positions(found) - AT) < 0.15


@pytest.mark.parametrize(
    ("shape", "symmetry"),
    [
        (disc(40), None),
        (outline(disc(36), 14), None),
        (box(100, 10), 2),
        (box(80, 50), 2),
        (union(box(96, 12), box(12, 96)), 4),
        (FORK, 1),
    ],
    ids=["disc", "ring", "bar", "rectangle", "cross", "fork"],
)
@pytest.mark.parametrize(("angle", "scale"), [(0.6, 1.2), (-2.0, 0.75)])
def test_plain_and_symmetric_parts_give_one_hit(shape, symmetry, angle, scale):
    found = teach(shape).find(render(placed(shape, AT, angle, scale)))
    assert found.scales == pytest.approx([scale], rel=0.01)
    assert abs(positions(found) - AT) < 0.2
    assert symmetry is None or degrees_off(found, angle, symmetry) < 0.2


@pytest.mark.parametrize("angle", np.arange(-3, 3, 0.7))
@pytest.mark.parametrize(
    "shape",
    [minus(outline(disc(38), 20), box(12, 10, 28)), minus(box(84, 84), disc(5, 25 + 25j))],
    ids=["keyway", "drilled square"],
)
def test_a_small_detail_settles_the_angle(shape, angle):
    assert degrees_off(teach(shape).find(render(placed(shape, AT, angle))), angle) == pytest.approx(
        [0], abs=1
    )


@pytest.mark.parametrize(("taught", "drawn"), [(2, 5), (5, 2), (3, 1.2), (2, None), (None, 2)])
def test_another_stroke_width_or_a_filled_shape(taught, drawn):
    shape = union(box(80, 40), disc(24, 20 + 18j))
    first, second = (shape if width is None else outline(shape, width) for width in (taught, drawn))
    model = teach(first)
    for angle in np.arange(0, 6.2, 0.25):
        found = model.find(render(placed(second, AT, angle), box(256, 2, AT + 9j)))
        assert found.scales == pytest.approx([1], abs=0.02)
        assert abs(positions(found) - AT) < 0.6


def test_clutter_occlusion_and_either_polarity(bracket):
    scene, truths = data.grass() / 255, [(130 + 140j, 0.5, 1.3, 0.0), (360 + 350j, -2, 0.8, 1.0)]
    for at, angle, scale, grey in truths:
        hidden = minus(BRACKET, disc(24, -33 + 32j))
        scene += ink(placed(hidden, at, angle, scale), (512, 512)) * (grey - scene)
    found = bracket.find(scene)
    assert np.sort(positions(found)) == pytest.approx([truth[0] for truth in truths], abs=0.2)
    assert found.visible == pytest.approx([0.8, 0.8], abs=0.1)


def test_a_slant(bracket):
    linear = np.array([[0.9, -0.5], [0.55, 0.62]])
    inverse = np.linalg.inv(linear)

    def slanted(z):
        return BRACKET(np.stack([(z - AT).real, (z - AT).imag], axis=-1) @ inverse.T @ (1, 1j))

    found = bracket.find(render(slanted), affine=True)
    assert found.transforms[:, :, :2] == pytest.approx(linear[None], abs=0.005)
    assert abs(positions(found) - AT) < 0.15


def test_a_mask_leaves_out_the_surroundings_and_the_reference_is_reported():
    at, neighbour = 150 + 90j, disc(14, 160 + 124j)
    mask = ink(placed(BRACKET, at), (256, 256)) > 0.5
    taught = sx.Example(render(placed(BRACKET, at), neighbour), mask=mask, reference=(178, 90))
    model = sx.train([taught], "rigid")
    found = model.find(render(placed(BRACKET, AT, 1)))
    assert found.scores > 0.9
    assert abs(positions(found) - (AT + 28 * np.exp(1j))) < 0.1
    assert np.quantile(abs(placed(BRACKET, AT, 1)(model.contours(found)[0] @ (1, 1j))), 0.95) < 0.3


@pytest.mark.parametrize("scale", [0.22, 9])
def test_small_and_large_examples(scale):
    side = round(128 * scale)
    middle = (side - 1) / 2 * (1 + 1j)
    model = sx.train([sx.Example(render(placed(BRACKET, middle, 0, scale), size=(side, side)))], "rigid")
    found = model.find(render(placed(BRACKET, middle + 20.3, 2, scale), size=(side + 40, side + 10)))
    assert positions(found) == pytest.approx([middle + 20.3], abs=0.15)


def test_a_crop_of_a_photograph():
    image = data.camera()
    model = sx.train([sx.Example(image, box=(160, 70, 290, 200))], "rigid")
    found = model.find(np.rot90(image))
    assert found.transforms == pytest.approx(np.array([[[0, 1, 0], [-1, 0, 511]]]), abs=0.1)


def test_shading_finds_a_part_whose_soft_edges_are_elsewhere():
    def dished(seed):
        y, x = np.indices((200, 200)) - 99.5
        mottle = ndimage.gaussian_filter(np.random.default_rng(seed).normal(0, 0.1, x.shape), 2)
        return np.tanh(np.hypot(x / 40, y / 28) ** 2) + mottle

    model = sx.train([sx.Example(dished(0), box=(50, 65, 150, 135))], "rigid")
    assert positions(model.find(dished(1), max_count=1)) == pytest.approx([99.5 + 99.5j], abs=3)


def test_the_learned_contour_is_the_outline(bracket):
    points = bracket.learned_contour() @ (1, 1j) - CENTRE
    assert np.quantile(abs(BRACKET(points)), 0.95) < 0.25
    with pytest.raises(ValueError, match="example"):
        bracket.learned_contour(1)


def test_a_blurred_scene_moves_nothing():
    model = sx.train([example(BRACKET)], "rigid")
    found = model.find(ndimage.gaussian_filter(render(placed(BRACKET, AT, 1)) / 255, 2))
    assert positions(found) == pytest.approx([AT], abs=0.2)
