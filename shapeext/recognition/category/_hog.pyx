"""Windows of contrast-normalised HOG cells (Dalal and Triggs, 2005)."""

import numpy as np

from libc.math cimport cos, sin, sqrtf

from shapeext._kernels cimport check_memory
from shapeext.recognition.category._patches cimport ACROSS, ANGLE, DOWN, SIGN, X, Y, Sampler
from shapeext.recognition.category._vector cimport SX_CELL_SAMPLES, SX_ORIENTATIONS, category_kernels

ORIENTATIONS, CELL_SAMPLES = SX_ORIENTATIONS, SX_CELL_SAMPLES

cdef float CEILING = 0.5  # so that one strong edge cannot fill a cell's neighbourhood


def hog_windows(channels, const long long[::1] chosen, const double[:, ::1] frames, int rows, int columns,
                int size, const float[::1] faint, const float[::1] mean):
    """Return cells of `size` samples a side, less their `mean`, one window per row of `frames`.

    Each comes from its `chosen` channel, and its gradients are not amplified below `faint`.
    """
    if not 0 < size <= SX_CELL_SAMPLES:
        raise ValueError(f"a cell has 1 to {CELL_SAMPLES} samples a side, not {size}")
    cdef int width = (columns + 1) * size + 2, height = (rows + 1) * size + 2, stride = (width // 16 + 3) * 16
    cdef float[:, :, :, ::1] out = np.empty((frames.shape[0], ORIENTATIONS, rows, columns), np.float32)
    cdef float[:, ::1] patch = np.zeros((height, stride), np.float32)
    cdef float[:, ::1] energies = np.empty((2, (rows + 2) * (columns + 2)), np.float32)
    cdef double image_width = channels[0].width, image_height = channels[0].height
    cdef const double* frame
    cdef float* cells
    cdef Sampler sampler
    cdef Py_ssize_t i
    samplers = [Sampler(channel) for channel in channels]
    for i in range(frames.shape[0]):
        frame, cells, sampler = &frames[i, 0], &out[i, 0, 0, 0], samplers[chosen[i]]
        sampler.prepare(frame)
        with nogil:
            sampler.cut(frame, width, height, &patch[0, 0], stride)
            check_memory(category_kernels().gradient_cells(&patch[0, 0], stride, columns, rows, size, cells))
            normalise(cells, rows, columns, faint[i], &energies[0, 0], &energies[1, 0])
            subtract_mean(cells, rows, columns, &mean[0], frame, size, image_width, image_height)
    return out.base


cdef void normalise(float* cells, int rows, int columns, float faint, float* own,
                    float* scales) noexcept nogil:
    """Divide each cell by the root mean energy of its 3 x 3 neighbourhood, and clip it."""
    cdef int count = rows * columns, i, orientation, row, column
    cdef float* line
    cdef const float* above
    cdef const float* below
    cdef float value, ceiling = CEILING
    for i in range(count):
        own[i] = 0
    for orientation in range(SX_ORIENTATIONS):
        for i in range(count):
            own[i] += cells[orientation * count + i] * cells[orientation * count + i]
    for row in range(rows):
        above, below = own + max(row - 1, 0) * columns, own + min(row + 1, rows - 1) * columns
        line = scales + row * columns + 1
        for column in range(columns):
            line[column] = (above[column] + below[column]) + own[row * columns + column]
        scales[row * columns], line[columns] = line[0], line[columns - 1]
        for column in range(columns):
            value = (line[column - 1] + line[column + 1]) + line[column]
            line[column - 1] = 1 / sqrtf(value / 9 + faint * faint)
    for orientation in range(SX_ORIENTATIONS):
        for i in range(count):
            value = cells[orientation * count + i] * scales[i]
            cells[orientation * count + i] = value if value < ceiling else ceiling


cdef void subtract_mean(float* cells, int rows, int columns, const float* mean, const double* frame, int size,
                        double width, double height) noexcept nogil:
    """Cells whose centres are outside the image become zero, which says nothing for or against an object."""
    cdef int count = rows * columns, i, orientation, row, column
    cdef double c = cos(frame[ANGLE]), s = sin(frame[ANGLE]), u, v
    cdef float value
    for orientation in range(SX_ORIENTATIONS):
        value = mean[orientation]
        for i in range(count):
            cells[orientation * count + i] -= value
    for row in range(rows):
        v = (row - (rows - 1) / 2.0) * size * frame[DOWN]
        for column in range(columns):
            u = (column - (columns - 1) / 2.0) * size * frame[ACROSS] * frame[SIGN]
            if not (-0.5 < frame[X] + c * u - s * v < width - 0.5
                    and -0.5 < frame[Y] + s * u + c * v < height - 0.5):
                for orientation in range(SX_ORIENTATIONS):
                    cells[orientation * count + row * columns + column] = 0
