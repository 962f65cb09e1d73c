from shapeext._kernels cimport sx_contours, sx_neighbours


cdef class Contours:
    cdef sx_contours points
    cdef readonly object starts, keys, codes


cdef class Neighbourhood:
    cdef sx_neighbours points
    cdef object memory
