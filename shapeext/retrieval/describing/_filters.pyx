"""Blurring and warping thumbnails, on which SciPy's general routines are several times as slow."""

import numpy as np

from libc.math cimport NAN

from shapeext._interpolation cimport interpolated
from shapeext._kernels cimport Plane, check_memory, kernels


def blurred(pixels, const float[::1] taps):
    """Convolve both axes with the centre and one side of a kernel. Outside the image its border repeats."""
    cdef Plane plane = Plane(pixels)
    cdef float[::1] out = np.empty(pixels.size + 32, np.float32)
    with nogil:
        check_memory(kernels().convolve(&plane.image, &taps[0], taps.shape[0] - 1, &out[0]))
    return out.base[:pixels.size].reshape(pixels.shape)


def warped(const float[:, :] pixels, const double[:, :] matrix, const double[:] offset, shape):
    """Return the pixels at ``matrix @ (row, column) + offset``, interpolated linearly, or NaN outside."""
    cdef float[:, ::1] out = np.empty(shape, np.float32)
    cdef int last_row = pixels.shape[0] - 1, last_column = pixels.shape[1] - 1
    cdef int row, column
    cdef double y, x
    with nogil:
        for row in range(out.shape[0]):
            for column in range(out.shape[1]):
                y = matrix[0, 0] * row + matrix[0, 1] * column + offset[0]
                x = matrix[1, 0] * row + matrix[1, 1] * column + offset[1]
                if 0 <= y <= last_row and 0 <= x <= last_column:
                    out[row, column] = interpolated(pixels, x, y)
                else:
                    out[row, column] = NAN
    return out.base
