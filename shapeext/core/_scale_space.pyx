"""Resampling and image statistics."""

import numpy as np

from libc.string cimport memset

from shapeext._kernels cimport Plane, check_memory, kernels


def resample(Plane plane, double x, double y, double step, int width, int height, float pole=0):
    """Sample `plane` on a grid and smooth it with Deriche's recursion, whose pole is exp(-alpha).

    Returns the rows with their padding: the first `width` columns are the samples.
    """
    cdef sx_grid grid = checked_grid(x, y, step, width, height)
    cdef Py_ssize_t stride = padded_width(width)
    buffer = np.empty(height * stride + SX_ROW_PADDING, np.float32)
    cdef float[::1] flat = buffer
    cdef Py_ssize_t skipped = (-<size_t>&flat[0] & 63) // 4  # rows start on cache lines
    with nogil:
        sample_rows(&plane.image, &grid, pole, &flat[skipped])
    return buffer[skipped:skipped + height * stride].reshape(height, stride)


cdef sx_grid checked_grid(double x, double y, double step, int width, int height) except *:
    if not (0 < step <= 2.0001 and width > 0 and height > 0 and abs(x) + abs(y) + step * width < 1e9):
        raise ValueError("a grid needs a step of at most 2, at least one sample and a finite origin")
    return sx_grid(x, y, min(step, 2), min(step, 2), width, height)


cdef int sample_rows(const sx_image* image, const sx_grid* grid, float pole, float* out) except -1 nogil:
    """Fill rows of `padded_width`."""
    cdef Py_ssize_t stride = padded_width(grid.width), row
    for row in range(grid.height):
        memset(out + row * stride + grid.width, 0, (stride - grid.width) * sizeof(float))
    return check_memory(kernels().resample(image, grid, pole, out, stride))


def contrast_and_noise(Plane plane):
    """Return the standard deviations of the image and of its pixel noise."""
    cdef double[3] sums
    cdef double width = plane.image.width, height = plane.image.height
    with nogil:
        check_memory(kernels().moments(&plane.image, sums))
    variance = sums[1] / (width * height) - (sums[0] / (width * height)) ** 2
    return max(variance, 0) ** 0.5, (np.pi / 2) ** 0.5 * sums[2] / (6 * width * max(height - 4, 1))
