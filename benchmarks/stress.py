"""Images that are all edges, with thresholds at zero, beside a photograph of the same size."""

import numpy as np

from benchmarks.feature_speed import photographs
from benchmarks.timing import measured

CALLS = {
    "features": "sx.extract_features(image, settings=sx.RegionSettings(low=0, high=0, cut=0), workers=1)",
    "category": "category.find(image, min_score=0, workers=1)",
    "rigid": "rigid.find(image, min_score=0, workers=1)",
    "signature": "sx.signature(image)",
}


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
    usual = {name: measured(call, photograph) for name, call in CALLS.items()}

    def ratios(name, pattern):
        time, memory = measured(CALLS[name], (255 * pattern).astype(np.uint8))
        return f"{time / usual[name][0]:.1f}, {(memory + 1) / (usual[name][1] + 1):.1f}"

    rows = ([title, *(ratios(name, pattern) for name in CALLS)] for title, pattern in patterns.items())
    yield "Time and memory, as multiples of a 2 MP photograph's", ["Image", *CALLS], rows
