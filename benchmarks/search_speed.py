"""Speed of indexing and searching beside pHash and faiss, and what killing the indexer does."""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import shapeext as sx
from benchmarks.timing import alone, milliseconds, peak_bytes
from shapeext.io.files import list_images
from tests.retrieval.crashes import kill_repeatedly

PHOTO_SIZES = [(1600, 1200), (3000, 2000), (4000, 3000)]
QUERIES = 256
CHUNK = 10_000


def write_jpegs(photos, folder, size, kind, count=12):
    """Enlarged photographs are smoother than a camera's, and mosaics of them are more detailed."""
    folder.mkdir()
    tiles = itertools.cycle(Image.open(path) for path in photos)
    for number in range(count):
        picture = next(tiles).resize(size)
        for corner in (
            itertools.product(range(0, size[0], 321), range(0, size[1], 321)) if kind == "mosaic" else ()
        ):
            picture.paste(next(tiles), corner)
        picture.save(folder / f"{number}.jpg", quality=90)
    return list_images(folder)


def indexing(photos, root, sizes):
    import imagehash

    numbers = itertools.count()

    def index_all(paths):
        with sx.Index(root / f"{next(numbers)}.db") as index:
            index.add(paths, workers=1)

    for size, kind in itertools.product(sizes, ("enlarged", "mosaic")):
        paths = write_jpegs(photos, root / f"{kind} {size}", size, kind, count=40 if size[0] < 2000 else 12)
        ours, theirs = milliseconds(
            lambda paths=paths: index_all(paths),
            lambda paths=paths: [imagehash.phash(Image.open(path)) for path in paths],
        )
        title = f"{size[0] * size[1] / 1e6:.0f} MP {kind}, {paths[0].stat().st_size // 1000} kB"
        yield [title, ours / len(paths), theirs / len(paths), theirs / ours]


def invented(real, count, seed):
    """Yield chunks of signatures: noisy blends of three real ones."""
    random = np.random.default_rng(seed)
    for start in range(0, count, CHUNK):
        size = min(CHUNK, count - start)
        chosen = real[random.integers(len(real), size=(size, 3))]
        rows = np.einsum("nk,nkd->nd", random.dirichlet(np.ones(3), size), chosen)
        rows += random.normal(0, 0.02, rows.shape)
        yield (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def build(path, real, count):
    with sx.Index(path) as index:
        for number, rows in enumerate(invented(real, count, 0)):
            index.add_signatures([f"photos/{number}/{row}.jpg" for row in range(len(rows))], rows)
    return path


def peak_megabytes(path, queries):
    with sx.Index(path) as index:
        index.search_many(queries, workers=1)
    return peak_bytes() / 1e6


def searching(path, real, count):
    import faiss

    queries, flat = next(invented(real, QUERIES, 1)), faiss.IndexFlatL2(real.shape[1])
    faiss.omp_set_num_threads(1)
    for rows in invented(real, count, 0):
        flat.add(rows)
    with sx.Index(path) as index:
        shared = [
            len({f"photos/{row // CHUNK}/{row % CHUNK}.jpg" for row in rows} & set(hits.keys))
            for hits, rows in zip(index.search_many(queries), flat.search(queries, 10)[1], strict=True)
        ]
        megabytes = alone(peak_megabytes, path, queries)
        for batch in (queries[:1], queries):
            ours, theirs = milliseconds(
                lambda batch=batch: index.search_many(batch, workers=1),
                lambda batch=batch: flat.search(batch, 10),
            )
            recall = 10 * float(np.mean(shared))
            yield [len(batch), ours / len(batch), theirs / len(batch), theirs / ours, recall, megabytes]


def cold_search_seconds(path, query):
    start = time.perf_counter()
    command = [sys.executable, "-m", "shapeext", "search", path, query, "--workers", "1"]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    return time.perf_counter() - start


def tables(data, count=1_000_000, sizes=PHOTO_SIZES, kills=100):
    photos = list_images(data / "photos")
    real = np.array([sx.signature(path) for path in list_images([*photos, data / "coil20", data / "orl"])])
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        header = ["JPEG files", "Index.add, ms each", "imagehash.phash", "Ratio"]
        yield "Indexing", header, indexing(photos, root, sizes)

        header = ["Queries at once", "ms each", "faiss IndexFlatL2", "Ratio", "% of its top ten", "Peak MB"]
        yield (
            f"Searching {count:,} signatures",
            header,
            searching(build(root / "large.db", real, count), real, count),
        )

        path = build(root / "small.db", real, count // 10)
        seconds = [cold_search_seconds(path, photos[0]) for _ in range(5)]
        rows = [[float(np.median(seconds)), max(seconds)]]
        yield f"`shapeext search` on {count // 10:,} images, in a new process", ["Median, s", "Slowest"], rows

        header = ["Kills", "Inside a transaction", "Entries lost", "Wrong after resuming"]
        yield "Killing the indexer", header, [[kills, *kill_repeatedly(root, kills)]]
