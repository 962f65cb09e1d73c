"""Images that are all edges, with thresholds at zero, beside a photograph of the same size."""

from functools import partial

import numpy as np

import shapeext as sx
from benchmarks.image_calls import model
from benchmarks.images import horse, photographs
from benchmarks.timing import alone, bytes_taken, milliseconds

EVERY_EDGE = sx.RegionSettings(low=0, high=0, cut=0)
CALLS = {
    "features": lambda image: sx.extract_features(image, settings=EVERY_EDGE, workers=1),
    "category": lambda image: model("category").find(image, min_score=0, workers=1),
    "rigid": lambda image: model("rigid").find(image, min_score=0, workers=1),
    "signature": sx.signature,
}


def time_and_memory(name, image):
    CALLS[name](horse())
    call = partial(CALLS[name], image)
    memory = bytes_taken(call) + image.nbytes
    return np.array([*milliseconds(call, seconds=0.3), memory])


def tables(data):
    photograph = photographs(data, 1600, 1200)
    y, x = np.indices(photograph.shape)
    patterns = {
        "noise": np.random.default_rng(0).random(x.shape),
        "checkerboard of 1 px": (x + y) % 2,
        "checkerboard of 4 px": (x // 4 + y // 4) % 2,
        "checkerboard of 16 px": (x // 16 + y // 16) % 2,
        "checkerboard of 50 px": (x // 50 + y // 50) % 2,
        "grating of 5 px": np.sin((x + 0.3 * y) * 1.2) / 2 + 0.5,
        "grating of 12 px": np.sin((x + 0.3 * y) * 0.5) / 2 + 0.5,
    }
    usual = {name: alone(time_and_memory, name, photograph) for name in CALLS}

    def ratios(name, pattern):
        time, memory = alone(time_and_memory, name, (255 * pattern).astype(np.uint8)) / usual[name]
        return f"{time:.1f}, {memory:.1f}"

    rows = ([title, *(ratios(name, pattern) for name in CALLS)] for title, pattern in patterns.items())
    yield "Time and memory, as multiples of a 2 MP photograph's", ["Image", *CALLS], rows
