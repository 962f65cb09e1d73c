"""Documents and screenshots that differ in one word or number, and their halved JPEG copies."""

import tempfile
from pathlib import Path

import shapeext as sx
from benchmarks.duplicates import grouping, phash_groups
from benchmarks.retrieval import resized
from tests.retrieval.documents import KINDS


def rows(count):
    with tempfile.TemporaryDirectory() as folder, sx.Index() as index:
        pairs = []
        for kind, draw in KINDS.items():
            for number in range(count // len(KINDS)):
                original, copy = (Path(folder, f"{kind} {number}.{end}").resolve() for end in ("png", "jpg"))
                (page := draw(number)).save(original, compress_level=1)
                resized(page, 0.5).save(copy)
                pairs.append((original, copy))
        index.add(folder)
        paths = [path for pair in pairs for path in pair]
        for title, groups in (("shapeext", index.duplicates()), ("pHash", phash_groups(paths))):
            originals = (sum(key.endswith(".png") for key in group) for group in groups)
            yield [title, sum(count for count in originals if count > 1), *grouping(pairs, groups)]


def tables(data, count=500):
    header = ["Method", "Originals grouped together", "Copies with their original, %", "False groups"]
    yield f"{count} documents and screenshots that differ in one word", header, rows(count)
