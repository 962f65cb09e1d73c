"""What a pipeline pays: the import, memory over many calls, the wait after Ctrl-C, and using the wheel."""

import gc
import os
import platform
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from skimage import data as pictures

import shapeext as sx
from benchmarks.timing import milliseconds
from wheels.common import DIST, ROOT, wheel_pattern

CALLS = 10_000
COIN = 15, 25, 75, 85


def calls_on(image, workers=None):
    example = [sx.Example(pictures.coins(), box=COIN)]
    features = sx.extract_features(image)
    calls = {
        "extract_features": partial(sx.extract_features, image, workers=workers),
        "match_features": partial(sx.match_features, features, features, workers=workers),
        "shape_spectrum": partial(sx.shape_spectrum, image, workers=workers),
        "signature": partial(sx.signature, image),
    }
    for method in ("category", "rigid"):
        calls[f"find, {method}"] = partial(sx.train(example, method).find, image, workers=workers)
    return calls


def import_rows():
    statements = ["import numpy", "import shapeext", "import shapeext; shapeext.extract_features"]
    times = milliseconds(
        *(partial(subprocess.check_call, [sys.executable, "-c", s]) for s in statements), seconds=5
    )
    return [[f"`{text}`", taken, taken - times[0]] for text, taken in zip(statements, times, strict=True)]


def memory_rows():
    def megabytes_after(call, count):
        for _ in range(count):
            call()
        gc.collect()
        return psutil.Process().memory_info().rss / 1e6

    for name, call in calls_on(pictures.coins()[20:90, 10:80]).items():
        before, after = megabytes_after(call, 200), megabytes_after(call, CALLS)
        yield name, before, after, 100 * (after / before - 1)


def wait_after_interrupt(call, delay):
    """Return the milliseconds from the signal until the call has raised and its threads have ended."""
    others = set(threading.enumerate())
    due = time.perf_counter() + delay
    threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        while True:
            call()
    except KeyboardInterrupt:
        for thread in set(threading.enumerate()) - others:
            thread.join()
    return 1000 * (time.perf_counter() - due)


def interrupt_rows():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    image = np.tile(pictures.camera(), (6, 8))
    calls = calls_on(image) | {"train": partial(sx.train, [sx.Example(pictures.coins(), box=COIN)] * 20)}
    for name, call in calls.items():
        yield name, max(wait_after_interrupt(call, delay) for delay in (0.05, 0.2, 0.5, 1, 2))


def print_times():
    for name, call in calls_on(pictures.coins(), workers=1).items():
        print(name, *milliseconds(call, seconds=1), sep="\t")


def wheel_rows(wheel):
    """Each build runs in a process of its own, and they take turns."""
    with TemporaryDirectory() as installed:
        subprocess.check_call(
            [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", installed, wheel]
        )
        best = {}
        for _ in range(3):
            for column, folder in enumerate([str(ROOT), installed]):
                script = "from benchmarks.pipelines import print_times; print_times()"
                paths = {"PYTHONPATH": os.pathsep.join([folder, str(ROOT)])}
                lines = subprocess.check_output(
                    [sys.executable, "-P", "-c", script], env=os.environ | paths, text=True
                )
                for name, taken in (line.split("\t") for line in lines.splitlines()):
                    times = best.setdefault(name, [np.inf, np.inf])
                    times[column] = min(times[column], float(taken))
    return [[name, source, built, built / source] for name, (source, built) in best.items()]


def tables(data):
    yield "Starting Python and importing", ["statement", "ms", "ms over NumPy"], import_rows()
    yield (
        f"Resident memory over {CALLS:,} calls",
        ["call", "MB before", "MB after", "growth, %"],
        memory_rows(),
    )
    yield "Ctrl-C on 12.6 megapixels, all cores", ["call", "longest wait of 5, ms"], interrupt_rows()
    wheels = list(DIST.glob(wheel_pattern(platform.machine())))
    rows = wheel_rows(wheels[0]) if wheels else [["no wheel: run `make wheels`", "", "", ""]]
    yield "The wheel against the source build", ["call", "source, ms", "wheel, ms", "ratio"], rows
