"""Reading images beside OpenCV, and how the cost of scoring grows with the boxes of one image."""

import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage import data as samples

import shapeext as sx
from benchmarks.timing import milliseconds

FILES = {
    "JPEG": ("jpg", {"quality": 90}),
    "PNG": ("png", {}),
    "TIFF, LZW": ("tif", {"compression": "tiff_lzw"}),
}


def reading_rows(folder):
    for name, (suffix, options) in FILES.items():
        for size in (640, 480), (4000, 3000):
            path = str(folder / f"photograph.{suffix}")
            Image.fromarray(samples.astronaut()).resize(size).save(path, **options)
            grey, peer_grey, colour, peer_colour = milliseconds(
                partial(sx.read_image, path),
                partial(cv2.imread, path, cv2.IMREAD_GRAYSCALE),
                partial(sx.read_image, path, colour=True),
                partial(cv2.imread, path),
                seconds=1,
            )
            yield [name, "{}x{}".format(*size), colour, peer_colour / colour, grey, peer_grey / grey]


def scoring_rows():
    for count in 1000, 5000:
        random = np.random.default_rng(0)
        corners = random.uniform(0, 30 * count**0.5, (count, 2))
        truth = sx.Annotation("crowd.png", (4000, 4000), np.c_[corners, corners + 20])
        guesses = np.tile(truth.boxes, (3, 1)) + random.uniform(-5, 5, (3 * count, 4))
        pairs = [(truth, truth.with_objects(guesses, "object", random.random(len(guesses))))]
        (time,) = milliseconds(lambda pairs=pairs: sx.score_detections(pairs).report(), seconds=1)
        tracemalloc.start()
        sx.score_detections(pairs).report()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield [count, len(guesses), time, peak / 1e6]


def tables(data):
    with tempfile.TemporaryDirectory() as folder:
        header = ["File", "Size", "Colour, ms", "Times as fast as OpenCV", "Grey, ms", "Times as fast"]
        yield "Reading images", header, reading_rows(Path(folder))
    yield "Scoring a crowded image", ["Objects", "Detections", "ms", "MB"], scoring_rows()
