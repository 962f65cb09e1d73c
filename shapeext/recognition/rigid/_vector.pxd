from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from shapeext._kernels cimport kernels, sx_contours, sx_image


cdef extern from "rigid/rigid.h" nogil:
    enum:
        SX_CONTOUR_POINTS, SX_UNKNOWNS, SX_MAP_FRAME
        SX_ORIENTATIONS, SX_STAMP_TILTS, SX_STAMP_SHIFTS, SX_STAMP_TAPS, SX_NEUTRAL
        SX_VOTE_CELL, SX_VOTE_COLUMNS, SX_VOTE_ROWS, SX_VOTE_GROUP, SX_VOTE_GROUPS
        SX_LATTICE, SX_LAYERS, SX_PICTURE, SX_TRANSPARENCY, SX_BODY

    ctypedef struct sx_edge_map:
        int width, height
        const uint32_t* codes
        const uint8_t* directions

    ctypedef struct sx_responses:
        uint8_t* planes
        int rows, columns, left, top

    ctypedef struct sx_placement:
        float x, y, xx, xy, yx, yy, swell, flip
        int polarity

    ctypedef struct sx_matches:
        float* x
        float* y
        float* gap
        float* support
        float* polarity

    ctypedef struct sx_view:
        float tones[3][SX_LATTICE * SX_LATTICE]
        float* framed
        float* example_blur
        float* scene_blur
        int channels, shared_channels, is_cut_out

    ctypedef struct sx_likeness:
        float correlation

    ctypedef struct sx_rigid_kernels:
        int (*respond)(const sx_contours*, const uint64_t*, const sx_responses*) nogil
        int (*vote)(const uint8_t*, ptrdiff_t, const int32_t*, ptrdiff_t, int, int, int32_t*) nogil
        void (*match)(
            const sx_edge_map*, const sx_placement*, const float*, int, float, const float*, sx_matches*
        ) nogil
        float (*normal_equations)(const sx_matches*, int, float, const float*, int, float[][8]) nogil
        float (*dot)(const float*, const float*, int) nogil
        void (*sample_lattice)(const sx_image*, const float*, float*, float*) nogil
        float (*lattice_equations)(const float*, const sx_view*, const float*, int, float[][7]) nogil
        void (*compare)(const float*, const sx_view*, sx_likeness*) nogil


cdef enum:
    X, Y, ANGLE, RADIUS, SWELL, STRETCH, SHEAR, FLIP, POSE_COLUMNS  # poses.py describes them


cdef inline const sx_rigid_kernels* rigid_kernels() noexcept nogil:
    return <const sx_rigid_kernels*>kernels().rigid


cdef inline int check_numbers(const int64_t[::1] numbers, Py_ssize_t poses, Py_ssize_t contours) except -1:
    cdef Py_ssize_t i
    if numbers.shape[0] != poses:
        raise ValueError("each pose needs the number of its contour")
    for i in range(poses):
        if not 0 <= numbers[i] < contours:
            raise ValueError("a pose names a contour that the bank does not have")
    return 0
