"""How long each call takes to obey Ctrl-C."""

import os
import signal
import threading
import time
from functools import partial

import numpy as np
from skimage import data as pictures

import shapeext as sx

COIN = 15, 25, 75, 85


def calls_on(image):
    example = [sx.Example(pictures.coins(), box=COIN)]
    features = sx.extract_features(image)
    calls = {
        "extract_features": partial(sx.extract_features, image),
        "match_features": partial(sx.match_features, features, features),
        "shape_spectrum": partial(sx.shape_spectrum, image),
        "signature": partial(sx.signature, image),
    }
    for method in ("category", "rigid"):
        calls[f"find, {method}"] = partial(sx.train(example, method).find, image)
    return calls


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


def tables(data):
    yield "Ctrl-C on 12.6 megapixels, all cores", ["call", "longest wait of 5, ms"], interrupt_rows()
