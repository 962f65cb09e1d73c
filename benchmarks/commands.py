"""Every command, from the start of its process to its end."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import shapeext as sx
from benchmarks.image_calls import model
from benchmarks.images import SIZES, photographs, write_jpeg
from benchmarks.timing import milliseconds

TITLES = ["128x128", "640x480", "12 MP", "70 MP"]
ON_AN_IMAGE = [
    "regions IMAGE",
    "match IMAGE IMAGE --features 5000",
    "spectrum IMAGE",
    "train IMAGE --box 14 14 114 114 -o model",
    "find category IMAGE",
    "find rigid IMAGE",
    "search photos.db IMAGE",
]
OTHERS = [
    "--help",
    "demo -o demo",
    "evaluate category horses.json",
    "index NEW.db photos",
    "index photos.db photos",
    "duplicates photos.db",
]


def run(line, folder):
    (folder / "NEW.db").unlink(missing_ok=True)
    command = [sys.executable, "-m", "shapeext", *line.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def prepare(data, folder):
    for number, title in enumerate(TITLES):
        write_jpeg(photographs(data, *SIZES[title]), folder / f"{number}.jpg")
    for method in ("category", "rigid"):
        model(method).save(folder / method)
    truths = sx.read_annotations(data / "horses" / "train.json")
    sx.write_annotations(folder / "horses.json", [t.with_objects(t.boxes, "object") for t in truths], "coco")
    (folder / "photos").symlink_to((data / "photos").resolve())
    run("index photos.db photos", folder)


def on_images(folder):
    for line in ON_AN_IMAGE:
        runs = [partial(run, line.replace("IMAGE", f"{n}.jpg"), folder) for n in range(len(TITLES))]
        yield [f"`{line}`", *(milliseconds(each, seconds=0.7)[0] for each in runs)]


def tables(data):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(data, folder)
        yield "Commands on colour JPEG files with two cores, ms", ["Command", *TITLES], on_images(folder)
        rows = ([f"`{line}`", *milliseconds(partial(run, line, folder), seconds=1)] for line in OTHERS)
        yield "Other commands", ["Command", "ms"], rows
