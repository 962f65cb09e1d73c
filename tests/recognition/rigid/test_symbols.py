"""Appearance: fills, colours, proportions, and the crops that people really make."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

import shapeext as sx
from shapeext.recognition.rigid.foreign_ink import without_foreign_ink
from tests.recognition.rigid.shapes import (
    BRACKET,
    box,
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
BODY = outline(box(56, 36), 3)
FAMILY = {
    "plain": BODY,
    "filled": box(59, 39),
    "dotted": union(BODY, disc(6)),
    "halved": union(BODY, box(28, 36, -14)),
    "stemmed": union(BODY, box(3, 16, -26j), box(16, 3, -34j)),
}


def left_to_right(found):
    return found.labels[np.argsort(found.positions[:, 0])].tolist()


def widened(shape, factor):
    return lambda z: shape(z.real / factor + 1j * z.imag)


def painted(cover, colour, paper=(250, 250, 250)):
    return np.rint(cover[..., None] * colour + (1 - cover[..., None]) * paper).astype(np.uint8)


@pytest.mark.parametrize(("turns", "width"), [(0, 1), (1, 1.25), (2, 0.8)])
def test_a_family_of_symbols_gets_its_own_labels(turns, width):
    model = sx.train([example(shape, label=name) for name, shape in FAMILY.items()], "rigid")
    shapes = [
        placed(widened(shape, width), 60.3 + 110 * i + 60j, turns * np.pi / 2)
        for i, shape in enumerate(FAMILY.values())
    ]
    assert left_to_right(model.find(render(*shapes, size=(560, 120)))) == list(FAMILY)


def test_a_stretch_is_measured_unless_it_is_ruled_out(bracket):
    scene = render(placed(widened(BRACKET, 1.2), AT))
    assert bracket.find(scene).transforms[:, :, :2] == pytest.approx(np.diag([1.2, 1])[None], abs=0.01)
    (a, b), (c, d) = bracket.find(scene, stretch=False, min_score=0).transforms[0, :, :2]
    assert (a, b) == pytest.approx((d, -c))


def test_colour_settles_labels_and_is_demanded_only_on_request():
    colours = {"red": (210, 40, 40), "green": (30, 150, 60), "grey": (60, 60, 60)}
    crops = {
        name: painted(ink(placed(BRACKET, 40 + 40j, 0, 0.5), (80, 80)), colour)
        for name, colour in colours.items()
    }
    scene = np.hstack(list(crops.values()))
    examples = [sx.Example(crop, label=name) for name, crop in crops.items()]
    assert left_to_right(sx.train(examples, "rigid").find(scene)) == list(colours)
    green = sx.train(examples[1:2], "rigid")
    assert len(green.find(scene)) == 3
    assert positions(green.find(scene, appearance=True)) == pytest.approx([119.5 + 39.5j], abs=0.2)


@pytest.mark.parametrize("side", [12, 16, 24])
@pytest.mark.parametrize("paper", [245, 35])
def test_a_transparent_icon_is_found_once_among_text(side, paper):
    middle = (side - 1) / 2 * (1 + 1j)
    opacity = ink(placed(BRACKET, middle, 0, side / 100), (side, side))
    icon = Image.fromarray(np.uint8(np.dstack([0 * opacity, 255 * opacity])))
    screen, tone = Image.new("L", (260, 70), paper), 255 - paper
    screen.paste(tone, (200, 20), icon.getchannel("A"))
    ImageDraw.Draw(screen).text(
        (8, 8), "Profile: 17 Reports\nFolder of 4 projects", tone, ImageFont.load_default(16)
    )
    found = sx.train([sx.Example(icon)], "rigid").find(screen)
    assert positions(found) == pytest.approx([200 + 20j + middle], abs=0.3)


@pytest.mark.parametrize("paper", [(250, 250, 250), (20, 20, 30), (200, 120, 40)])
def test_a_pale_cut_out_is_found_on_any_background(paper):
    opacity = ink(placed(union(box(26, 20), disc(8, 8 - 8j)), 15.5 + 17j), (32, 32))
    picture = painted(ink(placed(BRACKET, 15.5 + 17j, 0, 0.2), (32, 32)), (30, 70, 200), (215, 215, 205))
    scene = painted(np.zeros((80, 90)), 0, paper)
    scene[20:52, 30:62] = painted(opacity, picture, paper)
    found = sx.train([sx.Example(np.dstack([picture, np.uint8(255 * opacity)]))], "rigid").find(scene)
    assert found.boxes == pytest.approx(np.array([[30, 20, 62, 52]]), abs=0.5)


def test_what_is_erased_leaves_no_rim():
    picture, hole = example(BRACKET).image, ink(box(30, 30, 45 + 45j), (128, 128)) > 0.5
    model = sx.train([sx.Example(np.dstack([picture, np.uint8(255 * ~hole)]))], "rigid")
    assert abs(BRACKET(model.learned_contour() @ (1, 1j) - 63.5 - 63.5j)).max() < 1.5


def test_a_crop_without_a_margin_learns_the_whole_outline():
    corner = minus(box(60, 70), box(60, 70, 22 - 24j))
    scene = render(placed(corner, 99.5 + 99.5j), box(90, 90, 250 + 250j))
    found = sx.train([sx.Example(scene[65:135, 70:130])], "rigid").find(scene)
    assert found.boxes == pytest.approx(np.array([[70, 65, 130, 135]]), abs=0.3)


def test_rules_and_neighbours_are_painted_out_but_not_a_line_within_the_symbol():
    ring = placed(outline(disc(12), 4), 30 + 30j)
    drawn = render(ring, box(99, 2, 30 + 30.5j), box(99, 2, 30 + 12.5j), disc(6, 52 + 45j), size=(60, 60))
    cleaned = without_foreign_ink(drawn, np.array([12, 8, 48, 48]))
    assert (cleaned[:14] == 230).all() and (cleaned[40:, 45:] == 230).all() and (cleaned[:, :12] == 230).all()
    assert np.array_equal(cleaned[20:41, 20:41], drawn[20:41, 20:41])


def test_a_part_that_the_frame_cuts_is_found_and_a_mere_end_is_not(bracket):
    assert positions(bracket.find(render(placed(BRACKET, 226 + 100j)))) == pytest.approx(
        [226 + 100j], abs=0.2
    )
    assert not len(bracket.find(render(placed(BRACKET, 280 + 100j))))


def test_a_part_out_of_focus(bracket):
    scene = ndimage.gaussian_filter(render(placed(BRACKET, AT, 1)) / 255, 4)
    assert positions(
        bracket.find(scene + np.random.default_rng(0).normal(0, 0.01, scene.shape))
    ) == pytest.approx([AT], abs=1.5)


@pytest.mark.parametrize("seed", range(6))
def test_stating_the_true_pose_loses_nothing(bracket, seed):
    angle, scale = np.random.default_rng(seed).uniform((-3, 0.6), (3, 1.8))
    scene = render(placed(BRACKET, AT, angle, scale))
    for limit in (
        {"rotation": (angle, angle)},
        {"scale_range": (scale, scale)},
        {"size_range": (128 * scale,) * 2},
    ):
        assert positions(bracket.find(scene, **limit)) == pytest.approx([AT], abs=0.15)


def test_the_evidence_says_what_differs():
    plate = union(box(84, 50), disc(20, 20 + 22j))
    model = teach(plate)
    whole, drilled, inverted = (
        model.find(image).evidence
        for image in (
            render(placed(plate, AT)),
            render(placed(minus(plate, disc(9, -20)), AT)),
            255 - render(placed(plate, AT, 1, 1.5)),
        )
    )
    assert (
        min(whole.coverage, whole.correlation, whole.polarity, drilled.coverage, inverted.correlation) > 0.9
    )
    assert max(whole.extra_ink, whole.tone_gap, whole.turn, whole.rescaling) < 0.03 < 0.08 < drilled.extra_ink
    assert (inverted.polarity[0], inverted.turn[0], inverted.rescaling[0]) == pytest.approx(
        (-1, 1, np.log(1.5)), abs=0.02
    )
