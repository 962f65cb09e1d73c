cdef inline void solve(float* rows, int stride, int unknowns) noexcept nogil:
    """Gaussian elimination of a positive definite system; the last of a row's columns becomes the answer."""
    cdef int i, j, k, last = stride - 1
    cdef float factor
    for i in range(unknowns):
        for j in range(i + 1, unknowns):
            factor = rows[i * stride + j] / rows[i * stride + i]
            for k in range(j, unknowns):
                rows[j * stride + k] -= factor * rows[i * stride + k]
            rows[j * stride + last] -= factor * rows[i * stride + last]
    for i in range(unknowns - 1, -1, -1):
        for k in range(i + 1, unknowns):
            rows[i * stride + last] -= rows[i * stride + k] * rows[k * stride + last]
        rows[i * stride + last] /= rows[i * stride + i]
