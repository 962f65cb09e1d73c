from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, uint8_t, uint32_t

from shapeext._kernels cimport kernels


cdef extern from "rigid/rigid.h" nogil:
    enum:
        SX_CONTOUR_POINTS, SX_UNKNOWNS, SX_MAP_FRAME
        SX_VOTE_COLUMNS, SX_VOTE_ROWS, SX_VOTE_GROUP, SX_VOTE_GROUPS

    ctypedef struct sx_edge_map:
        int width, height
        const uint32_t* codes
        const uint8_t* directions

    ctypedef struct sx_placement:
        float x, y, xx, xy, yx, yy, swell, flip
        int polarity

    ctypedef struct sx_matches:
        float* support

    ctypedef struct sx_rigid_kernels:
        void (*vote)(const uint8_t*, ptrdiff_t, const int32_t*, int, int, uint8_t*, uint8_t*, uint8_t*) nogil
        void (*match)(
            const sx_edge_map*, const sx_placement*, const float*, int, float, const float*, sx_matches*
        ) nogil
        float (*normal_equations)(const sx_matches*, int, float, int, float[][8]) nogil


cdef inline const sx_rigid_kernels* rigid_kernels() noexcept nogil:
    return <const sx_rigid_kernels*>kernels().rigid
