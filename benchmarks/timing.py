"""Fair timings."""

import time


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
