from shapeext.features._edges cimport Contours, Neighbourhood


cdef class Surroundings:
    cdef Contours contours
    cdef const double[:, ::1] circles
    cdef double reach
    cdef Neighbourhood near
    cdef double distance(self, Py_ssize_t row) noexcept nogil
    cdef int gather(self, Py_ssize_t row) noexcept nogil
