from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t


cdef extern from "kernels.h" nogil:
    enum:
        SX_MOST_TARGETS
        SX_ROW_PADDING
        SX_EDGE_MARGIN
        SX_CELL
        SX_BAND
        SX_DIRECTIONS
        SX_ENERGY_REACH
        SX_FULL_ENTROPY
        SX_KEY_ROW_SHIFT
        SX_KEY_COLUMN_SHIFT
        SX_ANGLE_STEPS
        SX_OFFSET_STEPS
        SX_PATCH_RADIUS
        SX_JOINT_BINS
        SX_CODE_LENGTH
        SX_CODE_ROWS
        SX_SPECTRUM_BINS

    ctypedef struct sx_image:
        const void* pixels
        int is_float, width, height
        ptrdiff_t stride
        float offset, gain

    ctypedef struct sx_grid:
        double x, y, step, row_step
        int width, height

    ctypedef struct sx_level:
        float* brightness
        const float* chroma[2]
        ptrdiff_t stride
        int width, height
        float side

    ctypedef struct sx_thresholds:
        float low, high, full
        const float* units
        const float* chroma_floors
        int columns, rows
        double x, y, pace

    ctypedef struct sx_contours:
        int width, height, weighted
        const int32_t* starts
        const uint32_t* keys
        const uint32_t* codes

    ctypedef struct sx_circle:
        int energy_reach, stamp_stride, entropy_reach, bins
        int entropy_limit
        float entropy_steps
        const int16_t* stamps
        const int16_t* weights
        const int16_t* spread

    ctypedef struct sx_pixel:
        int32_t x, y

    ctypedef struct sx_neighbours:
        float* x
        float* y
        float* angle
        float* weight
        float* distance
        float* log_distance
        float* bearing

    ctypedef struct sx_ellipse:
        float x, y, radius, m, p, q

    ctypedef struct sx_annulus:
        int rings, sectors, orientations
        float log_origin, per_ring, turn

    ctypedef struct sx_surface:
        const float* taps
        int radius
        float flat

    ctypedef struct sx_frame:
        float x, y, xx, xy, yy, half_width, half_height, fade, variance

    ctypedef struct sx_code_block:
        int8_t bytes[SX_CODE_LENGTH // 2][2 * SX_CODE_ROWS]
        float steps[SX_CODE_ROWS]
        float squares[SX_CODE_ROWS]
        float errors[SX_CODE_ROWS]

    ctypedef struct sx_probe:
        int16_t values[SX_CODE_LENGTH]
        float step, squares, limit

    ctypedef struct sx_kernels:
        const char* name
        int rank
        const void* category
        const void* rigid
        void (*mix_bytes)(const uint8_t*, ptrdiff_t, const int32_t*, uint8_t*) nogil
        void (*mix_floats)(const float*, ptrdiff_t, const float*, float*) nogil
        int (*resample)(const sx_image*, const sx_grid*, float, float*, ptrdiff_t) nogil
        int (*moments)(const sx_image*, double*) nogil
        int (*cell_statistics)(const sx_image*, float*, float*) nogil
        int (*rank_filter)(float*, int, int, int) nogil
        int (*thin)(const sx_level*, const sx_thresholds*, uint8_t*, uint8_t*, ptrdiff_t) nogil
        void (*raise_floor)(int16_t*, ptrdiff_t, int, int, int16_t) nogil
        int (*reach_floor)(const int16_t*, const int16_t*, int, int, sx_pixel*) nogil
        int (*rivals)(const int16_t*, ptrdiff_t, sx_pixel, int, int, int16_t, sx_pixel*) nogil
        int (*neighbours)(const sx_contours*, float, float, float, const sx_neighbours*) nogil
        void (*rectify)(const sx_neighbours*, int, const sx_ellipse*) nogil
        float (*ellipse_equations)(const sx_neighbours*, int, const sx_ellipse*, float, float[][6]) nogil
        void (*overlaps)(const float*, const int32_t*, int, const float*, float*) nogil
        int (*convolve)(const sx_image*, const float*, int, float*) nogil
        int (*curvature)(
            const sx_image*, const sx_surface*, int, int, int, int, const uint8_t*, float*, int64_t*
        ) nogil
        int (*joint_spectra)(const sx_image*, const sx_image*, const sx_frame*, float*) nogil
        void (*near_codes)(const sx_code_block*, const sx_probe*, int, uint64_t*) nogil

    const sx_kernels* const* sx_supported_kernels()


cdef const sx_kernels* kernels() noexcept nogil
cdef int check_memory(int status) except -1 nogil


cdef class Memory:
    cdef void* start
    cdef void* block
    cdef Py_ssize_t size, capacity
    cdef object array
    cdef bint is_large
    cdef void* reserve(self, Py_ssize_t size, bint zeroed) except NULL nogil
    cdef void trim(self) noexcept nogil


cdef Memory allocate(Py_ssize_t size, bint zeroed=*)


cdef class Plane:
    cdef sx_image image
    cdef readonly object pixels
