"""Non-maximum suppression of poses: by cells while they are rough, and by the edges they claim at the end."""

import numpy as np

from libc.math cimport INFINITY, fabs, floor, hypot, pow
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from shapeext.recognition.rigid._vector cimport ANGLE, FLIP, POSE_COLUMNS, RADIUS, SWELL, X, Y, check_numbers

cdef double MOST_SHARED = 0.55  # of a fit's supported points
cdef double ENCLOSED = 0.85, SIMILAR_SIZE = 0.6  # together they make two fits one object
# A fit this far behind in log odds probably feeds on its owner, so it may share and overlap less.
cdef double FAR_BEHIND = 5, STRICTER = 0.7


def placed_boxes(const float[:, :, ::1] outlines, const int64_t[::1] numbers,
                 const double[:, :, ::1] transforms):
    """Return the least and the greatest x and y of each outline under its transform."""
    check_numbers(numbers, transforms.shape[0], outlines.shape[0])
    if transforms.shape[1] != 2 or transforms.shape[2] != 3:
        raise ValueError("outlines need (N, 2, 3) transforms")
    cdef double[:, ::1] boxes = np.empty((numbers.shape[0], 4))
    cdef double left, top, right, bottom, x, y
    cdef const double* to
    cdef const float* point
    cdef Py_ssize_t i, k
    with nogil:
        for i in range(numbers.shape[0]):
            to, left, top, right, bottom = &transforms[i, 0, 0], INFINITY, INFINITY, -INFINITY, -INFINITY
            for k in range(outlines.shape[1]):
                point = &outlines[numbers[i], k, 0]
                x, y = to[0] * point[0] + to[1] * point[1], to[3] * point[0] + to[4] * point[1]
                left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
            boxes[i, 0], boxes[i, 1] = to[2] + left, to[5] + top
            boxes[i, 2], boxes[i, 3] = to[2] + right, to[5] + bottom
    return boxes.base


def best_of_cells(const int64_t[::1] order, const int64_t[::1] numbers, const double[:, ::1] poses,
                  const int64_t[::1] levels, const double[::1] qualities, double cell, double same, int kept,
                  int kept_of_one, double behind):
    """Return the rows, of those in `order`, that are among the `kept` first of their square cells.

    Each of the `levels` has its own cells, and lengths are in its pixels. A contour has at most `kept_of_one`
    in a cell, and its poses within `same` of each other count once. A row needs the share `behind` of the
    quality of its cell's first.
    """
    # The cells are a hash table with open addressing, which is at most half full.
    cdef int bits = int(order.shape[0]).bit_length() + 1
    cdef uint64_t[::1] keys = np.empty(1 << bits, np.uint64)
    cdef int32_t[:, ::1] members = np.full((1 << bits, kept), -1, np.int32)
    cdef int64_t[::1] out = np.empty(order.shape[0], np.int64)
    cdef Py_ssize_t i, row, other, slot, count = 0
    cdef uint64_t key
    cdef double step
    cdef int k, own
    with nogil:
        for i in range(order.shape[0]):
            row, own = order[i], 0
            step = pow(2, levels[row] / 2.0)
            key = <uint64_t>levels[row] << 56
            key += <uint64_t><int64_t>floor(poses[row, Y] / (cell * step)) << 28
            key += <uint64_t><int64_t>floor(poses[row, X] / (cell * step))
            slot = key * 0x9e3779b97f4a7c15ULL >> 64 - bits
            while members[slot, 0] >= 0 and keys[slot] != key:
                slot = slot + 1 & (1 << bits) - 1
            keys[slot] = key
            for k in range(kept):
                other = members[slot, k]
                if other < 0:
                    members[slot, k] = out[count] = row
                    count += 1
                    break
                if k == 0 and qualities[row] < behind * qualities[other]:
                    break
                if numbers[other] == numbers[row] and poses[other, FLIP] == poses[row, FLIP]:
                    own += 1
                    if own == kept_of_one or is_same(&poses[row, 0], &poses[other, 0], same * step):
                        break
    return out.base[:count]


cdef inline bint is_same(const double* a, const double* b, double same) noexcept nogil:
    cdef double turns = (a[ANGLE] - b[ANGLE]) / 6.283185307179586
    return (max(fabs(a[X] - b[X]), fabs(a[Y] - b[Y]), fabs(a[RADIUS] - b[RADIUS])) < same
            and fabs(turns - floor(turns + 0.5)) < 0.015)


