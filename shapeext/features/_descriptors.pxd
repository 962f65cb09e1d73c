from shapeext._kernels cimport Memory, sx_annulus, sx_contours
from shapeext.features._edges cimport Neighbourhood


cdef int gather_around(Neighbourhood near, const sx_contours* contours, const double* circle, bint is_ellipse,
                       double reach) except -1 nogil


cdef class AnnulusHistograms:
    cdef sx_annulus shape
    cdef readonly int size
    cdef double inner, ring_width, reach
    cdef bint oriented
    cdef int describe(self, Neighbourhood near, const sx_contours* contours, const double* circle,
                      bint is_ellipse, Memory scratch, float* bins) except -1 nogil
