from shapeext._kernels cimport sx_contours, sx_neighbours
from shapeext.features._edges cimport Neighbourhood
from shapeext.features._peaks cimport Peak


cdef int fit_circle(Neighbourhood near, const sx_contours* contours, Peak peak, float radius, float width,
                    double* circle) except -1 nogil
cdef double dominant_angle(const sx_neighbours* near, int count) noexcept nogil
