"""Thinning, hysteresis, and the packed form in which later stages read contour points."""

import numpy as np

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from shapeext._kernels cimport (SX_ANGLE_STEPS, SX_BAND, SX_DIRECTIONS, SX_EDGE_MARGIN,
                                SX_KEY_COLUMN_SHIFT, SX_KEY_ROW_SHIFT, SX_OFFSET_STEPS, check_memory,
                                kernels)


cdef extern from * nogil:
    int lowest_bit "__builtin_ctzll"(uint64_t)

MARGIN = SX_EDGE_MARGIN

# A tile is 8 x 8 pixels in one word: a byte per column, a bit per row.
cdef uint64_t TOP_ROW = 0x0101010101010101ULL, BOTTOM_ROW = 0x8080808080808080ULL
cdef enum:
    SPARE = 32  # kernels read whole vectors past the last point


cdef class Contours:
    """The contour points of one level, packed as ``sx_contours`` describes."""

    def __cinit__(self, const int32_t[:, ::1] starts, const uint32_t[::1] keys, const uint32_t[::1] codes,
                  int height, bint weighted):
        self.starts, self.keys, self.codes = starts.base, keys.base, codes.base
        self.points = sx_contours(starts.shape[1] - 1, height, weighted, &starts[0, 0], &keys[0], &codes[0])

    def __len__(self):
        return len(self.keys) - SPARE

    @property
    def shape(self):
        return self.points.height, self.points.width

    def unpack(self):
        """Return (N, 2) pixels, (N, 2) offsets from them, angles and strengths."""
        keys, codes = self.keys[:len(self)].astype(np.int64), self.codes[:len(self)].astype(np.int64)
        bands = np.repeat(np.arange(len(self.starts)), self.starts[:, self.points.width] - self.starts[:, 0])
        pixels = np.c_[keys >> SX_KEY_COLUMN_SHIFT, bands * SX_BAND + (keys >> SX_KEY_ROW_SHIFT & 7)]
        offsets = (np.c_[codes >> 12 & 63, codes >> 18 & 63] - 32) / <int>SX_OFFSET_STEPS
        angles = codes % <int>SX_ANGLE_STEPS * (2 * np.pi / <int>SX_ANGLE_STEPS)
        return pixels, offsets, angles, (codes >> 24) / 255


cdef class Neighbourhood:
    """Room for the `neighbours` kernel's answer, for circles of up to `reach` pixels."""

    def __cinit__(self, double reach):
        cdef Py_ssize_t room = <Py_ssize_t>((2 * reach + 4) * (2 * reach + 2 * SX_BAND + 2)) + SPARE
        cdef float[:, ::1] rows = np.zeros((7, room), np.float32)  # lanes past the end are read too
        self.memory = rows
        self.points = sx_neighbours(
            &rows[0, 0], &rows[1, 0], &rows[2, 0], &rows[3, 0], &rows[4, 0], &rows[5, 0], &rows[6, 0]
        )


def trace(float[:, ::1] smoothed, int width, float side, float low, float high, float full, bint weighted):
    """Return the contours of a smoothed level that has its margin. `smoothed` is used up."""
    cdef int height = smoothed.shape[0] - 2 * SX_EDGE_MARGIN
    # A frame of empty tiles spares the flood any test for the border.
    cdef uint64_t[:, :, ::1] tiles = np.zeros((2, (height + 7) // 8 + 2, (width + 7) // 8 + 2), np.uint64)
    cdef Py_ssize_t across = tiles.shape[2], count = tiles.shape[1] * across
    cdef int32_t[::1] pending = np.empty(count, np.int32)
    cdef uint8_t[::1] is_pending = np.zeros(count, np.uint8)
    with nogil:
        check_memory(kernels().thin(&smoothed[0, 0], smoothed.shape[1], width, height, side, low, high, full,
                                    <uint8_t*>&tiles[0, 1, 1], <uint8_t*>&tiles[1, 1, 1], 8 * across))
        hysteresis(&tiles[0, 0, 0], &tiles[1, 0, 0], count, across, &pending[0], &is_pending[0])
    return pack(tiles[1], <const uint32_t*>&smoothed[0, 0], smoothed.shape[1], width, height, weighted)


def pack_points(pixels, offsets, angles, strengths, *, shape, bint weighted):
    """The inverse of `Contours.unpack`, for distinct pixels of a level of this (height, width)."""
    height, width = shape
    columns, rows = pixels.T
    x, y = (np.rint(offsets.clip(-0.5, 0.5) * <int>SX_OFFSET_STEPS).astype(np.int64) + 32).T
    steps = np.rint(angles / (2 * np.pi) * <int>SX_ANGLE_STEPS).astype(np.int64) % <int>SX_ANGLE_STEPS
    codes = np.zeros(shape, np.uint32)
    codes[rows, columns] = np.rint(255 * strengths).astype(np.int64) << 24 | y << 18 | x << 12 | steps
    marks = np.zeros(((height + 7) // 8 + 2, 8, ((width + 7) // 8 + 2) * 8), bool)
    marks[rows // 8 + 1, rows % 8, columns + 8] = True
    cdef const uint32_t[:, ::1] plane = codes
    tiles = np.packbits(marks, axis=1, bitorder="little")[:, 0].view(np.uint64)
    return pack(tiles, &plane[0, 0], width, width, height, weighted)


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


cdef Contours pack(const uint64_t[:, ::1] tiles, const uint32_t* plane, Py_ssize_t stride, int width,
                   int height, bint weighted):
    """List the marked pixels. Taking a tile's bits from the lowest up gives the kernels' order."""
    cdef int bands = tiles.shape[0] - 2, band, left, column, bit
    cdef int32_t[:, ::1] starts = np.empty((bands, width + 1), np.int32)
    cdef int32_t count = 0
    cdef uint64_t tile, running
    cdef uint32_t code, direction, steps = SX_ANGLE_STEPS // SX_DIRECTIONS
    with nogil:
        for band in range(bands):
            starts[band, 0] = count
            for left in range(0, width, 8):
                running = count_per_column(tiles[band + 1, left // 8 + 1]) * TOP_ROW
                for column in range(min(8, width - left)):
                    starts[band, left + column + 1] = count + (running >> 8 * column & 255)
                count += running >> 56
    cdef uint32_t[::1] keys = np.zeros(count + SPARE, np.uint32), codes = np.zeros(count + SPARE, np.uint32)
    count = 0
    with nogil:
        for band in range(bands):
            for left in range(0, width, 8):
                tile = tiles[band + 1, left // 8 + 1]
                while tile:
                    bit = lowest_bit(tile)
                    tile &= tile - 1
                    column = left + (bit >> 3)
                    code = plane[(band * SX_BAND + (bit & 7)) * stride + column]
                    # Halves round to even, so that a mirror image rounds the same way.
                    direction = (code + steps // 2 - 1 + code // steps % 2) // steps % SX_DIRECTIONS
                    keys[count] = (<uint32_t>column << SX_KEY_COLUMN_SHIFT | (bit & 7) << SX_KEY_ROW_SHIFT
                                   | (direction & 63) << 1 | direction >> 6)
                    codes[count] = code
                    count += 1
    return Contours(starts.base, keys.base, codes.base, height, weighted)
