"""Ranking and recognition, beside the paper's plain spectrum and pHash."""

import imagehash
import numpy as np
from PIL import Image
from scipy.spatial.distance import cdist

import shapeext as sx
from benchmarks.ranking import labelled, leave_one_out


def phash(image):
    """The Euclidean distance of these bits is the square root of their Hamming distance."""
    return imagehash.phash(image if isinstance(image, Image.Image) else Image.open(image)).hash.ravel()


METHODS = {"signature": sx.signature, "plain spectrum": sx.shape_spectrum, "pHash": phash}


def describe(method, images):
    return np.array([method(image) for image in images], float)


def resized(picture, factor):
    return picture.resize([round(factor * side) for side in picture.size])


def ranking(data):
    for name in ("coil20", "orl"):
        paths, labels = labelled(data / name)
        even = np.array([int(path.stem.split("_")[-1]) % 2 == 0 for path in paths])
        for title, method in METHODS.items():
            vectors = describe(method, paths)
            found = sx.NearestCluster().fit(vectors[even], labels[even]).predict(vectors[~even])
            right = 100 * (found == labels[~even]).mean()
            yield [name, title, *leave_one_out(cdist(vectors, vectors), labels), float(right)]


def copies_found_first(data):
    for name in ("photos", "coil20", "orl"):
        paths, random = labelled(data / name)[0], np.random.default_rng(0)
        turned = [Image.open(path).rotate(90 * random.integers(4), expand=True) for path in paths[::4]]
        copies = [resized(picture, 2 ** random.uniform(-1, 1)) for picture in turned]
        firsts = [cdist(describe(f, copies), describe(f, paths)).argmin(axis=1) for f in METHODS.values()]
        yield [name, *(float(100 * (first == np.arange(0, len(paths), 4)).mean()) for first in firsts)]


def tables(data):
    header = ["Set", "Method", "Nearest-neighbour errors", "mAP", "Nearest cluster, % of odd views"]
    yield "Retrieval and recognition", header, ranking(data)
    yield (
        "Turned and resized copies that retrieve their original first, %",
        ["Set", *METHODS],
        copies_found_first(data),
    )
