from shapeext._kernels cimport sx_ellipse


cdef double elongation(const double* ellipse) noexcept nogil
cdef sx_ellipse seen_from(const double* ellipse, const double* centre) noexcept nogil
