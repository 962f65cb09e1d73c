"""Thinning, hysteresis, and the packed form in which later stages read contour points."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from shapeext._kernels cimport (SX_ANGLE_STEPS, SX_BAND, SX_DIRECTIONS, SX_EDGE_MARGIN,
                                SX_KEY_COLUMN_SHIFT, SX_KEY_ROW_SHIFT, SX_OFFSET_STEPS, Plane,
                                check_memory, kernels, sx_level)
from shapeext.core._scale_space cimport checked_grid, padded_width, sample_rows


cdef extern from * nogil:
    int lowest_bit "__builtin_ctzll"(uint64_t)
    void prefetch "__builtin_prefetch"(const void*)

MARGIN = SX_EDGE_MARGIN

# A tile is 8 x 8 pixels in one word: a byte per column, a bit per row.
cdef uint64_t TOP_ROW = 0x0101010101010101ULL, BOTTOM_ROW = 0x8080808080808080ULL
cdef enum:
    SPARE = 32  # kernels read whole vectors past the last point
    AHEAD = 192  # columns that are fetched before they are needed
cdef double[SX_ANGLE_STEPS] COSINE = np.cos(np.arange(SX_ANGLE_STEPS) * (2 * np.pi / <int>SX_ANGLE_STEPS))


cdef class Contours:
    """The contour points of one level, packed as ``sx_contours`` describes."""

    def __cinit__(self):
        self.start_memory, self.point_memory = Memory.__new__(Memory), Memory.__new__(Memory)

    def __len__(self):
        return self.count

    def unpack(self, grid):
        """Return the columns of `Edges`, given the level's grid."""
        cdef double[:, ::1] points = np.empty((self.count, 2)), gradients = np.empty((self.count, 2))
        cdef double[::1] strengths = np.empty(self.count)
        cdef int64_t[:, ::1] pixels = np.empty((self.count, 2), np.int64)
        cdef double left = grid.x, top = grid.y, step = grid.step, unit = 1.0 / <int>SX_OFFSET_STEPS
        cdef Py_ssize_t band, i, width = self.points.width, x, y
        cdef uint32_t key, code
        with nogil:
            for band in range((self.points.height + SX_BAND - 1) // SX_BAND):
                for i in range(self.points.starts[band * (width + 1)],
                               self.points.starts[band * (width + 1) + width]):
                    key, code = self.points.keys[i], self.points.codes[i]
                    x, y = key >> SX_KEY_COLUMN_SHIFT, band * SX_BAND + (key >> SX_KEY_ROW_SHIFT & 7)
                    pixels[i, 0], pixels[i, 1], strengths[i] = x, y, (code >> 24) / 255.0
                    points[i, 0] = left + step * (x + (<int>(code >> 12 & 63) - 32) * unit)
                    points[i, 1] = top + step * (y + (<int>(code >> 18 & 63) - 32) * unit)
                    gradients[i, 0] = COSINE[code % SX_ANGLE_STEPS]
                    gradients[i, 1] = COSINE[(code + 3 * SX_ANGLE_STEPS // 4) % SX_ANGLE_STEPS]
        return points.base, gradients.base, strengths.base, pixels.base


cdef class Neighbourhood:
    """The contour points around one position after another."""

    def __cinit__(self):
        self.memory, self.reach = Memory.__new__(Memory), -1

    cdef int gather(self, const sx_contours* contours, double x, double y, double reach) except -1 nogil:
        """Fill `points` with those within `reach` and a few more, and return their number."""
        cdef Py_ssize_t room
        cdef float* first
        if reach > self.reach:
            self.reach = 1.25 * reach
            room = <Py_ssize_t>((2 * self.reach + 4) * (2 * self.reach + 2 * SX_BAND + 2))
            room = (room + 15) // 16 * 16 + SPARE
            first = <float*>self.memory.reserve(7 * room * sizeof(float), True)  # spare lanes are read too
            self.points = sx_neighbours(first, first + room, first + 2 * room, first + 3 * room,
                                        first + 4 * room, first + 5 * room, first + 6 * room)
        return kernels().neighbours(contours, x, y, reach, &self.points)


cdef class Tracing:
    """All that it takes to trace a level, so that this can be done later and without the GIL.

    `planes` are an octave of each channel. The level lies at (`x`, `y`) on them, in steps of `step`, and
    has its margin. With `cells`, a `ThresholdCells`, the three magnitudes are multiples of its units.
    Chroma needs it.
    """

    def __cinit__(self, planes, double x, double y, double step, int width, int height, float pole,
                  float side, float low, float high, float full, bint weighted, cells=None):
        cdef const float[:, ::1] units, floors
        cdef Plane plane
        self.planes, self.cells, self.pole, self.side, self.weighted = planes, cells, pole, side, weighted
        self.grid = checked_grid(x, y, step, width, height)
        self.thresholds.low, self.thresholds.high, self.thresholds.full = low, high, full
        for plane in planes[:3]:
            self.images[self.channels] = plane.image
            self.channels += 1
        if cells is not None:
            units, floors, self.thresholds.x, self.thresholds.y, self.thresholds.pace = cells
            self.thresholds.units = &units[0, 0]
            self.thresholds.rows, self.thresholds.columns = units.shape[0], units.shape[1]
            if self.channels > 1:
                self.thresholds.chroma_floors = &floors[0, 0]

    def __call__(self):
        """Return the contours."""
        cdef Contours contours = Contours()
        cdef Memory scratch = Memory.__new__(Memory)
        with nogil:
            self.run(contours, scratch)
        return contours

    cdef int run(self, Contours contours, Memory scratch) except -1 nogil:
        """Smooth, differentiate, thin and threshold."""
        cdef int width = self.grid.width - 2 * SX_EDGE_MARGIN, height = self.grid.height - 2 * SX_EDGE_MARGIN
        cdef Py_ssize_t stride = padded_width(self.grid.width), size = stride * self.grid.height
        cdef Py_ssize_t across = tiles_along(width), count = tiles_along(height) * across
        cdef Py_ssize_t tile_bytes = count * (2 * sizeof(uint64_t) + 1 + sizeof(int32_t))
        cdef float* planes = <float*>scratch.reserve(self.channels * size * sizeof(float) + tile_bytes, False)
        cdef uint64_t* weak = <uint64_t*>memset(planes + self.channels * size, 0, tile_bytes)
        cdef uint64_t* strong = weak + count
        cdef int32_t* pending = <int32_t*>(strong + count)
        cdef sx_level level
        cdef int i
        level.brightness, level.stride, level.side = planes, stride, self.side
        level.width, level.height = width, height
        for i in range(2):
            level.chroma[i] = planes + (1 + i) * size if self.thresholds.chroma_floors else NULL
        for i in range(self.channels):
            sample_rows(&self.images[i], &self.grid, self.pole, planes + i * size)
        check_memory(kernels().thin(&level, &self.thresholds, <uint8_t*>(weak + across + 1),
                                    <uint8_t*>(strong + across + 1), 8 * across))
        hysteresis(weak, strong, count, across, pending, <uint8_t*>(pending + count))
        pack(contours, strong, <const uint32_t*>planes, stride, width, height, self.weighted)
        scratch.trim()
        return 0


def pack_points(pixels, offsets, angles, strengths, *, shape, bint weighted):
    """Return the contours at distinct pixels of a level of this (height, width)."""
    height, width = shape
    columns, rows = pixels.T
    x, y = (np.rint(offsets.clip(-0.5, 0.5) * <int>SX_OFFSET_STEPS).astype(np.int64) + 32).T
    steps = np.rint(angles / (2 * np.pi) * <int>SX_ANGLE_STEPS).astype(np.int64) % <int>SX_ANGLE_STEPS
    codes = np.zeros(shape, np.uint32)
    codes[rows, columns] = np.rint(255 * strengths).astype(np.int64) << 24 | y << 18 | x << 12 | steps
    marks = np.zeros((tiles_along(height), 8, tiles_along(width) * 8), bool)
    marks[rows // 8 + 1, rows % 8, columns + 8] = True
    cdef const uint32_t[:, ::1] plane = codes
    cdef const uint64_t[:, ::1] tiles = np.packbits(marks, axis=1, bitorder="little")[:, 0].view(np.uint64)
    cdef Contours contours = Contours()
    pack(contours, &tiles[0, 0], &plane[0, 0], width, width, height, weighted)
    return contours


cdef inline Py_ssize_t tiles_along(int pixels) noexcept nogil:
    return (pixels + 7) // 8 + 2  # a frame of empty tiles spares the flood any test for the border


cdef inline uint64_t spread_vertically(uint64_t tile) noexcept nogil:
    return tile | (tile & ~BOTTOM_ROW) << 1 | (tile & ~TOP_ROW) >> 1


cdef void hysteresis(const uint64_t* weak, uint64_t* strong, Py_ssize_t count, Py_ssize_t across,
                     int32_t* pending, uint8_t* is_pending) noexcept nogil:
    """Grow `strong` through its 8-connected neighbours in `weak`, 64 pixels at a time."""
    cdef Py_ssize_t waiting = 0, tile, neighbour
    cdef uint64_t grown, before, gained
    cdef uint64_t[3] reached
    cdef int row, column
    for tile in range(count - 1, -1, -1):
        pending[waiting] = tile
        is_pending[tile] = strong[tile] != 0
        waiting += is_pending[tile]
    while waiting:
        waiting -= 1
        tile = pending[waiting]
        is_pending[tile] = False
        grown, before = strong[tile], 0
        while grown != before and grown != weak[tile]:
            before = grown
            grown = spread_vertically(grown | grown << 8 | grown >> 8) & weak[tile]
        strong[tile] = grown
        reached[0], reached[2] = (grown & TOP_ROW) << 7, (grown & BOTTOM_ROW) >> 7
        reached[1] = spread_vertically(grown)
        for row in range(3):
            for column in range(3):
                neighbour = tile + (row - 1) * across + column - 1
                if column == 1:
                    gained = reached[row] | reached[row] << 8 | reached[row] >> 8
                else:
                    gained = reached[row] << 56 if column == 0 else reached[row] >> 56
                gained &= weak[neighbour] & ~strong[neighbour]
                if gained:
                    strong[neighbour] |= gained
                    if not is_pending[neighbour]:
                        is_pending[neighbour] = True
                        pending[waiting] = neighbour
                        waiting += 1


cdef inline uint64_t count_per_column(uint64_t tile) noexcept nogil:
    tile -= tile >> 1 & 0x5555555555555555ULL
    tile = (tile & 0x3333333333333333ULL) + (tile >> 2 & 0x3333333333333333ULL)
    return (tile + (tile >> 4)) & 0x0f0f0f0f0f0f0f0fULL


cdef int pack(Contours contours, const uint64_t* tiles, const uint32_t* plane, Py_ssize_t stride, int width,
              int height, bint weighted) except -1 nogil:
    """List the marked pixels. Taking a tile's bits from the lowest up gives the kernels' order."""
    cdef Py_ssize_t across = tiles_along(width), bands = tiles_along(height) - 2, band
    cdef Py_ssize_t size = (bands * (width + 1) + 8) * sizeof(int32_t)
    cdef int32_t* starts = <int32_t*>contours.start_memory.reserve(size, False)
    cdef int32_t count = 0, left, column, bit, i
    cdef uint64_t tile, running
    for band in range(bands):
        starts[band * (width + 1)] = count
        for left in range(0, width, 8):
            running = count_per_column(tiles[(band + 1) * across + left // 8 + 1]) * TOP_ROW
            for column in range(8):  # the next band rewrites what passes the end of this one
                starts[band * (width + 1) + left + column + 1] = count + (running >> 8 * column & 255)
            count += running >> 56

    size = 2 * (count + SPARE) * sizeof(uint32_t)
    cdef uint32_t* keys = <uint32_t*>contours.point_memory.reserve(size, False)
    cdef uint32_t* codes = keys + count + SPARE
    cdef uint32_t code, direction, steps = SX_ANGLE_STEPS // SX_DIRECTIONS
    memset(keys + count, 0, SPARE * sizeof(uint32_t))
    memset(codes + count, 0, SPARE * sizeof(uint32_t))
    contours.points, contours.count = sx_contours(width, height, weighted, starts, keys, codes), count
    count = 0
    for band in range(bands):
        for left in range(0, width, 8):
            tile = tiles[(band + 1) * across + left // 8 + 1]
            if left + AHEAD < width:  # a large level has left the cache by now
                for bit in range(left // 8 % 2, min(SX_BAND, height - band * SX_BAND), 2):
                    prefetch(plane + (band * SX_BAND + bit) * stride + left + AHEAD)
            while tile:
                bit = lowest_bit(tile)
                tile &= tile - 1
                column = left + (bit >> 3)
                codes[count] = plane[(band * SX_BAND + (bit & 7)) * stride + column]
                keys[count] = <uint32_t>column << SX_KEY_COLUMN_SHIFT | (bit & 7) << SX_KEY_ROW_SHIFT
                count += 1
    for i in range(count):
        # Halves round to even, so that a mirror image rounds the same way.
        code = codes[i]
        direction = (code + steps // 2 - 1 + code // steps % 2) // steps % SX_DIRECTIONS
        keys[i] |= (direction & 63) << 1 | direction >> 6
    return 0
