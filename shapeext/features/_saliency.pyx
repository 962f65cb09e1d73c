"""Saliency of one level: energy everywhere, entropy only where it is asked for."""

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport log

from shapeext._kernels cimport SX_DIRECTIONS, SX_KEY_ROWS, kernels

DIRECTIONS = SX_DIRECTIONS
KEY_ROWS = SX_KEY_ROWS


cdef extern from * nogil:
    """
    #define load_shared(place) __atomic_load_n(place, __ATOMIC_RELAXED)
    #define store_shared(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
    """
    uint16_t load_shared(uint16_t*)
    void store_shared(uint16_t*, uint16_t)


cdef class Circle:
    """Holds the tables of ``sx_circle``. Energy and entropy are integers of the units given here."""

    def __cinit__(self, const int16_t[:, :, ::1] stamps, const float[:, :, ::1] weights,
                  const float[:, :, ::1] spread, int bins, double limit, double energy_unit):
        self.arrays = stamps, weights, spread
        self.tables = sx_circle(stamps.shape[1] // 2, stamps.shape[2], weights.shape[0] // 2, bins,
                                limit * limit,
                                &stamps[0, 0, 0], &weights[0, 0, 0], &spread[0, 0, 0])
        self.energy_unit, self.entropy_unit = energy_unit, log(bins) / <int>FULL_ENTROPY
        self.entropy_steps = 1 / self.entropy_unit


@cython.final
cdef class LevelSaliency:
    """Energy times entropy on one level, in whole units, so that comparisons are exact."""

    def __cinit__(self, Contours contours, Circle circle):
        self.contours, self.circle = contours, circle
        self.height, self.width = contours.shape
        cdef int top = circle.tables.energy_reach
        self.stride = (self.width + circle.tables.stamp_stride + 63) // 32 * 32
        buffer = np.zeros((self.height + 2 * top + 1, self.stride), np.int16)
        cdef int16_t[:, ::1] padded = buffer
        cdef Py_ssize_t left = 32 + (-<size_t>&padded[0, 0] & 63) // 2  # rows start on cache lines
        cdef uint16_t[:, ::1] known = np.zeros((self.height, self.width), np.uint16)
        self.known, self.entropies, self.energies = known, &known[0, 0], &padded[top, left]
        self.energy = buffer[top:top + self.height, left:left + self.width]
        with nogil:
            kernels().energy(&contours.points, &circle.tables, &padded[top, left], self.stride)

    cdef int32_t at(self, int x, int y) noexcept nogil:
        # Threads that search neighbouring levels share this cache; they can only store the same value.
        cdef uint16_t* place = self.entropies + y * <Py_ssize_t>self.width + x
        cdef uint16_t entropy = load_shared(place)
        cdef double exact
        if entropy == 0:
            if self.is_replaced:
                return self.replacement[y, x]
            exact = kernels().entropy(&self.contours.points, &self.circle.tables, x, y)
            entropy = <uint16_t>min(max(exact * self.circle.entropy_steps + 0.5, 1), <int>FULL_ENTROPY)
            store_shared(place, entropy)
        return self.energies[y * self.stride + x] * <int32_t>entropy

    def entropy(self):
        """Return the entropy at every position."""
        cdef int x, y
        for y in range(self.height):
            PyErr_CheckSignals()
            with nogil:
                for x in range(self.width):
                    self.at(x, y)
        return np.asarray(self.known)

    def replace(self, saliency):
        """Answer with this int32 map from now on.

        The search for maxima skips positions by their energy, so that becomes the least which still
        bounds the new saliency. An empty cache sends `at` to the map with no test on its usual path.
        """
        self.replacement, self.is_replaced = saliency, True
        self.energy[...] = -(-saliency // <int>FULL_ENTROPY)
        np.asarray(self.known)[...] = 0
