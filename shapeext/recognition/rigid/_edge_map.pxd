from libc.stdint cimport uint32_t

from shapeext._kernels cimport SX_ANGLE_STEPS, SX_OFFSET_STEPS
from shapeext.features._edges cimport Contours


cdef enum:
    FRAME = 4  # empty pixels round the map, so that a short walk needs no test for the border


cdef class EdgeMap:
    cdef Contours contours
    cdef const uint32_t* codes
    cdef Py_ssize_t stride
    cdef int width, height
    cdef readonly object grid
    cdef object memory


cdef inline float x_offset(uint32_t code) noexcept nogil:
    return (<int>(code >> 12 & 63) - 32) * (<float>1 / <int>SX_OFFSET_STEPS)


cdef inline float y_offset(uint32_t code) noexcept nogil:
    return (<int>(code >> 18 & 63) - 32) * (<float>1 / <int>SX_OFFSET_STEPS)


cdef inline int angle_steps(uint32_t code) noexcept nogil:
    return code & (<int>SX_ANGLE_STEPS - 1)
