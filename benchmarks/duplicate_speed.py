"""Indexing and grouping 1,000 photographs, beside hashing them."""

import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import shapeext as sx
from benchmarks.duplicates import copy_changes
from benchmarks.retrieval import phash
from shapeext.io.files import list_images

SIZE = 481, 321


def distinct_photographs(data):
    """Yield the real ones, and then mosaics of their parts, turned and mirrored so that all differ."""
    photos, random = [Image.open(path) for path in list_images(data / "photos")], np.random.default_rng(0)
    yield from photos
    while True:
        mosaic, (x, y) = (
            Image.new("RGB", SIZE),
            np.multiply(SIZE, random.uniform(0.35, 0.65, 2)).astype(int).tolist(),
        )
        for (left, right), (top, bottom) in itertools.product([(0, x), (x, SIZE[0])], [(0, y), (y, SIZE[1])]):
            source = photos[random.integers(len(photos))].transpose(random.integers(7))
            start = random.integers(np.subtract(source.size, (right - left, bottom - top)) + 1).tolist()
            mosaic.paste(source.crop((*start, start[0] + right - left, start[1] + bottom - top)), (left, top))
        yield mosaic


def write_collection(data, folder, count, copies):
    changes = itertools.cycle(copy_changes().values())
    for number, picture in enumerate(itertools.islice(distinct_photographs(data), count - copies)):
        picture.save(folder / f"{number}.jpg", quality=92)
        if number < copies:
            change, quality = next(changes)
            change(picture).save(folder / f"{number} copy.jpg", quality=quality)


def timed(call):
    """Return a call's result and the processor seconds that it took."""
    start = time.process_time()
    return call(), time.process_time() - start


def row(data, count, copies):
    with tempfile.TemporaryDirectory() as name, sx.Index(Path(name, "index.db")) as index:
        write_collection(data, Path(name), count, copies)
        paths = list_images(name)
        phash(paths[0])  # its first call imports SciPy
        hashing = timed(lambda: [phash(path) for path in paths])[1]
        adding = timed(lambda: index.add(name, workers=1))[1]
        (groups, first), (_, second) = (timed(lambda: index.duplicates(workers=1)) for _ in range(2))
        each = [1000 * seconds / count for seconds in (adding, first, second, hashing)]
        return [copies, len(groups), *each, (adding + first) / hashing]


def tables(data, count=1000):
    header = [
        "Copies",
        "Groups",
        "`add`, ms each",
        "`duplicates`",
        "Second run",
        "`imagehash.phash`",
        "Times pHash",
    ]
    yield (
        f"Indexing and grouping {count:,} photographs",
        header,
        (row(data, count, copies) for copies in (0, count // 10, count // 2)),
    )
