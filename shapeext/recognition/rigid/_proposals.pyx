"""How well each position answers a contour point of each orientation, and the votes that sum the answers."""

import numpy as np

from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy

from shapeext._kernels cimport SX_ANGLE_STEPS, SX_BAND, SX_KEY_COLUMN_SHIFT, SX_KEY_ROW_SHIFT, SX_OFFSET_STEPS
from shapeext.recognition.rigid._vector cimport (
    SX_VOTE_COLUMNS, SX_VOTE_GROUP, SX_VOTE_GROUPS, SX_VOTE_ROWS, rigid_kernels
)
from shapeext.recognition.rigid._edge_map cimport EdgeMap

cdef enum:
    PLANES = 8  # orientations over half a turn
    TILTS = 16  # steps of the stamps between two orientations
    SHIFTS = 8  # and across a pixel
    TAPS = 5
    FULL = 10  # the response on an edge, over the background
    NEUTRAL = 5  # the background where there are no edges; clutter lowers it
    CELL = 8  # pixels that share one background
    PACE = 2  # pixels from one position that is voted for to the next
    MARGIN = 56  # room for the voters of a position at the border
    FEWEST_EDGES = 12

ORIENTATIONS, VOTERS = PLANES, SX_VOTE_GROUP * SX_VOTE_GROUPS


def _stamps():
    """Return the responses to one edge as [tilt][shift][orientation][pixel across the edge]."""
    tilt, shift, plane, tap = np.ix_(range(TILTS), range(SHIFTS), range(3), range(TAPS))
    turned = (plane - 0.5 - (tilt + 0.5) / <int>TILTS) / 1.5
    moved = (tap - 1.5 - (shift + 0.5) / <int>SHIFTS) / 2.3
    return np.rint(FULL * (1 - turned ** 2).clip(0) * (1 - moved ** 2).clip(0)).astype(np.uint8)


cdef const uint8_t[:, :, :, ::1] STAMPS = _stamps()


