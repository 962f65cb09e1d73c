"""Time and memory of a category search, as images and crowds grow."""

import cv2
import numpy as np

import shapeext as sx
from benchmarks.things import SETS, TURNING, examples, image, truths
from benchmarks.timing import alone, milliseconds, peak_bytes


def times(data, name):
    """Return the milliseconds that `find` and SIFT take on the whole set, from every third image."""
    model, sift, tested = sx.train(examples(data, name, "five-a")), cv2.SIFT_create(), truths(data, name)
    pictures = [image(truth.path) for truth in tested[::3]]
    greys = [sx.read_image(truth.path) for truth in tested[::3]]
    each = milliseconds(
        lambda: [model.find(picture, rotation=name in TURNING, workers=1) for picture in pictures],
        lambda: [sift.detectAndCompute(grey, None) for grey in greys],
        seconds=0,
        least_rounds=1,
    )
    return np.divide(each, len(pictures)), len(tested)


def dots(count, size=20, side=None):
    """Return a noisy image with this many discs on a jittered grid, and their boxes."""
    random, pitch, across = np.random.default_rng(0), round(1.6 * size), int(np.ceil(count**0.5))
    side = side or pitch * (across + 1)
    centres = (np.transpose(np.divmod(np.arange(count), across)) + 1) * (side // (across + 1))
    centres += random.integers(-size // 6, size // 6 + 1, centres.shape)
    picture = random.integers(60, 70, (side, side), np.uint8)
    for centre in centres.tolist():
        cv2.circle(picture, centre, size // 2, 170, -1, cv2.LINE_AA)
    return picture, np.c_[centres - size // 2, centres + size // 2 + 1]


def dot_model(size):
    picture, boxes = dots(25, size)
    return sx.train([sx.Example(picture, box) for box in boxes[::5]])


def crowd(model, count):
    picture, _ = dots(count)
    return [
        count,
        len(model.find(picture)),
        *milliseconds(lambda: model.find(picture, workers=1), seconds=0, least_rounds=1),
    ]


def megabytes(size):
    """Search 70 MP of colour, and return what was found and the peak memory of the whole process."""
    model, (picture, _) = dot_model(size), dots(400, size, 8370)
    colour = np.dstack([picture, picture, picture // 2])
    del picture
    return [size, len(model.find(colour)), peak_bytes() / 1e6]


def tables(data):
    each, counts = map(np.array, zip(*(times(data, name) for name in SETS), strict=True))
    rows = [
        *zip(SETS, each, strict=True),
        ("all images", counts @ each / counts.sum()),
    ]
    yield (
        "Things, ms an image",
        ["Set", "find", "SIFT", "ratio"],
        [[name, *pair, pair[0] / pair[1]] for name, pair in rows],
    )
    model = dot_model(20)
    yield "Crowds of dots", ["Dots", "Found", "ms"], [crowd(model, count) for count in (1000, 5000)]
    yield (
        "400 dots in 70 MP of colour",
        ["Size of a dot", "Found", "Peak MB"],
        [alone(megabytes, size) for size in (16, 120)],
    )
