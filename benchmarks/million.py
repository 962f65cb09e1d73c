"""Candidates for duplicates among a million entries, beside the exact scan. This takes several minutes.

The real search runs, but no file is read or compared. Some entries are real photographs and their copies. The
others' vectors are drawn from normal distributions fitted to those, which have no clusters to help the
search.
"""

import itertools
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import shapeext as sx
from benchmarks.duplicate_speed import write_collection
from benchmarks.timing import alone, peak_bytes
from shapeext.retrieval.duplicates import grouping
from shapeext.retrieval.duplicates.sketches import Sketch, read_sketch

PAIRS = 900
CHUNK = 10_000
POOL = 50_021  # of the parts from which invented views are mixed
VIEW_SHARE = 0.87  # the usual correlation of a view with its whole


def real_pairs(data):
    """Return signatures and sketches; rows 2i and 2i + 1 are a pair."""
    with tempfile.TemporaryDirectory() as folder:
        write_collection(data, Path(folder), 2 * PAIRS, PAIRS)
        paths = [str(Path(folder, f"{n}{end}.jpg")) for n in range(PAIRS) for end in ("", " copy")]
        return np.array([sx.signature(path) for path in paths]), [read_sketch(path) for path in paths]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def like(real, count, seed):
    """Return the real rows, and then invented ones."""
    random, table = np.random.default_rng(seed), np.empty((count, real.shape[1]), np.float16)
    variances, axes = np.linalg.eigh(np.cov(real.T))
    mixing = (axes * np.sqrt(variances.clip(0))).T.astype(np.float32)
    for start in range(0, count, CHUNK):
        noise = random.standard_normal((min(CHUNK, count - start), real.shape[1]), np.float32)
        table[start : start + CHUNK] = unit(noise @ mixing + real.mean(axis=0))
    table[: len(real)] = real
    return table


class Search(grouping.Grouping):
    """Notes which real pairs are proposed, and answers that nothing matches."""

    def __init__(self, signatures, sketches, count, workers):
        self.real, self.found, self.proposed = list(map(Sketch.from_bytes, sketches)), set(), 0
        self.signatures = like(signatures, count, 0)
        self.parts = like(signatures, POOL + len(signatures), 1)[len(signatures) :].astype(np.float32)
        glances = np.array([sketch.glances[0] for sketch in self.real])
        self.glances = like(glances, POOL + len(glances), 2)[len(glances) :].astype(np.float32)
        numbers = np.arange(count)
        files = Files(
            paths=[f"/home/someone/pictures/{number // 1000}/IMG_{number}.jpg" for number in range(count)],
            sides=np.zeros(count, np.int8),
            ages=numbers,
            ranks=numbers.copy(),
            signatures=self.signatures,
            others=np.ones(count, "i8, i8, V12"),
        )
        super().__init__(files, SimpleNamespace(run=self.compare), False, False, workers)

    def compare(self, tasks):
        """Answer the comparisons of close files, which are not screened."""
        self._screen([task.files for task in tasks])
        return [b""] * len(tasks)

    def _screen(self, pairs):
        self.proposed += len(pairs)
        self.found.update(a // 2 for a, b in pairs if b < 2 * PAIRS and a ^ b == 1)
        return []

    def _sketch(self, numbers):
        rows, blank = np.array(numbers, int), self.real[0]
        views = unit(
            VIEW_SHARE * self.signatures[rows, None].astype("f4")
            + 0.45 * self.parts[(4 * rows[:, None] + range(4)) % POOL]
        )
        # Sums of three parts, so that no two entries are alike.
        glances = unit(
            sum(
                self.glances[rows * factor % prime] for factor, prime in ((1, 50021), (7, 49999), (13, 49993))
            )
        )
        return [
            self.real[number]
            if number < 2 * PAIRS
            else Sketch(blank.size, glance[None], blank.frames, blank.miniature, blank.keypoints, own)
            for number, glance, own in zip(numbers, glances, views, strict=True)
        ]

    def scanned(self, pairs):
        """Count the pairs that the same queries would find by an exact scan."""
        count, hit = len(self.signatures), set()
        by_file = self._glances(np.arange(count), by_file=True)[1]
        for asker in itertools.chain.from_iterable((2 * pair, 2 * pair + 1) for pair in pairs):
            sketch = self.real[asker]
            for table, queries, (k, radius) in (
                (self.signatures, self.signatures[asker, None], grouping.CLOSE),
                (self.signatures, np.vstack([self.signatures[asker], sketch.views]), grouping.VIEWS),
                (by_file, sketch.glance_queries(), grouping.GLANCES),
            ):
                queries = queries.astype(np.float32)
                if (own := queries @ table[asker ^ 1].astype(np.float32)).max() < 1 - radius**2 / 2:
                    continue
                products = np.vstack(
                    [
                        table[start : start + CHUNK].astype("f4") @ queries.T
                        for start in range(0, count, CHUNK)
                    ]
                )
                products[[asker, asker ^ 1]] = -1
                is_first = (products.max(axis=0) < own) & (own > 1 - radius**2 / 2)
                if is_first.any() or (products.max(axis=1) > own.max()).sum() < k:
                    hit.add(asker // 2)
        return len(hit)


class Files(SimpleNamespace):
    def __len__(self):
        return len(self.paths)


def row(signatures, sketches, count, workers):
    start, processor = time.perf_counter(), time.process_time()
    (search := Search(signatures, sketches, count, workers)).run()
    seconds, processor, megabytes = (
        time.perf_counter() - start,
        time.process_time() - processor,
        peak_bytes() / 1e6,
    )
    found = len(search.found)
    exact = found + search.scanned(set(range(PAIRS)) - search.found)
    return [
        f"{count:,}",
        seconds,
        processor,
        megabytes,
        search.proposed / count,
        100 * found / PAIRS,
        100 * found / exact,
    ]


def tables(data, counts=(100_000, 1_000_000), workers=2):
    header = [
        "Entries",
        "Seconds",
        "Processor seconds",
        "Peak MB",
        "Candidates each",
        "True pairs found, %",
        "Of the exact scan's, %",
    ]
    real = real_pairs(data)
    yield (
        "Candidates for duplicates, on two cores",
        header,
        (alone(row, *real, count, workers) for count in counts),
    )
