"""Stored rigid models still open and find what they did. Never remake these files."""

from pathlib import Path

import numpy as np
import pytest

import shapeext as sx
from shapeext.core.geometry import box_overlaps
from tests.drawing import scene

FOLDER = Path(__file__).parents[1] / "stored"
SCENES = (
    ([("duck", 150, 110, 1.3), ("truck", 300, 230, 1)], 100),
    ([("duck", 100, 90, 0.9), ("duck", 280, 200, 1.1)], 101),
)
# What the release that wrote the file found, from left to right.
BOXES_1 = (
    [[77.38, 56.59, 226.32, 153.29]],
    [[50.89, 53.65, 149.99, 120.18], [226.71, 158.21, 341.51, 237.57]],
)
# The same for format 2, with the log odds of each score.
FOUND_2 = (
    [[77.4, 56.61, 226.19, 153.31, 8.82]],
    [[50.77, 53.82, 149.76, 120.05, 8.66], [217.29, 157.73, 343.42, 235.2, 7.93]],
)


def ducks(name, number):
    objects, seed = SCENES[number]
    found = sx.load_model(FOLDER / name).find(scene(objects, seed=seed)[0])
    return found[np.argsort(found.boxes[:, 0])]


@pytest.mark.parametrize("number", range(len(SCENES)))
def test_format_1_finds_the_same_objects_in_the_same_places(number):
    """Each duck is drawn a little differently from the example, so no one pose is exact."""
    found, expected = ducks("rigid-1.model", number), np.array(BOXES_1[number])
    assert list(found.labels) == ["duck"] * len(expected)
    assert (box_overlaps(found.boxes, expected) > 0.8).all()
    np.testing.assert_allclose(found.boxes[0], expected[0], atol=0.1)


def test_format_1_is_saved_anew_without_change_and_knows_no_tones(tmp_path):
    model, image = sx.load_model(FOLDER / "rigid-1.model"), scene(SCENES[0][0], seed=100)[0]
    model.save(tmp_path / "model")
    assert sx.load_model(tmp_path / "model").find(image) == model.find(image)
    with pytest.raises(ValueError, match="format 1"):
        model.find(image, appearance=True)


@pytest.mark.parametrize("number", range(len(SCENES)))
def test_format_2_finds_what_it_found(number):
    found, expected = ducks("rigid-2.model", number), np.array(FOUND_2[number])
    np.testing.assert_allclose(found.boxes, expected[:, :4], atol=0.02)
    np.testing.assert_allclose(np.log(found.scores / (1 - found.scores)), expected[:, 4], atol=0.02)
    assert sx.load_model(FOLDER / "rigid-2.model").example_patch(1).pixels.ndim == 2
