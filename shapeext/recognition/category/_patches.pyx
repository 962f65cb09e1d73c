"""Sampling turned, stretched and mirrored patches from a pyramid."""

import numpy as np

from libc.math cimport ceil, cos, log2, sin
from libc.stdlib cimport free, malloc

from shapeext._kernels cimport Plane, check_memory, kernels, sx_grid


def cut_patches(channels, const double[:, ::1] frames, int height, int width):
    """Return (N, channels, height, stride) samples, of which the first `width` columns are meant.

    Two vectors past the end may be read.
    """
    cdef int stride = (width + 15) // 16 * 16, channel
    cdef Py_ssize_t count = frames.shape[0] * len(channels) * height * stride, i
    shape = frames.shape[0], len(channels), height, stride
    patches = np.zeros(count + 32, np.float32)[:count].reshape(shape)
    cdef float[:, :, :, ::1] out = patches
    cdef Sampler sampler
    for channel in range(len(channels)):
        sampler = Sampler(channels[channel])
        for i in range(frames.shape[0]):
            sampler.prepare(&frames[i, 0])
            with nogil:
                sampler.cut(&frames[i, 0], width, height, &out[i, channel, 0, 0], stride)
    return patches


cdef class Sampler:
    """Cuts patches from one channel, each from the octave on which its steps are at most 2."""

    def __cinit__(self, pyramid):
        self.pyramid, self.octave = pyramid, -1

    cdef int prepare(self, const double* frame) except -1:
        cdef int octave = max(<int>ceil(log2(max(frame[ACROSS], frame[DOWN]))) - 1, 0)
        if octave != self.octave:
            grid, self.plane, self.octave = self.pyramid.octave(octave)
            self.left, self.top, self.step = grid[:3]
        return 0

    cdef int cut(self, const double* frame, int width, int height, float* out, int stride) except -1 nogil:
        """Fill rows that have room for whole vectors, from the octave that `prepare` chose."""
        cdef double x = (frame[X] - self.left) / self.step, y = (frame[Y] - self.top) / self.step
        cdef double across = frame[ACROSS] / self.step, down = frame[DOWN] / self.step
        if frame[ANGLE] == 0:
            check_memory(sample(self.plane, x, y, across, down, width, height, out, stride))
            if frame[SIGN] < 0:
                reverse_rows(out, width, height, stride)
            return 0
        cdef double step = (across + down) / 2, c = abs(cos(frame[ANGLE])), s = abs(sin(frame[ANGLE]))
        cdef int wide = <int>((c * across * width + s * down * height) / step) + 4
        cdef int tall = <int>((s * across * width + c * down * height) / step) + 4
        cdef int span = (wide // 16 + 1) * 16
        cdef float* upright = <float*>malloc(<size_t>tall * span * sizeof(float))
        cdef int status = sample(self.plane, x, y, step, step, wide, tall, upright, span) if upright else -1
        if status == 0:
            turn(upright, wide, tall, span, frame[SIGN] * across / step, down / step, frame[ANGLE],
                 out, width, height, stride)
        free(upright)
        return check_memory(status)


cdef int sample(Plane plane, double x, double y, double across, double down, int width, int height,
                float* out, int stride) noexcept nogil:
    """Fill `out` from an upright grid about (x, y)."""
    cdef sx_grid grid = sx_grid(x - across * (width - 1) / 2, y - down * (height - 1) / 2, across, down,
                                width, height)
    return kernels().resample(&plane.image, &grid, 0, out, stride)


cdef void reverse_rows(float* rows, int width, int height, int stride) noexcept nogil:
    cdef int column
    for _ in range(height):
        for column in range(width // 2):
            rows[column], rows[width - 1 - column] = rows[width - 1 - column], rows[column]
        rows += stride


cdef void turn(const float* source, int wide, int tall, int span, double across, double down, double angle,
               float* out, int width, int height, int stride) noexcept nogil:
    """Sample a turned and stretched grid about the centre of `source`, which contains it."""
    cdef float right_x = cos(angle) * across, right_y = sin(angle) * across
    cdef float down_x = -sin(angle) * down, down_y = cos(angle) * down, x, y, u, v
    cdef const float* near
    cdef int row, column
    for row in range(height):
        v = row - (height - 1) / <float>2
        for column in range(width):
            u = column - (width - 1) / <float>2
            x = (wide - 1) / <float>2 + u * right_x + v * down_x
            y = (tall - 1) / <float>2 + u * right_y + v * down_y
            near = source + <int>y * span + <int>x
            x, y = x - <int>x, y - <int>y
            out[row * stride + column] = ((near[0] + x * (near[1] - near[0])) * (1 - y)
                                          + (near[span] + x * (near[span + 1] - near[span])) * y)
