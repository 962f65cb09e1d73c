"""Fair measurements of time and memory."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits


def hold_libraries_to_one_thread():
    cv2.setNumThreads(1)
    threadpool_limits(1)


def milliseconds(*calls, seconds=2.0, least_rounds=2):
    """Return each call's best time. The calls take turns, so that a busy moment slows them all.

    A quick call is repeated within its turn, so that none pays for the caches that another has emptied.
    """
    best = [float("inf")] * len(calls)
    end, rounds = time.perf_counter() + seconds, 0
    while rounds < least_rounds or time.perf_counter() < end:
        for i, call in enumerate(calls):
            for _ in range(2 if best[i] < 500 else 1):
                start = time.perf_counter()
                call()
                best[i] = min(best[i], 1000 * (time.perf_counter() - start))
        rounds += 1
    return best


def peak_bytes():
    """Linux's high-water mark of this process's memory. Unlike getrusage's, it is not inherited."""
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def bytes_taken(call):
    """Return how far a call raises this process's memory at its peak."""
    Path("/proc/self/clear_refs").write_text("5")  # lowers the mark to what is in use
    before = peak_bytes()
    call()
    return peak_bytes() - before


def alone(function, *arguments):
    """Call a function in a new process, whose memory nothing else has used."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), hold_libraries_to_one_thread) as pool:
        return pool.submit(function, *arguments).result()
