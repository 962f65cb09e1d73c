"""Extrema of differences of Gaussians, their descriptors, and the similarity that most matches support."""

import numpy as np

from libc.math cimport M_PI, atan2, cos, fabsf, sin, sqrt
from libc.stdint cimport int8_t, int64_t

from shapeext._interpolation cimport interpolated

cdef enum:
    RINGS = 4
    SPOKES = 8

DESCRIPTOR_SHAPE = RINGS, SPOKES
cdef float[RINGS] RADII = [1.0, 2.0, 3.2, 4.6]  # in units of the keypoint's scale
cdef float[2 * SPOKES] COSINES = np.cos(np.arange(2 * SPOKES) * M_PI / SPOKES)
cdef float[2 * SPOKES] SINES = np.sin(np.arange(2 * SPOKES) * M_PI / SPOKES)


def extrema(const float[:, :, ::1] responses, float least):
    """Return rows of x, y, level and strength for the extrema of a stack, leaving out those along edges."""
    cdef int levels = responses.shape[0], height = responses.shape[1], width = responses.shape[2]
    cdef float[:, ::1] found = np.empty((levels * height * width // 2 + 1, 4), np.float32)
    cdef int level, y, x, count = 0
    cdef Py_ssize_t plane = height * width
    cdef const float* at
    cdef float value, xx, yy, xy, dx, dy, determinant, bend
    with nogil:
        for level in range(1, levels - 1):
            for y in range(2, height - 2):
                for x in range(2, width - 2):
                    at = &responses[level, y, x]
                    value = at[0]
                    # One branch on four neighbours is far easier to predict than four.
                    if not (
                        ((value - (at - 1)[0]) * value > 0) & ((value - at[1]) * value > 0)
                        & ((value - at[-width]) * value > 0) & ((value - at[width]) * value > 0)
                    ):
                        continue
                    if fabsf(value) < least or not exceeds_neighbours(at, width, plane):
                        continue
                    xx, yy = at[1] + (at - 1)[0] - 2 * value, at[width] + at[-width] - 2 * value
                    xy = (at[width + 1] + at[-width - 1] - at[width - 1] - at[1 - width]) / 4
                    determinant = xx * yy - xy * xy
                    if 16 * determinant <= (xx + yy) * (xx + yy):
                        continue
                    dx, dy = (at[1] - (at - 1)[0]) / 2, (at[width] - at[-width]) / 2
                    found[count, 0] = x - min(max((yy * dx - xy * dy) / determinant, -1), 1)
                    found[count, 1] = y - min(max((xx * dy - xy * dx) / determinant, -1), 1)
                    bend = at[plane] + at[-plane] - 2 * value
                    found[count, 2] = level - (at[plane] - at[-plane]) / bend / 2
                    found[count, 3] = fabsf(value)
                    count += 1
    return found.base[:count]


cdef bint exceeds_neighbours(const float* at, int width, Py_ssize_t plane) noexcept nogil:
    cdef int dx, dy
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            if (at[0] - at[dy * width + dx]) * at[0] < 0:
                return False
    return (at[0] - at[plane]) * at[0] > 0 and (at[0] - at[-plane]) * at[0] > 0


def describe(const float[:, :, :] stack, const float[:, ::1] found, const float[::1] scales):
    """Return each keypoint's angle, and its standardised samples on rings that start from that angle."""
    cdef float[::1] angles = np.empty(found.shape[0], np.float32)
    cdef int8_t[:, ::1] descriptors = np.empty((found.shape[0], RINGS * SPOKES), np.int8)
    cdef float[RINGS * SPOKES] samples
    cdef const float[:, :] plane
    cdef float x, y, radius, value, across, down, mean, squares, dx, dy
    cdef int number, ring, spoke, i
    with nogil:
        for number in range(found.shape[0]):
            x, y, plane = found[number, 0], found[number, 1], stack[<int>(found[number, 2] + 0.5)]
            across = down = 0
            for ring in range(1, RINGS - 1):  # towards the brighter side
                radius = RADII[ring] * scales[number]
                for spoke in range(2 * SPOKES):
                    value = interpolated(plane, x + radius * COSINES[spoke], y + radius * SINES[spoke])
                    across, down = across + value * COSINES[spoke], down + value * SINES[spoke]
            angles[number] = atan2(down, across)
            across, down = cos(angles[number]), sin(angles[number])
            mean = squares = 0
            for i in range(RINGS * SPOKES):
                radius, spoke = RADII[i // SPOKES] * scales[number], 2 * (i % SPOKES)
                dx, dy = radius * COSINES[spoke], radius * SINES[spoke]
                samples[i] = interpolated(plane, x + across * dx - down * dy, y + down * dx + across * dy)
                mean += samples[i] / (RINGS * SPOKES)
            for i in range(RINGS * SPOKES):
                squares += (samples[i] - mean) * (samples[i] - mean)
            for i in range(RINGS * SPOKES):
                descriptors[number, i] = <int8_t>((samples[i] - mean) * 127 / sqrt(squares + 1e-6))
    return angles.base, descriptors.base


def consensus(
    const float[:, ::1] first, const float[:, ::1] second, const int64_t[::1] partners, int mirror, int least
):
    """Return the matches that agree with the one similarity that has the most, or None below `least`.

    Keypoints are rows of x, y, and their scale times the cosine and sine of their angle. Each match fixes a
    similarity, though only roughly, so its tolerance grows with distance.
    """
    cdef int count = first.shape[0], i, j, votes, most = 0, best = 0
    cdef float[:, ::1] matches = np.empty((count, 6), np.float32)
    cdef float x, y, size
    cdef const float* other
    with nogil:
        for i in range(count):
            other = &second[partners[i], 0]
            x, y = first[i, 2], mirror * first[i, 3]
            size = x * x + y * y
            matches[i, 0], matches[i, 1] = first[i, 0], mirror * first[i, 1]
            matches[i, 2], matches[i, 3] = other[0], other[1]
            matches[i, 4] = (other[2] * x + other[3] * y) / size
            matches[i, 5] = (other[3] * x - other[2] * y) / size
        for i in range(count):
            votes = 0
            for j in range(count):
                votes += agrees(&matches[i, 0], &matches[j, 0])
            if votes > most:
                most, best = votes, i
    if most < least:
        return None
    return np.array([agrees(&matches[best, 0], &matches[j, 0]) for j in range(count)], bool)


cdef inline bint agrees(const float* a, const float* b) noexcept nogil:
    cdef float x = b[4] - a[4], y = b[5] - a[5]
    if x * x + y * y > <float>0.16 * (a[4] * a[4] + a[5] * a[5]):
        return False
    x = a[4] * (b[0] - a[0]) - a[5] * (b[1] - a[1])
    y = a[5] * (b[0] - a[0]) + a[4] * (b[1] - a[1])
    cdef float dx = x - (b[2] - a[2]), dy = y - (b[3] - a[3])
    return dx * dx + dy * dy < 9 + <float>0.04 * (x * x + y * y)
