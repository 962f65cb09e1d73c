from shapeext._kernels cimport SX_ROW_PADDING, sx_grid, sx_image


cdef inline Py_ssize_t padded_width(int width) noexcept nogil:
    return (width // SX_ROW_PADDING + 3) * SX_ROW_PADDING


cdef sx_grid checked_grid(double x, double y, double step, int width, int height) except *
cdef int sample_rows(const sx_image* image, const sx_grid* grid, float pole, float* out) except -1 nogil
