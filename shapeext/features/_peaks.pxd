from libc.stdint cimport int16_t, int32_t

from shapeext._kernels cimport Memory, sx_pixel
from shapeext.features._saliency cimport LevelSaliency


cdef struct Peak:
    int32_t x, y, saliency


cdef struct Floors:
    int16_t* values  # the upper halves of saliencies
    int width, height
    Py_ssize_t stride


cdef class Level:
    cdef readonly LevelSaliency saliency
    cdef double x, y, step
    cdef Memory memory
    cdef sx_pixel* seeds
    cdef int32_t* seed_saliencies
    cdef int seed_count
    cdef int sow(self, double x, double y, double step) except -1 nogil
    cdef void choose_seeds(self, int16_t* columns) noexcept nogil
    cdef void raise_floors(self, Level searched, Floors* floors, int half) noexcept nogil
    cdef int rivals(self, Level searched, sx_pixel at, int32_t saliency, int half,
                    sx_pixel* out) noexcept nogil


cdef Py_ssize_t find_peaks(Level finer, Level own, Level coarser, int window, int32_t least,
                           Memory memory) except -1 nogil
