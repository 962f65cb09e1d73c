"""Every heavy call and command, from tiny to huge inputs of several kinds."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data as bundled

import shapeext as sx
from benchmarks.drawings import drawing
from benchmarks.feature_speed import photographs
from benchmarks.timing import measured, milliseconds

SIZES = {"128x128": (128, 128), "640x480": (640, 480), "12 MP": (4000, 3000), "70 MP": (10_000, 7000)}
CALLS = {
    "detect_edges": "sx.detect_edges(image)",
    "detect_regions": "sx.detect_regions(image, workers={})",
    "extract_features": "sx.extract_features(image, workers={})",
    "shape_spectrum": "sx.shape_spectrum(image, workers={})",
    "curvature_maps": "sx.curvature_maps(image, workers={})",
    "signature": "sx.signature(image)",
    "category find": "category.find(image, workers={})",
    "rigid find": "rigid.find(image, workers={})",
}


def by_size(data):
    images = [photographs(data, *size) for size in SIZES.values()]
    for name, call in CALLS.items():
        results = [measured(call.format(1), image) for image in images]
        gain = results[2][0] / measured(call.format(2), images[2])[0] if "{}" in call else ""
        yield [name, *(time for time, _ in results), gain, results[2][1]]


def by_kind(data):
    photograph = photographs(data, 2000, 1500)
    kinds = [
        photograph,
        np.dstack([photograph, photograph[::-1], photograph[:, ::-1]]),
        photograph / 255,
        drawing(2000, 1500, 15)[0],
        np.tile(bundled.gravel(), (3, 4))[:1500, :2000],
    ]
    for name in ("extract_features", "shape_spectrum", "signature", "category find", "rigid find"):
        yield [name, *(measured(CALLS[name].format(1), image)[0] for image in kinds)]


def commands(data, folder):
    for name, size in (("small", SIZES["640x480"]), ("large", SIZES["12 MP"])):
        Image.fromarray(photographs(data, *size)).convert("RGB").save(folder / f"{name}.jpg", quality=90)
    Image.fromarray(np.pad(bundled.horse()[::2, ::2], 8, constant_values=True)).save(folder / "horse.png")
    for method in ("category", "rigid"):
        sx.train([sx.Example(folder / "horse.png")], method).save(folder / method)
    lines = [
        "--help",
        "train horse.png -o model",
        "regions {}",
        "match {0} {0} --features 5000",
        "spectrum {}",
    ]
    for line in [*lines, "find category {}", "find rigid {}"]:
        names = ("small.jpg", "large.jpg") if "{" in line else ("",)
        words = [[sys.executable, "-m", "shapeext", *line.format(name).split()] for name in names]
        runs = (
            partial(subprocess.run, each, cwd=folder, check=True, stdout=subprocess.DEVNULL) for each in words
        )
        yield [f"`{line.format('IMAGE')}`", *milliseconds(*runs, seconds=0.5), ""][:3]


def tables(data):
    header = ["Call", *SIZES, "Gain of 2 workers at 12 MP", "Bytes a pixel at 12 MP"]
    yield "Calls on photographs, ms", header, by_size(data)
    yield (
        "Calls on 3 MP of each kind, ms",
        ["Call", "Photograph", "Colour", "Float64", "Drawing", "Texture"],
        by_kind(data),
    )
    with tempfile.TemporaryDirectory() as folder:
        yield (
            "Commands on JPEG files with two cores, ms",
            ["Command", "640x480", "12 MP"],
            commands(data, Path(folder)),
        )
