"""Groups of copies and of edits among photographs, beside pHash."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageOps
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import shapeext as sx
from benchmarks.ranking import labelled
from benchmarks.retrieval import describe, phash, resized
from tests.retrieval.edits import EDITS

PHASH_BITS_APART = 10  # imagededup's default threshold
HEADER = [
    "Change",
    "Grouped, %",
    "Original first, %",
    "False groups",
    "pHash grouped, %",
    "pHash false groups",
]


def cropped(picture, area, random):
    width, height = (round(side * area**0.5) for side in picture.size)
    left, top = (int(random.integers(room + 1)) for room in (picture.width - width, picture.height - height))
    return picture.crop((left, top, left + width, top + height))


def copy_changes():
    """Return each change with the JPEG quality at which its result is saved."""
    random = np.random.default_rng(0)
    return {
        "JPEG quality 30": (lambda picture: picture, 30),
        "half size": (lambda picture: resized(picture, 0.5), 90),
        "mirror": (lambda picture: picture.transpose(Image.FLIP_LEFT_RIGHT), 90),
        "17 degree turn": (lambda picture: picture.rotate(17, Image.BILINEAR), 90),
        "17 degree turn, on a larger canvas": (lambda picture: picture.rotate(17, Image.BILINEAR, True), 90),
        "crop to 70% of the area, anywhere": (lambda picture: cropped(picture, 0.7, random), 90),
        "brighter by 30%": (lambda picture: ImageEnhance.Brightness(picture).enhance(1.3), 90),
        "grey": (lambda picture: picture.convert("L"), 90),
        "white border": (lambda picture: ImageOps.expand(picture, 30, "white"), 90),
    }


def grouping(pairs, groups):
    """Return the percentage of pairs that share a group, and the groups that hold different pictures."""
    sources = {str(path): number for number, pair in enumerate(pairs) for path in pair}
    together = sum(any({str(a), str(b)} <= set(group) for group in groups) for a, b in pairs)
    return 100 * together / len(pairs), sum(len({sources[key] for key in group}) > 1 for group in groups)


def phash_groups(paths):
    bits = describe(phash, paths)
    count, numbers = connected_components(cdist(bits, bits, "cityblock") <= PHASH_BITS_APART)
    return [[str(paths[row]) for row in np.flatnonzero(numbers == number)] for number in range(count)]


def changed(data, changes, edited):
    originals = [path.resolve() for path in labelled(data / "photos")[0]]
    for title, (change, quality) in changes.items():
        with tempfile.TemporaryDirectory() as folder, sx.Index() as index:
            copies = [Path(folder, path.name).resolve() for path in originals]
            pairs = list(zip(originals, copies, strict=True))
            for original, copy in pairs:
                change(Image.open(original)).save(copy, quality=quality)
            index.add(originals + copies, workers=1)
            ours = index.duplicates(edited=edited, workers=1)
            grouped, false = grouping(pairs, ours)
            first = 100 * sum(Path(group[0]) in originals for group in ours) / len(pairs)
            row = [title, grouped, first, false, *grouping(pairs, phash_groups(originals + copies))]
            yield [*row, len(index.duplicates(workers=1))] if edited else row


def look_alikes(data):
    paths = labelled(data / "orl")[0]
    with sx.Index() as index:
        index.add(paths, workers=1)
        found = {
            "`duplicates()`": index.duplicates(workers=1),
            "`duplicates(edited=True)`": index.duplicates(edited=True, workers=1),
            "pHash": phash_groups(paths),
        }
    for title, groups in found.items():
        yield [title, sum(len(group) for group in groups if len(group) > 1)]


def tables(data):
    yield "Duplicates among 100 photographs and their copies", HEADER, changed(data, copy_changes(), False)
    edits = {title: (edit, 85) for title, edit in EDITS.items()}
    yield "Edits of 100 photographs", [*HEADER, "Taken for copies"], changed(data, edits, True)
    yield "Look-alikes: 400 different exposures of 40 faces", ["Method", "Images grouped"], look_alikes(data)
