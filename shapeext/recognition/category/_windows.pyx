"""Cutting windows of gradient cells out of an image, and comparing them with templates."""

import numpy as np

from libc.math cimport cos, sin, sqrtf

from shapeext._kernels cimport (SX_ORIENTATIONS, SX_SHIFTS, Plane, check_memory, kernels, sx_grid,
                                sx_layout)

ORIENTATIONS = SX_ORIENTATIONS
SHIFTS = SX_SHIFTS
cdef enum:
    SPARE = 32


def cut_cells(Plane plane, const double[:, ::1] frames, int rows, int columns, int size, float faint,
              float ceiling, float[:, :, :, ::1] out):
    """Fill `out` with contrast-normalised cells of `size` samples, one window per row of `frames`:
    centre x and y, the steps across and down, each at most 2, and the angle."""
    cdef int width = (columns + 1) * size + 2, height = (rows + 1) * size + 2
    cdef float[:, ::1] patch = np.zeros((height, (width // 16 + 3) * 16), np.float32), upright
    cdef float[:, ::1] energies = np.empty((2, (rows + 2) * (columns + 2)), np.float32)
    cdef double x, y, across, down, angle, step
    cdef int wide, tall
    cdef float* cells
    cdef Py_ssize_t i
    with nogil:
        for i in range(frames.shape[0]):
            x, y, across, down, angle = frames[i, 0], frames[i, 1], frames[i, 2], frames[i, 3], frames[i, 4]
            if angle == 0:
                sample(plane, x, y, across, down, width, patch)
            else:
                step = (across + down) / 2
                wide = <int>((abs(cos(angle)) * across * width + abs(sin(angle)) * down * height) / step) + 4
                tall = <int>((abs(sin(angle)) * across * width + abs(cos(angle)) * down * height) / step) + 4
                with gil:
                    upright = np.empty((tall, (wide // 16 + 1) * 16), np.float32)
                sample(plane, x, y, step, step, wide, upright)
                turn(upright, wide, across / step, down / step, angle, patch, width)
            cells = &out[i, 0, 0, 0]
            check_memory(kernels().gradient_cells(&patch[0, 0], patch.shape[1], columns, rows, size, cells))
            normalise(cells, rows, columns, faint, ceiling, &energies[0, 0], &energies[1, 0])


cdef int sample(Plane plane, double x, double y, double across, double down, int width,
                float[:, ::1] out) except -1 nogil:
    """Fill `width` columns of `out` from an upright grid about (x, y)."""
    cdef int height = out.shape[0]
    cdef sx_grid grid = sx_grid(x - across * (width - 1) / 2, y - down * (height - 1) / 2, across, down,
                                width, height)
    return check_memory(kernels().resample(&plane.image, &grid, 0, &out[0, 0], out.shape[1]))


cdef void turn(const float[:, ::1] source, int source_width, double across, double down, double angle,
               float[:, ::1] patch, int width) noexcept nogil:
    """Sample a turned and stretched grid about the centre of `source`, which contains it."""
    cdef float right_x = cos(angle) * across, right_y = sin(angle) * across
    cdef float down_x = -sin(angle) * down, down_y = cos(angle) * down, x, y, u, v
    cdef const float* near
    cdef Py_ssize_t stride = source.shape[1]
    cdef int row, column
    for row in range(patch.shape[0]):
        v = row - (patch.shape[0] - 1) / <float>2
        for column in range(width):
            u = column - (width - 1) / <float>2
            x = (source_width - 1) / <float>2 + u * right_x + v * down_x
            y = (source.shape[0] - 1) / <float>2 + u * right_y + v * down_y
            near = &source[<int>y, <int>x]
            x, y = x - <int>x, y - <int>y
            patch[row, column] = ((near[0] + x * (near[1] - near[0])) * (1 - y)
                                  + (near[stride] + x * (near[stride + 1] - near[stride])) * y)


cdef void normalise(float* cells, int rows, int columns, float faint, float ceiling, float* own,
                    float* scales) noexcept nogil:
    """Divide each cell by the root mean energy of its 3 x 3 neighbourhood, and clip it."""
    cdef int count = rows * columns, i, orientation, row, column
    cdef float* line
    cdef const float* above
    cdef const float* below
    cdef float value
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


cdef class Comparison:
    """Windows of one shape, ready to be compared with templates laid out as ``sx_layout`` says."""
    cdef sx_layout layout
    cdef float[::1] cells
    cdef Py_ssize_t count, stride

    def __cinit__(self, windows, int length):
        self.count, self.stride = len(windows), <int>SX_ORIENTATIONS * windows.shape[2] * windows.shape[3]
        self.layout = sx_layout(windows.shape[2], windows.shape[3], length)
        self.cells = np.concatenate([windows.ravel(), np.zeros(SPARE, np.float32)])

    def responses(self, const float[:, ::1] template):
        """Return each cell's response to one template, as [window, row shift, column shift, cell]."""
        cdef float[:, :, :, ::1] out = np.empty((self.count, SHIFTS, SHIFTS, self.layout.length), np.float32)
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.count):
                self.correlate(i, &template[0, 0], &out[i, 0, 0, 0])
        return out.base

    def flexible_scores(self, const float[:, :, ::1] templates, const float[::1] shares, float penalty,
                        float ceiling):
        """Return the score of every window under every template, whose parts take their best shifts."""
        cdef float[:, ::1] out = np.empty((self.count, templates.shape[0]), np.float32)
        cdef float[::1] padded = np.zeros(SHIFTS ** 2 * self.layout.length + 2 * SPARE, np.float32)
        cdef float[::1] scratch = np.empty(2 * self.layout.length + 6 * self.layout.columns, np.float32)
        cdef float* responses = &padded[16 + (-<size_t>&padded[0] & 63) // 4]
        cdef Py_ssize_t i, j
        with nogil:
            for i in range(self.count):
                for j in range(templates.shape[0]):
                    self.correlate(i, &templates[j, 0, 0], responses)
                    out[i, j] = kernels().flex(responses, &self.layout, &shares[0], penalty, ceiling,
                                               &scratch[0])
        return out.base

    cdef void correlate(self, Py_ssize_t window, const float* weights, float* out) noexcept nogil:
        kernels().correlate(&self.cells[window * self.stride], &self.layout, weights, out)
