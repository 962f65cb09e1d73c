"""Greedy non-maximum suppression on a grid, in time that is linear in the number of boxes."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t


def survivors(const double[:, ::1] boxes, const int64_t[:, ::1] spans, int columns, int rows,
              const int64_t[::1] groups, double most_covered, double most_overlap, double most_between):
    """Return which of the boxes, given best first, no better survivor suppresses.

    `spans` holds each box's first and last cell along x and y. Within a group the limits are on the covered
    share of the smaller box and on intersection over union, and between groups on the latter alone.
    """
    cdef Py_ssize_t count = boxes.shape[0], i, other, entry, entries = 0
    cdef Py_ssize_t room = (np.diff(spans.base.reshape(-1, 2, 2), axis=1) + 1).prod(axis=2).sum()
    # Each cell has a linked list of the survivors that reach into it.
    cdef int64_t[:, ::1] heads = np.full((rows, columns), -1, np.int64), links = np.empty((room, 2), np.int64)
    cdef uint8_t[::1] alive = np.ones(count, np.uint8)
    cdef double shared, own_area, other_area, joint
    cdef int x, y
    with nogil:
        for i in range(count):
            own_area = shared_area(&boxes[i, 0], &boxes[i, 0])
            for y in range(spans[i, 1], spans[i, 3] + 1):
                for x in range(spans[i, 0], spans[i, 2] + 1):
                    entry = heads[y, x]
                    while entry >= 0 and alive[i]:
                        other, entry = links[entry, 0], links[entry, 1]
                        shared = shared_area(&boxes[i, 0], &boxes[other, 0])
                        other_area = shared_area(&boxes[other, 0], &boxes[other, 0])
                        joint = own_area + other_area - shared
                        if groups[i] != groups[other]:
                            alive[i] = shared <= most_between * joint
                        else:
                            alive[i] = shared <= min(most_covered * min(own_area, other_area),
                                                     most_overlap * joint)
            if alive[i]:
                for y in range(spans[i, 1], spans[i, 3] + 1):
                    for x in range(spans[i, 0], spans[i, 2] + 1):
                        links[entries, 0], links[entries, 1], heads[y, x] = i, heads[y, x], entries
                        entries += 1
    return alive.base.view(bool)


cdef inline double shared_area(const double* a, const double* b) noexcept nogil:
    return max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
