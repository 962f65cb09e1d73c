"""Category models on the real ResNet-18. `make test-network` installs what these need."""

import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import shapeext as sx
from shapeext.cli.main import main
from tests.drawing import examples
from tests.recognition.test_voting import BOXES, IMAGE, assert_finds

NAME = "microsoft/resnet-18"

pytestmark = pytest.mark.skipif("SHAPEEXT_NETWORK" not in os.environ, reason="needs torch and a download")


@pytest.fixture(scope="module")
def model():
    return sx.train(examples("duck", 2), features=NAME)


@pytest.fixture
def folder(tmp_path):
    from transformers import AutoModel

    AutoModel.from_pretrained(NAME).save_pretrained(tmp_path / "network")
    return tmp_path / "network"


def test_the_network_tells_a_duck_from_a_truck(model):
    found = model.find(IMAGE)
    assert_finds(found, BOXES[:2])
    assert model.trust["duck"]["network"] > 0.2
    assert found.evidence.network.min() > 3


def test_features_are_the_pooled_stages_of_the_whole_network(model):
    import torch
    from transformers import AutoModel

    planes = np.random.default_rng(0).random((2, 1, 96, 96), np.float32)
    pixels = (planes - np.reshape([0.485, 0.456, 0.406], (3, 1, 1))) / np.reshape(
        [0.229, 0.224, 0.225], (3, 1, 1)
    )
    with torch.inference_mode():
        stages = AutoModel.from_pretrained(NAME)(torch.tensor(pixels).float(), output_hidden_states=True)
    cells = [
        each.numpy().reshape(2, each.shape[1], 6, -1, 6, each.shape[3] // 6).mean(axis=(3, 5))
        for each in stages.hidden_states[1:4]
    ]
    expected = np.concatenate([each / np.linalg.norm(each, axis=1, keepdims=True) for each in cells], axis=1)
    np.testing.assert_allclose(model.features(sx.Patches(planes, 96, (4, 4))), expected, atol=1e-4)


def test_a_file_names_the_network_and_holds_none_of_it(model, folder, tmp_path):
    model.save(tmp_path / "m")
    assert (tmp_path / "m").stat().st_size < 3e6  # the network has 45 MB
    expected = model.find(IMAGE)
    for other in (
        sx.load_model(tmp_path / "m"),
        sx.load_model(tmp_path / "m", features=folder),
        pickle.loads(pickle.dumps(model)),
    ):
        assert other.find(IMAGE) == expected


def test_other_weights_are_refused(model, folder, tmp_path):
    from safetensors.numpy import load_file, save_file

    weights = load_file(folder / "model.safetensors")
    save_file(
        {key: np.array(2 * value) for key, value in weights.items()},
        folder / "model.safetensors",
        {"format": "pt"},
    )
    model.save(tmp_path / "m")
    with pytest.raises(ValueError, match="other weights"):
        sx.load_model(tmp_path / "m", features=folder)


def test_pickled_weights_are_not_read(folder):
    import torch
    from safetensors.torch import load_file

    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(OSError, match="safetensors"):
        sx.Network(folder)


def test_code_that_comes_with_a_network_is_not_run(tmp_path):
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ValueError, match="custom code"):
        sx.Network(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_opening_a_model_downloads_nothing(model, tmp_path):
    model.save(tmp_path / "m")
    program = f"import shapeext; shapeext.load_model({str(tmp_path / 'm')!r})"
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "cache")}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert f"to download it, pass features={NAME!r}" in done.stderr
    assert not list(tmp_path.rglob("*.safetensors"))


def test_the_commands_take_a_network(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(IMAGE).save("a.png")
    assert main(["train", "a.png", "--box", *map(str, BOXES[0]), "--features", NAME, "-o", "m"]) == 0
    assert sx.load_model("m").features.name == NAME
    capsys.readouterr()
    assert main(["find", "m", "a.png", "--json", "--features", NAME, "--device", "cpu"]) == 0
    best = json.loads(capsys.readouterr().out)[0]["detections"][0]
    np.testing.assert_allclose(best["box"], BOXES[0], atol=8)
