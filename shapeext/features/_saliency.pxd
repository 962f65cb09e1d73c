from libc.stdint cimport int16_t, int32_t, uint16_t

from shapeext._kernels cimport sx_circle
from shapeext.features._edges cimport Contours


cdef enum:
    FULL_ENTROPY = 65535


cdef class Circle:
    cdef sx_circle tables
    cdef object arrays
    cdef readonly double energy_unit, entropy_unit
    cdef double entropy_steps


cdef class LevelSaliency:
    cdef readonly Contours contours
    cdef readonly Circle circle
    cdef readonly object energy
    cdef object known
    cdef const int32_t[:, ::1] replacement
    cdef bint is_replaced
    cdef int width, height
    cdef Py_ssize_t stride
    cdef const int16_t* energies
    cdef uint16_t* entropies
    cdef int32_t at(self, int x, int y) noexcept nogil
