"""Nearest histograms by chi-square distance, a block at a time."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from shapeext._kernels cimport kernels
from shapeext._ranking cimport insert

from shapeext._kernels import cache_aligned

cdef enum:
    BLOCK = 64

# Histograms are scaled to at most 1, and an empty bin stands for this much.
cdef float EMPTY = 1e-9


cdef class Gallery:
    """Histograms as the `overlaps` kernel reads them: reciprocals, in blocks of 64, bin by bin."""
    cdef float[:, :, ::1] blocks
    cdef float[::1] sums
    cdef Py_ssize_t count
    cdef double scale

    def __cinit__(self, const float[:, ::1] histograms, double largest):
        self.count, self.scale = histograms.shape[0], 1 / largest
        cdef Py_ssize_t blocks = (self.count + BLOCK - 1) // BLOCK
        self.blocks = cache_aligned(np.ones((blocks, histograms.shape[1], BLOCK), np.float32))
        self.sums = np.full(blocks * BLOCK, INFINITY, np.float32)
        cdef Py_ssize_t row, column
        cdef float value, total
        with nogil:
            for row in range(self.count):
                total = 0
                for column in range(histograms.shape[1]):
                    value = histograms[row, column] * self.scale
                    total += value
                    self.blocks[row // BLOCK, column, row % BLOCK] = 1 / (value + EMPTY)
                self.sums[row] = total

    def nearest(self, const float[:, ::1] queries, int k):
        """Return (Q, k) indexes of each query's nearest, and for each histogram its nearest query and
        a measure of how near that is. `k` is from 1 to the gallery's size."""
        cdef Py_ssize_t count = queries.shape[0], room = queries.shape[1] + 4, query, block
        cdef float[:, ::1] reciprocals = np.empty((count, room), np.float32)
        cdef int32_t[:, ::1] bins = np.empty((count, room), np.int32)
        cdef int32_t[::1] filled = np.empty(count, np.int32)
        cdef float[::1] sums = np.empty(count, np.float32)
        cdef int64_t[:, ::1] nearest = np.tile(np.arange(k, dtype=np.int64), (count, 1))
        cdef float[:, ::1] distances = np.full((count, k), INFINITY, np.float32)
        cdef int32_t[::1] back = np.zeros(self.sums.shape[0], np.int32)
        cdef float[::1] back_distances = np.full(self.sums.shape[0], INFINITY, np.float32)
        cdef float[BLOCK] row
        cdef int j
        with nogil:
            for query in range(count):
                filled[query] = self.list_filled(queries[query], &reciprocals[query, 0], &bins[query, 0],
                                                 &sums[query])
            for block in range(self.blocks.shape[0]):
                for query in range(count):
                    kernels().overlaps(&reciprocals[query, 0], &bins[query, 0], filled[query],
                                       &self.blocks[block, 0, 0], row)
                    if settle(row, sums[query], &self.sums[block * BLOCK], query, distances[query, k - 1],
                              &back_distances[block * BLOCK], &back[block * BLOCK]):
                        for j in range(BLOCK):
                            if row[j] < distances[query, k - 1]:
                                insert(&distances[query, 0], &nearest[query, 0], k, row[j], block * BLOCK + j)
        return nearest.base, back.base[:self.count], back_distances.base[:self.count]

    cdef int list_filled(self, const float[::1] query, float* reciprocals, int32_t* bins,
                         float* total) noexcept nogil:
        cdef int count = 0, column
        cdef float value, running = 0
        for column in range(query.shape[0]):
            value = query[column] * self.scale
            running += value
            reciprocals[count], bins[count] = 1 / (value + EMPTY), column
            count += value > 0
        while count % 4:
            reciprocals[count], bins[count] = 1 / EMPTY, 0
            count += 1
        total[0] = running
        return count


cdef inline bint settle(float* row, float query_sum, const float* sums, int32_t query, float worst,
                        float* back_distances, int32_t* back) noexcept nogil:
    """Turn overlaps into distances and note each column's best. Return whether any is under `worst`."""
    cdef int j
    cdef int32_t closer = 0, better
    cdef float distance
    for j in range(BLOCK):
        distance = (query_sum + sums[j]) - <float>4 * row[j]
        row[j] = distance
        better = -<int32_t>(distance < back_distances[j])
        back[j] = (query & better) | (back[j] & ~better)
        back_distances[j] = distance if distance < back_distances[j] else back_distances[j]
        closer |= distance < worst
    return closer


def exact_distances(const float[:, ::1] queries, const float[:, ::1] gallery, const int64_t[:, ::1] chosen):
    """Return the distance from each query to its chosen rows, free of the fast form's cancellation."""
    cdef double[:, ::1] out = np.empty((chosen.shape[0], chosen.shape[1]))
    cdef Py_ssize_t query, rank
    with nogil:
        for query in range(chosen.shape[0]):
            for rank in range(chosen.shape[1]):
                out[query, rank] = chi_square(&queries[query, 0], &gallery[chosen[query, rank], 0],
                                              queries.shape[1])
    return out.base
