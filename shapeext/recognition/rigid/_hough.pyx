"""How well each position answers a contour point of each orientation, and the votes that sum the answers."""

import numpy as np

from libc.stdint cimport int8_t, int32_t, uint8_t, uint64_t

from shapeext._kernels cimport SX_BAND, check_memory
from shapeext.features._edges cimport Contours
from shapeext.recognition.rigid._vector cimport (
    SX_NEUTRAL, SX_ORIENTATIONS, SX_STAMP_SHIFTS, SX_STAMP_TAPS, SX_STAMP_TILTS, SX_VOTE_CELL,
    SX_VOTE_COLUMNS, SX_VOTE_GROUP, SX_VOTE_GROUPS, SX_VOTE_ROWS, rigid_kernels, sx_responses
)

cdef enum:
    FULL = 10  # the response on an edge, over the background
    CELL = SX_VOTE_CELL
    PACE = 2  # pixels from one position that is voted for to the next
    MARGIN = 64  # room for the voters of a position at the border
    FEWEST_EDGES = 12
    BLOCK_CELLS = 16  # side by side in one block of votes
    BLOCK = BLOCK_CELLS * CELL
    CACHE_LINE = 64
    POSE_VOTERS = SX_VOTE_GROUP * SX_VOTE_GROUPS

ORIENTATIONS, VOTERS = SX_ORIENTATIONS, POSE_VOTERS
cdef float BEHIND = 0.65  # of the rank of a cell's best pose, which the others need


def _stamps():
    """Return the responses to one edge as [tilt][shift][pixel across the edge], a byte an orientation."""
    tilt, shift, tap, plane = np.ix_(*map(range, (SX_STAMP_TILTS, SX_STAMP_SHIFTS, SX_STAMP_TAPS, 8)))
    turned = (plane - 0.5 - (tilt + 0.5) / <int>SX_STAMP_TILTS) / 1.5
    moved = (tap - 1.5 - (shift + 0.5) / <int>SX_STAMP_SHIFTS) / 2.3
    responses = np.rint(FULL * (1 - turned ** 2).clip(0) * (1 - moved ** 2).clip(0))
    return responses.astype(np.uint8).ravel().view(np.uint64)


cdef const uint64_t[::1] STAMPS = _stamps()


cdef class Responses:
    """The planes that ``sx_responses`` describes, for the positions from the pixel `low` to `high`, or a
    little further."""

    cdef Contours edges
    cdef sx_responses responses
    cdef uint8_t[::1] memory
    cdef int left, top, right, bottom  # in cells

    def __cinit__(self, Contours edges not None, low, high):
        cdef int width = edges.points.width, height = edges.points.height
        self.edges = edges
        self.left, self.right = max(low[0], 0) // CELL, min(high[0], width - 1) // CELL + 1
        self.top, self.bottom = max(low[1], 0) // CELL, min(high[1], height - 1) // CELL + 1
        # Each block starts in the middle of a cache line, so that all its voters read only two a row.
        cdef int left = MARGIN + (-self.left & BLOCK_CELLS - 1) * CELL
        cdef int rows = (height // CELL + 1) * CELL + 2 * MARGIN
        cdef int columns = (((left + width + MARGIN) // BLOCK + 2) | 1) * BLOCK
        if <Py_ssize_t>rows * columns >= 1 << 27:
            raise ValueError("responses are addressed in 32 bits")
        self.memory = np.empty(SX_ORIENTATIONS * rows * columns + CACHE_LINE, np.uint8)
        cdef uint8_t* planes = &self.memory[-<size_t>&self.memory[0] % CACHE_LINE]
        self.responses = sx_responses(planes, rows, columns, left, MARGIN)
        with nogil:
            check_memory(rigid_kernels().respond(&edges.points, &STAMPS[0], &self.responses))

    cdef int edges_near(self, int left, int top, int reach) noexcept nogil:
        cdef int band, count = 0, width = self.edges.points.width
        cdef int last = min(top + PACE * SX_VOTE_ROWS + reach, self.edges.points.height - 1)
        cdef const int32_t* starts
        for band in range(max(top - reach, 0) // SX_BAND, last // SX_BAND + 1):
            starts = self.edges.points.starts + band * <Py_ssize_t>(width + 1)
            count += starts[min(left + PACE * SX_VOTE_COLUMNS + reach, width)] - starts[max(left - reach, 0)]
        return count

    def shortlist(self, const int8_t[:, :, ::1] voters, const int32_t[::1] starts, const float[::1] weights,
                  const float[::1] least, int kept):
        """Return rows of column, row and pose: in each cell, the best pose of each of its `kept` best groups.

        `voters` is (poses, 3, VOTERS): orientation, row and column from the position. `starts` divides the
        poses into groups, whose votes are compared after multiplying by `weights`. `least` is the share of
        the full response that each group's poses must pass.
        """
        sizes, places = np.diff(starts), np.asarray(voters)[:, 1:]
        cdef int reach = max(int(places.max()), -int(places.min())), groups = weights.shape[0]
        if reach > MARGIN or voters.shape[1] != 3 or voters.shape[2] != VOTERS:
            raise ValueError("the voters do not fit the responses")
        if len(least) != groups or len(sizes) != groups:
            raise ValueError("each group needs a weight and a least share")
        if starts[0] or starts[groups] != len(voters) or (sizes >> 16).any():
            raise ValueError("the groups do not divide the poses")
        cdef Py_ssize_t columns = self.responses.columns
        cdef int left = self.left, right = self.right, top = self.top, bottom = self.bottom
        cdef const int32_t[:, :, ::1] offsets = self.offsets(voters)
        cdef const uint8_t* corner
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
                    corner = self.responses.planes + (MARGIN + CELL * row) * columns
                    corner += (self.responses.left + CELL * first) // PACE
                    for group in range(groups):
                        per_group = <int>(SX_VOTE_GROUP * (SX_NEUTRAL + least[group] * FULL) / 4)
                        if not rigid_kernels().vote(
                            corner, PACE * columns, &offsets[0, starts[group], 0],
                            offsets.shape[1] * SX_VOTE_GROUP, starts[group + 1] - starts[group], per_group,
                            codes
                        ):
                            continue
                        for cell in range(min(BLOCK_CELLS, right - first)):
                            votes = codes[cell] >> 20
                            rank = (votes - POSE_VOTERS * SX_NEUTRAL // 4) * weights[group]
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

    cdef int32_t[:, :, ::1] offsets(self, const int8_t[:, :, ::1] voters):
        """Return where in the planes each voter looks, by groups: most poses end with their first."""
        cdef int32_t[:, :, ::1] offsets = np.empty((SX_VOTE_GROUPS, voters.shape[0], SX_VOTE_GROUP), np.int32)
        cdef int rows = self.responses.rows, length = self.responses.columns, pose, group, i, row, column
        cdef const int8_t* voter
        cdef int32_t* out
        with nogil:
            for pose in range(voters.shape[0]):
                for group in range(SX_VOTE_GROUPS):
                    voter, out = &voters[pose, 0, group * SX_VOTE_GROUP], &offsets[group, pose, 0]
                    for i in range(SX_VOTE_GROUP):
                        row = (voter[i] & SX_ORIENTATIONS - 1) * rows + voter[POSE_VOTERS + i]
                        column = voter[2 * POSE_VOTERS + i]
                        out[i] = row * length + (column & 1) * (length // PACE) + (column >> 1)
        return offsets