cdef class Responses:
    """One byte plane per orientation: high near an edge that runs that way, less the local average.

    A row holds its even columns and then its odd ones, so that the positions of a vote lie side by side.
    """

    cdef EdgeMap edges
    cdef uint8_t[:, :, ::1] planes

    def __cinit__(self, EdgeMap edges not None):
        self.edges = edges
        cdef Py_ssize_t rows = (edges.map.height // CELL + 2) * CELL + 2 * MARGIN
        cdef Py_ssize_t block = PACE * SX_VOTE_COLUMNS
        cdef Py_ssize_t columns = (edges.map.width + block - 1) // block * block + 2 * MARGIN
        self.planes = np.zeros((PLANES, rows, columns), np.uint8)
        cdef int32_t[:, :, ::1] sums = np.zeros((PLANES, rows // CELL, columns // CELL), np.int32)
        cdef uint8_t[:, ::1] scratch = np.full((2, columns), NEUTRAL, np.uint8)
        with nogil:
            self.stamp_edges(sums)
            self.add_background(sums, &scratch[0, 0], &scratch[1, 0])

    cdef void stamp_edges(self, int32_t[:, :, ::1] sums) noexcept nogil:
        cdef Py_ssize_t band, i, x, y, across, first
        cdef int angle, tilt, shift, turn, plane, tap, gained, before
        cdef uint32_t key, code
        cdef uint8_t* pixel
        cdef const uint8_t* stamp
        cdef const int32_t* starts = self.edges.contours.points.starts
        for band in range((self.edges.map.height + SX_BAND - 1) // SX_BAND):
            first = band * (self.edges.map.width + 1)
            for i in range(starts[first], starts[first + self.edges.map.width]):
                key, code = self.edges.contours.points.keys[i], self.edges.contours.points.codes[i]
                x = MARGIN + (key >> SX_KEY_COLUMN_SHIFT)
                y = MARGIN + band * SX_BAND + (key >> SX_KEY_ROW_SHIFT & 7)
                angle = code % SX_ANGLE_STEPS
                tilt = angle * (2 * PLANES * TILTS) // SX_ANGLE_STEPS + TILTS // 2
                across = self.planes.shape[2] if (angle * 8 // SX_ANGLE_STEPS + 1) & 2 else 1
                shift = (code >> 12 & 63) + (code >> 18 & 63) - 33  # one of the two offsets is 32, for none
                shift = min(max(shift * SHIFTS // SX_OFFSET_STEPS, 0), SHIFTS - 1)
                for turn in range(3):
                    plane = (tilt // TILTS + turn + PLANES - 1) % PLANES
                    pixel = &self.planes[plane, y, x] - TAPS // 2 * across
                    stamp, gained = &STAMPS[tilt % TILTS, shift, turn, 0], 0
                    for tap in range(TAPS):
                        before = pixel[tap * across]
                        pixel[tap * across] = max(before, stamp[tap])
                        gained += max(before, stamp[tap]) - before
                    sums[plane, y // CELL, x // CELL] += gained

    cdef void add_background(self, const int32_t[:, :, ::1] sums, uint8_t* background,
                             uint8_t* sorted_row) noexcept nogil:
        cdef Py_ssize_t plane, row, column, y, x, half = self.planes.shape[2] // PACE, cells = sums.shape[2]
        cdef int total
        cdef uint8_t* pixels
        cdef const int32_t* near
        for plane in range(PLANES):
            for row in range(sums.shape[1]):
                for column in range(1, cells - 1):
                    total = 0
                    if 0 < row < sums.shape[1] - 1:
                        near = &sums[plane, row - 1, column - 1]
                        for y in range(3):
                            total += near[y * cells] + near[y * cells + 1] + near[y * cells + 2]
                    total = NEUTRAL - min((total + 9 * CELL * CELL // 2) // (9 * CELL * CELL), NEUTRAL)
                    for x in range(CELL // PACE):
                        background[column * (CELL // PACE) + x] = total
                for y in range(CELL):
                    pixels = &self.planes[plane, row * CELL + y, 0]
                    for x in range(half):
                        sorted_row[x] = pixels[2 * x] + background[x]
                        sorted_row[half + x] = pixels[2 * x + 1] + background[x]
                    memcpy(pixels, sorted_row, 2 * half)

    cdef int edges_near(self, int left, int top, int reach) noexcept nogil:
        cdef int band, count = 0, width = self.edges.map.width
        cdef const int32_t* starts
        for band in range(max(top - reach, 0) // SX_BAND,
                          min(top + PACE * SX_VOTE_ROWS + reach, self.edges.map.height - 1) // SX_BAND + 1):
            starts = self.edges.contours.points.starts + band * <Py_ssize_t>(width + 1)
            count += starts[min(left + PACE * SX_VOTE_COLUMNS + reach, width)] - starts[max(left - reach, 0)]
        return count

    def vote(self, voters, double least, low, high):
        """Return rows of column, row, the best pose there, its votes, and whether they are a local maximum.

        `voters` is (3, poses, VOTERS) integers: orientation, row and column from the position. `least` is
        the share of the full response that a pose must pass. Positions run from the pixel `low` to `high`,
        or a little further.
        """
        cdef int reach = abs(voters[1:]).max(), poses = voters.shape[1]
        if reach > MARGIN or poses > 1 << 16 or voters.shape[2] != VOTERS:
            raise ValueError("the voters do not fit the responses")
        cdef Py_ssize_t row_length = self.planes.shape[2], stride = PACE * row_length
        cdef Py_ssize_t width = (self.edges.map.width + 1) // PACE
        cdef Py_ssize_t height = (self.edges.map.height + 1) // PACE
        cdef Py_ssize_t left = max(low[0] // PACE - 1, 0), right = min(high[0] // PACE + 2, width)
        cdef Py_ssize_t top = max(low[1] // PACE - 1, 0), bottom = min(high[1] // PACE + 2, height)
        cdef Py_ssize_t blocks = (right - left + SX_VOTE_COLUMNS - 1) // SX_VOTE_COLUMNS
        left = min(left, (row_length - 2 * MARGIN) // PACE - blocks * SX_VOTE_COLUMNS)
        orientations, rows, columns = voters
        cdef const int32_t[:, ::1] offsets = np.ascontiguousarray(
            ((orientations & PLANES - 1) * self.planes.shape[1] + rows) * row_length
            + (columns & 1) * (row_length // PACE) + (columns >> 1), np.int32
        )
        cdef int per_group = <int>(SX_VOTE_GROUP * (NEUTRAL + least * FULL) / 4), count = 0
        cdef uint8_t[:, :, ::1] best = np.zeros((3, height + SX_VOTE_ROWS + 2, stride), np.uint8)
        cdef int32_t[:, ::1] found = np.empty((height * width, 5), np.int32)
        cdef Py_ssize_t x, y, block_row, block_column
        cdef const uint8_t* at
        with nogil:
            for block_row in range((bottom - top + SX_VOTE_ROWS - 1) // SX_VOTE_ROWS):
                for block_column in range(blocks):
                    x, y = left + block_column * SX_VOTE_COLUMNS, top + block_row * SX_VOTE_ROWS
                    if self.edges_near(PACE * x, PACE * y, reach) >= FEWEST_EDGES:
                        rigid_kernels().vote(&self.planes[0, MARGIN + PACE * y, MARGIN // PACE + x], stride,
                                       &offsets[0, 0], poses, per_group, &best[0, y + 1, x + 1],
                                       &best[1, y + 1, x + 1], &best[2, y + 1, x + 1])
            for y in range(top, bottom):
                for x in range(left, right):
                    at = &best[0, y + 1, x + 1]
                    if at[0] > SX_VOTE_GROUPS * per_group:
                        found[count, 0], found[count, 1], found[count, 3] = PACE * x, PACE * y, at[0]
                        found[count, 2] = best[1, y + 1, x + 1] | best[2, y + 1, x + 1] << 8
                        found[count, 4] = is_peak(at, stride)
                        count += 1
        return found.base[:count]


cdef inline bint is_peak(const uint8_t* at, Py_ssize_t stride) noexcept nogil:
    """Ties go to the first in reading order, so that no two peaks touch."""
    cdef const uint8_t* above = at - stride - 1
    cdef const uint8_t* below = at + stride - 1
    return (at[0] > max(above[0], above[1], above[2], above[stride])
            and at[0] >= max(at[1], below[0], below[1], below[2]))
