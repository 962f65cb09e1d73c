"""Channels from RGB, the repair of stray pixels, and statistics in cells."""

import numpy as np

from libc.math cimport ceil, log2, sqrt
from libc.stdint cimport int32_t, uint8_t

from shapeext._kernels cimport SX_CELL, Plane, check_memory, kernels

CELL = SX_CELL
# A residual has 6 times the noise's deviation, and its mean size is the root of 2 / pi of that.
DEVIATION_PER_RESIDUAL = np.float32((np.pi / 2) ** 0.5 / (6 * CELL**2))

ctypedef fused pixel:
    uint8_t
    float

ctypedef fused real:
    float
    double


def mix(pixels, double green, double red, double blue, double offset=0):
    """Return ``green G + red (R - G) + blue (B - G)`` for contiguous RGB. Only bytes get the `offset`."""
    out = np.empty(pixels.shape[:2], pixels.dtype)
    cdef const uint8_t[:, :, ::1] rgb_bytes
    cdef const float[:, :, ::1] rgb_floats
    cdef uint8_t[:, ::1] out_bytes
    cdef float[:, ::1] out_floats
    cdef float[3] weights = [green, red, blue]
    cdef int32_t[4] fixed = [round(65536 * weight) for weight in (green, red, blue, offset + 0.5)]
    cdef Py_ssize_t count = out.size
    if pixels.dtype == np.uint8:
        rgb_bytes, out_bytes = pixels, out
        with nogil:
            kernels().mix_bytes(&rgb_bytes[0, 0, 0], count, fixed, &out_bytes[0, 0])
    else:
        rgb_floats, out_floats = pixels, out
        with nogil:
            kernels().mix_floats(&rgb_floats[0, 0, 0], count, weights, &out_floats[0, 0])
    return out


def has_colour(const pixel[:, :, ::1] rgb):
    """Return whether the channels differ anywhere."""
    cdef const pixel* values
    cdef Py_ssize_t x, y
    cdef bint differs = False
    with nogil:
        for y in range(rgb.shape[0]):
            values = &rgb[y, 0, 0]
            for x in range(rgb.shape[1]):
                differs |= (values[3 * x] != values[3 * x + 1]) | (values[3 * x + 2] != values[3 * x + 1])
            if differs:
                break
    return differs


def fill_strays(real[:, :] plane, const uint8_t[:, ::1] is_stray, int most):
    """Give each stray pixel with at most `most` strays in its 5 x 5 window its neighbours' median."""
    cdef Py_ssize_t height = plane.shape[0], width = plane.shape[1], x, y, u, v
    cdef real[25] others
    cdef int strays, count, reach, i
    with nogil:
        for y in range(height):
            for x in range(width):
                if not is_stray[y, x]:
                    continue
                strays = 0
                for v in range(max(y - 2, 0), min(y + 3, height)):
                    for u in range(max(x - 2, 0), min(x + 3, width)):
                        strays += is_stray[v, u]
                if strays > most:
                    continue
                for reach in range(1, 3):
                    count = 0
                    for v in range(max(y - reach, 0), min(y + reach + 1, height)):
                        for u in range(max(x - reach, 0), min(x + reach + 1, width)):
                            if is_stray[v, u]:
                                continue
                            i, count = count, count + 1
                            while i and others[i - 1] > plane[v, u]:
                                others[i] = others[i - 1]
                                i -= 1
                            others[i] = plane[v, u]
                    if count:
                        plane[y, x] = others[(count - 1) // 2] / 2 + others[count // 2] / 2
                        break


def cell_statistics(planes, bint with_noise):
    """Return, as [plane, row, column], each cell's greatest step and, if asked, its noise's deviation."""
    cdef Plane plane = planes[0]
    shape = len(planes), *[(side + CELL - 1) // CELL for side in plane.pixels.shape]
    cdef float[:, :, ::1] steps = np.empty(shape, np.float32), residuals
    cdef int i
    if with_noise:
        residuals = np.empty(shape, np.float32)
    for i, plane in enumerate(planes):
        with nogil:
            check_memory(kernels().cell_statistics(&plane.image, &steps[i, 0, 0],
                                                   &residuals[i, 0, 0] if with_noise else NULL))
    return steps.base, residuals.base * DEVIATION_PER_RESIDUAL if with_noise else None


def mean_steps(cells_of_octave, const double[:, ::1] boxes, int channels, int most):
    """Return the mean step of each channel under rows of centre and sides, in up to `most` cells a side."""
    cdef float[:, ::1] out = np.zeros((boxes.shape[0], channels), np.float32)
    cdef const float[:, :, ::1] steps
    cdef double[2] origin = [0, 0]
    cdef double step = 1, middle, reach, weight, total
    cdef double[2] low, high
    cdef int number, current = -1, axis, x, y, channel
    cdef Py_ssize_t i
    for i in range(boxes.shape[0]):
        number = <int>ceil(log2(max(sqrt(boxes[i, 2] * boxes[i, 3]) / (most * SX_CELL), 1)))
        if number != current:
            (origin[0], origin[1], step, _, _), steps = cells_of_octave(number)[:2]
            current = number
        for axis in range(2):
            middle = ((boxes[i, axis] - origin[axis]) / step + 0.5) / <int>SX_CELL
            reach = boxes[i, 2 + axis] / (2 * step * SX_CELL)
            low[axis] = min(max(middle - reach, 0), steps.shape[2 - axis] - 1)
            high[axis] = min(max(middle + reach, low[axis] + 0.01), steps.shape[2 - axis])
        total = (high[0] - low[0]) * (high[1] - low[1])
        for y in range(<int>low[1], <int>ceil(high[1])):
            for x in range(<int>low[0], <int>ceil(high[0])):
                weight = (min(x + 1, high[0]) - max(x, low[0])) * (min(y + 1, high[1]) - max(y, low[1]))
                for channel in range(channels):
                    out[i, channel] += weight / total * steps[channel, y, x]
    return out.base


def rank_filter(cells, int rank):
    """Return the value of this rank, from 0 to 4, among five cells across and then five of those down."""
    if not 0 <= rank < 5:
        raise ValueError(f"rank must be from 0 to 4, not {rank}")
    cdef float[:, ::1] out = np.array(cells, np.float32, order="C")
    with nogil:
        check_memory(kernels().rank_filter(&out[0, 0], out.shape[1], out.shape[0], rank))
    return out.base


def halved(const float[:, ::1] cells):
    """Return the least of each 2 x 2 cells."""
    cdef Py_ssize_t height = cells.shape[0], width = cells.shape[1], x, y, right, below
    cdef float[:, ::1] out = np.empty(((height + 1) // 2, (width + 1) // 2), np.float32)
    with nogil:
        for y in range(0, height, 2):
            for x in range(0, width, 2):
                right, below = min(x + 1, width - 1), min(y + 1, height - 1)
                out[y // 2, x // 2] = min(cells[y, x], cells[y, right], cells[below, x], cells[below, right])
    return out.base
