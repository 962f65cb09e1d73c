# The vector layer of csrc/vector.h. Its types are declared as plain numbers, so that Cython writes their
# operators through unchanged, and a cast between two of them keeps the bits. A comparison gives a vint whose
# lanes are 0 or -1. Write a constant as <float>0.1, and assign one vector at a time, since Cython would pass
# a tuple's values through scalars.

from libc.stdint cimport int16_t, int32_t, uint16_t, uint32_t


cdef extern from "vector.h" nogil:
    """
    /* Loops are specialised by inlining them with constant arguments. */
    #undef CYTHON_INLINE
    #define CYTHON_INLINE inline __attribute__((always_inline))
    """
    ctypedef float vfloat
    ctypedef float four
    ctypedef int vint
    ctypedef unsigned int vuint
    ctypedef int vshort
    ctypedef unsigned int vushort
    const int LANES, SHORT_LANES
    enum: MOST_LANES

    vfloat load(const void*)
    vint load_int(const void*)
    vshort load_short(const void*)
    void store(void*, vfloat)
    void store_int(void*, vint)
    void store_short(void*, vshort)
    int store_chosen(void*, vint values, vint chosen)
    void* aligned(void*)

    vfloat splat(float)
    vint splat_int(int32_t)
    vshort splat_short(int16_t)
    four four_of(float, float, float, float)
    vint lane_numbers()
    uint32_t lane_bits(vint)
    int lowest_lane "__builtin_ctz"(uint32_t)
    vfloat choose(vint mask, vfloat yes, vfloat no)
    vfloat to_float(vint)
    vint truncated(vfloat)

    vfloat vmin(vfloat, vfloat)
    vfloat vmax(vfloat, vfloat)
    vfloat vabs(vfloat)
    vfloat vlog(vfloat)
    vfloat vcos(vfloat turns)
    vfloat vgaussian(vfloat)
    vint paired_products(vshort, vshort)
    vushort scaled_products(vshort, vshort)
    int32_t sum_of_lanes(vint)
    float sum_of_16(const float*)
    int smaller(int, int)
    int larger(int, int)