cdef class Claims:
    """Fits, and what of each other they explain. `transforms` are those of their poses."""

    cdef const int64_t[::1] numbers
    cdef const double[::1] odds
    cdef const double[:, ::1] poses
    cdef const double[:, :, ::1] transforms
    cdef const uint8_t[:, ::1] supported
    cdef const float[:, :, ::1] outlines
    cdef const uint8_t[:, :, ::1] vicinities
    cdef const double[:, ::1] extents
    cdef uint8_t[::1] claimed

    def __cinit__(self, bank, numbers, poses, transforms, supported, odds):
        self.numbers, self.poses, self.transforms, self.odds = numbers, poses, transforms, odds
        self.supported, self.claimed = supported.view(np.uint8), np.empty(supported.shape[1], np.uint8)
        self.outlines, self.vicinities, self.extents = bank.outlines, bank.vicinities, bank.extents
        if poses.shape[1] != POSE_COLUMNS or supported.shape != (len(poses), self.outlines.shape[1]):
            raise ValueError("the fits do not match the bank")
        if len(odds) != len(poses):
            raise ValueError("each fit needs its log odds")
        check_numbers(self.numbers, transforms.shape[0], self.outlines.shape[0])

    def owners(self, const int64_t[::1] ends, Py_ssize_t leading):
        """Return for each fit the earlier one that explains it, or itself. Only the `leading` first can.

        A fit may also be explained as a piece of a later, larger one that comes before its entry in `ends`.
        """
        if ends.shape[0] != self.poses.shape[0]:
            raise ValueError("each fit needs an end")
        cdef Py_ssize_t count = self.poses.shape[0], kept = 0, i, k, piece, other
        cdef int64_t[::1] leaders = np.empty(count, np.int64), owners = np.arange(count, dtype=np.int64)
        with nogil:
            for i in range(count):
                self.claimed[:] = 0
                for k in range(kept):
                    if self.touch(leaders[k], i) and self.explains(leaders[k], i):
                        owners[i] = leaders[k]
                        break
                else:
                    leaders[kept] = i
                    kept += i < leading
            for i in range(kept):
                for k in range(i + 1, kept):
                    piece, other = leaders[i], leaders[k]
                    if other >= ends[piece]:
                        break
                    if self.touch(other, piece) and self.poses[other, RADIUS] > self.poses[piece, RADIUS]:
                        self.claimed[:] = 0
                        if self.explains(other, piece):
                            owners[piece] = other
        return owners.base

    cdef inline bint touch(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef double x = self.poses[a, X] - self.poses[b, X], y = self.poses[a, Y] - self.poses[b, Y]
        return x * x + y * y < (self.poses[a, RADIUS] + self.poses[b, RADIUS]) ** 2

    cdef bint explains(self, Py_ssize_t owner, Py_ssize_t fit) noexcept nogil:
        """Mark the fit's points that run along the owner's contour. Return whether too few are left."""
        cdef const double* a = &self.transforms[owner, 0, 0]
        cdef const double* b = &self.transforms[fit, 0, 0]
        cdef const double* extent = &self.extents[self.numbers[owner], 0]
        cdef double scale = 1 / (a[0] * a[4] - a[1] * a[3]), dx = b[2] - a[2], dy = b[5] - a[5]
        cdef double xx = scale * (a[4] * b[0] - a[1] * b[3]), xy = scale * (a[4] * b[1] - a[1] * b[4])
        cdef double yx = scale * (a[0] * b[3] - a[3] * b[0]), yy = scale * (a[0] * b[4] - a[3] * b[1])
        cdef double x0 = scale * (a[4] * dx - a[1] * dy), y0 = scale * (a[0] * dy - a[3] * dx), u, v, x, y
        cdef int k, side = self.vicinities.shape[1], points = self.outlines.shape[1]
        cdef int supported = 0, shared = 0, enclosed = 0
        cdef const float* point
        for k in range(points):
            point = &self.outlines[self.numbers[fit], k, 0]
            u, v = point[0] + self.poses[fit, SWELL] * point[2], point[1] + self.poses[fit, SWELL] * point[3]
            x, y = x0 + xx * u + xy * v, y0 + yx * u + yy * v
            enclosed += fabs(x - extent[0]) < extent[2] + 0.15 and fabs(y - extent[1]) < extent[3] + 0.15
            if not self.supported[fit, k]:
                continue
            if fabs(x) < 1.99 and fabs(y) < 1.99:
                self.claimed[k] |= self.vicinities[
                    self.numbers[owner], <int>((x + 2) * side / 4), <int>((y + 2) * side / 4)
                ] >> octant(xx * point[2] + xy * point[3], yx * point[2] + yy * point[3]) & 1
            supported += 1
            shared += self.claimed[k]
        cdef double leeway = STRICTER if self.odds[owner] - self.odds[fit] > FAR_BEHIND else 1
        return shared > leeway * MOST_SHARED * supported or (
            enclosed > leeway * ENCLOSED * points and hypot(xx, yx) + hypot(xy, yy) > 2 * SIMILAR_SIZE
        )


cdef inline int octant(double x, double y) noexcept nogil:
    """The nearest eighth of half a turn."""
    cdef double across = fabs(x), up = fabs(y)
    cdef int steps = (up > 0.2 * across) + (up > 0.67 * across) + (up > 1.5 * across) + (up > 5 * across)
    return (steps if x * y >= 0 else 8 - steps) & 7
