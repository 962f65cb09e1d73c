"""The loops over every pixel of a comparison. Positions are (x, y), with pixel centres at whole numbers."""

import numpy as np

from libc.math cimport INFINITY, NAN, fabsf
from libc.stdint cimport uint8_t, uint16_t

ctypedef fused code:
    uint8_t
    uint16_t

cdef enum:
    SIDE = 4

CELL = SIDE


def mixed(const code[:, :, ::1] pixels, const float[:, ::1] tables):
    """Return the sum over one or three channels of each one's entry in its row of `tables`."""
    cdef Py_ssize_t i, count = pixels.shape[0] * pixels.shape[1], channels = pixels.shape[2]
    if channels not in (1, 3) or tables.shape[0] != channels or tables.shape[1] != 1 << 8 * sizeof(code):
        raise ValueError("each of one or three channels needs a table of all its values")
    cdef float[:, ::1] plane = np.empty((pixels.shape[0], pixels.shape[1]), np.float32)
    cdef float* out = &plane[0, 0]
    cdef const code* values = &pixels[0, 0, 0]
    cdef const float* first = &tables[0, 0]
    cdef const float* second = &tables[channels // 2, 0]
    cdef const float* third = &tables[channels - 1, 0]
    with nogil:
        if channels == 1:
            for i in range(count):
                out[i] = first[values[i]]
        else:
            for i in range(count):
                out[i] = first[values[3 * i]] + second[values[3 * i + 1]] + third[values[3 * i + 2]]
    return plane.base


def block_means(const float[:, ::1] plane, int side):
    """Average squares of `side` pixels. Past the right and lower border, the last pixel repeats."""
    cdef int height = plane.shape[0], width = plane.shape[1], row, column, i, x
    cdef float[:, ::1] means = np.empty(((height + side - 1) // side, (width + side - 1) // side), np.float32)
    cdef float[::1] memory = np.empty(width + side, np.float32)
    cdef float* sums = &memory[0]
    cdef const float* line
    cdef float total, share = 1.0 / (side * side)
    with nogil:
        for row in range(means.shape[0]):
            memory[:] = 0
            for i in range(side):
                line = &plane[min(row * side + i, height - 1), 0]
                for x in range(width):
                    sums[x] += line[x]
            for x in range(width, width + side):
                sums[x] = sums[width - 1]
            if side == 2:  # a known length lets the compiler use vectors
                for column in range(means.shape[1]):
                    means[row, column] = (sums[2 * column] + sums[2 * column + 1]) * share
                continue
            for column in range(means.shape[1]):
                total = 0
                for i in range(side):
                    total += sums[column * side + i]
                means[row, column] = total * share
    return means.base


def block_colours(const code[:, :, ::1] pixels, const float[::1] tones, int side):
    """`block_means` of each of three channels, as (3, H, W). Without `tones`, codes are their own values."""
    if pixels.shape[2] != 3 or (tones is not None and tones.shape[0] != 1 << 8 * sizeof(code)):
        raise ValueError("there must be three channels, and a tone for each code")
    cdef int height = pixels.shape[0], width = pixels.shape[1], row, column, i, x
    cdef float[:, :, ::1] means = np.empty((3, (height + side - 1) // side, (width + side - 1) // side), "f4")
    cdef float[::1] memory = np.empty(3 * (width + side), np.float32)
    cdef float* sums = &memory[0]
    cdef const float* table = NULL
    if tones is not None:
        table = &tones[0]
    cdef const code* line
    cdef float red, green, blue, share = 1.0 / (side * side)
    with nogil:
        for row in range(means.shape[1]):
            memory[:] = 0
            for i in range(side):
                line = &pixels[min(row * side + i, height - 1), 0, 0]
                if table == NULL:
                    for x in range(3 * width):
                        sums[x] += line[x]
                else:
                    for x in range(3 * width):
                        sums[x] += table[line[x]]
            for x in range(3 * width, 3 * (width + side)):
                sums[x] = sums[x - 3]
            for column in range(means.shape[2]):
                red = green = blue = 0
                for x in range(column * side, (column + 1) * side):
                    red, green, blue = red + sums[3 * x], green + sums[3 * x + 1], blue + sums[3 * x + 2]
                means[0, row, column], means[1, row, column] = red * share, green * share
                means[2, row, column] = blue * share
    return means.base


cdef inline void spline_taps(double position, int size, int* places, float* weights) noexcept nogil:
    """The quadratic B-spline, which blurs by a variance of 1/4 wherever it falls between pixels."""
    position = min(position, size) if position > -1 else -1
    cdef int middle = <int>(position + 1.5) - 1
    cdef float after = position - middle + 0.5, before = 1 - after
    weights[0], weights[2] = before * before / 2, after * after / 2
    weights[1] = 1 - weights[0] - weights[2]
    cdef int i
    for i in range(3):
        places[i] = min(max(middle + i - 1, 0), size - 1)


cdef inline float parabola(float before, float middle, float after, float offset) noexcept nogil:
    """The same spline, for three values and an offset of at most a half."""
    cdef float bend = (before + after) - (middle + middle)
    return middle + <float>0.5 * (offset * (after - before) + (<float>0.25 + offset * offset) * bend)


cdef inline float spline(const float[:, ::1] plane, double x, double y) noexcept nogil:
    cdef int[3] columns, rows
    cdef float[3] across, down
    cdef const float* line
    cdef int column = <int>(x + 0.5), row = <int>(y + 0.5), stride = plane.shape[1]
    if 1 <= column < stride - 1 and 1 <= row < plane.shape[0] - 1:
        line, across[0] = &plane[row, column], x - column
        return parabola(
            parabola(line[-stride - 1], line[-stride], line[1 - stride], across[0]),
            parabola((line - 1)[0], line[0], line[1], across[0]),
            parabola(line[stride - 1], line[stride], line[stride + 1], across[0]),
            y - row,
        )
    spline_taps(x, plane.shape[1], columns, across)
    spline_taps(y, plane.shape[0], rows, down)
    cdef float total = 0
    cdef int i
    for i in range(3):
        line = &plane[rows[i], 0]
        total += down[i] * (
            across[0] * line[columns[0]] + across[1] * line[columns[1]] + across[2] * line[columns[2]]
        )
    return total


def sampled(const float[:, ::1] plane, const double[:, :] matrix, const double[:, ::1] points, bounds):
    """Return the plane at ``matrix @ (x, y, 1)`` for (N, 2) points, or NaN where that is out of `bounds`."""
    cdef float[::1] values = np.empty(points.shape[0], np.float32)
    cdef double x, y, left, top, right, bottom
    left, top, right, bottom = bounds
    cdef Py_ssize_t i
    with nogil:
        for i in range(points.shape[0]):
            x = matrix[0, 0] * points[i, 0] + matrix[0, 1] * points[i, 1] + matrix[0, 2]
            y = matrix[1, 0] * points[i, 0] + matrix[1, 1] * points[i, 1] + matrix[1, 2]
            values[i] = spline(plane, x, y) if left <= x <= right and top <= y <= bottom else NAN
    return values.base


def warped(const float[:, ::1] plane, const double[:, :] matrix, shape, bounds):
    """`sampled` for every pixel of an image of this shape."""
    cdef float[:, ::1] out = np.empty(shape, np.float32)
    cdef double x, y, left, top, right, bottom
    left, top, right, bottom = bounds
    cdef int row, column
    with nogil:
        for row in range(out.shape[0]):
            for column in range(out.shape[1]):
                x = matrix[0, 0] * column + matrix[0, 1] * row + matrix[0, 2]
                y = matrix[1, 0] * column + matrix[1, 1] * row + matrix[1, 2]
                out[row, column] = spline(plane, x, y) if left <= x <= right and top <= y <= bottom else NAN
    return out.base


def stretched(const float[:, ::1] plane, const double[:, :] matrix, shape, bounds):
    """`warped` for a matrix that neither turns nor shears, so that the two axes can be done apart."""
    cdef float[:, ::1] out = np.empty(shape, np.float32)
    cdef int[:, ::1] columns = np.empty((out.shape[1], 3), np.intc)
    cdef float[:, ::1] across = np.empty((out.shape[1], 3), np.float32)
    cdef float[::1] memory = np.empty(plane.shape[1], np.float32)
    cdef float* line = &memory[0]
    cdef double x, y, left, top, right, bottom
    left, top, right, bottom = bounds
    cdef int row, column
    cdef int[3] rows
    cdef float[3] down
    cdef const float* above
    cdef const float* level
    cdef const float* below
    with nogil:
        for column in range(out.shape[1]):
            x = matrix[0, 0] * column + matrix[0, 2]
            spline_taps(x, plane.shape[1], &columns[column, 0], &across[column, 0])
            if not left <= x <= right:
                across[column, 0] = NAN
        for row in range(out.shape[0]):
            y = matrix[1, 1] * row + matrix[1, 2]
            spline_taps(y, plane.shape[0], rows, down)
            if not top <= y <= bottom:
                down[0] = NAN
            above, level, below = &plane[rows[0], 0], &plane[rows[1], 0], &plane[rows[2], 0]
            for column in range(plane.shape[1]):
                line[column] = down[0] * above[column] + down[1] * level[column] + down[2] * below[column]
            for column in range(out.shape[1]):
                out[row, column] = (
                    across[column, 0] * line[columns[column, 0]]
                    + across[column, 1] * line[columns[column, 1]]
                    + across[column, 2] * line[columns[column, 2]]
                )
    return out.base


def steep_points(const float[:, ::1] plane, int side, int rim):
    """Choose a pixel on or beside the steepest slope of each square of `side`, unless that is flat.

    Returns rows of x, y, the value, its two first derivatives and its two second ones.
    """
    cdef int right = plane.shape[1] - max(rim, 1), bottom = plane.shape[0] - max(rim, 1), start = max(rim, 1)
    cdef double[:, ::1] found = np.empty(((right // side + 1) * (bottom // side + 1), 7))
    cdef int left, top = start, x, y, best_x = 0, best_y = 0, count = 0, stride = min(1 + side // 6, 3)
    cdef float slope, steepest
    with nogil:
        while top < bottom:
            left = start
            while left < right:
                steepest = 0
                y = top
                while y < min(top + side, bottom):
                    x = left
                    while x < min(left + side, right):
                        slope = fabsf(plane[y, x + 1] - plane[y, x - 1])
                        slope += fabsf(plane[y + 1, x] - plane[y - 1, x])
                        if slope > steepest:
                            steepest, best_x, best_y = slope, x, y
                        x += stride
                    y += stride
                left += side
                if steepest < 1:
                    continue
                # Blur shows only beside an edge, where the second derivatives are not zero.
                x = min(max(best_x + count % 3 - 1, start), right - 1)
                y = min(max(best_y + count // 3 % 3 - 1, start), bottom - 1)
                found[count, 0], found[count, 1], found[count, 2] = x, y, plane[y, x]
                found[count, 3] = (plane[y, x + 1] - plane[y, x - 1]) / 2
                found[count, 4] = (plane[y + 1, x] - plane[y - 1, x]) / 2
                found[count, 5] = plane[y, x + 1] + plane[y, x - 1] - 2 * plane[y, x]
                found[count, 6] = plane[y + 1, x] + plane[y - 1, x] - 2 * plane[y, x]
                count += 1
            top += side
    return found.base[:count]


def cell_differences(const float[:, ::1] first, const float[:, ::1] second, float across, float down):
    """Summarise ``second - first`` in squares of `CELL` pixels, leaving out where `second` is NaN.

    A blur of `second` by the small variances `across` and `down` is discounted. Returns six planes: the
    largest difference (negative for an empty cell), the mean one, and the greatest of -first, first, -second
    and second.
    """
    cdef int height = first.shape[0], width = first.shape[1], row, column, x, y, i, kind
    if second.shape[0] != height or second.shape[1] != width or min(height, width) < 2:
        raise ValueError("the planes must have one shape, of at least 2 x 2")
    cdef int rows = (height + SIDE - 1) // SIDE, columns = (width + SIDE - 1) // SIDE
    cdef float[:, :, ::1] cells = np.empty((6, rows, columns), np.float32)
    cdef float[:, ::1] lanes = np.empty((7, columns * SIDE), np.float32)
    cdef float[::1] memory = np.empty(width, np.float32)
    cdef float* errors = &memory[0]
    cdef const float* a
    cdef const float* b
    cdef const float* above
    cdef const float* below
    cdef float value, total
    with nogil:
        for row in range(rows):
            lanes[0, :], lanes[1, :], lanes[6, :] = -1, 0, 0
            lanes[2:6, :] = -INFINITY
            for y in range(row * SIDE, min((row + 1) * SIDE, height)):
                a, b = &first[y, 0], &second[y, 0]
                above, below = &first[max(y - 1, 0), 0], &first[min(y + 1, height - 1), 0]
                for x in range(width):
                    errors[x] = b[x] - a[x] - <float>0.5 * down * (above[x] + below[x] - (a[x] + a[x]))
                for x in range(1, width - 1):
                    errors[x] -= <float>0.5 * across * (a[x - 1] + a[x + 1] - (a[x] + a[x]))
                add_errors(errors, width, &lanes[0, 0], &lanes[1, 0], &lanes[6, 0])
                add_extremes(a, width, &lanes[2, 0], &lanes[3, 0])
                add_extremes(b, width, &lanes[4, 0], &lanes[5, 0])
            fold_greatest(&lanes[0, 0], columns, &cells[0, row, 0])
            for kind in range(2, 6):
                fold_greatest(&lanes[kind, 0], columns, &cells[kind, row, 0])
            for column in range(columns):
                value = total = 0
                for i in range(SIDE):
                    value += lanes[1, column * SIDE + i]
                    total += lanes[6, column * SIDE + i]
                cells[1, row, column] = value / max(total, <float>1)
    return cells.base


cdef void add_errors(
    const float* errors, int width, float* largest, float* sums, float* counts
) noexcept nogil:
    cdef int x
    cdef float error
    for x in range(width):
        error = errors[x]
        largest[x] = fabsf(error) if fabsf(error) > largest[x] else largest[x]
        sums[x] += error if error == error else <float>0
        counts[x] += <float>1 if error == error else <float>0


cdef void fold_greatest(const float* lane, int count, float* out) noexcept nogil:
    cdef int i
    for i in range(count):
        out[i] = max(max(lane[SIDE * i], lane[SIDE * i + 1]), max(lane[SIDE * i + 2], lane[SIDE * i + 3]))


cdef void add_extremes(const float* values, int width, float* negated, float* greatest) noexcept nogil:
    cdef int x
    for x in range(width):
        negated[x] = -values[x] if -values[x] > negated[x] else negated[x]
        greatest[x] = values[x] if values[x] > greatest[x] else greatest[x]
