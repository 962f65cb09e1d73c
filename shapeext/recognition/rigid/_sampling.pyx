"""Brightness between pixels, and the direction in which it rises."""

import numpy as np

from libc.math cimport sqrtf

from shapeext._interpolation cimport interpolated

cdef enum:
    SIDE = 22

LATTICE = SIDE
cdef float FLAT = 0.1  # of the mean slope: much gentler slopes are noise, and fade out


def sample_points(const float[:, :] plane, const double[:, ::1] points):
    """Return the plane's values at (N, 2) points."""
    if plane.size == 0 or points.shape[1] != 2:
        raise ValueError("sampling needs a plane and (N, 2) points")
    cdef float[::1] out = np.empty(points.shape[0], np.float32)
    cdef Py_ssize_t i
    with nogil:
        for i in range(points.shape[0]):
            out[i] = interpolated[float](plane, points[i, 0], points[i, 1])
    return out.base


def lattice_slopes(const float[:, :] plane, const double[:, :, ::1] transforms):
    """Return (N, LATTICE, LATTICE, 2) gradients of about unit length, along the axes of each lattice.

    The (N, 2, 3) transforms take a lattice's column and row to the plane's pixels.
    """
    if plane.size == 0 or transforms.shape[1] != 2 or transforms.shape[2] != 3:
        raise ValueError("a lattice needs a plane and (N, 2, 3) transforms")
    cdef float[:, :, :, ::1] out = np.empty((transforms.shape[0], SIDE, SIDE, 2), np.float32)
    cdef float[SIDE + 2][SIDE + 2] values
    cdef const double* t
    cdef float x, y, total
    cdef Py_ssize_t i
    cdef int row, column
    with nogil:
        for i in range(transforms.shape[0]):
            t, total = &transforms[i, 0, 0], 0
            for row in range(-1, SIDE + 1):
                for column in range(-1, SIDE + 1):
                    values[row + 1][column + 1] = interpolated[float](
                        plane, t[0] * column + t[1] * row + t[2], t[3] * column + t[4] * row + t[5]
                    )
            for row in range(SIDE):
                for column in range(SIDE):
                    out[i, row, column, 0] = x = values[row + 1][column + 2] - values[row + 1][column]
                    out[i, row, column, 1] = y = values[row + 2][column + 1] - values[row][column + 1]
                    total += sqrtf(x * x + y * y)
            total = (FLAT * total / (SIDE * SIDE)) ** 2 + 1e-10
            for row in range(SIDE):
                for column in range(SIDE):
                    x, y = out[i, row, column, 0], out[i, row, column, 1]
                    out[i, row, column, 0] = x / sqrtf(x * x + y * y + total)
                    out[i, row, column, 1] = y / sqrtf(x * x + y * y + total)
    return out.base
