"""Ranking, recognition and copy detection, beside the paper's plain spectrum and pHash."""

import tempfile
from pathlib import Path

import imagehash
import numpy as np
from PIL import Image
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import shapeext as sx
from benchmarks.ranking import labelled, leave_one_out

PHASH_BITS_APART = 10  # imagededup's default threshold


def phash(image):
    """The Euclidean distance of these bits is the square root of their Hamming distance."""
    return imagehash.phash(image if isinstance(image, Image.Image) else Image.open(image)).hash.ravel()


METHODS = {"signature": sx.signature, "plain spectrum": sx.shape_spectrum, "pHash": phash}


def describe(method, images):
    return np.array([method(image) for image in images], float)


def resized(picture, factor):
    return picture.resize([round(factor * side) for side in picture.size])


def cropped(picture, area, random):
    width, height = (round(side * area**0.5) for side in picture.size)
    left, top = random.integers(picture.width - width + 1), random.integers(picture.height - height + 1)
    return picture.crop((left, top, left + width, top + height))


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


def grouping(pairs, groups):
    """Return the percentage of pairs that share a group, and the groups that hold different pictures."""
    sources = {str(path): number for number, pair in enumerate(pairs) for path in pair}
    together = sum(any({str(a), str(b)} <= set(group) for group in groups) for a, b in pairs)
    return 100 * together / len(pairs), sum(len({sources[key] for key in group}) > 1 for group in groups)


def phash_groups(paths):
    bits = describe(phash, paths)
    count, numbers = connected_components(cdist(bits, bits, "cityblock") <= PHASH_BITS_APART)
    return [[str(paths[row]) for row in np.flatnonzero(numbers == number)] for number in range(count)]


def duplicates(data):
    random = np.random.default_rng(0)
    changes = {
        "JPEG quality 30": (lambda picture: picture, 30),
        "half size": (lambda picture: resized(picture, 0.5), 90),
        "mirror": (lambda picture: picture.transpose(Image.FLIP_LEFT_RIGHT), 90),
        "17 degree turn": (lambda picture: picture.rotate(17, Image.BILINEAR), 90),
        "17 degree turn, on a larger canvas": (lambda picture: picture.rotate(17, Image.BILINEAR, True), 90),
        "crop to 70% of the area, anywhere": (lambda picture: cropped(picture, 0.7, random), 90),
    }
    originals = [path.resolve() for path in labelled(data / "photos")[0]]
    for title, (change, quality) in changes.items():
        with tempfile.TemporaryDirectory() as folder, sx.Index() as index:
            copies = [Path(folder, path.name).resolve() for path in originals]
            pairs = list(zip(originals, copies, strict=True))
            for original, copy in pairs:
                change(Image.open(original)).save(copy, quality=quality)
            index.add(originals + copies, workers=1)
            ours, theirs = index.duplicates(workers=1), phash_groups(originals + copies)
            yield [title, *grouping(pairs, ours), *grouping(pairs, theirs)]


def look_alikes(data):
    with sx.Index() as index:
        index.add(data / "orl", workers=1)
        paths = labelled(data / "orl")[0]
        for title, groups in (("shapeext", index.duplicates(workers=1)), ("pHash", phash_groups(paths))):
            yield [title, sum(len(group) for group in groups if len(group) > 1)]


def tables(data):
    header = ["Set", "Method", "Nearest-neighbour errors", "mAP", "Nearest cluster, % of odd views"]
    yield "Retrieval and recognition", header, ranking(data)
    yield (
        "Turned and resized copies that retrieve their original first, %",
        ["Set", *METHODS],
        copies_found_first(data),
    )
    header = ["Change", "Grouped, %", "False groups", "pHash grouped, %", "pHash false groups"]
    yield "Duplicates among 100 photographs and their copies", header, duplicates(data)
    yield "Look-alikes: 400 different exposures of 40 faces", ["Method", "Images grouped"], look_alikes(data)
