"""Reading an image between its pixels: whole patches, profiles across edges, and bands of tones."""

import numpy as np

from libc.math cimport M_PI, ceil, cos, sin, sqrt
from libc.stdint cimport uint8_t

cdef enum:
    _RUN = 128  # points that are interpolated together
    _DIRECTIONS = 12

ctypedef fused pixel:
    uint8_t
    float


cdef inline float _between(const pixel* image, int height, int width, float x, float y) noexcept nogil:
    """Bilinear interpolation in a contiguous plane, whose border repeats."""
    x, y = min(x, <float>(width - 1)) if x > 0 else 0, min(y, <float>(height - 1)) if y > 0 else 0
    cdef int left = <int>x, top = <int>y, right = left < width - 1
    cdef const pixel* above = image + <Py_ssize_t>top * width + left
    cdef const pixel* below = above + (width if top < height - 1 else 0)
    cdef float across = x - left
    cdef float upper = above[0] + across * (<float>above[right] - above[0])
    cdef float lower = below[0] + across * (<float>below[right] - below[0])
    return upper + (y - top) * (lower - upper)


cdef inline void _read_row(
    const pixel* image, int height, int width, const float* xs, const float* ys, int count, float* out
) noexcept nogil:
    """Add `_between` at many points to `out`. Only the loop that fetches pixels cannot be vectorised."""
    cdef int places[_RUN]
    cdef float across[_RUN]
    cdef float down[_RUN]
    cdef float corners[4][_RUN]
    cdef int i, left, top, right = width > 1, below = width if height > 1 else 0
    cdef int last_left = width - 1 - right, last_top = max(height - 2, 0)
    cdef float x, y, upper, lower, last_x = width - 1, last_y = height - 1
    for i in range(count):
        x, y = xs[i] if xs[i] > 0 else <float>0, ys[i] if ys[i] > 0 else <float>0
        x, y = x if x < last_x else last_x, y if y < last_y else last_y
        left, top = min(<int>x, last_left), min(<int>y, last_top)
        places[i], across[i], down[i] = top * width + left, x - left, y - top
    for i in range(count):
        corners[0][i], corners[1][i] = image[places[i]], image[places[i] + right]
        corners[2][i], corners[3][i] = image[places[i] + below], image[places[i] + below + right]
    for i in range(count):
        upper = corners[0][i] + across[i] * (corners[1][i] - corners[0][i])
        lower = corners[2][i] + across[i] * (corners[3][i] - corners[2][i])
        out[i] += upper + down[i] * (lower - upper)


