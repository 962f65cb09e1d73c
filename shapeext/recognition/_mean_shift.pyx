"""Mean shift among votes for position, size and angle."""

import numpy as np

from libc.math cimport exp, floor, rint
from libc.stdint cimport int64_t

cdef double TURN = 2 * np.pi
cdef enum:
    CELL_BITS = 18
    LEVEL_BITS = 10
    STEPS = 6


cdef struct Window:
    double position, log_size, angle


cdef inline int64_t coordinate(double value, int bits) noexcept nogil:
    return <int64_t>min(max(value + (1 << bits - 1), 0), (1 << bits) - 1)


cdef inline int64_t cell(int64_t group, double level, double x, double y, double per_cell) noexcept nogil:
    """Cells are one window wide at their level's size, and those of a row have consecutive numbers."""
    cdef int64_t layer = group << LEVEL_BITS | coordinate(level, LEVEL_BITS)
    cdef int64_t row = layer << CELL_BITS | coordinate(y * per_cell, CELL_BITS)
    return row << CELL_BITS | coordinate(x * per_cell, CELL_BITS)


cdef inline double cells_per_pixel(double level, Window window) noexcept nogil:
    return exp(-(level + 0.5) * window.log_size) / window.position


cdef inline Py_ssize_t first_from(const int64_t[::1] cells, int64_t wanted) noexcept nogil:
    cdef Py_ssize_t first = 0, length = cells.shape[0], half
    while length > 1:
        half = length // 2
        first += half if cells[first + half - 1] < wanted else 0
        length -= half
    return first + (cells[first] < wanted)


def cell_numbers(const double[:, ::1] poses, const int64_t[::1] groups, Window window):
    """Return the cell of each row of x, y, log size and angle."""
    cdef int64_t[::1] cells = np.empty(poses.shape[0], np.int64)
    cdef Py_ssize_t i
    cdef double level
    with nogil:
        for i in range(poses.shape[0]):
            level = floor(poses[i, 2] / window.log_size)
            cells[i] = cell(groups[i], level, poses[i, 0], poses[i, 1], cells_per_pixel(level, window))
    return cells.base


def climb(const double[:, ::1] poses, const double[::1] weights, const int64_t[::1] cells, Window window,
          double[:, ::1] modes, const int64_t[::1] groups):
    """Move each of `modes` uphill among the votes of its group, which are sorted by cell, and return the
    densities there. The kernel is (1 - d^2)^2, whose mean shift weighs votes by 1 - d^2."""
    cdef double[::1] densities = np.zeros(modes.shape[0])
    cdef double[4] shift
    cdef double[4] apart
    cdef double reach, total, level, per_cell, x, y, closeness, row_y
    cdef double per_size = 1 / window.log_size ** 2, per_angle = 1 / window.angle ** 2, per_area
    cdef Py_ssize_t mode, i
    cdef int64_t last
    cdef int axis, layer, row, rows
    with nogil:
        for mode in range(modes.shape[0]):
            for _ in range(STEPS):
                x, y = modes[mode, 0], modes[mode, 1]
                reach = window.position * exp(modes[mode, 2])
                per_area = 1 / (reach * reach)
                total = densities[mode] = shift[0] = shift[1] = shift[2] = shift[3] = 0
                for layer in range(-1, 2):
                    level = floor(modes[mode, 2] / window.log_size) + layer
                    per_cell = cells_per_pixel(level, window)
                    rows = <int>(floor((y + reach) * per_cell) - floor((y - reach) * per_cell)) + 1
                    for row in range(rows):
                        row_y = (floor((y - reach) * per_cell) + row + 0.5) / per_cell
                        i = first_from(cells, cell(groups[mode], level, x - reach, row_y, per_cell))
                        last = cell(groups[mode], level, x + reach, row_y, per_cell)
                        while i < cells.shape[0] and cells[i] <= last:
                            for axis in range(4):
                                apart[axis] = poses[i, axis] - modes[mode, axis]
                            if abs(apart[3]) > TURN / 2:
                                apart[3] -= TURN * rint(apart[3] / TURN)
                            closeness = max(1 - (apart[0] * apart[0] + apart[1] * apart[1]) * per_area
                                            - apart[2] * apart[2] * per_size
                                            - apart[3] * apart[3] * per_angle, 0)
                            total += weights[i] * closeness
                            densities[mode] += weights[i] * closeness * closeness
                            for axis in range(4):
                                shift[axis] += weights[i] * closeness * apart[axis]
                            i += 1
                if total <= 0:
                    break
                for axis in range(4):
                    shift[axis] /= total
                    modes[mode, axis] += shift[axis]
                if ((shift[0] * shift[0] + shift[1] * shift[1]) * per_area + shift[2] * shift[2] * per_size
                        + shift[3] * shift[3] * per_angle < 0.01):
                    break
    return densities.base


def distinct(const double[:, ::1] modes, const int64_t[::1] groups, Window window, Py_ssize_t limit):
    """Return the first `limit` rows that are not within a window of an earlier one of them."""
    cdef int64_t[::1] kept = np.empty(modes.shape[0], np.int64)
    cdef Py_ssize_t count = 0, i, k, j
    cdef double reach, turn
    with nogil:
        for i in range(modes.shape[0]):
            reach = window.position * exp(modes[i, 2])
            for k in range(count):
                j = kept[k]
                if groups[i] != groups[j] or abs(modes[i, 0] - modes[j, 0]) > reach:
                    continue
                turn = modes[i, 3] - modes[j, 3]
                if (((modes[i, 0] - modes[j, 0]) ** 2 + (modes[i, 1] - modes[j, 1]) ** 2) / reach ** 2
                        + ((modes[i, 2] - modes[j, 2]) / window.log_size) ** 2
                        + ((turn - TURN * rint(turn / TURN)) / window.angle) ** 2 < 1):
                    break
            else:
                kept[count] = i
                count += 1
                if count == limit:
                    break
    return kept.base[:count]
