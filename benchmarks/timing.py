"""Fair measurements of time and memory."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

_ALONE = """
import sys, time, cv2, numpy as np, shapeext as sx
from benchmarks.timing import peak_bytes, restart_peak
from skimage import data
cv2.setNumThreads(1)
horse = sx.Example(np.pad(data.horse()[::2, ::2], 8, constant_values=True))
{models}
def call(image): return {call}
image = np.load(sys.argv[1])
call(data.camera()[:128, :128].copy())
before, times = restart_peak(), []
while len(times) < 2 or sum(times) < 0.3:
    start = time.perf_counter(); call(image); times.append(time.perf_counter() - start)
print(1000 * min(times), (peak_bytes() - before) / image.size)
"""


def milliseconds(*calls, seconds=2.0):
    """Return each call's best time. The calls take turns, so that a busy moment slows them all."""
    best = [float("inf")] * len(calls)
    end, rounds = time.perf_counter() + seconds, 0
    while rounds < 2 or time.perf_counter() < end:
        for i, call in enumerate(calls):
            start = time.perf_counter()
            call()
            best[i] = min(best[i], 1000 * (time.perf_counter() - start))
        rounds += 1
    return best


def peak_bytes():
    """Linux's high-water mark of this process's memory. Unlike getrusage's, it is not inherited."""
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def restart_peak():
    """Lower the high-water mark to the memory now in use, and return that."""
    Path("/proc/self/clear_refs").write_text("5")
    return peak_bytes()


def measured(call, image):
    """Return the milliseconds and the peak bytes a pixel of an expression, in a process of its own.

    It may use `image`, and the models `category` and `rigid`.
    """
    models = "; ".join(
        f"{name} = sx.train([horse], {name!r})" for name in ("category", "rigid") if name in call
    )
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "image.npy"), image)
        command = [sys.executable, "-c", _ALONE.format(call=call, models=models), Path(folder, "image.npy")]
        return tuple(map(float, subprocess.check_output(command).split()))