def warp(
    const pixel[:, ::1] image, const double[:, ::1] transform, shape, const float[:, :, ::1] shifts=None
):
    """Return the plane whose point p shows the image at transform(p + shifts[:, p]).

    Where the image is finer than the result, each pixel is the mean of several samples.
    """
    if shifts is not None and (shifts.shape[0], shifts.shape[1], shifts.shape[2]) != (2, *shape):
        raise ValueError("shifts must be two planes of the result's shape")
    if not 0 < image.shape[0] * image.shape[1] < 2**31:
        raise ValueError("the image is empty or too large")
    result = np.zeros(shape, np.float32)
    cdef float[:, ::1] out = result
    cdef const float[::1] still = np.zeros(shape[1], np.float32)
    cdef float a = transform[0, 0], b = transform[0, 1], c = transform[1, 0], d = transform[1, 1]
    cdef float left = transform[0, 2], top = transform[1, 2], u, v, first_u, first_v
    cdef int samples = max(1, <int>min(ceil(sqrt(abs(a * d - b * c)) - 0.4), 16.0))
    cdef int y, run, start, count, sample, i
    cdef bint shifted = shifts is not None
    cdef const float* shift_x
    cdef const float* shift_y
    cdef float xs[_RUN]
    cdef float ys[_RUN]
    with nogil:
        for y in range(out.shape[0]):
            for run in range((out.shape[1] + _RUN - 1) // _RUN):
                start = run * _RUN
                count = min(<int>_RUN, out.shape[1] - start)
                shift_x = &shifts[0, y, start] if shifted else &still[0]
                shift_y = &shifts[1, y, start] if shifted else &still[0]
                for sample in range(samples * samples):
                    first_u = start + (sample % samples + 0.5) / samples - 0.5
                    first_v = y + (sample // samples + 0.5) / samples - 0.5
                    for i in range(count):
                        u, v = first_u + i + shift_x[i], first_v + shift_y[i]
                        xs[i], ys[i] = a * u + b * v + left, c * u + d * v + top
                    _read_row(&image[0, 0], image.shape[0], image.shape[1], xs, ys, count, &out[y, start])
    if samples > 1:
        result /= samples * samples
    return result


def profiles(
    const pixel[:, ::1] image,
    const double[:, ::1] points,
    const double[:, ::1] steps,
    int reach,
    int breadth=0,
):
    """Return (N, 2 reach + 1) values, at each point and up to `reach` of its steps before and after it.

    Each is the mean of the values up to `breadth` steps to the left and right.
    """
    if points.shape[0] != steps.shape[0] or points.shape[1] != 2 or steps.shape[1] != 2:
        raise ValueError("points and steps must both be (N, 2)")
    result = np.zeros((points.shape[0], 2 * reach + 1), np.float32)
    cdef float[:, ::1] out = result
    cdef int height = image.shape[0], width = image.shape[1], i, j, k
    cdef float x, y, dx, dy
    with nogil:
        for i in range(points.shape[0]):
            dx, dy = steps[i, 0], steps[i, 1]
            for j in range(-breadth, breadth + 1):
                x, y = points[i, 0] - j * dy, points[i, 1] + j * dx
                for k in range(-reach, reach + 1):
                    out[i, k + reach] += _between(&image[0, 0], height, width, x + k * dx, y + k * dy)
    result /= 2 * breadth + 1
    return result


def steepest_rises(const float[:, ::1] values):
    """Return, for each profile, the steepest rise's offset from the middle, its slope and its height.

    A rise at the end of a profile counts half as much as one in the middle. With no rise all three are 0.
    """
    result = np.zeros((3, values.shape[0]))
    cdef double[:, ::1] out = result
    cdef int count = values.shape[1], i, k, best, first, last
    cdef float middle = (count - 1) / 2.0, slope, half, merit, best_merit
    cdef const float* row
    with nogil:
        for i in range(values.shape[0]):
            row, best, best_merit = &values[i, 0], 0, 0
            for k in range(2, count - 2):
                slope = row[k + 1] - row[k - 1]
                if slope > max(row[k] - row[k - 2], 0) and slope >= row[k + 2] - row[k]:
                    merit = slope / (1 + (k - middle) * (k - middle) / (middle * middle))
                    if merit > best_merit:
                        best, best_merit = k, merit
            if best == 0:
                continue
            slope, first, last = row[best + 1] - row[best - 1], best - 1, best + 1
            while first > 0 and row[first] - row[first - 1] > 0.02 * slope:
                first -= 1
            while last < count - 1 and row[last + 1] - row[last] > 0.02 * slope:
                last += 1
            # Where it is half done is less noisy than where it is steepest.
            half, k = (row[max(first, best - 4)] + row[min(last, best + 4)]) / 2, first
            while k < last - 1 and row[k + 1] < half:
                k += 1
            out[0, i] = k - middle + min(max((half - row[k]) / max(row[k + 1] - row[k], 0.02 * slope), 0), 1)
            out[1, i], out[2, i] = slope / 2, row[last] - row[first]
    return result


def outside_band(
    const float[:, ::1] plane,
    const float[:, ::1] expected,
    const uint8_t[:, ::1] inspected,
    const float[:, ::1] spread,
    float tolerance,
    float play,
):
    """Return the flat indices of the inspected pixels that are further than `tolerance` plus their `spread`
    from all the expected tones within `play` pixels, and by how much."""
    cdef int height = plane.shape[0], width = plane.shape[1], x, y, k, ring, rings = <int>ceil(play)
    for other in map(np.asarray, [expected, inspected, plane if spread is None else spread]):
        if other.shape != (height, width):
            raise ValueError("the planes differ in shape")
    places, excesses = np.empty(height * width, np.intp), np.empty(height * width, np.float32)
    cdef Py_ssize_t[::1] out_places = places
    cdef float[::1] out_excesses = excesses
    cdef Py_ssize_t count = 0
    cdef float excess, sign, allowed, radius, tone
    cdef float dx[_DIRECTIONS]
    cdef float dy[_DIRECTIONS]
    cdef const float* tones = &expected[0, 0]
    cdef bint varies = spread is not None
    for k in range(_DIRECTIONS):  # in an order that soon tries every side
        dx[k], dy[k] = cos(5 * k * 2 * M_PI / <int>_DIRECTIONS), sin(5 * k * 2 * M_PI / <int>_DIRECTIONS)
    with nogil:
        for y in range(height):
            for x in range(width):
                excess = plane[y, x] - expected[y, x]
                if abs(excess) <= tolerance or not inspected[y, x]:
                    continue
                sign, allowed = 1 if excess > 0 else -1, tolerance + (spread[y, x] if varies else 0)
                excess = sign * excess - allowed
                for ring in range(rings, 0, -1):
                    radius = play * ring / rings
                    for k in range(_DIRECTIONS):
                        if excess <= 0:
                            break
                        tone = _between(tones, height, width, x + radius * dx[k], y + radius * dy[k])
                        excess = min(excess, sign * (plane[y, x] - tone) - allowed)
                if excess > 0:
                    out_places[count], out_excesses[count] = y * width + x, excess
                    count += 1
    return places[:count].copy(), excesses[:count].copy()
