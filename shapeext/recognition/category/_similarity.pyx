"""Whitened descriptors, and the model features that are most like them."""

import numpy as np

from libc.math cimport sqrtf
from libc.stdint cimport int64_t

from shapeext.recognition.category._vector cimport category_kernels
from shapeext._ranking cimport insert

from shapeext._kernels import cache_aligned

cdef enum:
    BLOCK = 64
    ROWS = 4

cdef int[16] BITS = [1 << bit for bit in range(16)]

DIMENSIONS = BLOCK


cdef extern from * nogil:
    int lowest_bit "__builtin_ctz"(unsigned)


def as_blocks(columns):
    """Lay out a (depth, N) matrix for the `products` kernel: blocks of 64 columns, padded with zeros."""
    padded = np.pad(columns, [(0, 0), (0, -columns.shape[1] % <int>BLOCK)]).astype(np.float32)
    return cache_aligned(padded.reshape(len(columns), -1, BLOCK).swapaxes(0, 1))


def whiten(const float[:, ::1] descriptors, const float[::1] mean, const float[:, :, ::1] projection):
    """Return the unit vectors along ``(sqrt(descriptors) - mean) @ projection``, a single block."""
    cdef Py_ssize_t count = descriptors.shape[0], depth = mean.shape[0], first, row, i
    cdef float[:, ::1] out = np.empty((count + ROWS, BLOCK), np.float32)
    cdef float[:, ::1] rows = np.zeros((ROWS, depth), np.float32)
    cdef float[8] squares
    cdef float scale
    with nogil:
        for first in range(0, count, 4):
            for row in range(min(4, count - first)):
                for i in range(depth):
                    rows[row, i] = sqrtf(descriptors[first + row, i]) - mean[i]
            category_kernels().products(&rows[0, 0], depth, &projection[0, 0, 0], &out[first, 0])
        for row in range(count):
            for i in range(8):
                squares[i] = 0
            for i in range(BLOCK):
                squares[i % 8] += out[row, i] * out[row, i]
            scale = 1e-20
            for i in range(8):
                scale += squares[i]
            scale = 1 / sqrtf(scale)
            for i in range(BLOCK):
                out[row, i] *= scale
    return out.base[:count]


def most_similar(queries, const float[:, :, ::1] blocks, int k, float least):
    """Return (N, k) columns with the greatest dot products, and by how much those pass `least`, which is
    positive. Places left over hold zeros."""
    cdef Py_ssize_t count = len(queries), block, first, row
    cdef float[:, ::1] rows = np.zeros((count + ROWS, BLOCK), np.float32)
    rows.base[:count] = queries
    cdef int64_t[:, ::1] best = np.zeros((count + ROWS, k), np.int64)
    cdef float[:, ::1] negated = np.full((count + ROWS, k), -least, np.float32)
    cdef float[ROWS][BLOCK] dots
    cdef float bar
    cdef int j, passed, quarter
    with nogil:
        for block in range(blocks.shape[0]):
            for first in range(0, count, 4):
                category_kernels().products(&rows[first, 0], BLOCK, &blocks[block, 0, 0], &dots[0][0])
                for row in range(first, first + ROWS):
                    for quarter in range(0, BLOCK, 16):
                        bar, passed = -negated[row, k - 1], 0
                        for j in range(16):
                            passed |= (dots[row - first][quarter + j] > bar) * BITS[j]
                        while passed:
                            j = quarter + lowest_bit(passed)
                            passed &= passed - 1
                            if -dots[row - first][j] < negated[row, k - 1]:
                                insert(&negated[row, 0], &best[row, 0], k, -dots[row - first][j],
                                       block * BLOCK + j)
    return best.base[:count], -negated.base[:count] - np.float32(least)
