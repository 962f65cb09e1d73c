from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int16_t, int32_t

from shapeext._kernels cimport sx_annulus, sx_circle, sx_contours, sx_neighbours, sx_pixel


cdef struct Sums:
    int (*weigh)(const sx_neighbours*, int, float, float) noexcept nogil
    void (*energy)(const sx_contours*, const sx_circle*, int16_t*, ptrdiff_t) noexcept nogil
    void (*entropies)(const sx_contours*, const sx_circle*, const sx_pixel*, int, int32_t*) noexcept nogil
    void (*annulus)(const sx_neighbours*, int, const sx_annulus*, void*, float*) noexcept nogil


cdef const Sums* sums() noexcept nogil
