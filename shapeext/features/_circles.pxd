from shapeext._kernels cimport sx_neighbours


cdef double dominant_angle(const sx_neighbours* near, int count) noexcept nogil
