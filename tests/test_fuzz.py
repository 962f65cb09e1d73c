"""Damaged model and annotation files give clean errors, and no model makes a kernel misbehave.

Each test makes a few hundred files; with SHAPEEXT_FUZZ_SECONDS set, it goes on for that long.
"""

import io
import itertools
import os
import re
import time

import numpy as np
import pytest
from PIL import Image

import shapeext as sx
from shapeext.io.outlines import Polygons, RunLengths
from tests.drawing import examples, scene

TOKENS = [
    *rb'-1 0 1e308 1e999 NaN null true [] [[]] {} "" "x" "\u0000" ,'.split(),
    *(b"9" * 30, b"9" * 400, b"\xff", b"\0", b"\n", b""),
]
NUMBERS = [0, 1, -1, 2, 3, 63, 64, 65, 1e-30, 1e-8, 1e-3, 0.5, 999, 1e5, 1e9, -1e9]


def seeds(count):
    if "SHAPEEXT_FUZZ_SECONDS" not in os.environ:
        return range(count)
    end = time.monotonic() + float(os.environ["SHAPEEXT_FUZZ_SECONDS"])
    return itertools.takewhile(lambda _: time.monotonic() < end, itertools.count())


def damaged_bytes(content, random):
    content = bytearray(content)
    for _ in range(random.integers(1, 4)):
        at, source = random.integers(len(content) + 1, size=2)
        patches = [random.bytes(1), TOKENS[random.integers(len(TOKENS))], content[source : source + 20], b""]
        content[at : at + random.integers(5)] = patches[random.integers(4)]
    return bytes(content)


def damaged_token(content, random):
    """Swapping a whole value mostly keeps the syntax, and so gets past the parser."""
    tokens = re.findall(rb'"[^"]*"|[\w.]+|\s+|.', content)
    choices = TOKENS if random.random() < 0.5 else tokens
    tokens[random.integers(len(tokens))] = choices[random.integers(len(choices))]
    return b"".join(tokens)


def damaged_model(content, random):
    """Most damage to the bytes fails the zip's checksum, so mostly damage what is inside."""
    if random.random() < 0.2:
        return damaged_bytes(content, random)
    arrays = dict(np.load(io.BytesIO(content)))
    for name in random.choice(list(arrays), random.integers(1, 3)):
        array, number = arrays[name], random.choice(NUMBERS)
        if name == "header":
            arrays[name] = np.frombuffer(damaged_bytes(array.tobytes(), random), np.uint8)
            continue
        some = random.random(array.shape) < random.choice([2 / max(array.size, 1), 0.3, 1])
        with np.errstate(all="ignore"):
            replaced, scaled = np.where(some, number, array), np.where(some, number * array, array)
            changed = [replaced, scaled, array[::-1], array[:1]]
            arrays[name] = changed[random.integers(4)].astype(array.dtype)
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    return stream.getvalue()


def test_models(tmp_path):
    path, originals, image = tmp_path / "fuzzed", [], scene([("duck", 60, 45, 0.9)], (90, 120))[0]
    for method in ("category", "rigid", "jurie-schmid"):
        sx.train(examples("duck", 2) + examples("key", 1), method).save(path)
        originals.append(path.read_bytes())
    outcomes = set()
    for seed in seeds(200):
        path.write_bytes(damaged_model(originals[seed % 3], np.random.default_rng(seed)))
        try:
            model = sx.load_model(path)
        except ValueError as error:
            assert "fuzzed" in str(error), seed
            outcomes.add("refused")
            continue
        found = model.find(image, (0, 0.3 * (seed % 2)), seed % 5 == 0, 0, workers=1)
        assert np.isfinite(found.boxes).all(), seed
        assert ((found.scores >= 0) & (found.scores <= 1)).all(), seed
        outcomes.add("searched")
    assert outcomes == {"refused", "searched"}


@pytest.fixture
def annotation_files(tmp_path):
    Image.new("L", (64, 48)).save(tmp_path / "a.png")
    boxes = [[10.5, 8, 30, 40], [1, 2, 9, 9]]
    halves = Polygons([[10.5, 8, 30, 8, 20, 20], [11, 30, 29, 30, 20, 40]])
    outlines = [halves, RunLengths((50, 7, 3015))]
    marked = sx.Annotation(tmp_path / "a.png", (64, 48), boxes, ["cat", "é"], outlines=outlines)
    for format in "coco", "csv", "voc", "yolo", "yolo-obb", "labelme":
        name = {"coco": "coco.json", "csv": "boxes.csv"}.get(format, format)
        sx.write_annotations(tmp_path / name, [marked], format)
    return [path for path in sorted(tmp_path.rglob("*.*")) if path.suffix != ".png"]


@pytest.mark.parametrize("damaged", [damaged_bytes, damaged_token])
def test_annotations(annotation_files, tmp_path, damaged):
    outcomes = set()
    for seed in seeds(800):
        path = annotation_files[seed % len(annotation_files)]
        original = path.read_bytes()
        path.write_bytes(damaged(original, np.random.default_rng(seed)))
        source = path if path.parent == tmp_path else path.parent
        try:
            for found in sx.read_annotations(source, images=tmp_path):
                assert np.isfinite(found.boxes).all(), seed
                masks = [found.mask(index) for index in range(len(found))]
                assert all(mask is None or mask.shape == found.size[::-1] for mask in masks), seed
            outcomes.add("read")
        except (ValueError, OSError) as error:
            assert str(tmp_path) in str(error), seed
            outcomes.add("refused")
        path.write_bytes(original)
    assert outcomes == {"read", "refused"}
