"""Crops and portraits show less than boxes in scenes do, and are trusted less."""

import numpy as np
import pytest
from skimage import data

import shapeext as sx
from shapeext.recognition.category.training.framing import framing
from shapeext.recognition.examples import load_specimens
from tests.drawing import scene
from tests.recognition.test_voting import BOXES, IMAGE, assert_finds


def on(ground, radius):
    """Return an example of a white disc in the middle of a square ground."""
    middle = len(ground) // 2
    image = np.where(np.hypot(*(np.indices(ground.shape) - middle)) < radius, 255, ground).astype(np.uint8)
    return sx.Example(image, middle + radius * np.array([-1, -1, 1, 1]))


def plain(side):
    return np.full((side, side), 90)


@pytest.mark.parametrize(
    ("examples", "isolated", "has_size"),
    [
        ([on(plain(200), 15)], False, True),
        ([on(data.gravel()[:200, :200], 60)], False, True),
        ([on(plain(200), 60), on(plain(900), 250)], True, False),
        ([on(plain(42), 20)] * 2, True, False),
        ([on(plain(42), 20), on(plain(52), 25)], True, True),
    ],
    ids=["small on a belt", "large in clutter", "portraits", "resized crops", "crops"],
)
def test_what_examples_show(examples, isolated, has_size):
    shown = framing(load_specimens(examples))
    assert (shown.isolated, shown.size_trust > 0) == (isolated, has_size)


def test_portraits_teach_what_is_smaller_and_in_clutter():
    portraits = []
    for seed in range(4):
        image, boxes = scene([("duck", 200, 170, 2.8)], (340, 400), seed, contrast=0)
        portraits.append(sx.Example(image, boxes[0], label="duck"))
    assert framing(load_specimens(portraits)).isolated
    assert_finds(sx.train(portraits).find(IMAGE), BOXES[:2])
