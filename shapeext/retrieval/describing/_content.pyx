"""The moments of where an image is not flat."""

import numpy as np

from libc.math cimport sqrtf


def slope_moments(const float[:, :] smooth, const float[:, :] mask, float side_share, float end_share):
    """Return the mean x and y of the weighted slopes, and their variances xx, xy and yy.

    `smooth` has a margin of one pixel. The outermost columns count by `side_share`, and rows by `end_share`.
    """
    cdef int height = smooth.shape[0] - 2, width = smooth.shape[1] - 2, row, x
    if min(height, width) < 1 or smooth.strides[1] != sizeof(float):
        raise ValueError("the image needs contiguous rows and a margin")
    if mask is not None and (mask.shape[0] != height or mask.shape[1] != width):
        raise ValueError("the mask must have the image's shape")
    cdef float[:, ::1] slopes = np.empty((height, width), np.float32)
    cdef double[:, ::1] memory = np.zeros((5, width))
    # Sums run down the columns, so that the compiler may use vectors.
    cdef double* sums = &memory[0, 0]
    cdef double* squares = &memory[1, 0]
    cdef double* weights = &memory[2, 0]
    cdef double* by_y = &memory[3, 0]
    cdef double* by_yy = &memory[4, 0]
    cdef const float* above
    cdef const float* level
    cdef const float* below
    cdef float* line
    cdef float across, down, knee
    cdef double weight, share, y, total = 0, squared = 0, mx = 0, my = 0, xx = 0, xy = 0, yy = 0
    cdef bint is_masked = mask is not None
    with nogil:
        for row in range(height):
            above, level, below = &smooth[row, 1], &smooth[row + 1, 0], &smooth[row + 2, 1]
            line = &slopes[row, 0]
            for x in range(width):
                across, down = level[x + 2] - level[x], below[x] - above[x]
                line[x] = sqrtf(across * across + down * down) + <float>1e-9
            if is_masked:
                for x in range(width):
                    line[x] *= mask[row, x] + <float>1e-9
            for x in range(width):
                sums[x] += line[x]
                squares[x] += <double>line[x] * line[x]
        for x in range(width):
            total, squared = total + sums[x], squared + squares[x]
        # Saturating makes faint texture count nearly as much as a strong edge.
        knee = 0.25 * squared / total
        for row in range(height):
            line, y, share = &slopes[row, 0], row, end_share if row == 0 or row == height - 1 else 1
            for x in range(width):
                weight = share * (line[x] / (line[x] + knee))
                weights[x] += weight
                by_y[x] += weight * y
                by_yy[x] += weight * y * y
        total = 0
        for x in range(width):
            share = side_share if x == 0 or x == width - 1 else 1
            weight = share * weights[x]
            total, mx, xx = total + weight, mx + weight * x, xx + weight * x * x
            my, xy, yy = my + share * by_y[x], xy + share * by_y[x] * x, yy + share * by_yy[x]
    mx, my = mx / total, my / total
    return mx, my, xx / total - mx * mx, xy / total - mx * my, yy / total - my * my
