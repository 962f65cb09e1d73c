"""Limits, rivals and tiles."""

import numpy as np
import pytest
from skimage import data

import shapeext as sx
from shapeext import _kernels
from shapeext.recognition.rigid import tiles
from tests.recognition.rigid.shapes import (
    BRACKET,
    box,
    degrees_off,
    disc,
    example,
    minus,
    outline,
    placed,
    positions,
    render,
    teach,
    union,
)

LEFT, RIGHT = 100 + 110j, 290 + 120j
WIDE = (400, 240)


@pytest.fixture(scope="module")
def pair():
    return render(placed(BRACKET, LEFT, 0, 0.8), placed(BRACKET, RIGHT, 3.1, 1.4), size=WIDE)


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ({}, [LEFT, RIGHT]),
        ({"rotation": False}, [LEFT]),
        ({"rotation": (2.8, 3.6)}, [RIGHT]),
        ({"rotation": (-3.6, -2.8)}, [RIGHT]),
        ({"scale_range": (1.2, 1.6)}, [RIGHT]),
        ({"scale_range": (0.8, 0.8)}, [LEFT]),
        ({"scale_range": (50, 60)}, []),
        ({"size_range": (90, 120)}, [LEFT]),
        ({"mask": np.indices(WIDE[::-1])[1] > 200}, [RIGHT]),
    ],
)
def test_limits(bracket, pair, limit, expected):
    assert np.sort(positions(bracket.find(pair, **limit))) == pytest.approx(expected, abs=0.2)


def test_a_symmetric_part_is_reported_within_the_allowed_angles():
    found = teach(box(80, 50)).find(render(placed(box(80, 50), LEFT, 0.3)), rotation=(2, 4))
    assert degrees_off(found, 0.3 + np.pi) == pytest.approx([0], abs=0.1)


def test_polarity(bracket, pair):
    assert len(bracket.find(255 - pair)) == len(bracket.find(pair, polarity=True)) == 2
    assert len(bracket.find(255 - pair, polarity=True)) == 0


def test_mirror_images_only_on_request(bracket):
    scene = render(placed(BRACKET, LEFT, 1), placed(BRACKET, RIGHT, 2, mirror=True), size=WIDE)
    assert positions(bracket.find(scene)) == pytest.approx([LEFT], abs=0.1)
    found = bracket.find(scene, mirror=True)
    found = found[np.argsort(found.positions[:, 0])]
    assert found.mirrored.tolist() == [False, True]
    assert found.angles == pytest.approx([1, 2], abs=0.002)


def test_touching_overlapping_and_nested_parts():
    ring = outline(disc(36), 10)
    centres = [(70 + 70j, 1), (152 + 70j, 1), (190 + 110j, 1), (300 + 150j, 2), (301 + 151j, 0.8)]
    found = teach(ring).find(render(*(placed(ring, at, 0, scale) for at, scale in centres), size=WIDE))
    assert np.sort(positions(found)) == pytest.approx([at for at, _ in centres], abs=0.3)


def test_look_alikes_lose_to_the_better_fit():
    plate = union(box(84, 50), disc(20, 20 + 22j))
    drilled = minus(plate, disc(9, -20))
    scene = render(placed(plate, LEFT, 1), placed(drilled, RIGHT, 2), size=WIDE)
    assert len(teach(plate).find(scene)) == 2

    both = sx.train([example(plate, label="plain"), example(drilled, label="drilled")], "rigid").find(scene)
    assert both.labels[np.argsort(both.positions[:, 0])].tolist() == ["plain", "drilled"]
    for wanted, unwanted, at in ((plate, drilled, LEFT), (drilled, plate, RIGHT)):
        found = sx.train([example(wanted)], "rigid", [example(unwanted)]).find(scene)
        assert positions(found) == pytest.approx([at], abs=0.1)


def test_min_score_only_cuts_the_ranked_list(bracket, pair):
    ranked = bracket.find(pair, min_score=0)
    assert ranked[ranked.scores >= bracket.threshold] == bracket.find(pair)


def test_parts_on_seams_are_found_once(bracket, monkeypatch):
    centres = [99.5 + 99.5j, 199.5 + 200j, 300 + 99j, 330 + 300j]
    scene = render(*(placed(BRACKET, at, at.real, 0.7 + at.imag / 500) for at in centres), size=(400, 400))
    whole = bracket.find(scene)
    monkeypatch.setattr(tiles, "_TILE_SIDE", 100)
    tiled = bracket.find(scene, workers=1)
    assert np.sort(positions(tiled)) == pytest.approx(centres, abs=0.1)
    assert np.sort(positions(tiled)) == pytest.approx(np.sort(positions(whole)), abs=0.02)
    assert bracket.find(scene, workers=3) == tiled


def test_instruction_sets_agree(bracket, instruction_set):
    scene = np.minimum(data.coins()[:240, :380], render(placed(BRACKET, LEFT, 1), size=(380, 240)))
    found = bracket.find(scene, min_score=0, affine=True)
    _kernels.use_instruction_set(_kernels.instruction_sets()[-1])
    assert len(found) > 1
    assert found == bracket.find(scene, min_score=0, affine=True)


@pytest.mark.parametrize(
    "image",
    [
        np.zeros((1, 1)),
        np.zeros((90, 90)),
        np.arange(5000.0)[None] % 7,
        np.arange(5000.0)[:, None] % 7,
        np.random.default_rng(0).random((300, 300)),
        np.indices((300, 300)).sum(axis=0) % 2,
        (np.indices((300, 300)) // 12).sum(axis=0) % 2,
        data.astronaut(),
    ],
    ids=["pixel", "blank", "row", "column", "noise", "fine checks", "checks", "photograph"],
)
def test_nothing_to_find(bracket, image):
    found = bracket.find(image)
    assert found.transforms.shape == (0, 2, 3)
    assert bracket.contours(found) == []


def capacitor(lead):
    plates = box(60, 3, -7j), box(60, 3, 7j)
    return union(*plates, box(3, lead, (7 + lead / 2) * 1j), box(3, lead, -(7 + lead / 2) * 1j))


@pytest.mark.parametrize("example_lead", [22, 200])
def test_crossing_wires_are_no_symbol_but_a_wired_symbol_is(example_lead):
    model = sx.train([example(capacitor(example_lead), box=(28, 30, 100, 98))], "rigid")
    wires = union(box(3, 400, 293 + 150j), box(3, 400, 307 + 150j), box(200, 3, 300 + 150j))
    found = model.find(render(placed(capacitor(200), 90 + 150j), wires, size=(420, 300)))
    assert abs(positions(found) - (90 + 150j)) == pytest.approx([0], abs=0.5)


def test_wires_may_prolong_the_leads_of_a_round_symbol():
    def meter(reach):
        return union(outline(disc(24), 3), minus(box(2 * reach, 3), disc(24)))

    found = teach(meter(45)).find(render(placed(meter(200), 128 + 128j, 0.3)))
    assert (found.scores > 0.85).tolist() == [True]


def test_threads_that_share_one_tile_change_nothing():
    model, image = (
        teach(BRACKET),
        np.minimum(data.camera(), render(placed(BRACKET, 380 + 90j, 1), size=(512, 512))),
    )
    alone = model.find(image, min_score=0, workers=1)
    assert abs(positions(alone)[0] - (380 + 90j)) < 0.5
    assert model.find(image, min_score=0, workers=4) == alone
