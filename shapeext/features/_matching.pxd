cdef inline double chi_square(const float* first, const float* second, int bins) noexcept nogil:
    cdef double a, b, total = 0
    cdef int i
    for i in range(bins):
        a, b = first[i], second[i]
        total += (a - b) * (a - b) / (a + b + 1e-300)
    return total / 2
