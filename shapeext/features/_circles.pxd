from shapeext._kernels cimport sx_neighbours


cdef int weigh(sx_neighbours* near, int count, float radius, float width) noexcept nogil
cdef double dominant_angle(const sx_neighbours* near, int count) noexcept nogil
