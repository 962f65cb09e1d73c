"""Cutting windows of gradient cells out of an image."""

import numpy as np

from libc.math cimport ceil, cos, log2, sin, sqrtf

from shapeext._kernels cimport Plane, check_memory, kernels, sx_grid
from shapeext.recognition.category._vector cimport SX_CELL_SAMPLES, SX_ORIENTATIONS, category_kernels

ORIENTATIONS, CELL_SAMPLES = SX_ORIENTATIONS, SX_CELL_SAMPLES

cdef enum:
    X, Y, ACROSS, DOWN, ANGLE
cdef float CEILING = 0.5  # so that one strong edge cannot fill a cell's neighbourhood


def cut_cells(space, const double[:, ::1] frames, int rows, int columns, int size, float faint,
              const float[::1] mean):
    """Return contrast-normalised cells of `size` samples a side, less their `mean`, one window per row of
    `frames`: centre x and y, the steps across and down, and the angle."""
    if not 0 < size <= SX_CELL_SAMPLES:
        raise ValueError(f"a cell has 1 to {CELL_SAMPLES} samples a side, not {size}")
    cdef int width = (columns + 1) * size + 2, height = (rows + 1) * size + 2
    cdef float[:, :, :, ::1] out = np.empty((frames.shape[0], ORIENTATIONS, rows, columns), np.float32)
    cdef float[:, ::1] patch = np.zeros((height, (width // 16 + 3) * 16), np.float32)
    cdef float[:, ::1] energies = np.empty((2, (rows + 2) * (columns + 2)), np.float32)
    cdef double left, top, step, image_width = space.width, image_height = space.height
    cdef const double* frame
    cdef float* cells
    cdef Plane plane
    cdef Py_ssize_t i
    for i in range(frames.shape[0]):
        frame, cells = &frames[i, 0], &out[i, 0, 0, 0]
        grid, plane, _ = space.octave(max(<int>ceil(log2(max(frame[ACROSS], frame[DOWN]))) - 1, 0))
        left, top, step = grid[:3]
        with nogil:
            cut_patch(plane, (frame[X] - left) / step, (frame[Y] - top) / step, frame[ACROSS] / step,
                      frame[DOWN] / step, frame[ANGLE], width, patch)
            check_memory(category_kernels().gradient_cells(&patch[0, 0], patch.shape[1], columns, rows, size, cells))
            normalise(cells, rows, columns, faint, &energies[0, 0], &energies[1, 0])
            subtract_mean(cells, rows, columns, &mean[0], frame, size, image_width, image_height)
    return out.base


cdef int cut_patch(Plane plane, double x, double y, double across, double down, double angle, int width,
                   float[:, ::1] patch) except -1 nogil:
    """Fill `width` columns of `patch` from a turned grid about (x, y), whose steps are at most 2."""
    if angle == 0:
        return sample(plane, x, y, across, down, width, patch)
    cdef double step = (across + down) / 2, c = abs(cos(angle)), s = abs(sin(angle))
    cdef int wide = <int>((c * across * width + s * down * patch.shape[0]) / step) + 4
    cdef int tall = <int>((s * across * width + c * down * patch.shape[0]) / step) + 4
    cdef float[:, ::1] upright
    with gil:
        upright = np.empty((tall, (wide // 16 + 1) * 16), np.float32)
    sample(plane, x, y, step, step, wide, upright)
    turn(upright, wide, across / step, down / step, angle, patch, width)
    return 0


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
            u = (column - (columns - 1) / 2.0) * size * frame[ACROSS]
            if not (-0.5 < frame[X] + c * u - s * v < width - 0.5
                    and -0.5 < frame[Y] + s * u + c * v < height - 0.5):
                for orientation in range(SX_ORIENTATIONS):
                    cells[orientation * count + row * columns + column] = 0
