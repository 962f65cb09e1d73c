# cython: cdivision=True
"""Each pair is shapeext's own formula, then an alternative. `api` lets LowLevelCallable find them."""

from libc.math cimport M_PI, exp, fabs, floor, log


cdef api double paper_weight(double distance, double tangency, double radius, double width,
                             void* data) noexcept nogil:
    return exp(-(distance - radius) ** 2 / (2 * width ** 2)) * tangency


cdef api double strict_weight(double distance, double tangency, double radius, double width,
                              void* data) noexcept nogil:
    """Raise the tangency to the power that `data` points to."""
    return paper_weight(distance, 1, radius, width, NULL) * exp((<double*>data)[0] * log(tangency))


cdef api double product(double energy, double entropy, void* data) noexcept nogil:
    return energy * entropy


cdef api double closed_shapes(double energy, double entropy, void* data) noexcept nogil:
    """Favour support from all sides."""
    return energy * entropy ** 4


cdef api void paper_bins(double distance, double bearing, double angle, double weight, float* bins, int size,
                         void* data) noexcept nogil:
    """4 rings from 0.5 to 2 radii, of 32 sectors; a point is shared between the nearest two of each."""
    cdef double radial = 4 * log(max(distance, 0.01) / 0.5) / log(4) - 0.5
    cdef double angular = 32 * bearing / (2 * M_PI)
    cdef int ring, sector, inner = <int>floor(radial), before = <int>angular
    for ring in range(max(inner, 0), min(inner + 2, 4)):
        for sector in range(before, before + 2):
            bins[32 * ring + sector % 32] += weight * (1 - fabs(radial - ring)) * (1 - fabs(angular - sector))


cdef api void direction_bins(double distance, double bearing, double angle, double weight, float* bins,
                             int size, void* data) noexcept nogil:
    """Count gradient directions, wherever they lie."""
    bins[<int>(size * angle / (2 * M_PI))] += weight


cdef api double chi_square(const float* a, const float* b, int size, void* data) noexcept nogil:
    cdef double total = 0
    cdef int i
    for i in range(size):
        if a[i] + b[i] > 0:
            total += (<double>a[i] - b[i]) ** 2 / (<double>a[i] + b[i])
    return total / 2


cdef api double manhattan(const float* a, const float* b, int size, void* data) noexcept nogil:
    cdef double total = 0
    cdef int i
    for i in range(size):
        total += fabs(<double>a[i] - b[i])
    return total
