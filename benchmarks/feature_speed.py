"""Speed and memory of features, the spectrum and matching, beside their peers."""

import cv2
import numpy as np
from skimage.feature import shape_index
from sklearn.metrics.pairwise import additive_chi2_kernel

import shapeext as sx
from benchmarks.timing import measured, milliseconds
from shapeext import _kernels

SIZES = {"128x128": (128, 128), "640x480": (640, 480), "1.2 MP": (1280, 960), "12 MP": (4000, 3000)}


def photographs(data, width, height):
    """A mosaic of photographs at their own resolution, so that a large image is as detailed as a small."""
    tiles = [
        tile for tile in map(sx.read_image, sorted((data / "photos").iterdir())) if tile.shape == (321, 481)
    ]
    across = width // 481 + 1
    rows = [
        [tiles[(row * across + i) % len(tiles)] for i in range(across)] for row in range(height // 321 + 1)
    ]
    return np.block(rows)[:height, :width].copy()


def beside(ours, peer):
    one, two, other = milliseconds(lambda: ours(1), lambda: ours(2), peer)
    return [one, other, other / one, one / two]


def features(image):
    sift = cv2.SIFT_create()
    return beside(lambda n: sx.extract_features(image, workers=n), lambda: sift.detectAndCompute(image, None))


def spectrum(image):
    return beside(
        lambda n: sx.shape_spectrum(image, workers=n),
        lambda: np.histogram(shape_index(image, 2), 101, (-1, 1)),
    )


def matching(a, b, peer):
    return beside(lambda n: sx.match_features(a, b, ratio=0.8, workers=n), lambda: peer(a, b))


def tables(data):
    images = {name: photographs(data, *size) for name, size in SIZES.items()}
    a, b = np.array(sx.extract_features(images["1.2 MP"]).descriptors[:4000]).reshape(2, 2000, 128)

    def brute_force(a, b):
        return cv2.BFMatcher().knnMatch(a, b, 2)

    rows = [
        [f"`extract_features`, {name}", "OpenCV SIFT", *features(image)] for name, image in images.items()
    ]
    rows += [
        [f"`shape_spectrum`, {name}", "scikit-image", *spectrum(image)] for name, image in images.items()
    ]
    rows.append(
        ["`match_features`, 2000 x 2000", "scikit-learn chi-square", *matching(a, b, additive_chi2_kernel)]
    )
    rows.append(["`match_features`, 2000 x 2000", "OpenCV L2", *matching(a, b, brute_force)])
    yield (
        "Features, spectrum and matching",
        ["Call", "Peer", "ms", "Peer ms", "Times as fast", "Gain of 2 workers"],
        rows,
    )

    rows, names = [], _kernels.instruction_sets()
    for name in names[::-1]:
        _kernels.use_instruction_set(name)
        ratios = features(images["640x480"]), spectrum(images["640x480"]), matching(a, b, brute_force)
        rows.append([name, *(row[2] for row in ratios)])
    yield (
        "Times as fast by instruction set, at 640x480",
        ["Set", "Features", "Spectrum", "Matching (OpenCV L2)"],
        rows,
    )

    calls = "sx.extract_features(image, workers=1)", "cv2.SIFT_create().detectAndCompute(image, None)"
    rows = [[name, *(measured(call, images[name])[1] for call in calls)] for name in ("1.2 MP", "12 MP")]
    yield "Peak memory, bytes a pixel", ["Image", "`extract_features`", "SIFT"], rows
