"""Mean shift among votes for position, size and angle."""

import numpy as np

from libc.math cimport exp, floor, rint
from libc.stdint cimport int64_t

cdef double TURN = 2 * np.pi
cdef enum:
    CELL_BITS = 18
    LEVEL_BITS = 10
    STEPS = 6


cdef struct Bandwidth:
    double position, log_size, angle


cdef inline int64_t coordinate(double value, int bits) noexcept nogil:
    return <int64_t>min(max(value + (1 << bits - 1), 0), (1 << bits) - 1)


cdef inline int64_t cell(int64_t group, double level, double x, double y, double per_cell) noexcept nogil:
    """Cells are one bandwidth wide at their level's size, and those of a row have consecutive numbers."""
    cdef int64_t layer = group << LEVEL_BITS | coordinate(level, LEVEL_BITS)
    cdef int64_t row = layer << CELL_BITS | coordinate(y * per_cell, CELL_BITS)
    return row << CELL_BITS | coordinate(x * per_cell, CELL_BITS)


cdef inline double cells_per_pixel(double level, Bandwidth width) noexcept nogil:
    return exp(-(level + 0.5) * width.log_size) / width.position


cdef inline Py_ssize_t first_from(const int64_t[::1] cells, int64_t wanted) noexcept nogil:
    cdef Py_ssize_t first = 0, length = cells.shape[0], half
    while length > 1:
        half = length // 2
        first += half if cells[first + half - 1] < wanted else 0
        length -= half
    return first + (cells[first] < wanted)


def cell_numbers(const double[:, ::1] poses, const int64_t[::1] groups, Bandwidth width):
    """Return the cell of each row of x, y, log size and angle."""
    cdef int64_t[::1] cells = np.empty(poses.shape[0], np.int64)
    cdef Py_ssize_t i
    cdef double level
    with nogil:
        for i in range(poses.shape[0]):
            level = floor(poses[i, 2] / width.log_size)
            cells[i] = cell(groups[i], level, poses[i, 0], poses[i, 1], cells_per_pixel(level, width))
    return cells.base


cdef struct Pull:
    double x, y, log_size, angle, total, density


cdef inline Pull pull_at(const double* mode, int64_t group, const double* poses, const double* weights,
                         const int64_t[::1] cells, Bandwidth width) noexcept nogil:
    """Sum the votes within a width. The kernel is (1 - d^2)^2, whose mean shift weighs them by 1 - d^2."""
    cdef double x = mode[0], y = mode[1], log_size = mode[2], angle = mode[3]
    cdef double reach = width.position * exp(log_size), per_area = 1 / (reach * reach)
    cdef double per_size = 1 / width.log_size ** 2, per_angle = 1 / width.angle ** 2
    cdef double level, per_cell, top, row_y, dx, dy, growth, turn, closeness, weight
    cdef Pull pull = Pull(0, 0, 0, 0, 0, 0)
    cdef Py_ssize_t i, end
    cdef int layer, row
    for layer in range(-1, 2):
        level = floor(log_size / width.log_size) + layer
        per_cell = cells_per_pixel(level, width)
        top = floor((y - reach) * per_cell)
        for row in range(<int>(floor((y + reach) * per_cell) - top) + 1):
            row_y = (top + row + 0.5) / per_cell
            end = first_from(cells, cell(group, level, x + reach, row_y, per_cell) + 1)
            for i in range(first_from(cells, cell(group, level, x - reach, row_y, per_cell)), end):
                dx, dy = poses[4 * i] - x, poses[4 * i + 1] - y
                growth, turn = poses[4 * i + 2] - log_size, poses[4 * i + 3] - angle
                if abs(turn) > TURN / 2:
                    turn -= TURN * rint(turn / TURN)
                closeness = (1 - (dx * dx + dy * dy) * per_area - growth * growth * per_size
                             - turn * turn * per_angle)
                weight = weights[i] * (closeness + abs(closeness)) / 2  # a branch would often be mispredicted
                pull.x, pull.y = pull.x + weight * dx, pull.y + weight * dy
                pull.log_size, pull.angle = pull.log_size + weight * growth, pull.angle + weight * turn
                pull.total, pull.density = pull.total + weight, pull.density + weight * closeness
    return pull


def climb(const double[:, ::1] poses, const double[::1] weights, const int64_t[::1] cells, Bandwidth width,
          double[:, ::1] modes, const int64_t[::1] groups):
    """Move each of `modes` uphill among the votes of its group, which are sorted by cell, and return the
    densities there."""
    cdef double[::1] densities = np.zeros(modes.shape[0])
    cdef double* mode
    cdef double reach
    cdef Pull pull
    cdef Py_ssize_t i
    with nogil:
        for i in range(modes.shape[0]):
            mode = &modes[i, 0]
            for _ in range(STEPS):
                pull = pull_at(mode, groups[i], &poses[0, 0], &weights[0], cells, width)
                densities[i], reach = pull.density, width.position * exp(mode[2])
                if pull.total <= 0:
                    break
                mode[0], mode[1] = mode[0] + pull.x / pull.total, mode[1] + pull.y / pull.total
                mode[2], mode[3] = mode[2] + pull.log_size / pull.total, mode[3] + pull.angle / pull.total
                if ((pull.x ** 2 + pull.y ** 2) / reach ** 2 + (pull.log_size / width.log_size) ** 2
                        + (pull.angle / width.angle) ** 2 < 0.01 * pull.total ** 2):
                    break
    return densities.base


def distinct(const double[:, ::1] modes, const int64_t[::1] groups, Bandwidth width, Py_ssize_t limit):
    """Return the first `limit` rows that are not within a bandwidth of an earlier one of them."""
    cdef int64_t[::1] kept = np.empty(modes.shape[0], np.int64)
    cdef Py_ssize_t count = 0, i, k, j
    cdef double reach, turn
    with nogil:
        for i in range(modes.shape[0]):
            reach = width.position * exp(modes[i, 2])
            for k in range(count):
                j = kept[k]
                if groups[i] != groups[j] or abs(modes[i, 0] - modes[j, 0]) > reach:
                    continue
                turn = modes[i, 3] - modes[j, 3]
                if (((modes[i, 0] - modes[j, 0]) ** 2 + (modes[i, 1] - modes[j, 1]) ** 2) / reach ** 2
                        + ((modes[i, 2] - modes[j, 2]) / width.log_size) ** 2
                        + ((turn - TURN * rint(turn / TURN)) / width.angle) ** 2 < 1):
                    break
            else:
                kept[count] = i
                count += 1
                if count == limit:
                    break
    return kept.base[:count]
