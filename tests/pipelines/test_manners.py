"""Ctrl-C, silence, and a light import."""

import logging
import subprocess
import sys

import pytest

import shapeext as sx
from shapeext.recognition.training import METHODS
from tests.pipelines.scenes import scene, trained

INTERRUPTED = """
import itertools, os, signal, sys, threading
import numpy as np
import shapeext as sx

rows = np.random.default_rng(0).random((2_000_000, 8), np.float32)
image = rows[:5000].reshape(200, 200)
workers = int(sys.argv[1])
calls = [
    lambda: sx.match_features(rows, rows, workers=workers),
    lambda: all(sx.extract_many(itertools.repeat(image), workers=workers)),
]
sx.match_features(rows[:9], rows[:9]), list(sx.extract_many([image]))
signal.signal(signal.SIGINT, signal.default_int_handler)
# On Windows, Ctrl-C raises the signal in a thread of its own.
send = signal.raise_signal if os.name == "nt" else lambda number: os.kill(os.getpid(), number)
for call in calls:
    threading.Timer(0.5, send, [signal.SIGINT]).start()
    try:
        call()
    except KeyboardInterrupt:
        print("stopped")
print(len(sx.match_features(rows[:9], rows[:9])))
"""


def output_of(script, *arguments):
    return subprocess.check_output([sys.executable, "-c", script, *arguments], text=True, timeout=120).split()


@pytest.mark.parametrize("workers", ["1", "2"])
def test_ctrl_c_ends_calls_that_would_outlast_the_test(workers):
    assert output_of(INTERRUPTED, workers) == ["stopped", "stopped", "9"]


def test_the_library_logs_and_prints_nothing(capfd, caplog, files, tmp_path):
    broken = tmp_path / "broken.png"
    broken.write_bytes(files[0].read_bytes()[:60])
    with caplog.at_level(logging.INFO, "shapeext"):
        for method in METHODS:
            list(sx.find_many(trained.__wrapped__(method), [scene(1), broken]))
        index = sx.Index()
        index.add([*files, broken])
        index.search(scene(1)), index.duplicates()
    assert capfd.readouterr() == ("", "")
    assert "broken.png" in caplog.text
    assert not logging.getLogger("shapeext.batch").handlers


def test_importing_loads_no_heavy_package():
    loaded = output_of("import sys, shapeext; print(*sys.modules)")
    assert not {"scipy", "skimage", "matplotlib", "PIL", "sklearn", "distributed"} & set(loaded)
