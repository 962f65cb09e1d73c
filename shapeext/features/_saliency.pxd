from libc.stdint cimport int16_t, int32_t, uint16_t

from shapeext._kernels cimport Memory, sx_circle, sx_pixel
from shapeext.features._edges cimport Contours


cdef class Circle:
    cdef sx_circle tables
    cdef object arrays
    cdef readonly double energy_unit, entropy_unit


cdef class LevelSaliency:
    cdef readonly Contours contours
    cdef readonly Circle circle
    cdef Memory bound_memory, remainder_memory
    cdef int width, height
    cdef Py_ssize_t stride
    cdef int16_t* bounds
    cdef uint16_t* remainders
    cdef int measure(self) except -1 nogil
    cdef void trim(self) noexcept nogil
    cdef void settle(self, const sx_pixel* pixels, int count, int32_t* saliencies) noexcept nogil
