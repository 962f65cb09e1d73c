"""Saliency of one level: energy everywhere, entropy only where it is asked for."""

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport log

from shapeext._kernels cimport SX_BAND, SX_DIRECTIONS, SX_FULL_ENTROPY, allocate
from shapeext.features._sums cimport sums

DIRECTIONS = SX_DIRECTIONS

cdef enum:
    BATCH = 64


cdef extern from * nogil:
    """
    #define load_shared(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
    #define store_shared(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
    """
    int16_t load_shared(int16_t*)
    void store_shared(int16_t*, int16_t)


cdef class Circle:
    """Holds the tables of ``sx_circle``. Energy and entropy are integers of the units given here."""

    def __cinit__(self, const int16_t[:, :, ::1] stamps, const int16_t[::1] weights,
                  const int16_t[:, :, ::1] spread, int bins, double limit, double energy_unit):
        self.arrays = stamps, weights, spread
        self.energy_unit, self.entropy_unit = energy_unit, log(bins) / <int>SX_FULL_ENTROPY
        self.tables = sx_circle(stamps.shape[1] - 1, stamps.shape[2], <int>limit, bins, <int>(limit * limit),
                                1 / self.entropy_unit, &stamps[0, 0, 0], &weights[0], &spread[0, 0, 0])


@cython.final
cdef class LevelSaliency:
    """Energy times entropy on one level, in whole units, so that comparisons are exact.

    `bounds` starts as the energy. Where a saliency has been settled it holds the complement of its upper
    16 bits, and `remainders` the lower.
    """

    def __cinit__(self, Contours contours not None, Circle circle not None):
        self.contours, self.circle = contours, circle
        self.bound_memory, self.remainder_memory = Memory.__new__(Memory), Memory.__new__(Memory)

    def __init__(self, contours, circle):
        with nogil:
            self.measure()

    cdef int measure(self) except -1 nogil:
        """Start afresh from the energy of the contours as they now are."""
        self.height, self.width = self.contours.points.height, self.contours.points.width
        cdef int margin = self.circle.tables.energy_reach
        self.stride = (self.width + self.circle.tables.stamp_stride + 63) // 32 * 32
        cdef Py_ssize_t size = 2 * (self.height + 2 * margin + SX_BAND) * self.stride
        self.bounds = <int16_t*>self.bound_memory.reserve(size, True) + margin * self.stride + 32
        self.remainders = <uint16_t*>self.remainder_memory.reserve(2 * self.height * self.stride, False)
        sums().energy(&self.contours.points, &self.circle.tables, self.bounds, self.stride)
        return 0

    cdef void trim(self) noexcept nogil:
        self.bound_memory.trim()
        self.remainder_memory.trim()
        self.contours.start_memory.trim()
        self.contours.point_memory.trim()

    cdef void settle(self, const sx_pixel* pixels, int count, int32_t* saliencies) noexcept nogil:
        """Give the saliency at each pixel. Threads share what is settled; they can only store the same."""
        cdef sx_pixel[BATCH] unknown
        cdef int32_t[BATCH] rows
        cdef int32_t[BATCH + 16] entropies
        cdef int i = 0, j, waiting
        cdef int16_t bound
        cdef Py_ssize_t place
        while i < count:
            waiting = 0
            while i < count and waiting < BATCH:
                place = pixels[i].y * self.stride + pixels[i].x
                bound = load_shared(self.bounds + place)
                saliencies[i] = bound if bound >= 0 else ~bound << 16 | self.remainders[place]
                unknown[waiting], rows[waiting] = pixels[i], i
                waiting += bound >= 0
                i += 1
            sums().entropies(&self.contours.points, &self.circle.tables, unknown, waiting, entropies)
            for j in range(waiting):
                saliencies[rows[j]] *= entropies[j]
                remember(self, unknown[j].y * self.stride + unknown[j].x, saliencies[rows[j]])

    def maps(self):
        """Return the energy and the entropy at every position. No saliency may have been settled yet."""
        cdef int16_t[:, ::1] energy = np.empty((self.height, self.width), np.int16)
        cdef int32_t[:, ::1] entropy = np.empty((self.height, self.width + 16), np.int32)
        cdef Memory memory = allocate(self.width * sizeof(sx_pixel))
        cdef sx_pixel* row = <sx_pixel*>memory.start
        cdef int x, y
        for y in range(self.height):
            PyErr_CheckSignals()
            with nogil:
                for x in range(self.width):
                    row[x], energy[y, x] = sx_pixel(x, y), self.bounds[y * self.stride + x]
                sums().entropies(&self.contours.points, &self.circle.tables, row, self.width, &entropy[y, 0])
        return energy.base, entropy.base[:, :self.width]

    def replace(self, const int32_t[:, ::1] saliency):
        """Settle every position at the value in this map."""
        cdef Py_ssize_t x, y
        with nogil:
            for y in range(self.height):
                for x in range(self.width):
                    remember(self, y * self.stride + x, saliency[y, x])


cdef inline void remember(LevelSaliency level, Py_ssize_t place, int32_t saliency) noexcept nogil:
    level.remainders[place] = <uint16_t>saliency
    store_shared(level.bounds + place, ~(saliency >> 16))
