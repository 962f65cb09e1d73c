"""Vectors rounded to 8 and to 16 bits, and the search of them.

The bytes, scanned by a vector kernel, rule out nearly every row with certainty. The few that remain
are ranked by their 16-bit values.
"""

import numpy as np

from libc.math cimport NAN, fabsf, sqrt
from libc.stdint cimport int16_t, int64_t, uint64_t
from libc.stdlib cimport free, qsort, realloc
from libc.string cimport memset

from shapeext._kernels cimport SX_CODE_LENGTH, SX_CODE_ROWS, kernels, sx_code_block, sx_probe


cdef extern from *:
    int lowest_bit "__builtin_ctzll"(uint64_t) nogil

cdef enum:
    PROBES = 96  # that share a pass, and fit in the first-level cache
    BYTE = 256
    LARGEST = 127 * BYTE

ctypedef struct Block:
    int16_t values[SX_CODE_ROWS][SX_CODE_LENGTH]

ctypedef packed struct Candidate:
    float distance
    int64_t row

CANDIDATE = np.dtype([("distance", np.float32), ("row", np.int64)])
cdef size_t PROBE_BYTES = sizeof(sx_probe)


cdef class Codes:
    """Rows of at most 128 values. Searches may run side by side, but not beside a change."""

    cdef sx_code_block* coarse
    cdef Block* fine
    cdef Py_ssize_t count, capacity

    def __dealloc__(self):
        free(self.coarse)
        free(self.fine)

    def __len__(self):
        return self.count

    def extend(self, const float[:, ::1] vectors):
        """Append rows of finite values."""
        check_length(vectors)
        cdef Py_ssize_t i, needed = (self.count + vectors.shape[0]) // SX_CODE_ROWS + 1
        if needed > self.capacity:
            # Large blocks grow in place, and pages cost nothing until they are written.
            needed = max(needed, 2 * self.capacity)
            self.coarse = <sx_code_block*>resized(self.coarse, needed * sizeof(sx_code_block))
            self.fine = <Block*>resized(self.fine, needed * sizeof(Block))
            self.capacity = needed
        with nogil:
            for i in range(vectors.shape[0]):
                self.append(&vectors[i, 0], vectors.shape[1])

    cdef void append(self, const float* vector, int length) noexcept nogil:
        cdef sx_code_block* block = self.coarse + self.count // SX_CODE_ROWS
        cdef int i, byte, squares = 0, errors = 0, row = self.count % SX_CODE_ROWS
        cdef int16_t* values = self.fine[self.count // SX_CODE_ROWS].values[row]
        if row == 0:
            memset(block, 0, sizeof(sx_code_block))
            for i in range(SX_CODE_ROWS):
                block.squares[i] = NAN  # fails every comparison, so that the row is never found
        cdef double step = round_to_shorts(vector, length, values)
        for i in range(SX_CODE_LENGTH):
            byte = (values[i] + BYTE // 2) >> 8
            block.bytes[i // 2][2 * row + i % 2] = byte
            squares += byte * byte
            errors += (values[i] - BYTE * byte) * (values[i] - BYTE * byte)
        block.steps[row] = BYTE * step
        block.squares[row] = squares * (BYTE * step) * (BYTE * step)
        block.errors[row] = step * sqrt(errors)
        self.count += 1

    def discard(self, const int64_t[::1] rows):
        """Never find these rows again."""
        for row in rows:
            if not 0 <= row < self.count:
                raise IndexError(f"there is no row {row}")
            self.coarse[<Py_ssize_t>row // SX_CODE_ROWS].squares[<Py_ssize_t>row % SX_CODE_ROWS] = NAN

    def nearest(self, const float[:, ::1] queries, Py_ssize_t k, float radius):
        """Return for each query its nearest `k` rows within `radius`, as arrays of "distance" and "row".

        Of equal rows the first come first.
        """
        check_length(queries)
        if k < 1:
            raise ValueError("k must be positive")
        cdef Py_ssize_t i, number, row, count = queries.shape[0], room = 2 * k
        if count == 0:
            return []
        cdef unsigned char[::1] memory = np.empty(count * PROBE_BYTES, np.uint8)
        cdef sx_probe* probes = <sx_probe*>&memory[0]
        candidates = np.empty((count, room), CANDIDATE)
        cdef Candidate[:, ::1] found = candidates
        cdef int64_t[::1] filled = np.zeros(count, np.int64)
        cdef uint64_t[::1] near = np.empty(count, np.uint64)
        cdef int place
        cdef float distance, step
        with nogil:
            for i in range(count):
                prepare(&queries[i, 0], queries.shape[1], radius, probes + i)
            for number in range((self.count + SX_CODE_ROWS - 1) // SX_CODE_ROWS):
                kernels().near_codes(self.coarse + number, probes, count, &near[0])
                for i in range(count):
                    while near[i]:
                        place = lowest_bit(near[i])
                        near[i] &= near[i] - 1
                        row = number * SX_CODE_ROWS + place
                        step = self.coarse[number].steps[place] / BYTE
                        distance = fine_distance(probes + i, self.fine[number].values[place], step)
                        if distance > probes[i].limit:
                            continue
                        found[i, filled[i]] = Candidate(distance, row)
                        filled[i] += 1
                        if filled[i] == room:
                            qsort(&found[i, 0], room, sizeof(Candidate), compare)
                            filled[i], probes[i].limit = k, found[i, k - 1].distance
            for i in range(count):
                qsort(&found[i, 0], filled[i], sizeof(Candidate), compare)
        return [candidates[i, :min(k, filled[i])].copy() for i in range(count)]

    def improve(
        self, const float[:, ::1] queries, const int64_t[::1] chosen, const int64_t[::1] names,
        const int64_t[::1] labels, const int64_t[::1] skipped, int64_t[:, ::1] best, float[:, ::1] distances,
    ):
        """Merge these rows, under their `names`, into the sorted lists of the chosen queries.

        A list's last distance is its limit. A row is left out if its name's label is the query's `skipped`.
        """
        check_length(queries)
        if names.shape[0] != self.count:
            raise ValueError("names must have one value a row")
        cdef sx_probe[PROBES] probes
        cdef uint64_t[PROBES] near
        cdef Py_ssize_t batch, count, i, number, query, slot, last = best.shape[1] - 1
        cdef int64_t name
        cdef int place
        cdef float distance, step
        with nogil:
            for batch in range((chosen.shape[0] + PROBES - 1) // PROBES):
                count = min(PROBES, chosen.shape[0] - batch * PROBES)
                for i in range(count):
                    query = chosen[batch * PROBES + i]
                    prepare(&queries[query, 0], queries.shape[1], distances[query, last], probes + i)
                for number in range((self.count + SX_CODE_ROWS - 1) // SX_CODE_ROWS):
                    kernels().near_codes(self.coarse + number, probes, count, near)
                    for i in range(count):
                        query = chosen[batch * PROBES + i]
                        while near[i]:
                            place = lowest_bit(near[i])
                            near[i] &= near[i] - 1
                            name = names[number * SX_CODE_ROWS + place]
                            if labels[name] == skipped[query]:
                                continue
                            step = self.coarse[number].steps[place] / BYTE
                            distance = fine_distance(probes + i, self.fine[number].values[place], step)
                            if distance >= probes[i].limit:
                                continue
                            slot = last
                            while slot and distances[query, slot - 1] > distance:
                                best[query, slot] = best[query, slot - 1]
                                distances[query, slot] = distances[query, slot - 1]
                                slot -= 1
                            best[query, slot], distances[query, slot] = name, distance
                            probes[i].limit = distances[query, last]


cdef int check_length(const float[:, ::1] vectors) except -1:
    if not 1 <= vectors.shape[1] <= SX_CODE_LENGTH:
        raise ValueError(f"vectors must have 1 to {SX_CODE_LENGTH} values, not {vectors.shape[1]}")


cdef void* resized(void* memory, size_t size) except NULL:
    memory = realloc(memory, size)
    if memory == NULL:
        raise MemoryError()
    return memory


cdef float round_to_shorts(const float* vector, int length, int16_t* values) noexcept nogil:
    """Fill `values`, and return the step that they count."""
    cdef float largest = 1e-12
    cdef int i
    for i in range(length):
        largest = max(largest, fabsf(vector[i]))
    cdef float gain = LARGEST / <double>largest
    for i in range(length):
        values[i] = <int>(vector[i] * gain + <float>(LARGEST + 0.5)) - LARGEST
    for i in range(length, SX_CODE_LENGTH):
        values[i] = 0
    return 1 / <double>gain


cdef void prepare(const float* query, int length, float radius, sx_probe* probe) noexcept nogil:
    cdef double squares = 0
    cdef int i
    probe.step = round_to_shorts(query, length, probe.values)
    for i in range(length):
        squares += probe.values[i] * probe.values[i]
    probe.squares = squares * probe.step * probe.step
    probe.limit = radius


cdef float fine_distance(const sx_probe* probe, const int16_t* values, float step) noexcept nogil:
    cdef float[16] sums  # side by side, so that the compiler may use vectors
    cdef float difference, total = 0
    cdef int i, lane
    memset(sums, 0, sizeof(sums))
    for i in range(SX_CODE_LENGTH // 16):
        for lane in range(16):
            difference = probe.step * probe.values[16 * i + lane] - step * values[16 * i + lane]
            sums[lane] += difference * difference
    for lane in range(16):
        total += sums[lane]
    return sqrt(total)


cdef int compare(const void* first, const void* second) noexcept nogil:
    cdef const Candidate* a = <const Candidate*>first
    cdef const Candidate* b = <const Candidate*>second
    if a.distance != b.distance:
        return 1 if a.distance > b.distance else -1
    return (a.row > b.row) - (a.row < b.row)
