"""The pixels that a model keeps."""

from pathlib import Path

import numpy as np
import pytest
from skimage import data

import shapeext as sx
from shapeext.recognition.rigid import patches

BOX = (160, 70, 290, 200)


def test_a_patch_is_the_box_and_a_margin_in_colour_with_its_mask(tmp_path):
    image, mask = data.astronaut(), np.indices((512, 512))[1] < 250
    sx.train([sx.Example(image, BOX), sx.Example(data.camera(), BOX, mask)], "rigid").save(tmp_path / "model")
    colour, masked = map(sx.load_model(tmp_path / "model").example_patch, (0, 1))
    assert colour.transform.tolist() == [[1, 0, 153], [0, 1, 63]]
    assert colour.pixels == pytest.approx(image[63:207, 153:297] / 255)
    assert colour.weights is None
    assert masked.pixels == pytest.approx(data.camera()[63:207, 153:297] / 255)
    assert np.array_equal(masked.weights, mask[63:207, 153:297])


def test_a_large_example_is_averaged_in_blocks(monkeypatch):
    monkeypatch.setattr(patches, "LARGEST_PATCH", 100 * 100)
    patch = sx.train([sx.Example(data.camera(), BOX)], "rigid").example_patch()
    assert patch.transform.tolist() == [[2, 0, 153.5], [0, 2, 63.5]]
    assert patch.pixels[10, 20] == pytest.approx(data.camera()[83:85, 193:195].mean() / 255, abs=1e-4)


def test_a_model_of_format_1_has_no_patches():
    model = sx.load_model(Path(__file__).parents[1] / "stored" / "rigid-1.model")
    with pytest.raises(ValueError, match="format 1"):
        model.example_patch()
