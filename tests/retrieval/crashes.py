"""An indexer that is killed at random moments. The tests and the benchmarks both run it."""

import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np

import shapeext as sx
from tests.retrieval.pictures import blobs

# Committing after every file puts most kills inside a transaction. A file is reported once it is stored.
INDEXER = """
import sys
import shapeext as sx
from shapeext.io.files import list_images
with sx.Index(sys.argv[1]) as index:
    for path in list_images(sys.argv[2]):
        if index.add(path, workers=1).outcomes[0] == "added":
            print(path, flush=True)
"""


def write_blobs(folder, seeds):
    folder.mkdir(exist_ok=True)
    for seed in seeds:
        blobs(seed).save(folder / f"{seed:05}.png")
    return folder


def start_indexer(path, folder):
    return subprocess.Popen([sys.executable, "-c", INDEXER, path, folder], stdout=subprocess.PIPE, text=True)


def is_sound(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def kill_repeatedly(root, kills):
    """Return how many kills cut a transaction short, entries were lost, and files were wrong in the end."""
    path, folder, chance = root / "index.db", root / "images", random.Random(0)
    reported, lost, interrupted, count = set(), set(), 0, 0
    for _ in range(kills):
        write_blobs(folder, range(count, count := len(reported) + 60))
        with start_indexer(path, folder) as indexer:
            reported.add(indexer.stdout.readline().strip())
            time.sleep(chance.uniform(0, 0.03))
            indexer.kill()
            reported.update(line.strip() for line in indexer.stdout if line.endswith("\n"))
        interrupted += (root / "index.db-journal").exists()
        with sx.Index(path) as index:
            lost |= reported - set(index.entries().keys)
            reported |= set(index.entries().keys)
        assert is_sound(path)
    with sx.Index(path) as index:
        keys = index.add(folder).keys
        wrong = (index.signatures(keys) != np.array([sx.signature(key) for key in keys])).any(axis=1).sum()
    return interrupted, len(lost), int(wrong)
