from shapeext._kernels cimport Memory, sx_contours, sx_grid, sx_image, sx_neighbours, sx_thresholds


cdef class Contours:
    cdef sx_contours points
    cdef Memory start_memory, point_memory
    cdef Py_ssize_t count


cdef class Tracing:
    cdef sx_image[3] images
    cdef sx_grid grid
    cdef sx_thresholds thresholds
    cdef int channels
    cdef float pole, side
    cdef bint weighted
    cdef object planes, cells
    cdef int run(self, Contours contours, Memory scratch) except -1 nogil


cdef class Neighbourhood:
    cdef sx_neighbours points
    cdef Memory memory
    cdef double reach
    cdef int gather(self, const sx_contours* contours, double x, double y, double reach) except -1 nogil
