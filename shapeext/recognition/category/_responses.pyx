"""Comparing windows of cells with templates."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from shapeext._kernels cimport Memory, allocate
from shapeext.recognition.category._vector cimport SX_ORIENTATIONS, SX_SHIFTS, sx_layout, category_kernels

SHIFTS = SX_SHIFTS
cdef enum:
    SPARE = 32
    BLOCK = 64  # the columns of the `products` kernel, which takes four rows at a time


cdef class Comparison:
    """Windows of one shape, ready to be compared with templates laid out as ``sx_layout`` says."""
    cdef sx_layout layout
    cdef const float[:, :, :, ::1] windows
    cdef Memory window_memory, response_memory
    cdef float* responses

    def __cinit__(self, const float[:, :, :, ::1] windows, int length):
        self.windows, self.layout = windows, sx_layout(windows.shape[2], windows.shape[3], length)
        self.window_memory = allocate(self.window_bytes() + SPARE * sizeof(float), zeroed=True)
        self.response_memory = allocate((SX_SHIFTS * SX_SHIFTS * length + SPARE) * sizeof(float), zeroed=True)
        self.responses = <float*>self.response_memory.start + 16

    def flexible_scores(self, const float[:, :, ::1] templates, const float[::1] shares, float penalty,
                        float ceiling):
        """Return the score of every window under every template, whose parts take their best shifts."""
        cdef float[:, ::1] out = np.empty((self.windows.shape[0], templates.shape[0]), np.float32)
        cdef Memory scratch = allocate((2 * self.layout.length + 6 * self.layout.columns) * sizeof(float))
        cdef const float* cells
        cdef Py_ssize_t i, j
        with nogil:
            for i in range(out.shape[0]):
                cells = self.padded(i)
                for j in range(out.shape[1]):
                    category_kernels().correlate(cells, &self.layout, &templates[j, 0, 0], self.responses)
                    out[i, j] = category_kernels().flex(
                        self.responses, &self.layout, &shares[0], penalty, ceiling, <float*>scratch.start
                    )
        return out.base

    def best_moves(self, const float[:, ::1] template, const float[:, ::1] down, const float[:, ::1] across,
                   const float[:, ::1] costs):
        """Return the place and value of each window's maximum of ``down @ responses @ across - costs``.

        `responses` is [row shift, row] by [column shift, column]. `down` ends in three spare rows, and
        `across` has 64 columns.
        """
        cdef int64_t[::1] moves = np.zeros(self.windows.shape[0], np.int64)
        cdef float[::1] totals = np.full(self.windows.shape[0], -INFINITY, np.float32)
        cdef int tall = down.shape[1], wide = across.shape[0], rows = tall // SX_SHIFTS
        cdef int columns = wide // SX_SHIFTS, shift, row, first, j
        cdef Memory memory = allocate((tall + 3) * (BLOCK + wide) * sizeof(float), zeroed=True)
        cdef float* moved_across = <float*>memory.start
        cdef float* by_axis = moved_across + (tall + 3) * BLOCK
        cdef float[4][BLOCK] moved
        cdef float best
        cdef Py_ssize_t i
        with nogil:
            for i in range(moves.shape[0]):
                category_kernels().correlate(self.padded(i), &self.layout, &template[0, 0], self.responses)
                for shift in range(SX_SHIFTS * SX_SHIFTS):
                    for row in range(rows):
                        j = (shift // SX_SHIFTS * rows + row) * wide + shift % SX_SHIFTS * columns
                        memcpy(by_axis + j,
                               self.responses + shift * self.layout.length + row * self.layout.columns,
                               columns * sizeof(float))
                for first in range(0, tall, 4):
                    category_kernels().products(by_axis + first * wide, wide, &across[0, 0],
                                                moved_across + first * BLOCK)
                best = totals[i]
                for row in range(costs.shape[0]):
                    if row % 4 == 0:
                        category_kernels().products(&down[row, 0], tall, moved_across, moved[0])
                    for j in range(costs.shape[1]):
                        if moved[row % 4][j] - costs[row, j] > best:
                            best, moves[i] = moved[row % 4][j] - costs[row, j], row * costs.shape[1] + j
                totals[i] = best
        return moves.base, totals.base

    cdef Py_ssize_t window_bytes(self) noexcept nogil:
        return SX_ORIENTATIONS * self.layout.rows * self.layout.columns * sizeof(float)

    cdef const float* padded(self, Py_ssize_t window) noexcept nogil:
        return <float*>memcpy(self.window_memory.start, &self.windows[window, 0, 0, 0], self.window_bytes())
