"""The loop over levels, which threads share without the GIL.

There are two kinds of task: to prepare a level (its contours, energy and seeds), and to search it between
its neighbours. Threads take tasks in one fixed order and wait only for earlier ones. Levels live in a ring
of slots, whose memory is used again.
"""

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport (WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock,
                               PyThread_release_lock, PyThread_type_lock)
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from shapeext._kernels cimport Memory, allocate
from shapeext.features._affine cimport fit_ellipse
from shapeext.features._circles cimport fit_circle
from shapeext.features._descriptors cimport AnnulusHistograms
from shapeext.features._edges cimport Contours, Neighbourhood, Tracing
from shapeext.features._peaks cimport Level, Peak, find_peaks
from shapeext.features._saliency cimport Circle, LevelSaliency


cdef extern from * nogil:
    """
    #define add_shared(place, value) __atomic_fetch_add(place, value, __ATOMIC_ACQ_REL)
    #define load_shared(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
    #define store_shared(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
    """
    int32_t add_shared(int32_t*, int32_t)
    int32_t load_shared(int32_t*)
    void store_shared(int32_t*, int32_t)

cdef enum:
    PREPARE, SEARCH
    SLOW_LEVEL = 1_000_000  # pixels; before a task on one so large, Ctrl-C is looked for


cdef struct Row:
    double[6] ellipse
    double saliency, on_stroke


cdef struct Step:
    # One level: its grid, the objects that `LevelSearch.owned` keeps alive, and its progress.
    double x, y, step
    Py_ssize_t pixels, count
    void* tracing  # or NULL, if a Python function traces it
    void* slot
    void* rows
    void* bins
    PyThread_type_lock[2] unfinished  # each is held until that task has ended
    int32_t searches_left


@cython.final
cdef class Workspace:
    """What one thread needs for itself."""
    cdef Memory scratch, slots
    cdef Neighbourhood near

    def __cinit__(self):
        self.scratch, self.slots, self.near = Memory.__new__(Memory), Memory.__new__(Memory), Neighbourhood()


