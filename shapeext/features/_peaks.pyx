"""Maxima of saliency over position and scale, found without computing most of the entropies.

Entropy is bounded, so a position whose energy times that bound is below a saliency already seen in
its window cannot be a maximum. A floor map holds those saliencies; it only saves work, because every
position that gets past it is then compared with its whole window.
"""

import numpy as np

cimport cython

from shapeext._kernels cimport kernels

cdef enum:
    WIDEST_WINDOW = 31


@cython.final
cdef class Level:
    """The saliency on a grid, and its seeds: the greatest energy of each 8 x 8 block, for first floors."""

    def __cinit__(self, LevelSaliency saliency not None, grid):
        self.saliency, self.memory = saliency, Memory.__new__(Memory)

    def __init__(self, saliency, grid):
        self.sow(grid.x, grid.y, grid.step)

    cdef int sow(self, double x, double y, double step) except -1 nogil:
        """Place the saliency, as it now is, in the image, and settle its seeds."""
        cdef Py_ssize_t width = self.saliency.width, room = (width // 8 + 1) * (self.saliency.height // 8 + 1)
        cdef Py_ssize_t size = room * (sizeof(sx_pixel) + sizeof(int32_t)) + 2 * (width + 8)
        self.x, self.y, self.step, self.seed_count = x, y, step, 0
        self.seeds = <sx_pixel*>self.memory.reserve(size, False)
        self.seed_saliencies = <int32_t*>(self.seeds + room)
        self.choose_seeds(<int16_t*>(self.seed_saliencies + room))
        self.saliency.settle(self.seeds, self.seed_count, self.seed_saliencies)
        return 0

    cdef void choose_seeds(self, int16_t* columns) noexcept nogil:
        cdef int width = self.saliency.width, height = self.saliency.height, top, left, x, y
        cdef const int16_t* bounds
        cdef int16_t best, entry
        cdef int32_t ranked
        for top in range(0, height, 8):
            for x in range(width + 8):
                columns[x] = 0
            for y in range(min(8, height - top)):
                bounds = self.saliency.bounds + (top + y) * self.saliency.stride
                for x in range(width):
                    entry = (bounds[x] & ~7) | y  # the low bits carry the row through the maximum
                    best = columns[x]
                    columns[x] = entry if entry > best else best
            for left in range(0, width, 8):
                ranked = 0
                for x in range(8):
                    ranked = max(ranked, columns[left + x] << 3 | x)
                self.seeds[self.seed_count] = sx_pixel(left + (ranked & 7), top + (ranked >> 3 & 7))
                self.seed_count += ranked >> 6 != 0

    cdef void raise_floors(self, Level searched, Floors* floors, int half) noexcept nogil:
        """Raise the floor of every position of the searched level that has one of the seeds in its window."""
        cdef double ratio = self.step / searched.step, reach = (half + 0.499) * ratio, x, y
        cdef double left = (self.x - searched.x) / searched.step, top = (self.y - searched.y) / searched.step
        cdef Py_ssize_t i
        for i in range(self.seed_count):
            x, y = left + ratio * self.seeds[i].x, top + ratio * self.seeds[i].y
            raise_floor(floors, whole(x - reach) + 1, whole(y - reach) + 1, whole(x + reach) + 1,
                        whole(y + reach) + 1, self.seed_saliencies[i])

    cdef int rivals(self, Level searched, sx_pixel at, int32_t saliency, int half,
                    sx_pixel* out) noexcept nogil:
        """List the pixels in a position's window that may reach its saliency; -1 if one surely passes it."""
        cdef int x = whole((searched.x + searched.step * at.x - self.x) / self.step + 0.5)
        cdef int y = whole((searched.y + searched.step * at.y - self.y) / self.step + 0.5)
        cdef sx_pixel corner = sx_pixel(max(x - half, 0), max(y - half, 0))
        cdef int width = min(x + half + 1, self.saliency.width) - corner.x
        cdef int height = min(y + half + 1, self.saliency.height) - corner.y
        if width <= 0 or height <= 0:
            return 0
        return kernels().rivals(self.saliency.bounds, self.saliency.stride, corner, width, height,
                                saliency >> 16, out)


cdef inline int whole(double value) noexcept nogil:
    return <int>(value + 64) - 64  # floor, for the values above -64 that occur


cdef inline void raise_floor(Floors* floors, int left, int top, int right, int bottom,
                             int32_t saliency) noexcept nogil:
    left, top = max(left, 0), max(top, 0)
    right, bottom = min(right, floors.width), min(bottom, floors.height)
    if left < right and top < bottom:
        kernels().raise_floor(floors.values + top * floors.stride + left, floors.stride, right - left,
                              bottom - top, saliency >> 16)


cdef bint is_maximum(Level finer, Level own, Level coarser, sx_pixel at, int32_t saliency,
                     int half) noexcept nogil:
    """Ties go to the finer level, then to reading order. What is known is asked first, as it costs least."""
    cdef sx_pixel[3][WIDEST_WINDOW * WIDEST_WINDOW] rivals
    cdef int32_t[WIDEST_WINDOW * WIDEST_WINDOW] values
    cdef int below, beside, above, i
    if ((below := finer.rivals(own, at, saliency, half, rivals[0])) < 0
            or (above := coarser.rivals(own, at, saliency, half, rivals[2])) < 0
            or (beside := own.rivals(own, at, saliency, half, rivals[1])) < 0):
        return False
    coarser.saliency.settle(rivals[2], above, values)
    for i in range(above):
        if values[i] > saliency:
            return False
    own.saliency.settle(rivals[1], beside, values)
    for i in range(beside):
        if values[i] > saliency - (rivals[1][i].y < at.y or rivals[1][i].y == at.y and rivals[1][i].x < at.x):
            return False
    finer.saliency.settle(rivals[0], below, values)
    for i in range(below):
        if values[i] >= saliency:
            return False
    return True


def maxima(Level finer not None, Level own not None, Level coarser not None, int window, int32_t least):
    """Return (N, 3) rows of x, y and saliency for the maxima on the middle level that reach `least`."""
    cdef Memory memory = Memory.__new__(Memory)
    count = find_peaks(finer, own, coarser, window, least, memory)
    return np.frombuffer(memory, np.int32, 3 * count).reshape(-1, 3)


cdef Py_ssize_t find_peaks(Level finer, Level own, Level coarser, int window, int32_t least,
                           Memory memory) except -1 nogil:
    """Put those maxima at the start of `memory`, and return their number."""
    cdef int width = own.saliency.width, height = own.saliency.height, half = window // 2, y
    cdef Py_ssize_t stride = own.saliency.stride, count = 0, place, i
    # No two maxima share a window.
    cdef Py_ssize_t room = (width // (half + 1) + 1) * <Py_ssize_t>(height // (half + 1) + 1)
    cdef Py_ssize_t ring = half + 1  # rows whose candidates wait until their windows have been seen whole
    cdef Py_ssize_t listed = room * sizeof(Peak) + ring * width * (sizeof(sx_pixel) + sizeof(int32_t))
    listed += -listed & 63
    cdef Peak* found = <Peak*>memory.reserve(listed + 2 * height * stride, False)
    cdef sx_pixel* pixels = <sx_pixel*>(found + room)
    cdef int32_t* values = <int32_t*>(pixels + ring * width)
    cdef int[WIDEST_WINDOW] counts
    cdef Floors floors = Floors(<int16_t*>(<char*>found + listed), width, height, stride)
    cdef int16_t lowest = max(least >> 16, 1)
    for place in range(height * stride):
        floors.values[place] = lowest
    finer.raise_floors(own, &floors, half)
    own.raise_floors(own, &floors, half)
    coarser.raise_floors(own, &floors, half)
    for y in range(height + half):
        if y < height:
            place = y % ring * width
            counts[y % ring] = settle_row(own.saliency, &floors, y, half, pixels + place, values + place)
        if y < half:
            continue
        place = (y - half) % ring * width
        for i in range(place, place + above_floors(&floors, counts[(y - half) % ring], pixels + place,
                                                   values + place)):
            if values[i] >= least and is_maximum(finer, own, coarser, pixels[i], values[i], half):
                found[count] = Peak(pixels[i].x, pixels[i].y, values[i])
                count += 1
    return count


cdef inline int settle_row(LevelSaliency level, Floors* floors, int y, int half, sx_pixel* pixels,
                           int32_t* saliencies) noexcept nogil:
    """List the pixels of a row that reach their floors, with their saliencies, and raise the floors."""
    cdef const int16_t* floor = floors.values + y * floors.stride
    cdef int count = kernels().reach_floor(level.bounds + y * level.stride, floor, level.width, y, pixels)
    cdef int i, x
    level.settle(pixels, count, saliencies)
    count = above_floors(floors, count, pixels, saliencies)
    for i in range(count):
        x = pixels[i].x
        if saliencies[i] >> 16 > floor[x]:
            raise_floor(floors, x - half, y - half, x + half + 1, y + half + 1, saliencies[i])
    return count


cdef inline int above_floors(const Floors* floors, int count, sx_pixel* pixels,
                             int32_t* saliencies) noexcept nogil:
    """Keep the pixels that reach their floors, without a branch that the processor could not predict."""
    cdef int kept = 0, i
    for i in range(count):
        pixels[kept], saliencies[kept] = pixels[i], saliencies[i]
        kept += saliencies[i] >> 16 >= floors.values[pixels[i].y * floors.stride + pixels[i].x]
    return kept
