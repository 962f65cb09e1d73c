"""Models that earlier releases stored still open and find what they did. Never remake these files."""

from pathlib import Path

import numpy as np
import pytest

import shapeext as sx
from shapeext.core.geometry import box_overlaps
from tests.drawing import scene

FOLDER = Path(__file__).parent / "stored"
SCENES = (
    ([("duck", 150, 110, 1.3), ("truck", 300, 230, 1)], 100),
    ([("duck", 100, 90, 0.9), ("duck", 280, 200, 1.1)], 101),
)
# What the release that wrote each file found in those scenes, from left to right: a box, then its score.
FOUND = {
    "category-1": (
        [[77.78, 60.45, 221.13, 152.46, 0.939]],
        [[37.34, 48.35, 152.89, 122.52, 0.935], [219.95, 158.56, 340.13, 235.71, 0.940]],
    ),
    "jurie-schmid-1": (
        [[79.77, 59.97, 221.27, 150.80, 0.507]],
        [[48.74, 53.93, 151.15, 119.66, 0.313], [214.76, 153.01, 345.80, 237.12, 0.582]],
    ),
    "category-2": (
        [[79.02, 60.17, 219.68, 151.16, 0.946]],
        [[50.79, 54.93, 147.89, 119.56, 0.934], [218.14, 156.35, 342.46, 233.35, 0.943]],
    ),
    "jurie-schmid-2": (  # the paper's method takes the truck for a duck too
        [[76.45, 58.88, 221.73, 152.13, 0.680], [231.19, 162.48, 385.61, 261.60, 0.298]],
        [[46.95, 53.47, 151.15, 120.36, 0.464], [216.84, 154.36, 344.25, 236.14, 0.729]],
    ),
}


@pytest.mark.parametrize("number", range(len(SCENES)))
@pytest.mark.parametrize("name", FOUND)
def test_a_stored_model_finds_what_it_found(name, number):
    objects, seed = SCENES[number]
    found = sx.load_model(FOLDER / f"{name}.model").find(scene(objects, seed=seed)[0])
    found, expected = found[np.argsort(found.boxes[:, 0])], np.array(FOUND[name][number])
    assert list(found.labels) == ["duck"] * len(expected)
    if name == "category-1":  # it was made for edges of global contrast, so its objects get other votes
        assert (box_overlaps(found.boxes, expected[:, :4]) > 0.75).all()
    else:
        np.testing.assert_allclose(found.boxes, expected[:, :4], atol=0.01)
    np.testing.assert_allclose(found.scores, expected[:, 4], atol=0.01 if name == "category-1" else 0.001)
