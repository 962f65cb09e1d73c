"""Maxima of saliency over position and scale, found without computing most of the entropies.

Entropy is bounded, so a position whose energy times that bound is below a saliency already seen in
its window cannot be a maximum. A floor map holds those saliencies; it only saves work, because every
position that gets past it is then compared with its whole window.
"""

import numpy as np

cimport cython
from libc.stdint cimport int16_t, int32_t

from shapeext._kernels cimport kernels
from shapeext.features._saliency cimport FULL_ENTROPY, LevelSaliency


cdef struct Peak:
    int32_t x, y, saliency


def seeds(LevelSaliency level):
    """Return (N, 3) rows of x, y and saliency at the greatest energy of each 8 x 8 block: first floors."""
    cdef int width = level.width, height = level.height, top, left, x, y, rows, count = 0
    cdef int32_t[:, ::1] found = np.empty(((width // 8 + 1) * (height // 8 + 1), 3), np.int32)
    cdef int16_t[::1] column_memory = np.empty(width + 8, np.int16)
    cdef int16_t* columns = &column_memory[0]
    cdef const int16_t* energies
    cdef int16_t best, entry
    cdef int32_t ranked
    with nogil:
        for top in range(0, height, 8):
            rows = min(8, height - top)
            for x in range(width + 8):
                columns[x] = 0
            for y in range(rows):
                energies = level.energies + (top + y) * level.stride
                for x in range(width):
                    entry = (energies[x] & ~7) | y  # the low bits carry the row through the maximum
                    best = columns[x]
                    columns[x] = entry if entry > best else best
            for left in range(0, width, 8):
                ranked = 0
                for x in range(8):
                    ranked = max(ranked, columns[left + x] << 3 | x)
                if ranked >> 6:
                    x, y = left + (ranked & 7), top + (ranked >> 3 & 7)
                    found[count, 0], found[count, 1], found[count, 2] = x, y, level.at(x, y)
                    count += 1
    return found.base[:count]


@cython.final
cdef class Neighbour:
    """A level as the searched level sees it: its pixel (x, y) lies nearest to ``origin + ratio * (x, y)``."""
    cdef LevelSaliency level
    cdef const int32_t[:, ::1] seeds
    cdef double x, y, ratio

    def __cinit__(self, LevelSaliency level, seeds, double x, double y, double ratio):
        self.level, self.seeds, self.x, self.y, self.ratio = level, seeds, x, y, ratio

    cdef void raise_floors(self, int16_t[:, ::1] floors, int width, int half) noexcept nogil:
        """Raise the floor of every position that has one of the seeds in its window."""
        cdef double reach = half + 0.499, inverse = 1 / self.ratio, x, y
        cdef Py_ssize_t i
        for i in range(self.seeds.shape[0]):
            x, y = self.seeds[i, 0] - self.x, self.seeds[i, 1] - self.y
            raise_floor(floors, width, whole(inverse * (x - reach)) + 1, whole(inverse * (y - reach)) + 1,
                        whole(inverse * (x + reach)) + 1, whole(inverse * (y + reach)) + 1, self.seeds[i, 2])

    cdef bint beats(self, Peak peak, int half, int order, int32_t* columns) noexcept nogil:
        """Whether the window holds a greater saliency. Ties go to the finer level, then reading order."""
        cdef int x = whole(self.x + self.ratio * peak.x + 0.5), y = whole(self.y + self.ratio * peak.y + 0.5)
        cdef int left = max(x - half, 0), width = min(x + half + 1, self.level.width) - left
        cdef int top = max(y - half, 0), height = min(y + half + 1, self.level.height) - top, i, row, column
        cdef int16_t needed = (peak.saliency - 1) // FULL_ENTROPY + 1
        cdef int32_t saliency
        if width <= 0 or height <= 0:
            return False
        for i in range(kernels().reach_value(self.level.energies + top * self.level.stride + left,
                                             self.level.stride, width, height, needed, columns)):
            row, column = top + (columns[i] >> 5), left + (columns[i] & 31)
            saliency = self.level.at(column, row)
            if saliency > peak.saliency:
                return True
            if saliency == peak.saliency and (order < 0 if order else row < y or (row == y and column < x)):
                return True
        return False


cdef inline int whole(double value) noexcept nogil:
    return <int>(value + 64) - 64  # floor, for the values above -64 that occur


cdef inline void raise_floor(int16_t[:, ::1] floors, int width, int left, int top, int right, int bottom,
                             int32_t saliency) noexcept nogil:
    left, top = max(left, 0), max(top, 0)
    right, bottom = min(right, width), min(bottom, <int>floors.shape[0])
    if left < right and top < bottom:
        kernels().raise_floor(&floors[top, left], floors.shape[1], right - left, bottom - top,
                              saliency // FULL_ENTROPY)


def maxima(Neighbour finer, Neighbour own, Neighbour coarser, int window, int32_t least):
    """Return (N, 3) rows of x, y and saliency for the maxima on the middle level that reach `least`."""
    cdef LevelSaliency level = own.level
    cdef int width = level.width, height = level.height, half = window // 2, x, y, i, reached
    cdef int16_t[:, ::1] floors = np.full((height, width + 32), max(least // FULL_ENTROPY, 1), np.int16)
    cdef int32_t[::1] columns = np.empty(width + 2, np.int32)
    cdef int32_t[::1] places = np.empty(window * window + 2, np.int32)
    # No two maxima share a window.
    cdef Py_ssize_t room = (width // (half + 1) + 1) * (height // (half + 1) + 1)
    cdef int32_t[:, ::1] found = np.empty((room, 3), np.int32)
    cdef const int16_t* energies
    cdef Py_ssize_t count = 0
    cdef Peak peak
    with nogil:
        finer.raise_floors(floors, width, half)
        own.raise_floors(floors, width, half)
        coarser.raise_floors(floors, width, half)
        for y in range(height):
            energies = level.energies + y * level.stride
            reached = kernels().reach_floor(energies, &floors[y, 0], width, &columns[0])
            for i in range(reached):  # with no decision between them, the entropies overlap in the processor
                level.at(columns[i], y)
            for i in range(reached):
                x = columns[i]
                if energies[x] < floors[y, x]:
                    continue
                peak = Peak(x, y, level.at(x, y))
                if peak.saliency < least or peak.saliency // FULL_ENTROPY < floors[y, x]:
                    continue
                raise_floor(floors, width, x - half, y, x + half + 1, y + half + 1, peak.saliency)
                if not (own.beats(peak, half, 0, &places[0]) or coarser.beats(peak, half, 1, &places[0])
                        or finer.beats(peak, half, -1, &places[0])):
                    found[count, 0], found[count, 1], found[count, 2] = x, y, peak.saliency
                    count += 1
    return found.base[:count].copy()