@cython.final
cdef class LevelSearch:
    """One search, for which `workers` threads call `work`. `levels.search_levels` explains the arguments."""
    cdef Step* steps
    cdef int32_t* tasks  # twice the level, plus the kind
    cdef int levels, task_count, ring, window
    cdef int32_t next_task, failed, strongest, least
    cdef double cut, shrinkage
    cdef double[4] bounds
    cdef float radius, width, locality
    cdef bint affine, is_shared
    cdef AnnulusHistograms annulus
    cdef object tracings, describe, revise, memory
    cdef list owned, descriptions

    def __cinit__(self, tracings, grids, Circle circle, revise, describe, bint affine, settings,
                  int32_t least, bounds, int workers):
        self.tracings, self.revise, self.describe, self.affine = tracings, revise, describe, affine
        self.annulus = describe if isinstance(describe, AnnulusHistograms) else None
        self.window, self.cut, self.least, self.bounds = settings.window, settings.cut, least, bounds
        self.radius, self.locality = settings.radius, settings.locality
        self.width = settings.locality * settings.radius
        # Smoothing with a variance of 4 / alpha^2 pulls a curved edge inwards by variance / (2 radius).
        self.shrinkage = 2 / (settings.alpha**2 * settings.radius)
        self.is_shared, self.ring = workers > 1, min(1 + 2 * workers, len(grids))
        self.memory = allocate(len(grids) * (sizeof(Step) + 2 * sizeof(int32_t)), zeroed=True)
        self.steps, self.levels = <Step*>(<Memory>self.memory).start, len(grids)
        self.tasks = <int32_t*>(self.steps + self.levels)
        self.owned = [Level.__new__(Level, LevelSaliency.__new__(LevelSaliency, Contours(), circle), None)
                      for _ in range(self.ring)]
        self.descriptions = [None] * self.levels
        cdef int number
        for number in range(self.levels):
            self.plan(number, grids[number], tracings[number])
        # A level is searched some tasks after its neighbours were started, so that threads seldom wait.
        for number in range(self.levels + workers - 1):
            if number < self.levels:
                self.add_task(number, PREPARE)
            if number > workers:
                self.add_task(number - workers, SEARCH)

    def __dealloc__(self):
        cdef int number, kind
        for number in range(self.levels):
            for kind in range(2):
                if self.steps[number].unfinished[kind] != NULL:
                    PyThread_free_lock(self.steps[number].unfinished[kind])

    cdef plan(self, int number, grid, tracing):
        cdef Step* step = self.steps + number
        cdef Memory rows = Memory.__new__(Memory), bins = Memory.__new__(Memory)
        step.x, step.y, step.step, width, height = grid
        step.pixels, step.tracing = width * height, <void*>tracing if isinstance(tracing, Tracing) else NULL
        step.slot, step.rows, step.bins = <void*>self.owned[number % self.ring], <void*>rows, <void*>bins
        step.searches_left = min(number + 1, self.levels - 2) - max(number - 1, 1) + 1
        self.owned += rows, bins

    cdef add_task(self, int number, int kind):
        self.tasks[self.task_count] = 2 * number + kind
        self.task_count += 1
        if self.is_shared:
            self.steps[number].unfinished[kind] = PyThread_allocate_lock()
            if self.steps[number].unfinished[kind] == NULL:
                raise MemoryError("no memory left for a lock")
            PyThread_acquire_lock(self.steps[number].unfinished[kind], WAIT_LOCK)

    def work(self):
        """Do tasks until none is left, or one has failed on any thread."""
        cdef Workspace own = Workspace()
        cdef int task
        with nogil:
            while not load_shared(&self.failed):
                task = add_shared(&self.next_task, 1)
                if task >= self.task_count:
                    break
                self.attempt(self.tasks[task] // 2, self.tasks[task] % 2, own)

    cdef int attempt(self, int number, int kind, Workspace own) except -1 nogil:
        cdef bint succeeded = False
        try:
            if self.steps[number].pixels > SLOW_LEVEL:
                with gil:
                    PyErr_CheckSignals()
            if kind == PREPARE and self.wait(number - self.ring, SEARCH):
                self.prepare(number, <Level>self.steps[number].slot, own)
            elif kind == SEARCH and self.wait(number, PREPARE):
                self.search(number, <Level>self.steps[number].slot, own)
            succeeded = True
        finally:
            if not succeeded:
                store_shared(&self.failed, True)
            if self.is_shared:
                PyThread_release_lock(self.steps[number].unfinished[kind])
        return 0

    cdef bint wait(self, int middle, int kind) noexcept nogil:
        """Wait for the tasks of this kind on three levels, and return whether the search is still sound."""
        cdef int number
        for number in range(max(middle - 1, 0), middle + 2 if middle >= 0 else 0):
            if self.steps[number].unfinished[kind] != NULL:
                PyThread_acquire_lock(self.steps[number].unfinished[kind], WAIT_LOCK)
                PyThread_release_lock(self.steps[number].unfinished[kind])
        return not load_shared(&self.failed)

    cdef int prepare(self, int number, Level level, Workspace own) except -1 nogil:
        cdef Step* step = self.steps + number
        if step.tracing != NULL:
            (<Tracing>step.tracing).run(level.saliency.contours, own.scratch)
        else:
            with gil:
                level.saliency.contours = <Contours?>self.tracings[number]()
        level.saliency.measure()
        if self.revise is not None:
            with gil:
                self.revise(level.saliency)
        return level.sow(step.x, step.y, step.step)

    cdef int search(self, int number, Level level, Workspace own) except -1 nogil:
        """Find, fit and describe the maxima of a level while its contours are at hand."""
        cdef Step* step = self.steps + number
        # The strongest so far only prunes what the final cut would drop, so a race changes no result.
        cdef int32_t least = max(self.least, <int32_t>(self.cut * load_shared(&self.strongest)))
        cdef Py_ssize_t count = find_peaks(<Level>(step - 1).slot, level, <Level>(step + 1).slot,
                                           self.window, least, own.scratch), i
        cdef Peak* peaks = <Peak*>own.scratch.start
        for i in range(count):
            if peaks[i].saliency > load_shared(&self.strongest):
                store_shared(&self.strongest, peaks[i].saliency)
            peaks[step.count] = peaks[i]
            step.count += self.owns(step.x + step.step * peaks[i].x, step.y + step.step * peaks[i].y)

        cdef Row* rows = <Row*>(<Memory>step.rows).reserve(step.count * sizeof(Row), False)
        cdef int size = 0 if self.annulus is None else self.annulus.size
        cdef float* bins = <float*>(<Memory>step.bins).reserve(step.count * size * sizeof(float), False)
        for i in range(step.count):
            self.fit(level.saliency.contours, peaks[i], own, rows + i)
            if size:
                self.annulus.describe(own.near, &level.saliency.contours.points, rows[i].ellipse, self.affine,
                                      own.slots, bins + i * size)
        own.scratch.trim()
        if self.annulus is None and self.describe is not None:
            with gil:
                table = np.frombuffer(<Memory>step.rows).reshape(-1, sizeof(Row) // sizeof(double))
                circles = np.ascontiguousarray(table[:, :6 if self.affine else 4])
                self.descriptions[number] = self.describe(level.saliency.contours, circles)
        for i in range(-1, 2):
            if add_shared(&step[i].searches_left, -1) == 1:
                (<Level>step[i].slot).saliency.trim()
        return 0

    cdef inline bint owns(self, double x, double y) noexcept nogil:
        x, y = x + 1e-6, y + 1e-6  # rounding must not decide who owns a seam
        return self.bounds[0] <= x < self.bounds[2] and self.bounds[1] <= y < self.bounds[3]

    cdef inline int fit(self, Contours contours, Peak peak, Workspace own, Row* row) except -1 nogil:
        row.saliency = peak.saliency
        row.on_stroke = fit_circle(own.near, &contours.points, peak, self.radius, self.width, row.ellipse)
        row.ellipse[4] = row.ellipse[5] = 0
        if self.affine:
            fit_ellipse(own.near, &contours.points, self.locality, row.ellipse)
        row.ellipse[2] += self.shrinkage
        return 0

    def results(self):
        """Return (N, 8) rows of an ellipse in the image, its saliency and whether it is on a stroke; and the
        descriptions, in a part for each level."""
        cdef Py_ssize_t total = 0
        cdef int number
        for number in range(self.levels):
            total += self.steps[number].count
        cdef Memory memory = allocate(total * sizeof(Row))
        cdef Row* row = <Row*>memory.start
        cdef Step* step
        for number in range(1, self.levels - 1):
            step = self.steps + number
            memcpy(row, (<Memory>step.rows).start, step.count * sizeof(Row))
            for _ in range(step.count):
                row.ellipse[0] = row.ellipse[0] * step.step + step.x
                row.ellipse[1] = row.ellipse[1] * step.step + step.y
                row.ellipse[2] *= step.step
                row += 1
            if self.descriptions[number] is None:
                shape = step.count, 0 if self.annulus is None else self.annulus.size
                self.descriptions[number] = np.ndarray(shape, np.float32, <Memory>step.bins)
        return np.ndarray((total, 8), np.float64, memory), self.descriptions[1:self.levels - 1]


def gather_rows(parts, const Py_ssize_t[::1] order):
    """Return ``np.concatenate(parts)[order]`` as float32, without holding a third copy."""
    parts = [np.ascontiguousarray(each, np.float32) for each in parts]
    cdef const float[:, ::1] part
    cdef float[:, ::1] out = np.empty((order.shape[0], parts[0].shape[1]), np.float32)
    cdef Memory memory = allocate(sum(map(len, parts)) * sizeof(float*))
    cdef const float** rows = <const float**>memory.start
    cdef Py_ssize_t count = 0, i
    for part in parts:
        for i in range(part.shape[0]):
            rows[count + i] = &part[i, 0]
        count += part.shape[0]
    with nogil:
        for i in range(order.shape[0]):
            memcpy(&out[i, 0], rows[order[i]], out.shape[1] * sizeof(float))
    return out.base
