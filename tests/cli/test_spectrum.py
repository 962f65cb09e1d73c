import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from skimage import data

import shapeext as sx
from shapeext.cli.main import main
from tests.systems import allowed_name


@pytest.fixture
def paths(tmp_path):
    paths = [str(tmp_path / name) for name in (allowed_name("$a_$ <b>.png"), "text.png")]
    for path, image in zip(paths, (data.coins(), data.text()), strict=True):
        Image.fromarray(image).save(path)
    return paths


def test_one_image_gives_its_bins(paths, capsys):
    assert main(["spectrum", paths[0]]) == 0
    table = np.loadtxt(capsys.readouterr().out.splitlines()[1:])
    np.testing.assert_allclose(table[:, 1], 100 * sx.shape_spectrum(data.coins()), atol=1e-3)


def test_several_images_give_distances_and_a_plot(paths, tmp_path, capsys):
    assert main(["spectrum", *paths, "--metric", "lp", "--json", "--plot", str(tmp_path / "plot.svg")]) == 0
    expected = abs(sx.shape_spectrum(data.coins()) - sx.shape_spectrum(data.text())).sum()
    np.testing.assert_allclose(json.loads(capsys.readouterr().out)["distances"][0], [0, expected])
    assert ElementTree.parse(tmp_path / "plot.svg").getroot().tag.endswith("svg")
    assert main(["spectrum", *paths, "--metric", "lp"]) == 0
    assert f"{expected:.3f}" in capsys.readouterr().out
