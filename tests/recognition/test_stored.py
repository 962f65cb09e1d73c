"""Models that earlier releases stored still open and find what they did. Never remake these files."""

from pathlib import Path

import numpy as np
import pytest

import shapeext as sx
from tests.drawing import scene

FOLDER = Path(__file__).parent / "stored"


@pytest.mark.parametrize(("name", "pixels"), [("category-1", 8), ("rigid-1", 4), ("jurie-schmid-1", 15)])
def test_a_stored_model_finds_its_duck(name, pixels):
    image, boxes = scene([("duck", 150, 110, 1.3), ("truck", 300, 230, 1)], seed=100)
    found = sx.load_model(FOLDER / f"{name}.model").find(image)
    assert found.labels[0] == "duck"
    np.testing.assert_allclose(found.boxes[0], boxes[0], atol=pixels)
