from shapeext._kernels cimport sx_neighbours


cdef double elongation(const double* ellipse) noexcept nogil
cdef void rectify(sx_neighbours* near, int count, const double* ellipse) noexcept nogil
