"""How well each position answers a contour point of each orientation, and the votes that sum the answers."""

import numpy as np

from libc.stdint cimport int8_t, int32_t, uint8_t, uint32_t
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
    CELL = 8  # pixels that share one background, and one shortlist of poses
    PACE = 2  # pixels from one position that is voted for to the next
    MARGIN = 56  # room for the voters of a position at the border
    FEWEST_EDGES = 12
    BLOCK_CELLS = 16  # side by side in one block of votes

ORIENTATIONS, VOTERS = PLANES, SX_VOTE_GROUP * SX_VOTE_GROUPS
cdef float BEHIND = 0.65  # of the rank of a cell's best pose, which the others need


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
        cdef Py_ssize_t columns = (edges.map.width // CELL + BLOCK_CELLS + 1) * CELL + 2 * MARGIN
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

    def shortlist(self, const int8_t[:, :, ::1] voters, const int32_t[::1] starts, const float[::1] weights,
                  const float[::1] least, int kept, low, high):
        """Return rows of column, row and pose: in each cell, the best pose of each of its `kept` best groups.

        `voters` is (poses, 3, VOTERS): orientation, row and column from the position. `starts` divides the
        poses into groups, whose votes are compared after multiplying by `weights`. `least` is the share of
        the full response that each group's poses must pass. Positions run from the pixel `low` to `high`, or
        a little further.
        """
        sizes, places = np.diff(starts), np.asarray(voters)[:, 1:]
        cdef int reach = max(int(places.max()), -int(places.min())), groups = weights.shape[0]
        if reach > MARGIN or voters.shape[1] != 3 or voters.shape[2] != VOTERS:
            raise ValueError("the voters do not fit the responses")
        if len(least) != groups or len(sizes) != groups:
            raise ValueError("each group needs a weight and a least share")
        if starts[0] or starts[groups] != len(voters) or (sizes >> 16).any():
            raise ValueError("the groups do not divide the poses")
        cdef Py_ssize_t stride = PACE * self.planes.shape[2]
        cdef int left = max(low[0], 0) // CELL, right = min(high[0], self.edges.map.width - 1) // CELL + 1
        cdef int top = max(low[1], 0) // CELL, bottom = min(high[1], self.edges.map.height - 1) // CELL + 1
        cdef const int32_t[:, ::1] offsets = self.offsets(voters)
        cdef int per_group, count = 0
        cdef int32_t[:, ::1] found = np.empty((max(right - left, 0) * max(bottom - top, 0) * kept, 3), "i4")
        cdef float[:, ::1] ranks = np.empty((BLOCK_CELLS, kept), np.float32)
        cdef int32_t[:, :, ::1] entries = np.empty((BLOCK_CELLS, kept, 2), np.int32)
        cdef int32_t[BLOCK_CELLS] codes
        cdef int row, block, first, group, cell, place, code, votes
        cdef float rank
        with nogil:
            for row in range(top, bottom):
                for block in range((right - left + BLOCK_CELLS - 1) // BLOCK_CELLS):
                    first = left + block * BLOCK_CELLS
                    if self.edges_near(CELL * first, CELL * row, reach) < FEWEST_EDGES:
                        continue
                    ranks[:, :] = 0
                    for group in range(groups):
                        per_group = <int>(SX_VOTE_GROUP * (NEUTRAL + least[group] * FULL) / 4)
                        if not rigid_kernels().vote(
                            &self.planes[0, MARGIN + CELL * row, (MARGIN + CELL * first) // PACE], stride,
                            &offsets[starts[group], 0], starts[group + 1] - starts[group], per_group, codes
                        ):
                            continue
                        for cell in range(min(BLOCK_CELLS, right - first)):
                            votes = codes[cell] >> 20
                            rank = (votes - SX_VOTE_GROUPS * SX_VOTE_GROUP * NEUTRAL // 4) * weights[group]
                            if votes <= SX_VOTE_GROUPS * per_group or rank <= ranks[cell, kept - 1]:
                                continue
                            place = kept - 1
                            while place and ranks[cell, place - 1] < rank:
                                ranks[cell, place] = ranks[cell, place - 1]
                                entries[cell, place, 0] = entries[cell, place - 1, 0]
                                entries[cell, place, 1] = entries[cell, place - 1, 1]
                                place -= 1
                            ranks[cell, place] = rank
                            entries[cell, place, 0], entries[cell, place, 1] = codes[cell], starts[group]
                    for cell in range(BLOCK_CELLS):
                        for place in range(kept):
                            if ranks[cell, place] > BEHIND * ranks[cell, 0]:
                                code = entries[cell, place, 0]
                                found[count, 0] = CELL * (first + cell) + PACE * (code >> 16 & 3)
                                found[count, 1] = CELL * row + PACE * (code >> 18 & 3)
                                found[count, 2] = entries[cell, place, 1] + (code & 0xffff)
                                count += 1
        return found.base[:count]

    cdef int32_t[:, ::1] offsets(self, const int8_t[:, :, ::1] voters):
        """Return where in the planes each voter looks."""
        cdef int32_t[:, ::1] offsets = np.empty((voters.shape[0], voters.shape[2]), np.int32)
        cdef int rows = self.planes.shape[1], length = self.planes.shape[2], pose, i, row, column
        with nogil:
            for pose in range(voters.shape[0]):
                for i in range(voters.shape[2]):
                    row = (voters[pose, 0, i] & PLANES - 1) * rows + voters[pose, 1, i]
                    column = voters[pose, 2, i]
                    offsets[pose, i] = row * length + (column & 1) * (length // PACE) + (column >> 1)
        return offsets
