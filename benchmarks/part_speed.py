"""The time and memory that rigid parts take."""

import time

import cv2
import numpy as np

import shapeext as sx
from benchmarks.drawings import SYMBOLS, counted_right, drawing, symbol
from benchmarks.parts import render, scenes, templates
from benchmarks.timing import alone, milliseconds, peak_bytes


def find_and_sift(template, image):
    model, sift = sx.train([sx.Example(template)], "rigid"), cv2.SIFT_create()
    return milliseconds(
        lambda: model.find(image, workers=1), lambda: sift.detectAndCompute(image, None), seconds=0.3
    )


def narrowed(template, image):
    """Return the times of matchTemplate and of two searches at one scale, each over the first."""
    model = sx.train([sx.Example(template)], "rigid")
    peer, upright, turning = milliseconds(
        lambda: cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED),
        lambda: model.find(image, rotation=False, scale_range=(1, 1), workers=1),
        lambda: model.find(image, scale_range=(1, 1), workers=1),
    )
    return [peer, upright, upright / peer, turning, turning / peer]


def large_scene(data):
    """Return a part, and 12 megapixels of photographs with 20 upright copies of it."""
    template, photos = templates(data)[0], sorted((data / "photos").rglob("*.jpg"))[:20]
    tiles = [60 + cv2.resize(sx.read_image(photo), (800, 750)) * (195 / 255) for photo in photos]
    tiles = [render(template, np.eye(2), np.array([400.3, 370.6]), tile)[0] for tile in tiles]
    return template, np.block([tiles[row : row + 5] for row in range(0, 20, 5)])


def count_symbols(width, height, count):
    """Run in a process of its own, so that the peak memory is this search's."""
    image, names, centres = drawing(width, height, count)
    model = sx.train([sx.Example(symbol(name), label=name) for name in SYMBOLS], "rigid", workers=1)
    start = time.perf_counter()
    found = model.find(image, workers=1)
    seconds, megapixels = time.perf_counter() - start, image.size / 1e6
    peak = peak_bytes() / 1e6
    return [megapixels, count, *counted_right(found, names, centres), seconds, seconds / megapixels, peak]


def tables(data):
    folder = data / "industrial"
    groups = {"parts, 640 x 480": [(template, image) for template, image, _ in scenes(data)]}
    for number in (8, 3):
        groups[f"industrial scene{number}"] = [
            [sx.read_image(folder / f"{kind}{number}.png") for kind in ("part", "scene")]
        ]
    rows = []
    for name, pairs in groups.items():
        ours, sift = np.mean([find_and_sift(*pair) for pair in pairs], axis=0)
        rows.append([name, ours, sift, ours / sift])
    yield "Rigid find, all angles and scales", ["Scenes", "find, ms", "SIFT features, ms", "Ratio"], rows

    pairs = {"industrial scene3": groups["industrial scene3"][0], "photographs, 12 MP": large_scene(data)}
    header = ["Scene", "matchTemplate, ms", "Upright, ms", "Ratio", "Any angle, ms", "Ratio"]
    yield "Rigid find at one scale", header, [[name, *narrowed(*pair)] for name, pair in pairs.items()]

    rows = [alone(count_symbols, *size) for size in ((3160, 2215, 30), (10_000, 7000, 300))]
    header = ["MP", "Symbols", "Counted right", "Other hits", "Seconds", "Seconds per MP", "Peak memory, MB"]
    yield "Ten kinds of symbol on a drawing", header, rows
