from shapeext._kernels cimport Memory, sx_contours, sx_neighbours


cdef class Contours:
    cdef sx_contours points
    cdef Memory start_memory, point_memory
    cdef Py_ssize_t count


cdef class Neighbourhood:
    cdef sx_neighbours points
    cdef Memory memory
