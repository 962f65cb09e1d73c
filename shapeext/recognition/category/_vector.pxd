from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t

from shapeext._kernels cimport kernels


cdef extern from "category/category.h" nogil:
    enum:
        SX_ORIENTATIONS
        SX_CELL_SAMPLES
        SX_SHIFTS
        SX_CHANNELS, SX_CHANNEL_ORIENTATIONS, SX_CHANNEL_SAMPLES, SX_VIEWS

    ctypedef struct sx_layout:
        int rows, columns, length

    ctypedef struct sx_category_kernels:
        int (*gradient_cells)(const float*, ptrdiff_t, int, int, int, float*) nogil
        void (*correlate)(const float*, const sx_layout*, const float*, float*) nogil
        float (*flex)(const float*, const sx_layout*, const float*, float, float, float*) nogil
        int (*channels)(const float*, ptrdiff_t, ptrdiff_t, int, int, float, float*) nogil
        void (*slide)(const float*, int, const int32_t*, const float*, int, int, float*, int32_t*) nogil
        void (*products)(const float*, int, const float*, float*) nogil


cdef inline const sx_category_kernels* category_kernels() noexcept nogil:
    return <const sx_category_kernels*>kernels().category
